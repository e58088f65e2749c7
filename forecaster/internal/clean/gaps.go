package clean

import (
	"math"

	"prism/forecaster/internal/vec"
)

// FillGaps replaces each run of NaN in z, whose first point is known, and returns how many points
// it filled. A long gap takes the shape of another week or day, so that rhythms run through it;
// with a day of 0 steps all gaps are straight lines.
func FillGaps(z []float32, day, block int) (filled int) {
	for start := 1; start < len(z); start++ {
		if !IsGap(z[start]) {
			continue
		}
		end := start
		for end < len(z) && IsGap(z[end]) {
			end++
		}
		lag := 0
		if day > 0 && end-start > max(1, block/4) {
			lag = donorLag(z, start, end, day)
		}
		bridge(z, start, end, lag)
		filled += end - start
		start = end
	}
	return filled
}

func IsGap(v float32) bool { return math.IsNaN(float64(v)) }

// donorLag is how far back, or ahead if negative, the stretch lies that a gap is copied from; or 0.
func donorLag(z []float32, start, end, day int) int {
	for _, lag := range [2]int{7 * day, day} {
		if lag > 1 && start > lag {
			return lag
		}
	}
	ahead := (end - start + day) / day * day
	if day < 2 || end+ahead >= len(z) {
		return 0
	}
	for _, v := range z[start-1+ahead : end+ahead+1] {
		if IsGap(v) {
			return 0
		}
	}
	return -ahead
}

// bridge fills a gap with the stretch `lag` points earlier, or with nothing but a straight line
// if lag is 0, and tilts it to meet both edges.
func bridge(z []float32, start, end, lag int) {
	// mismatch is how far the series lies above its donor beside the gap, going outwards from an edge.
	mismatch := func(edge, outwards int) float32 {
		if lag == 0 {
			return z[edge]
		}
		differences := make([]float32, 0, 5)
		for i := edge; len(differences) < cap(differences) && min(i, i-lag) >= 0 && max(i, i-lag) < len(z); i += outwards {
			if d := z[i] - z[i-lag]; !IsGap(d) {
				differences = append(differences, d)
			}
		}
		if len(differences) == 0 {
			return 0
		}
		return vec.Quantile(differences, 0.5)
	}
	left := mismatch(start-1, -1)
	for i := start; i < end; i++ {
		z[i] = left
		if lag != 0 {
			z[i] += z[i-lag]
		}
	}
	var tilt float32
	if length := end - start; end < len(z) {
		tilt = (mismatch(end, 1) - left) / float32(length+1)
	} else if start-1-2*length >= max(lag, 0) {
		// With no edge to meet, a series that has drawn away from its donor evenly goes on doing so.
		middle := mismatch(start-1-length, -1)
		if later, earlier := left-middle, middle-mismatch(start-1-2*length, -1); vec.Abs(later-earlier) < 0.5*vec.Abs(later) {
			tilt = (later + earlier) / float32(2*length)
		}
	}
	for i := start; i < end; i++ {
		z[i] += tilt * float32(i-start+1)
	}
}
