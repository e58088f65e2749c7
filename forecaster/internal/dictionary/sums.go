package dictionary

import (
	"prism/forecaster/gate"
	"prism/forecaster/internal/vec"
)

// Sums holds each shape added up over its period, so that a mean over any run of phases costs as little as a value.
type Sums struct {
	shapes  *shapes
	running [SignalCount][]float32
}

// Sums adds up the shapes, in memory that lasts as long as the scratch.
func (s *shapes) Sums(scratch *vec.Scratch) Sums {
	sums := Sums{shapes: s}
	for signal := gate.FirstFreeSignal; signal < SignalCount; signal++ {
		// The spare place at the end lets sumTo read the whole period.
		running, sum := scratch.Floats(len(s[signal].values)+2), float32(0)
		for i, v := range s[signal].values {
			sum += v.Float()
			running[i+1] = sum
		}
		sums.running[signal] = running
	}
	return sums
}

func sumTo(running []float32, place int) float32 {
	i, past := uint(place)/PhaseFractions, uint(place)%PhaseFractions
	if past == 0 {
		return running[i]
	}
	return running[i] + float32(past)/PhaseFractions*(running[i+1]-running[i])
}

// Means fills rows of signals, all but the first two, each with the mean over the next so many phases.
func (s *Sums) Means(rows []float32, from, steps int) {
	perStep := 1 / float32(steps)
	for signal := gate.FirstFreeSignal; signal < SignalCount; signal++ {
		shape, running := &s.shapes[signal], s.running[signal]
		period := shape.Period
		if period == 0 {
			shape.Sample(rows[signal:], gate.Width, from, steps)
			continue
		}
		at, advance, total := shape.place(from), shape.place(steps+1), sumTo(running, period)
		before, whole := sumTo(running, at), float32(steps*PhaseFractions/period)*total
		for i := signal; i < len(rows); i += gate.Width {
			sum := whole - before
			if at += advance; at >= period {
				at, sum = at-period, sum+total
			}
			before = sumTo(running, at)
			rows[i] = (sum + before) * perStep
		}
	}
}
