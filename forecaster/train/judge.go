package train

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"prism/forecaster"
	"prism/forecaster/backtest"
	"prism/forecaster/gate"
	"prism/internal/numbers"
)

// Verdict compares the tuned model with the one it started from, on data later than any it learned from.
type Verdict struct {
	// SplitMs is where learning ended and judging began.
	SplitMs           int64
	Series, Forecasts int
	Value, Peak       Change
}

// Change is the relative change in pinball loss, with every forecast measured by its series' mean loss.
type Change struct{ Mean, StandardError float64 }

func newChange(changes []float64) Change {
	mean, deviation := stat.MeanStdDev(changes, nil)
	return Change{mean, stat.StdErr(deviation, float64(len(changes)))}
}

// clearGain is one worth having, and beyond chance.
func (c Change) clearGain() bool { return c.Mean < -max(leastGain, 2*c.StandardError) }

// Better asks for a clear gain in values or in peaks that the other does not pay for.
func (v Verdict) Better() bool {
	return v.Value.clearGain() && v.Peak.Mean < leastGain || v.Peak.clearGain() && v.Value.Mean <= 0
}

// judgedWindows lists each series' windows after the split. They start at different times of day.
func judgedWindows(series []Series, splitMs int64) (bySeries [][]window) {
	for i, s := range series {
		steps := s.horizonSteps()
		first := max(indexAt(s.Record, splitMs), steps) + i*7%(steps/4+1)
		stride := max(steps+steps/7, (len(s.Values)-first)*len(series)/mostJudged)
		var windows []window
		for origin := first; origin+steps < len(s.Values); origin += stride {
			windows = append(windows, s.windowAt(origin))
		}
		bySeries = append(bySeries, windows)
	}
	return bySeries
}

func judge(ctx context.Context, base, tuned *forecaster.Model, bySeries [][]window) (Verdict, error) {
	// Each series' changes in loss are shares of its own mean loss, so that all count alike.
	valueChanges, peakChanges := make([][]float64, len(bySeries)), make([][]float64, len(bySeries))
	err := inParallel(ctx, len(bySeries), func(i int) {
		var values, peaks [2][]float64
		for _, w := range bySeries[i] {
			for m, model := range [2]*forecaster.Model{base, tuned} {
				if value, peak, ok := w.losses(model); ok {
					values[m], peaks[m] = append(values[m], value), append(peaks[m], peak)
				}
			}
		}
		valueChanges[i], peakChanges[i] = relativeChanges(values), relativeChanges(peaks)
	})
	values := slices.Concat(valueChanges...)
	if err == nil && len(values) < fewestJudged {
		err = ErrTooLittle
	}
	if err != nil {
		return Verdict{}, err
	}
	return Verdict{
		Series:    len(slices.DeleteFunc(valueChanges, func(changes []float64) bool { return len(changes) == 0 })),
		Forecasts: len(values), Value: newChange(values), Peak: newChange(slices.Concat(peakChanges...)),
	}, nil
}

func relativeChanges(losses [2][]float64) (changes []float64) {
	usual := (stat.Mean(losses[0], nil) + stat.Mean(losses[1], nil)) / 2
	for i, before := range losses[0] {
		if usual > 0 {
			changes = append(changes, (losses[1][i]-before)/usual)
		}
	}
	return changes
}

// losses returns the pinball loss of the deciles over the whole future, and that of its peak.
func (w *window) losses(model *forecaster.Model) (value, peak float64, ok bool) {
	forecast := w.forecast(model)
	if forecast == nil {
		return 0, 0, false
	}
	defer forecast.Release()
	var aheadMs []int64
	var actual []float64
	for i, v := range w.future.Values {
		if numbers.IsFinite(v) {
			aheadMs, actual = append(aheadMs, int64(i+1)*w.history.StepMs), append(actual, v)
		}
	}
	if len(actual) == 0 {
		return 0, 0, false
	}
	deciles := gate.Levels[gate.Q10 : gate.Q90+1]
	quantiles := make([]float64, len(actual)*len(deciles))
	forecast.Quantiles(quantiles, aheadMs, deciles)
	for j, level := range deciles {
		for i, v := range actual {
			value += backtest.Pinball(level, quantiles[i*len(deciles)+j], v) / float64(len(actual))
		}
		peak += backtest.Pinball(level, forecast.Peak(slices.Max(aheadMs), level), slices.Max(actual))
	}
	return value, peak, true
}
