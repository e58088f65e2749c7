package rules

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	stockql "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/rules"
)

func (r *testRun) checkAlerts(test alertTest) error {
	var want, got []string
	describe := func(lset, annotations labels.Labels) string {
		return fmt.Sprintf("%s with annotations %s", lset, annotations)
	}
	for _, alert := range test.Expected {
		lset := labels.NewBuilder(labels.FromMap(alert.Labels)).Set(labels.AlertName, test.Alertname).Labels()
		want = append(want, describe(lset, labels.FromMap(alert.Annotations)))
	}
	known := false
	for _, group := range r.groups {
		for _, rule := range group.AlertingRules() {
			if rule.Name() != test.Alertname {
				continue
			}
			known = true
			for _, alert := range rule.ActiveAlerts() {
				if alert.State == rules.StateFiring {
					got = append(got, describe(alert.Labels, alert.Annotations))
				}
			}
		}
	}
	if !known {
		// A misspelt name would otherwise pass every test that expects silence.
		return errors.New("no rule has this alertname")
	}
	return compare(want, got)
}

func (r *testRun) checkQuery(ctx context.Context, test queryTest) error {
	vector, err := rules.EngineQueryFunc(r.engine, r.store)(ctx, test.Expr, r.Start.plus(test.EvalTime))
	if err != nil {
		return err
	}
	var want, got []string
	expected := map[string]float64{}
	for _, sample := range test.Expected {
		s := stockql.Sample{F: sample.Value}
		if s.Metric, err = r.engine.Parser().ParseMetric(sample.Labels); err != nil && sample.Labels != "" {
			return fmt.Errorf("labels %q: %w", sample.Labels, err)
		}
		if sample.Histogram != "" {
			_, values, err := r.engine.Parser().ParseSeriesDesc("{} " + sample.Histogram)
			if err != nil || len(values) != 1 || values[0].Histogram == nil {
				return errors.Join(fmt.Errorf("%q is not one histogram", sample.Histogram), err)
			}
			s.H = values[0].Histogram
		}
		expected[s.Metric.String()] = s.F
		want = append(want, describeSample(s))
	}
	for _, s := range vector {
		// As in promtool, a fuzzy comparison forgives the last bit.
		if v, ok := expected[s.Metric.String()]; ok && r.file.FuzzyCompare && math.Nextafter(s.F, v) == v {
			s.F = v
		}
		got = append(got, describeSample(s))
	}
	return compare(want, got)
}

func describeSample(s stockql.Sample) string {
	if s.H != nil {
		return fmt.Sprintf("%s %s", s.Metric, s.H.Copy().Compact(0))
	}
	return fmt.Sprintf("%s %v", s.Metric, s.F+0) // Adding 0 turns -0 into 0.
}

func compare(want, got []string) error {
	slices.Sort(want)
	slices.Sort(got)
	if slices.Equal(want, got) {
		return nil
	}
	list := func(items []string) string {
		if len(items) == 0 {
			return "nothing"
		}
		return strings.Join(items, "\n          ")
	}
	return fmt.Errorf("\n  wanted: %s\n     got: %s", list(want), list(got))
}
