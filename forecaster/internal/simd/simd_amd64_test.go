package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func noise(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func TestKernelsMatchTheirPlainTwins(t *testing.T) {
	elementwise := func(kernel func(dst, a, b []float32)) func(*rand.Rand) []float32 {
		return func(rng *rand.Rand) []float32 {
			n := rng.IntN(70)
			dst := make([]float32, n+1) // the spare cell shows a write past the end
			kernel(dst[:n], noise(rng, n), noise(rng, n))
			return dst
		}
	}
	kernels := map[string]func(*rand.Rand) []float32{
		"Mix":           elementwise(func(dst, a, b []float32) { Mix(dst, 0.3, a, -2, b) }),
		"Min":           elementwise(Min),
		"Max":           elementwise(Max),
		"WherePositive": elementwise(WherePositive),
		"Multiply":      elementwise(Multiply),
		"Highest":       func(rng *rand.Rand) []float32 { return []float32{Highest(noise(rng, 1+rng.IntN(100)))} },
		"Distance": func(rng *rand.Rand) []float32 {
			n := rng.IntN(100)
			return []float32{Distance(noise(rng, n), noise(rng, n))}
		},
		"Extent": func(rng *rand.Rand) []float32 {
			var x []Short
			for _, v := range noise(rng, rng.IntN(100)) {
				x = append(x, Shorten(v))
			}
			start := float32(2 * rng.NormFloat64())
			low, high := Extent(x, start, start)
			return []float32{low, high}
		},
		"Softmax": func(rng *rand.Rand) []float32 {
			x := noise(rng, 1+rng.IntN(100))
			Mix(x, float32(rng.ExpFloat64()*8), x, 0, x)
			Softmax(x)
			return x
		},
		"MulAdd": func(rng *rand.Rand) []float32 {
			rows, depth, width := 1+rng.IntN(10), 1+rng.IntN(20), Lanes*(1+rng.IntN(9))
			dst, a := noise(rng, rows*width), noise(rng, rows*depth)
			MulAdd(dst, Rows(a, depth), noise(rng, depth*width), width)
			MulAdd(dst, Transposed(a, rows), noise(rng, depth*width), width)
			return dst
		},
		"SortColumns": func(rng *rand.Rand) []float32 {
			width := Lanes * (1 + rng.IntN(2))
			data := noise(rng, width*(1+rng.IntN(MaxSortRows)))
			SortColumns(data, width)
			return data
		},
	}
	hasAVX2, hasAVX512 := useAVX2, useAVX512
	t.Cleanup(func() { useAVX2, useAVX512 = hasAVX2, hasAVX512 })
	for name, kernel := range kernels {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(60) {
				run := func(avx2, avx512 bool) []float32 {
					useAVX2, useAVX512 = avx2, avx512
					return kernel(rand.New(rand.NewPCG(seed, 0)))
				}
				plain, narrow := run(false, false), run(hasAVX2, false)
				require.InDeltaSlice(t, plain, narrow, 1e-4)
				require.Equal(t, narrow, run(hasAVX2, hasAVX512))
			}
		})
	}
}

func TestExpIsClose(t *testing.T) {
	for x := -30.0; x <= 30; x += 0.037 {
		require.InEpsilon(t, math.Exp(x), Exp(float32(x)), 2e-4)
	}
}

func TestARowOfAProductIgnoresItsBatch(t *testing.T) {
	const rows, depth, width = 7, 33, 80
	rng := rand.New(rand.NewPCG(1, 0))
	a, b, together := noise(rng, rows*depth), noise(rng, depth*width), make([]float32, rows*width)
	MulAdd(together, Rows(a, depth), b, width)
	for r := range rows {
		alone := make([]float32, width)
		MulAdd(alone, Rows(a[r*depth:], depth), b, width)
		require.Equal(t, together[r*width:][:width], alone)
	}
}
