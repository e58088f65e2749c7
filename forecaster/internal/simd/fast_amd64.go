package simd

import (
	"math"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

const floatBytes, vectorFloats = 4, 8

var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = useAVX2 && cpu.X86.HasAVX512F
)

// The fast paths report how much they did, and leave the rest to the plain loops.

func wholeVectors(floats int) int {
	if !useAVX2 {
		return 0
	}
	return floats / vectorFloats
}

func mixFast(dst []float32, p float32, a []float32, q float32, b []float32) int {
	vectors := wholeVectors(len(dst))
	if vectors > 0 {
		mixAVX2(&dst[0], &a[0], &b[0], vectors, p, q)
	}
	return vectors * vectorFloats
}

func minFast(dst, a, b []float32) int {
	vectors := wholeVectors(len(dst))
	if vectors > 0 {
		minAVX2(&dst[0], &a[0], &b[0], vectors)
	}
	return vectors * vectorFloats
}

func maxFast(dst, a, b []float32) int {
	vectors := wholeVectors(len(dst))
	if vectors > 0 {
		maxAVX2(&dst[0], &a[0], &b[0], vectors)
	}
	return vectors * vectorFloats
}

func wherePositiveFast(dst, a, b []float32) int {
	vectors := wholeVectors(len(dst))
	if vectors > 0 {
		wherePositiveAVX2(&dst[0], &a[0], &b[0], vectors)
	}
	return vectors * vectorFloats
}

func multiplyFast(dst, a, b []float32) int {
	vectors := wholeVectors(len(dst))
	if vectors > 0 {
		multiplyAVX2(&dst[0], &a[0], &b[0], vectors)
	}
	return vectors * vectorFloats
}

func highestFast(x []float32) (highest float32, done int) {
	vectors := wholeVectors(len(x))
	if vectors == 0 {
		return x[0], 1
	}
	return highestAVX2(&x[0], vectors), vectors * vectorFloats
}

func distanceFast(a, b []float32) (sum float32, done int) {
	pairs := wholeVectors(len(a)) / 2
	if pairs == 0 {
		return 0, 0
	}
	return distanceAVX2(&a[0], &b[0], pairs), pairs * 2 * vectorFloats
}

func extentFast(x []Short, low, high float32) (lowest, highest float32, done int) {
	pairs := wholeVectors(len(x)) / 2
	if pairs == 0 {
		return low, high, 0
	}
	low, high = extentAVX2((*uint16)(&x[0]), pairs, low, high)
	// A value may count twice, so one more load takes in the rest.
	low, high = extentAVX2((*uint16)(&x[len(x)-2*vectorFloats]), 1, low, high)
	return low, high, len(x)
}

var expConstants = [...]float32{-expLimit, math.Log2E, exponentBias, exp3, exp2, exp1, 1}

// expBelowFast sets x to Exp(x - highest), and sums the results.
func expBelowFast(x []float32, highest float32) (sum float32, done int) {
	vectors := wholeVectors(len(x))
	if vectors == 0 {
		return 0, 0
	}
	return expBelowAVX2(&x[0], vectors, highest, &expConstants[0]), vectors * vectorFloats
}

func mulAddFast(dst []float32, a View, b []float32, rows, depth, width int) bool {
	if !useAVX2 {
		return false
	}
	stride, aRow, aColumn := width*floatBytes, a.RowStride*floatBytes, a.ColumnStride*floatBytes
	for column := 0; column < width; {
		wide := useAVX512 && width-column >= 4*Lanes
		for row := 0; row < rows; row++ {
			// Calls through a function value would move every argument to the heap.
			out, left, right := &dst[row*width+column], &a.Data[row*a.RowStride], &b[column]
			tall := rows-row >= 4
			switch {
			case wide && tall:
				tile4x64AVX512(out, left, right, stride, aRow, aColumn, depth)
			case wide:
				tile1x64AVX512(out, left, right, stride, aRow, aColumn, depth)
			case useAVX512 && tall:
				tile4x16AVX512(out, left, right, stride, aRow, aColumn, depth)
			case useAVX512:
				tile1x16AVX512(out, left, right, stride, aRow, aColumn, depth)
			case tall:
				tile4x16AVX2(out, left, right, stride, aRow, aColumn, depth)
			default:
				tile1x16AVX2(out, left, right, stride, aRow, aColumn, depth)
			}
			if tall {
				row += 3
			}
		}
		if column += Lanes; wide {
			column += 3 * Lanes
		}
	}
	return true
}

func sortColumnsFast(data []float32, rows, width int) bool {
	if !useAVX2 {
		return false
	}
	network := sortingNetwork(rows)
	for column := 0; column < width; column += Lanes {
		compareRowsAVX2(&data[column], width*floatBytes, &network[0], len(network)/2)
	}
	return true
}

var networks [MaxSortRows + 1]atomic.Pointer[[]uint16]

// sortingNetwork lists the pairs of rows that Batcher's odd-even merge sort compares.
func sortingNetwork(rows int) []uint16 {
	if known := networks[rows].Load(); known != nil {
		return *known
	}
	var pairs []uint16
	for merged := 1; merged < rows; merged *= 2 {
		for gap := merged; gap >= 1; gap /= 2 {
			for start := gap % merged; start+gap < rows; start += 2 * gap {
				for i := start; i < min(start+gap, rows-gap); i++ {
					if i/(2*merged) == (i+gap)/(2*merged) {
						pairs = append(pairs, uint16(i), uint16(i+gap))
					}
				}
			}
		}
	}
	networks[rows].Store(&pairs)
	return pairs
}
