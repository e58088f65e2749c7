package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"prism/advisor/gpurank/catalogue"
	"prism/cache"
	"prism/forecaster/grid"
	"prism/internal/almanac"
	"prism/internal/chart"
	"prism/internal/output"
	"prism/internal/plan"
	"prism/promql"
)

// Plan is `prism plan`.
type Plan struct {
	Input  *Input
	Output *Output
	// Values holds those of plan.Parameters by name.
	Values    map[string]*string
	Catalogue catalogue.Sources
}

// Run plans for each series of the input, and for their sum.
func (c *Plan) Run(ctx context.Context, console Console) error {
	err := c.run(ctx, console)
	if problem, ok := errors.AsType[*plan.ParameterError](err); ok && problem.Name == "horizon" {
		return fmt.Errorf("--forecast.%w", err)
	} else if ok {
		return fmt.Errorf("--plan.%w", err)
	}
	return err
}

func (c *Plan) run(ctx context.Context, console Console) error {
	if err := c.Output.Settle(console, append(c.Catalogue.Files(), c.Input.Source)...); err != nil {
		return err
	}
	offers, err := c.Catalogue.Load()
	if err != nil {
		return err
	}
	terms, err := plan.ParseTerms(func(name string) string { return *cmp.Or(c.Values[name], new("")) }, c.Input.Horizon, c.Input.Zone, offers)
	if err != nil {
		return err
	}
	c.Input.Horizon = terms.Horizon
	openers, err := c.loadDemand(ctx, console, terms)
	if err != nil {
		return err
	}
	planFor := func(capacities plan.Capacities) func(*series) (plan.Plan, error) {
		return func(s *series) (plan.Plan, error) { return planOf(s, terms, capacities) }
	}
	plans, warnings, err := forEach(ctx, console, "Planning", openers, planFor(terms.Capacities))
	defer warnings.Print(console)
	if err != nil {
		return err
	}
	var sum *plan.Plan
	if len(plans) > 1 {
		planned := make([]labels.Labels, len(plans))
		for i, p := range plans {
			planned[i] = p.Metric
		}
		total, err := c.Input.loadSum(ctx, console, openers)
		if err != nil {
			return err
		}
		sums, warnings, err := forEach(ctx, console, "Planning", total, planFor(terms.Capacities.For(planned...).Total()))
		defer warnings.Print(console)
		if err != nil {
			return err
		}
		sum = &sums[0]
	}
	return c.write(console, terms.NewResult(plans, sum))
}

// loadDemand also looks up the capacities. In a file they are series too, which are then no demand.
func (c *Plan) loadDemand(ctx context.Context, console Console, terms *plan.Terms) (openers []opener, err error) {
	in, name := c.Input, terms.CapacityQuery
	if name == "" || in.Upstream != nil {
		if openers, err = in.load(ctx, console, need{}); err != nil || name == "" {
			return openers, err
		}
		at, _ := in.originTime() // Loading has checked it.
		terms.Capacities, err = plan.QueryCapacities(ctx, promql.NewEngine(promql.Options{Source: cache.Uncached(in.Upstream), Model: in.Model, Almanac: in.Almanac}), in.Upstream, name, cmp.Or(at, time.Now()))
		return openers, err
	}
	all := *in
	all.Only = nil
	if openers, err = all.load(ctx, console, need{}); err != nil {
		return nil, err
	}
	var capacities []plan.Capacity
	openers = slices.DeleteFunc(openers, func(o opener) bool {
		if !strings.EqualFold(o.labels.Get("__name__"), name) {
			return !in.wants(o.name)
		}
		if record := o.record(); len(record) > 0 {
			capacities = append(capacities, plan.Capacity{Labels: o.labels, GPUs: record.Last().Value})
		}
		return true
	})
	terms.Capacities = plan.NewCapacities(capacities...)
	switch {
	case len(capacities) == 0:
		return nil, &plan.ParameterError{Name: "capacity", Err: fmt.Errorf("%.80q is neither a number nor a series of the file", name)}
	case len(openers) == 0:
		return nil, errors.New("no series is left to plan for, beside the capacity")
	}
	return openers, nil
}

