package decompose

import (
	"math"
	"slices"

	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// segment is a stretch of the history, the indices in [from, to), that one course fits.
type segment struct {
	from, to int
	moments
	leftover float64
}

func newSegment(times []float64, shapes, y []float32, from, to int) segment {
	if shapes != nil {
		shapes = shapes[from:]
	}
	s := segment{from: from, to: to, moments: sumMoments(times[from:to], shapes, y[from:])}
	s.leftover = s.leastError()
	return s
}

// noise describes what a course leaves over, as variances: of a point, and of a step of a random walk.
type noise struct{ point, walk float64 }

// chance is the squared error that a change between two stretches could save by chance, with a wide margin.
func (n noise) chance(a, b float64) float64 { return 100*n.point + 2*n.walk*a*b }

const (
	evenCells    = 32
	mostJumps    = 16
	mostSegments = 16
)

// cellBounds cuts the history evenly, more finely towards its end, and at its largest jumps.
func (w *work) cellBounds(y []float32) (bounds []int, even int) {
	n := len(y)
	even = max(n/evenCells, 6)
	for at := n; at > even/2; at -= even {
		bounds = append(bounds, at)
	}
	for back := 2; back < min(3*even, n-2); back += max(back/3, 2) {
		bounds = append(bounds, n-back)
	}
	if jumps, _ := findJumps(w.Scratch, y); len(jumps) > 0 {
		least := sizeOfRank(jumps, mostJumps-1)
		for _, j := range vec.Last(slices.DeleteFunc(jumps, func(j jump) bool { return vec.Abs(j.size) < least }), mostJumps) {
			bounds = append(bounds, j.first, j.last)
		}
	}
	bounds = append(bounds, 0)
	slices.Sort(bounds)
	return slices.Compact(bounds), even
}

// withoutLonePoints is the running median of three, which keeps steps and slopes as they are.
func withoutLonePoints(s *vec.Scratch, y []float32) []float32 {
	n := len(y)
	out, high := s.Floats(n), s.Floats(n-2)
	inner := out[1 : n-1]
	simd.Min(inner, y, y[1:])
	simd.Max(high, y, y[1:])
	simd.Min(high, high, y[2:])
	simd.Max(inner, inner, high)
	end := func(raw, next, further float32) float32 {
		return vec.Quantile([]float32{raw, next, 2*next - further}, 0.5)
	}
	out[0], out[n-1] = end(y[0], out[1], out[2]), end(y[n-1], out[n-2], out[n-3])
	return out
}

// segment joins neighbouring cells, the most alike first, for as long as chance could explain how they differ.
func (w *work) segment(times []float64, shapes, y []float32, bounds []int, even int) ([]segment, noise) {
	cells := make([]segment, len(bounds)-1)
	for i := range cells {
		cells[i] = newSegment(times, shapes, y, bounds[i], bounds[i+1])
	}
	n := w.measureNoise(cells, y, even)

	order := make([]*segment, len(cells))
	for i := range cells {
		order[i] = &cells[i]
	}
	surprise := func(i int) float64 {
		a, b := order[i], order[i+1]
		joined, local := a.plus(&b.moments), n
		local.point = max(n.point, min(a.leftover/a.n, b.leftover/b.n))
		return (joined.leastError() - a.leftover - b.leftover) / local.chance(a.n, b.n)
	}
	surprises := make([]float64, len(cells)-1)
	for i := range surprises {
		surprises[i] = surprise(i)
	}
	for len(surprises) > 0 {
		i := 0
		for k, s := range surprises {
			if s < surprises[i] {
				i = k
			}
		}
		if surprises[i] > 1 && len(order) <= mostSegments {
			break
		}
		a, b := order[i], order[i+1]
		a.to, a.moments = b.to, a.plus(&b.moments)
		a.leftover = a.leastError()
		order, surprises = slices.Delete(order, i+1, i+2), slices.Delete(surprises, i, i+1)
		for k := max(i-1, 0); k < min(i+1, len(surprises)); k++ {
			surprises[k] = surprise(k)
		}
	}
	segments := make([]segment, len(order))
	for i, s := range order {
		segments[i] = *s
	}
	return segments, n
}

// measureNoise takes medians over the even cells, so that the few with a change in them do not count.
func (w *work) measureNoise(cells []segment, y []float32, even int) noise {
	var variances, differences []float32
	var current, later moments
	var laterLeftover float64
	for _, c := range slices.Backward(cells) {
		if current = current.plus(&c.moments); (len(y)-c.from)%even != 0 && c.from > 0 {
			continue
		}
		leftover := current.leastError()
		variances = append(variances, float32(leftover/max(current.n-3, 1)))
		if joined := current.plus(&later); later.n > 0 {
			differences = append(differences, float32(joined.leastError()-leftover-laterLeftover))
		}
		current, later, laterLeftover = moments{}, current, leftover
	}
	// A series that was quiet for most of its history may not be now.
	latest := vec.Last(y, 48)
	bends := w.Floats(len(latest) - 2)
	for i := range bends {
		bends[i] = vec.Abs(latest[i] - 2*latest[i+1] + latest[i+2])
	}
	n := noise{point: max(float64(vec.Quantile(variances, 0.5)), math.Pow(float64(vec.Quantile(bends, 0.6)), 2), negligible*negligible)}
	if len(differences) >= 4 {
		// A random walk leaves 2/15 of its variance times the two lengths when two lines become one.
		n.walk = max(float64(vec.Quantile(differences, 0.5))-7*n.point, 0) / (0.1 * float64(even*even))
	}
	return n
}
