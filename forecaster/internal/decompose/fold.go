package decompose

import (
	"slices"

	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// missingShare is how much of its oldest turn a history may lack.
const missingShare = 0.125

// fold lays the latest turns out as rows, each without its own level, slope and bend, and returns the number of the first.
func (w *work) fold(s *Schedule, z []float32) (turns vec.Columns, firstTurn int) {
	width, first := s.width(), 1-len(z)
	latest := s.turnAt(1 - width).number
	if s.Rule.Months == 0 {
		latest = -1
	}
	count := 0
	for count < mostTurns && s.start(latest-count) >= first-int(missingShare*float64(width)) {
		count++
	}
	if count == 2 && s.start(latest-1) < first-width/100 {
		count = 1 // What the older one lacks would be copied from the newer, and so agree with it.
	}
	turns, firstTurn = w.Columns(count, width), latest-count+1
	means := w.Floats(count)
	if count < 2 {
		return turns, 0
	}
	for r := count - 1; r >= 0; r-- {
		row, start := turns.Row(r), s.start(firstTurn+r)-first
		missing := max(-start, 0)
		for i := missing + copy(row[missing:], z[start+missing:]); i < width; i++ {
			row[i] = row[i-1]
		}
		for i := range missing {
			row[i] = turns.Row(1)[i] + row[missing] - turns.Row(1)[missing]
		}
		means[r] = meanOf(row)
	}
	slopes, bends := differences(w.Scratch, means), []float32(nil)
	for r := range slopes {
		// Months differ in length, which must not pass for a change of slope.
		slopes[r] *= float32(s.Period) / float32(s.start(firstTurn+r+1)-s.start(firstTurn+r))
	}
	if count >= 4 {
		bends = differences(w.Scratch, slopes)
	}
	ones, line, parabola := w.Floats(width), w.Floats(width), w.Floats(width)
	for i := range ones {
		u := (float32(i) - float32(width-1)/2) / float32(s.Period)
		ones[i], line[i], parabola[i] = 1, u, u*u/2-1./24
	}
	for r := range count {
		row, bend := turns.Row(r), around(bends, r-1)
		// Slopes lie between rows, so the bend brings each to this row's middle. A median leaves steps out.
		near := make([]float32, 0, 4)
		for k := max(min(r-2, len(slopes)-3), 0); k < len(slopes) && len(near) < 4; k++ {
			near = append(near, slopes[k]+bend*(float32(r-k)-0.5))
		}
		simd.Mix(row, 1, row, -means[r], ones)
		simd.Mix(row, 1, row, -vec.Quantile(near, 0.5), line)
		simd.Mix(row, 1, row, -bend, parabola)
	}
	return turns, firstTurn
}

// meanOf keeps four sums, which is both faster and more exact than one.
func meanOf(x []float32) float32 {
	var a, b, c, d float32
	base, rest := x[0], x
	for ; len(rest) >= 4; rest = rest[4:] {
		a, b, c, d = a+(rest[0]-base), b+(rest[1]-base), c+(rest[2]-base), d+(rest[3]-base)
	}
	for _, v := range rest {
		a += v - base
	}
	return base + (a+b+c+d)/float32(len(x))
}

func differences(s *vec.Scratch, x []float32) []float32 {
	d := s.Floats(len(x) - 1)
	simd.Mix(d, 1, x[1:], -1, x)
	return d
}

// around is the smallest of the values next to an index if they all have one sign, and else 0.
func around(x []float32, i int) float32 {
	if len(x) == 0 {
		return 0
	}
	from := max(min(i-1, len(x)-3), 0)
	near := x[from:min(from+3, len(x))]
	return max(slices.Min(near), 0) + min(slices.Max(near), 0)
}
