package train

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"prism/forecaster"
	"prism/forecaster/backtest"
)

// Series is one of the user's own, and the lengths that it is forecast with.
type Series struct {
	backtest.Record
	HistoryMs, HorizonMs int64
}

const (
	// learnedShare is the early part of the time that the series cover. The rest judges the result.
	learnedShare = 0.7
	// syntheticShare of the windows stay synthetic, so that the model keeps what these series never show.
	syntheticShare = 0.5
	// fewestJudged is the fewest forecasts, with horizons that do not overlap, that a verdict needs.
	fewestJudged = 12
	// mostJudged bounds the forecasts over all series, and leastGain is the smallest improvement that counts.
	mostJudged, leastGain = 4000, 0.01
)

// ErrTooLittle means that the series cannot both teach and judge a model.
var ErrTooLittle = errors.New("too little history to both tune a model and judge it on later data; give more series, a longer history or a shorter horizon")

const (
	tuneValueRounds, tunePeakRounds = 6, 3
	// TuneRounds is how often Tune reports.
	TuneRounds = tuneValueRounds + tunePeakRounds
)

// tuneSchedule draws fewer windows from little data, which more would only learn by heart.
func tuneSchedule(rounds int, series []Series) Schedule {
	points := 0
	for _, s := range series {
		points += len(s.Values)
	}
	return Schedule{Rounds: rounds, WindowsPerRound: min(max(points/6, 600), 6000), EpochsPerRound: 2, Rate: 0.001}
}

// Tune trains a copy of a model on the earlier part of the series, and judges it on the later part.
// All series are split at one time, so that none can give away another's future.
func Tune(ctx context.Context, base *forecaster.Model, series []Series, seed uint64, onRound func(loss float64)) (*forecaster.Model, Verdict, error) {
	splitMs := splitTime(series)
	early, later := earlyParts(series, splitMs), judgedWindows(series, splitMs)
	if len(early) == 0 || len(slices.Concat(later...)) < fewestJudged {
		return nil, Verdict{}, ErrTooLittle
	}
	tuned := base.Clone()
	windows := func(rng *rand.Rand) []window {
		if rng.Float64() < syntheticShare {
			return syntheticWindows(rng)
		}
		return ownWindows(early, rng)
	}
	lessons := course{seed: seed, model: tuned, windows: windows, onRound: onRound}
	if err := teach(ctx, lessons, tuneSchedule(tuneValueRounds, early), tuneSchedule(tunePeakRounds, early)); err != nil {
		return nil, Verdict{}, err
	}
	verdict, err := judge(ctx, base, tuned, later)
	verdict.SplitMs = splitMs
	return tuned, verdict, err
}

func (s Series) horizonSteps() int { return int(max(s.HorizonMs/s.StepMs, 1)) }

func (s Series) windowAt(origin int) window {
	return cut(s.Record, origin, setting{s.StepMs, int(s.HistoryMs / s.StepMs), s.horizonSteps()})
}

// splitTime is the median of the series' own splits.
func splitTime(series []Series) int64 {
	var times []int64
	for _, s := range series {
		times = append(times, s.TimeMs(int(learnedShare*float64(len(s.Values)))))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// earlyParts returns the series up to the split, without those that are then too short to learn from.
func earlyParts(series []Series, splitMs int64) (early []Series) {
	for _, s := range series {
		if s.Record = s.Until(indexAt(s.Record, splitMs)); len(s.Values) >= 3*s.horizonSteps() {
			early = append(early, s)
		}
	}
	return early
}

// indexAt is that of the last value at or before a time, or -1.
func indexAt(r backtest.Record, timeMs int64) int {
	later := int((r.EndMs - timeMs + r.StepMs - 1) / r.StepMs)
	return min(max(len(r.Values)-1-later, -1), len(r.Values)-1)
}

func ownWindows(series []Series, rng *rand.Rand) []window {
	windows := make([]window, originsPerDraw)
	for i := range windows {
		s := series[rng.IntN(len(series))]
		earliest := min(len(s.Values)/4, int(s.HistoryMs/s.StepMs))
		windows[i] = s.windowAt(earliest + rng.IntN(len(s.Values)-1-earliest))
	}
	return windows
}
