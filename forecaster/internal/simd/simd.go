// Package simd holds the forecaster's float32 kernels. On amd64 they run as generated AVX2 or
// AVX-512 code; each has a plain Go twin, which other processors use and tests compare against.
// No input may hold a NaN. Where there is a dst it sets the length, and may be one of the inputs.
package simd

//go:generate go run -C generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

// Lanes is what the width of a matrix must be a multiple of.
const Lanes = 16

// Pad rounds a width up to a multiple of Lanes.
func Pad(width int) int { return (width + Lanes - 1) / Lanes * Lanes }

// Mix sets dst to p*a + q*b.
func Mix(dst []float32, p float32, a []float32, q float32, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := mixFast(dst, p, a, q, b); i < len(dst); i++ {
		dst[i] = p*a[i] + q*b[i]
	}
}

// Min sets dst to the smaller of a and b.
func Min(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := minFast(dst, a, b); i < len(dst); i++ {
		dst[i] = min(a[i], b[i])
	}
}

// Max sets dst to the larger of a and b.
func Max(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := maxFast(dst, a, b); i < len(dst); i++ {
		dst[i] = max(a[i], b[i])
	}
}

// WherePositive sets dst to a where b is positive, and to zero elsewhere.
func WherePositive(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := wherePositiveFast(dst, a, b); i < len(dst); i++ {
		if b[i] > 0 {
			dst[i] = a[i]
		} else {
			dst[i] = 0
		}
	}
}

// Highest is the largest of one value or more.
func Highest(x []float32) float32 {
	highest, done := highestFast(x)
	for _, v := range x[done:] {
		if v > highest {
			highest = v
		}
	}
	return highest
}

// Multiply sets dst to a times b.
func Multiply(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := multiplyFast(dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

// Distance sums the absolute differences between a and the start of b.
func Distance(a, b []float32) float32 {
	b = b[:len(a)]
	sum, done := distanceFast(a, b)
	for i := done; i < len(a); i++ {
		d := a[i] - b[i]
		sum += max(d, -d)
	}
	return sum
}
