// Package vec holds the arithmetic on float32 slices that the forecaster's parts share, and their working memory.
package vec

import (
	"math"

	"prism/forecaster/internal/simd"
)

func Abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

func Sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }

func Clamp[T int | float32 | float64](v, low, high T) T {
	if v < low {
		return low
	}
	if v > high {
		return high
	}
	return v
}

// Log2 is within 0.01 of math.Log2 for positive numbers, which is enough for a feature.
func Log2(v float32) float32 {
	bits := math.Float32bits(v)
	f := math.Float32frombits(bits&(1<<23-1)|127<<23) - 1
	return float32(int32(bits>>23)-127) + f*(1.3465-0.3465*f)
}

// Last returns the final n elements of x, or all of it.
func Last[T any](x []T, n int) []T { return x[max(len(x)-n, 0):] }

func Mean(x []float32) float32 {
	var sum float32
	for _, v := range x {
		sum += v
	}
	return sum / float32(max(len(x), 1))
}

// MeanDistance is the mean absolute difference between a and the start of b.
func MeanDistance(a, b []float32) float32 { return simd.Distance(a, b) / float32(max(len(a), 1)) }

// Movement is the mean absolute change over a lag, which shrinks to what x can show.
func Movement(x []float32, lag int) float32 {
	lag = min(lag, len(x)-1)
	return MeanDistance(x[lag:], x)
}

// Quantile is taken from a short slice, which it sorts.
func Quantile(x []float32, level float64) float32 {
	for i := 1; i < len(x); i++ {
		v, j := x[i], i
		for ; j > 0 && x[j-1] > v; j-- {
			x[j] = x[j-1]
		}
		x[j] = v
	}
	rank := level * float64(len(x)-1)
	below := int(rank)
	return x[below] + float32(rank-float64(below))*(x[min(below+1, len(x)-1)]-x[below])
}

// SampleStride is the distance between at most `most` samples that cover n points. It shares no
// factor with the clock's periods, so the samples do not all fall on one phase.
func SampleStride(n, most int) int {
	stride := (n + most - 1) / most
	for stride > 1 && (stride%2 == 0 || stride%3 == 0 || stride%5 == 0) {
		stride++
	}
	return max(stride, 1)
}

// Smooth returns three exponentially weighted means of x, by ascending span. Each starts out as a plain mean.
// One loop makes all three, as each step of one must wait for its last.
func (s *Scratch) Smooth(x []float32, spans [3]int) [3][]float32 {
	a, b, c := s.Floats(len(x)), s.Floats(len(x)), s.Floats(len(x))
	var levelA, levelB, levelC, rateA, rateB, rateC float32
	for i, v := range x {
		if i < spans[2] {
			rateA, rateB, rateC = 1/float32(min(i+1, spans[0])), 1/float32(min(i+1, spans[1])), 1/float32(i+1)
		}
		levelA, levelB, levelC = (1-rateA)*levelA+rateA*v, (1-rateB)*levelB+rateB*v, (1-rateC)*levelC+rateC*v
		a[i], b[i], c[i] = levelA, levelB, levelC
	}
	return [3][]float32{a, b, c}
}

// Blur returns the moving mean around a circle, over `radius` points on each side.
func (s *Scratch) Blur(x []float32, radius int) []float32 {
	n := len(x)
	radius = min(radius, (n-1)/2)
	out := s.Floats(n)
	var sum float64
	for i := -radius; i <= radius; i++ {
		sum += float64(x[(i+n)%n])
	}
	share := 1 / float64(2*radius+1)
	enters, leaves := (radius+1)%n, (n-radius)%n
	for i := range out {
		out[i] = float32(sum * share)
		sum += float64(x[enters]) - float64(x[leaves])
		if enters++; enters == n {
			enters = 0
		}
		if leaves++; leaves == n {
			leaves = 0
		}
	}
	return out
}

// WithoutLevel returns x less its centred moving mean. Where that mean cannot reach, at both ends,
// it goes on along the given slope.
func (s *Scratch) WithoutLevel(x []float32, width int, slope float32) []float32 {
	width = min(width, len(x))
	out, half := s.Floats(len(x)), width/2
	var sum float64
	for _, v := range x[:width] {
		sum += float64(v)
	}
	share := 1 / float64(width)
	for i := range half {
		out[i] = x[i] - float32(sum*share) + slope*float32(half-i)
	}
	for i := width; i < len(x); i++ {
		out[i-width+half] = x[i-width+half] - float32(sum*share)
		sum += float64(x[i] - x[i-width])
	}
	for i, end := len(x)-width+half, len(x)-width+half; i < len(x); i++ {
		out[i] = x[i] - float32(sum*share) - slope*float32(i-end)
	}
	return out
}

func OneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func FloorMod(a, b int64) int64 {
	rest := a % b
	return rest + b&(rest>>63)
}

func (s *Scratch) WithoutSlope(x []float32, slope float32) []float32 {
	level := s.Floats(len(x))
	for i, v := range x {
		level[i] = v + slope*float32(len(x)-1-i)
	}
	return level
}
