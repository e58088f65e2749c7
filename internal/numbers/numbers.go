// Package numbers holds the convention that a value which is not finite is a gap.
package numbers

import (
	"math"
	"slices"
)

// IsFinite is false for NaN and both infinities.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Gaps returns that many NaNs.
func Gaps(count int) []float64 { return slices.Repeat([]float64{math.NaN()}, count) }
