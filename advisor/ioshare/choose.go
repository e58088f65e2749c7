package ioshare

import (
	"cmp"
	"context"
	"math"
	"slices"

	"prism/advisor/boost"
	"prism/advisor/internal/folds"
)

const innerFolds = 5

// Training picks among these by cross-validation within its own runs. Deep trees on few features
// each act like a vote among similar runs; the absolute loss suits tables with wild runs.
var (
	treeChoices = []boost.Options{
		{Loss: boost.Squared, Depth: 3, Rate: 0.05, L2: 1, MinChildWeight: 2, FeatureShare: 0.3},
		{Loss: boost.Squared, Depth: 8, Rate: 0.05, L2: 1, MinChildWeight: 2, FeatureShare: 0.3},
		{Loss: boost.Absolute, Depth: 6, Rate: 0.05, L2: 1, MinChildWeight: 2, FeatureShare: 0.3},
	}
	lengthChoices      = []int{50, 100, 200}
	trendWeightChoices = []float64{0, 0.25, 0.5, 0.75}
)

// trial is one combination of the choices, with its held-out errors.
type trial struct {
	options     boost.Options
	trendWeight float64
	misses      map[string][]float64 // by workload
	total       float64
}

func choose(ctx context.Context, examples []example) (*trial, error) {
	weights := trendWeightChoices
	if len(examples) > maxTrendConfigurations {
		weights = []float64{0}
	}
	trials := make([][]*trial, len(treeChoices))
	for i, options := range treeChoices {
		for _, options.Trees = range lengthChoices {
			for _, weight := range weights {
				trials[i] = append(trials[i], &trial{options: options, trendWeight: weight, misses: map[string][]float64{}})
			}
		}
	}
	for train, held := range folds.Split(slices.Collect(slices.Chunk(examples, 1)), innerFolds) {
		m, set, err := prepare(ctx, train, len(weights) > 1)
		if err != nil {
			return nil, err
		}
		for i, options := range treeChoices {
			options.Trees = slices.Max(lengthChoices)
			m.Trees, err = boost.Train(set.rows, set.points, options)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			for _, e := range held {
				m.score(e, trials[i])
			}
		}
	}
	return slices.MinFunc(slices.Concat(trials...), func(a, b *trial) int { return cmp.Compare(a.total, b.total) }), nil
}

// score adds an example's errors to trials that differ from m only in length and weight.
func (m *Model) score(e example, trials []*trial) {
	w := m.workload(e.workload)
	if w == nil {
		return
	}
	row, byTrend := m.row(w, e.config), m.Trend.predict(w, e.config)
	for _, t := range trials {
		predicted := w.blend(m.Trees.First(t.options.Trees).Predict(row), byTrend, t.trendWeight)
		for _, share := range e.shares {
			t.misses[w.Name] = append(t.misses[w.Name], math.Abs(predicted-share))
			t.total += math.Abs(predicted - share)
		}
	}
}
