//go:build !amd64

package simd

func mixFast([]float32, float32, []float32, float32, []float32) int { return 0 }
func minFast(_, _, _ []float32) int                                 { return 0 }
func maxFast(_, _, _ []float32) int                                 { return 0 }
func wherePositiveFast(_, _, _ []float32) int                       { return 0 }
func multiplyFast(_, _, _ []float32) int                            { return 0 }
func highestFast(x []float32) (highest float32, done int)           { return x[0], 1 }
func distanceFast(_, _ []float32) (sum float32, done int)           { return 0, 0 }
func expBelowFast([]float32, float32) (sum float32, done int)       { return 0, 0 }
func mulAddFast([]float32, View, []float32, int, int, int) bool     { return false }
func sortColumnsFast([]float32, int, int) bool                      { return false }

func extentFast(_ []Short, low, high float32) (lowest, highest float32, done int) {
	return low, high, 0
}
