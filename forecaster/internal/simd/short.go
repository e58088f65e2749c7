package simd

import "math"

// Short is the upper half of a float32 (bfloat16).
type Short uint16

// Shorten rounds to the nearest Short.
func Shorten(v float32) Short { return Short((math.Float32bits(v) + 1<<15) >> 16) }

// Float is the value.
func (s Short) Float() float32 { return math.Float32frombits(uint32(s) << 16) }

// Extent widens a range to hold all of x.
func Extent(x []Short, low, high float32) (float32, float32) {
	low, high, done := extentFast(x, low, high)
	for _, s := range x[done:] {
		if v := s.Float(); v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	return low, high
}
