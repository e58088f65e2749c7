package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
)

// The signals that the value's quantiles are made of: ten periodic shapes, and the band's own rhythm.
const (
	yesterday = gate.FirstFreeSignal + iota
	dailyMedian
	dailySmooth
	dailyRefined
	dailyRecent
	dictionary
	weeklyMedian
	weeklyRefined
	workweek
	cycle
	bandBelow
	bandAbove
	signalCount

	// flat stands for no shape at all, in the place of a signal that no shape uses.
	flat       = gate.SignalLead
	firstShape = flat
	shapeEnd   = bandBelow
)

// phaseFractions is how finely a period is measured, in parts of a step.
const phaseFractions = 64

// shape is one period of a signal, from the phase of position 1. The zero shape is zero everywhere.
type shape struct {
	values []float32
	// period is in fractions of a step, since a detected cycle need not fit the grid.
	period int
}

func newShape(values []float32) shape {
	return shape{slices.Clone(values), len(values) * phaseFractions}
}

func (s shape) at(phase int) float32 {
	if s.period == 0 {
		return 0
	}
	return s.values[floorMod(int64(phase-1)*phaseFractions, int64(s.period))/phaseFractions]
}

// sample writes the shape at phases from, from+every, … to dst[0], dst[stride], … until dst ends.
func (s shape) sample(dst []float32, stride, from, every int) {
	if s.period == 0 {
		for i := 0; i < len(dst); i += stride {
			dst[i] = 0
		}
		return
	}
	at, advance := int(floorMod(int64(from-1)*phaseFractions, int64(s.period))), every*phaseFractions%s.period
	for i := 0; i < len(dst); i += stride {
		dst[i] = s.values[uint(at)/phaseFractions]
		if at += advance; at >= s.period {
			at -= s.period
		}
	}
}

type shapes [signalCount]shape

// sample fills rows of signals, all but the first two, at evenly spaced phases.
func (s *shapes) sample(rows []float32, from, every int) {
	for signal := gate.FirstFreeSignal; signal < signalCount; signal++ {
		s[signal].sample(rows[signal:], gate.Width, from, every)
	}
}

const mostDays = 28

// findCalendarShapes learns the daily and weekly shapes, and describes how much to trust them.
func (x *series) findCalendarShapes(s *shapes, slope float32, f *features) {
	var daily, recent refinement
	var rest restDays
	if x.steps >= x.day {
		median := func(z []float32, period, most int) []float32 {
			return x.fold(z, period, most).sort().quantile(x.floats(period), 0.5)
		}
		s[yesterday] = newShape(last(x.z, x.day))
		s[dailyMedian] = newShape(median(x.z, x.day, 7))
		s[dailySmooth] = newShape(x.blur(median(x.z, x.day, mostDays), x.block/2))

		history := last(x.z, mostDays*x.day)
		withinDay := x.withoutLevel(history, x.day, slope)
		daily = x.refine(x.fold(withinDay, x.day, mostDays), 0.96)
		recent = x.refine(x.fold(withinDay, x.day, 7), 0.75)
		s[dailyRefined], s[dailyRecent] = newShape(daily.values), newShape(recent.values)
		s[bandBelow], s[bandAbove] = x.bandRhythm()

		s[weeklyMedian], s[weeklyRefined], s[workweek] = s[dailyMedian], s[dailyRefined], s[dailyRefined]
		if week := 7 * x.day; x.steps >= week {
			withinWeek := x.withoutLevel(history, week, slope)
			s[weeklyMedian] = newShape(median(x.z, week, 4))
			s[weeklyRefined] = newShape(x.overDailyShape(median(withinWeek, week, 4), daily.values))
			rest = x.findRestDays(withinWeek, daily.values)
			s[workweek] = newShape(rest.week)
		}
	}
	daily.describe(f)
	recent.describe(f)
	rest.describe(f)
}

// bandRhythm measures how far past days strayed below and above their median at each time of day.
func (x *series) bandRhythm() (below, above shape) {
	days := x.fold(x.z, x.day, 14).sort()
	middle := days.quantile(x.floats(x.day), 0.5)
	side := func(level float64, sign float32) shape {
		distance := days.quantile(x.floats(x.day), level)
		simd.Mix(distance, sign, distance, -sign, middle)
		return newShape(x.blur(distance, x.block/2))
	}
	return side(0.12, -1), side(0.88, 1)
}

// overDailyShape keeps the daily shape's detail, and takes only the broad differences from a week.
func (x *series) overDailyShape(week, daily []float32) []float32 {
	addDaily := func(sign float32) {
		for start := 0; start < len(week); start += x.day {
			day := week[start:][:x.day]
			simd.Mix(day, 1, day, sign, daily)
		}
	}
	addDaily(-1)
	week = x.blur(week, x.block)
	addDaily(1)
	return week
}
