package ioshare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"prism/advisor"
	"prism/advisor/boost"
	"prism/advisor/internal/folds"
	"prism/advisor/internal/mixed"
)

const (
	minConfigurations = 5
	maxConfigurations = 20_000
	maxWorkloads      = 200
	// maxChoices is the most words in a setting; more make it an identifier.
	maxChoices = 30
	// importanceSample bounds the runs over which settings are weighed.
	importanceSample = 300
	// minOwnMargin is the fewest held-out runs from which a workload gets a margin of its own.
	minOwnMargin = 20
)

var errNoShare = errors.New("no run has a share; it belongs in a column named io_share_pct")

// Train learns from the runs that have a share.
func Train(ctx context.Context, runs []Run) (*Model, error) {
	runs = WithShare(runs)
	if len(runs) == 0 {
		return nil, errNoShare
	}
	configs := folds.Group(runs, Run.configKey)
	if len(configs) < minConfigurations || len(configs) > maxConfigurations {
		return nil, fmt.Errorf("the runs have %d distinct configurations; training takes %d to %d", len(configs), minConfigurations, maxConfigurations)
	}
	if count := len(folds.Group(runs, func(r Run) string { return r.Workload })); count > maxWorkloads {
		return nil, fmt.Errorf("the runs have %d workloads; training takes up to %d", count, maxWorkloads)
	}
	var examples []example
	for _, repeats := range configs {
		examples = append(examples, newExample(repeats))
	}
	best, err := choose(ctx, examples)
	if err != nil {
		return nil, err
	}
	m, set, err := prepare(ctx, examples, best.trendWeight > 0)
	if err != nil {
		return nil, err
	}
	m.TrendWeight = best.trendWeight
	if m.Trees, err = boost.Train(set.rows, set.points, best.options); err != nil {
		return nil, err
	}
	pooled := slices.Concat(slices.Collect(maps.Values(best.misses))...)
	if len(pooled) == 0 {
		return nil, errors.New("no workload has two configurations, so nothing can be learned about settings")
	}
	for i := range m.Workloads {
		misses := best.misses[m.Workloads[i].Name]
		if len(misses) < minOwnMargin {
			misses = pooled
		}
		m.Workloads[i].MarginPoints = boost.Quantile(misses, advisor.Coverage)
	}
	m.Importance = m.importance(examples)
	return m, nil
}

// WithShare returns the runs whose share was measured.
func WithShare(runs []Run) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return math.IsNaN(r.SharePct) })
}

// example is a configuration with the shares of its repeats. They count as one, and are held out together.
type example struct {
	workload string
	config   Config
	shares   []float64
}

func newExample(repeats []Run) example {
	e := example{workload: repeats[0].Workload, config: repeats[0].Config.withDerived()}
	for _, run := range repeats {
		e.shares = append(e.shares, run.SharePct)
	}
	return e
}

// trainingSet is the trees' input: each example's features, and its share less the workload's median.
type trainingSet struct {
	rows   [][]float64
	points []float64
}

// prepare returns a model that lacks only its trees.
func prepare(ctx context.Context, examples []example, withTrend bool) (m *Model, set trainingSet, err error) {
	m = &Model{}
	for _, group := range folds.Group(examples, func(e example) string { return e.workload }) {
		m.Workloads = append(m.Workloads, describeWorkload(group))
	}
	m.Features = chooseFeatures(m.Workloads)
	var trendRows []mixed.Row
	for _, e := range examples {
		w := m.workload(e.workload)
		set.rows = append(set.rows, m.row(w, e.config))
		set.points = append(set.points, boost.Median(e.shares)-w.MedianPct)
		if withTrend {
			trendRows = append(trendRows, trendRow(w, e.config))
		}
	}
	if withTrend {
		m.Trend, err = fitTrend(ctx, trendRows, set.points)
	}
	return m, set, err
}

func (m *Model) importance(examples []example) []Influence {
	sums := map[string]float64{}
	count := min(len(examples), importanceSample)
	for i := range count {
		e := examples[i*len(examples)/count]
		for name, points := range m.effects(m.workload(e.workload), e.config) {
			sums[name] += math.Abs(points) / float64(count)
		}
	}
	return largestFirst(sums)
}
