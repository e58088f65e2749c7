package backtest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"prism/forecaster"
	"prism/internal/numbers"
)

const (
	// DefaultOrigins is the number of forecasts that a backtest makes unless told otherwise.
	DefaultOrigins = 40

	minHistorySteps = 8
	burstWindowMs   = 6 * hourMs
	burstLevel      = 0.95
)

// ErrTooShort means that no origin has both some history before it and a horizon of values after it.
var ErrTooShort = errors.New("too few readings to hold any back for a backtest; give more history or a shorter horizon")

// levels are the quantiles that the pinball loss averages. The outer two are the band.
var levels = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}

// Options shapes a backtest. Only HorizonMs is required.
type Options struct {
	HorizonMs int64
	// HistoryMs is the most that one forecast sees: 28 days unless set.
	HistoryMs int64
	// Origins is the most forecasts to make: DefaultOrigins unless set.
	Origins int
}

// SpanMs is the length of record that the backtest can use: a history, and the stretch replayed.
func (o Options) SpanMs() int64 { return o.historyMs() + o.replayMs() }

func (o Options) historyMs() int64 { return cmp.Or(o.HistoryMs, 4*weekMs) }
func (o Options) replayMs() int64  { return max(o.historyMs(), 4*o.HorizonMs) }

// Run forecasts from origins spread over the later part of the record. Each forecast sees only
// the values up to its origin, and is scored on the horizon after it.
func Run(ctx context.Context, model *forecaster.Model, record Record, opts Options) (Result, error) {
	record = record.Trimmed()
	steps := int(max(opts.HorizonMs/record.StepMs, 1))
	aheadMs := make([]int64, steps)
	for i := range aheadMs {
		aheadMs[i] = min(int64(i+1)*record.StepMs, forecaster.MaxAheadMs)
	}
	quantiles, path := make([]float64, steps*len(levels)), make([]float64, steps)
	burstSteps := min(steps, int(max(burstWindowMs/record.StepMs, 1)))

	var result Result
	var prism, naive, linear tally
	for _, origin := range pickOrigins(record, steps, opts) {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		past, actual := record.Until(origin), record.Values[origin+1:][:steps]
		history, tail := past.Split(opts.historyMs())
		forecast, err := model.Fit(history).At(tail)
		if err != nil {
			return Result{}, err
		}
		threshold := burstThreshold(past)
		isBurst := exceeds(actual[:burstSteps], threshold)
		result.Origins++
		if isBurst {
			result.Bursts++
		}

		forecast.Quantiles(quantiles, aheadMs, levels)
		prism.addQuantiles(quantiles, actual)
		prism.addWarning(forecast.BurstProbability(aheadMs[burstSteps-1], threshold) >= 0.5, isBurst)
		forecast.Release()

		seasonalNaive(path, past)
		naive.addPath(path, actual)
		naive.addWarning(exceeds(path[:burstSteps], threshold), isBurst)

		predictLinear(path, past)
		linear.addPath(path, actual)
		linear.addWarning(exceeds(path[:burstSteps], threshold), isBurst)
	}
	if result.Origins == 0 {
		return Result{}, ErrTooShort
	}
	result.Scores = [...]Score{prism.score("prism"), naive.score("seasonal naive"), linear.score("predict_linear")}
	return result, nil
}

// pickOrigins takes one origin from each of equal shares of the usable ones. The place within
// a share moves by the golden ratio, so that origins never settle on one time of day.
func pickOrigins(record Record, steps int, opts Options) []int {
	count := len(record.Values)
	warmUp := min(count/2, int(opts.historyMs()/record.StepMs))
	first := max(warmUp, count-int(opts.replayMs()/record.StepMs), minHistorySteps)
	var usable []int
	nextValue := math.MaxInt
	for i := count - 1; i >= first; i-- {
		if !numbers.IsFinite(record.Values[i]) {
			continue
		}
		if i+steps < count && nextValue <= i+steps {
			usable = append(usable, i)
		}
		nextValue = i
	}
	slices.Reverse(usable)
	origins := make([]int, min(cmp.Or(opts.Origins, DefaultOrigins), len(usable)))
	for i := range origins {
		from, to := i*len(usable)/len(origins), (i+1)*len(usable)/len(origins)
		_, place := math.Modf(float64(i) * math.Phi)
		origins[i] = usable[from+int(place*float64(to-from))]
	}
	return origins
}

// burstThreshold lies just above the past week's 95th percentile, so that a series which merely
// sits at its ceiling is not bursting.
func burstThreshold(past Record) float64 {
	high := past.Quantile(max(weekMs, 28*past.StepMs), burstLevel)
	latest := past.Values[len(past.Values)-1]
	return math.Nextafter(high+1e-3*math.Abs(high-latest)+1e-9*math.Abs(high), math.Inf(1))
}

func exceeds(values []float64, threshold float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return numbers.IsFinite(v) && v >= threshold })
}
