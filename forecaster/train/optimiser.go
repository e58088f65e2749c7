package train

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
)

// optimiser is Muon (Jordan et al., 2024) for the weights: momentum, with each layer's update made
// orthogonal so that rare directions learn as fast as common ones. Biases get plain normalised momentum.
type optimiser struct {
	network          *gate.Network
	momentum, update []float32
	next             []float32
	gram, polynomial []float32
	decay            float32
}

func newOptimiser(n *gate.Network, decay float32) *optimiser {
	size := len(n.Parameters)
	return &optimiser{network: n, decay: decay, momentum: make([]float32, size), update: make([]float32, size), next: make([]float32, size)}
}

func norm(x []float32) float32 {
	var squares float32
	for _, v := range x {
		squares += v * v
	}
	return float32(math.Sqrt(float64(squares))) + 1e-12
}

// step moves each parameter by about a fifth of the rate.
func (o *optimiser) step(gradient []float32, rate float32) {
	const keep, stepSize = 0.95, 0.2
	n := o.network
	simd.Mix(o.momentum, keep, o.momentum, 1, gradient)
	simd.Mix(o.update, keep, o.momentum, 1, gradient)
	for depth := range n.Depth() {
		layer, update := n.Layer(n.Parameters, depth), n.Layer(o.update, depth)
		inputs, width := n.Width(depth), n.Width(depth+1)
		o.orthogonalise(update.Weights, width)
		simd.Mix(layer.Weights, 1-rate*o.decay, layer.Weights, -rate*stepSize*float32(math.Sqrt(float64(max(inputs, width)))), update.Weights)
		simd.Mix(layer.Biases, 1, layer.Biases, -rate*stepSize*float32(math.Sqrt(float64(width)))/norm(update.Biases), update.Biases)
	}
}

// orthogonalise drives the singular values of x towards 1 by Newton-Schulz iteration.
func (o *optimiser) orthogonalise(x []float32, width int) {
	const a, b, c, iterations = 3.4445, -4.7750, 2.0315, 4
	if len(o.gram) < width*width {
		o.gram, o.polynomial = make([]float32, width*width), make([]float32, width*width)
	}
	gram, polynomial, next := o.gram[:width*width], o.polynomial[:width*width], o.next[:len(x)]
	// Idle units' momentum decays into subnormal numbers, which are slow to multiply.
	perNorm := 1 / norm(x)
	for i, v := range x {
		if x[i] = v * perNorm; x[i] < 1e-9 && x[i] > -1e-9 {
			x[i] = 0
		}
	}
	for range iterations {
		clear(gram)
		simd.MulAdd(gram, simd.Transposed(x, width), x, width)
		clear(polynomial)
		simd.MulAdd(polynomial, simd.Rows(gram, width), gram, width)
		simd.Mix(polynomial, c, polynomial, b, gram)
		simd.Mix(next, a, x, 0, x)
		simd.MulAdd(next, simd.Rows(x, width), polynomial, width)
		copy(x, next)
	}
}
