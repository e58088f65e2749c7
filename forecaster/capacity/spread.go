package capacity

import (
	"math"
	"slices"

	"prism/forecaster/internal/vec"
)

// levels are the quantiles that demand is known by at each time. Between them it runs straight.
var levels = []float64{0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 0.999}

// These are the places of the band and the median among the levels.
const lowAt, medianAt, highAt = 4, 8, 12

// spread is the demand at some evenly spaced times, with a row of quantiles for each. Its methods
// describe the demand at a time that is drawn from those at random.
type spread []float64

func (s spread) times() int { return len(s) / len(levels) }

func (s spread) row(i int) []float64 { return s[i*len(levels):][:len(levels)] }

func (s spread) between(from, to int) spread { return s[from*len(levels) : to*len(levels)] }

// column lists one level's quantile at each time.
func (s spread) column(at int) []float64 {
	values := make([]float64, s.times())
	for i := range values {
		values[i] = s.row(i)[at]
	}
	return values
}

// shareWithin is the probability that demand is at most some amount.
func (s spread) shareWithin(amount float64) (share float64) {
	for row := range slices.Chunk(s, len(levels)) {
		switch j := slices.IndexFunc(row, func(v float64) bool { return v > amount }); j {
		case -1:
			share++
		case 0:
		default:
			share += levels[j-1] + (levels[j]-levels[j-1])*(amount-row[j-1])/(row[j]-row[j-1])
		}
	}
	return share / float64(s.times())
}

// quantile is the least amount that demand is within for a share of the time.
func (s spread) quantile(share float64) float64 {
	return firstFrom(slices.Min(s), slices.Max(s), func(amount float64) bool { return s.shareWithin(amount) >= share })
}

// meanAbove is the mean of what demand has beyond a floor.
func (s spread) meanAbove(floor float64) (sum float64) {
	top := len(levels) - 1
	for row := range slices.Chunk(s, len(levels)) {
		sum += levels[0]*max(row[0]-floor, 0) + (1-levels[top])*max(row[top]-floor, 0)
		for j := range top {
			if low, high := row[j]-floor, row[j+1]-floor; low >= 0 {
				sum += (levels[j+1] - levels[j]) * (low + high) / 2
			} else if high > 0 {
				sum += (levels[j+1] - levels[j]) * high * high / (high - low) / 2
			}
		}
	}
	return sum / float64(s.times())
}

// given is the spread in a future whose mean is known. The part of each band that passes stays, and
// the part that lasts gives way to one shift of all times, within what each time allows.
func (s spread) given(mean, passing float64) spread {
	lowest, reach := slices.Min(s), slices.Max(s)-slices.Min(s)
	moved := make(spread, len(s))
	reaches := func(shift float64) bool {
		for i := range s.times() {
			row := s.row(i)
			for j, v := range row {
				moved[i*len(levels)+j] = vec.Clamp(row[medianAt]+passing*(v-row[medianAt])+shift, row[0], row[len(row)-1])
			}
		}
		return lowest+moved.meanAbove(lowest) >= mean
	}
	reaches(firstFrom(-reach, reach, reaches))
	return moved
}

// firstFrom finds the place between two others from which a condition holds, or the later of them.
func firstFrom(low, high float64, holds func(float64) bool) float64 {
	if holds(low) {
		return low
	}
	for precision := math.Ldexp(high-low, -20); high-low > precision; {
		middle := low + (high-low)/2
		if middle == low || middle == high {
			break
		}
		if holds(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}