func planOf(s *series, terms *plan.Terms, capacities plan.Capacities) (plan.Plan, error) {
	forecast, err := s.forecast()
	if err != nil {
		return plan.Plan{}, err
	}
	defer forecast.Release()
	// Only a series that goes by months has times of its own.
	record := slices.Clone(s.Record())
	for i := range record {
		record[i].TimeMs += s.origin.UnixMilli() - s.originMs
	}
	return terms.Make(s.name, promql.Outlook{Labels: s.labels, OriginMs: s.origin.UnixMilli(), Record: record, Forecast: forecast}, capacities), nil
}

// loadSum has the upstream add up an expression, so that its series that have ended count too.
func (in *Input) loadSum(ctx context.Context, console Console, parts []opener) ([]opener, error) {
	if in.Upstream != nil && in.Only == nil {
		return in.load(ctx, console, need{sum: true})
	}
	records := make([]grid.Record, len(parts))
	for i, part := range parts {
		records[i] = part.record()
	}
	sum := grid.Sum(records...)
	// An event for a metric applies to the sum only if that is all of it.
	var known almanac.Series
	name := parts[0].labels.Get("__name__")
	if !slices.ContainsFunc(parts, func(part opener) bool { return part.labels.Get("__name__") != name }) {
		known.Metrics = []string{name}
	}
	return []opener{{name: plan.SumName, open: func() (*series, error) { return in.openRecord(plan.SumName, known, sum, need{}) }}}, nil
}

func (c *Plan) write(console Console, result plan.Result) error {
	if c.Output.Format != "json" {
		defer console.Note(result.Notes...)
	}
	plans := result.All()
	switch {
	case c.Output.Format == "table":
		return c.Output.Write(console, func(w io.Writer) error { return writePlans(w, plans) })
	case slices.Contains(PictureFormats, c.Output.Format):
		if result.Sum != nil {
			plans = slices.Insert(slices.Clip(result.Series), 0, *result.Sum)
		}
		var charts []chart.Chart
		for _, p := range plans[:min(len(plans), mostPictureCharts)] {
			charts = append(charts, planChart(p))
		}
		return c.Output.Write(console, func(w io.Writer) error { return writePictures(console, w, c.Output.Format, charts, len(plans)) })
	}
	return c.Output.WriteResult(console, result, result.Table())
}

// writePlans draws a chart for the last plan alone, which is that of the sum if there is one.
func writePlans(w io.Writer, plans []plan.Plan) error {
	for i, p := range plans {
		if i < len(plans)-1 {
			fmt.Fprintf(w, "%s\n\n", output.Printable(p.Name))
		} else if err := writeCharts(w, []chart.Chart{planChart(p)}, 1); err != nil {
			return err
		}
		if err := p.Table().WriteText(w); err != nil {
			return err
		}
		fmt.Fprintf(w, "\n%s\n\n", strings.Join(p.Summary, "\n"))
	}
	_, err := fmt.Fprintln(w, "Brackets hold the 80% band. Needed is the capacity that meets the service level.")
	return err
}

func planChart(p plan.Plan) chart.Chart {
	c := chart.Chart{
		Title: p.Name, Origin: p.Chart.Origin, Step: time.Duration(p.Chart.StepSeconds) * time.Second,
		Past: p.Chart.PastValues(), Low: p.Chart.Low, Median: p.Chart.Value, High: p.Chart.High,
		Band: "p10 to p90 at each day's highest", Threshold: math.NaN(),
	}
	if c.Step == time.Hour {
		c.Band = "p10 to p90 at each hour's highest"
	}
	if p.Capacity != nil {
		c.Threshold = p.Capacity.GPUs
	}
	return c
}
