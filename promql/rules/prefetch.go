package rules

import (
	"context"
	"regexp"
	"slices"
	"time"

	stockql "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"

	"prism/promql"
)

const prefetchSteps = 2000

// rangeDependent finds what means one thing in a range query and another in an instant one.
var rangeDependent = regexp.MustCompile(`\b(start|end|step|range)\(\)`)

// prefetcher answers a test's rule evaluations. A test needs weeks of input to show a rhythm, so
// forecasts are made for many evaluations at once, by range queries, which give the same values.
type prefetcher struct {
	engine *promql.Engine
	series storage.Queryable
	step   time.Duration
	last   time.Time
	// ahead holds the results by time for each query that can be evaluated before its turn.
	ahead map[string]map[int64]stockql.Vector
}

// choose picks the rules that forecast, and that read nothing which other rules write.
func (p *prefetcher) choose(groups []*rules.Group) error {
	p.ahead = map[string]map[int64]stockql.Vector{}
	outputs := outputsOf(groups)
	for _, group := range groups {
		for _, rule := range group.Rules() {
			query := rule.Query().String()
			inputs, err := p.engine.Inputs(query)
			if err != nil {
				return err
			}
			dependent := slices.ContainsFunc(inputs, func(in promql.Input) bool { return in.MetricName() == "" || outputs[in.MetricName()] })
			if p.engine.Takes(query) && !dependent && !rangeDependent.MatchString(query) && group.QueryOffset() == 0 {
				p.ahead[query] = map[int64]stockql.Vector{}
			}
		}
	}
	return nil
}

// query is a rules.QueryFunc.
func (p *prefetcher) query(ctx context.Context, query string, at time.Time) (stockql.Vector, error) {
	if results, chosen := p.ahead[query]; chosen {
		if _, ok := results[at.UnixMilli()]; ok || p.fetch(ctx, query, at) == nil {
			return slices.Clone(results[at.UnixMilli()]), nil
		}
		// An instant query will tell at which time it fails, if it does.
		delete(p.ahead, query)
	}
	return rules.EngineQueryFunc(p.engine, p.series)(ctx, query, at)
}

func (p *prefetcher) fetch(ctx context.Context, text string, from time.Time) error {
	steps := min(prefetchSteps, max(p.last.Sub(from)/p.step, 0)+1)
	query, err := p.engine.NewRangeQuery(ctx, p.series, nil, text, from, from.Add((steps-1)*p.step), p.step)
	if err != nil {
		return err
	}
	defer query.Close()
	matrix, err := query.Exec(ctx).Matrix()
	if err != nil {
		return err
	}
	results := p.ahead[text]
	clear(results)
	for i := range steps {
		results[from.Add(i*p.step).UnixMilli()] = nil
	}
	for _, series := range matrix {
		for _, point := range series.Floats {
			results[point.T] = append(results[point.T], stockql.Sample{Metric: series.Metric, T: point.T, F: point.F})
		}
		for _, point := range series.Histograms {
			results[point.T] = append(results[point.T], stockql.Sample{Metric: series.Metric, T: point.T, H: point.H.Copy()})
		}
	}
	return nil
}
