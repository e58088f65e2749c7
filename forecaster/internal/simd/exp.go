package simd

import "math"

// Exp splits its argument into a whole power of two and a fraction, which a cubic covers.
const (
	expLimit, exponentBias = 30, 127
	exp1, exp2, exp3       = 0.695502, 0.226270, 0.078228
)

// Exp is within 0.02% of math.Exp and several times as fast. It is flat outside ±30, which keeps
// the slow subnormal numbers out of later products.
func Exp(x float32) float32 {
	if x < -expLimit {
		x = -expLimit
	} else if x > expLimit {
		x = expLimit
	}
	power := x*math.Log2E + exponentBias
	whole := int32(power)
	f := power - float32(whole)
	return math.Float32frombits(uint32(whole)<<23) * (1 + f*(exp1+f*(exp2+f*exp3)))
}

// Softmax turns logits, of which there is at least one, into weights that sum to 1.
func Softmax(x []float32) {
	highest := Highest(x)
	total, done := expBelowFast(x, highest)
	for i := done; i < len(x); i++ {
		x[i] = Exp(x[i] - highest)
		total += x[i]
	}
	Mix(x, 1/total, x, 0, x)
}
