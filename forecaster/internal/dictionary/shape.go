package dictionary

import (
	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// The signals that the value's quantiles are made of: ten periodic shapes, and the band's own rhythm.
const (
	Yesterday = gate.FirstFreeSignal + iota
	DailyMedian
	DailySmooth
	DailyRefined
	DailyRecent
	DayKinds
	WeeklyMedian
	WeeklyRefined
	Workweek
	Cycle
	BandBelow
	BandAbove
	SignalCount

	// Flat stands for no shape at all, in the place of a signal that no shape uses.
	Flat       = gate.SignalLead
	FirstShape = Flat
	ShapeEnd   = BandBelow
)

var ShapeNames = [ShapeEnd]string{
	Flat: "flat", Yesterday: "yesterday", DailyMedian: "daily_median", DailySmooth: "daily_smooth", DailyRefined: "daily_refined",
	DailyRecent: "daily_recent", DayKinds: "day_kinds", WeeklyMedian: "weekly_median", WeeklyRefined: "weekly_refined",
	Workweek: "workweek", Cycle: "cycle",
}

// PhaseFractions is how finely a period is measured, in parts of a step.
const PhaseFractions = 64

// shape is one period of a signal, from the phase of position 1. The zero shape is zero everywhere.
type shape struct {
	// Shapes are most of a fit's memory, and their own sampling error is far above a Short's 0.2%.
	values []simd.Short
	// Period is in fractions of a step, since a detected cycle need not fit the grid.
	Period int
	Mean   float32
}

func newShape(values []float32) shape {
	s := shape{make([]simd.Short, len(values)), len(values) * PhaseFractions, vec.Mean(values)}
	for i, v := range values {
		s.values[i] = simd.Shorten(v)
	}
	return s
}

// Steps is the period in steps.
func (s *shape) Steps() float64 { return float64(s.Period) / PhaseFractions }

// place is how many fractions of a step a phase lies into the period.
func (s *shape) place(phase int) int {
	place := (phase - 1) * PhaseFractions
	if place < 0 || place >= s.Period {
		place = int(vec.FloorMod(int64(place), int64(s.Period)))
	}
	return place
}

func (s *shape) At(phase int) float32 {
	if s.Period == 0 {
		return 0
	}
	return s.values[s.place(phase)/PhaseFractions].Float()
}

// Sample writes the shape at phases from, from+every, … to dst[0], dst[stride], … until dst ends.
func (s *shape) Sample(dst []float32, stride, from, every int) {
	if s.Period == 0 {
		for i := 0; i < len(dst); i += stride {
			dst[i] = 0
		}
		return
	}
	values, period, at, advance := s.values, s.Period, s.place(from), s.place(every+1)
	for i := 0; i < len(dst); i += stride {
		dst[i] = values[uint(at)/PhaseFractions].Float()
		if at += advance; at >= period {
			at -= period
		}
	}
}

// Extent is the shape's range over a run of phases.
func (s *shape) Extent(from, count int) (low, high float32) {
	if s.Period == 0 {
		return 0, 0
	}
	at, count := s.place(from)/PhaseFractions, min(count, len(s.values))
	low, high = s.values[at].Float(), s.values[at].Float()
	low, high = simd.Extent(s.values[at:min(at+count, len(s.values))], low, high)
	return simd.Extent(s.values[:max(at+count-len(s.values), 0)], low, high)
}

// SharpShapes are those that keep a spike one step wide.
var SharpShapes = [...]int{DailyMedian, DailyRefined, WeeklyMedian, Cycle}

type shapes [SignalCount]shape

// Sample fills rows of signals, all but the first two, at evenly spaced phases.
func (s *shapes) Sample(rows []float32, from, every int) {
	for signal := gate.FirstFreeSignal; signal < SignalCount; signal++ {
		s[signal].Sample(rows[signal:], gate.Width, from, every)
	}
}
