package train

import (
	"context"
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
)

// optimiser is Muon (Jordan et al., 2024) for the weights: momentum, with each layer's update made
// orthogonal so that rare directions learn as fast as common ones. Biases get plain normalised momentum.
type optimiser struct {
	network          *gate.Network
	momentum, update []float32
	decay            float32
	// layers holds working memory for each layer, so that all can step at once.
	layers []newtonSchulz
}

func newOptimiser(n *gate.Network, decay float32) *optimiser {
	size := len(n.Parameters)
	return &optimiser{n, make([]float32, size), make([]float32, size), decay, make([]newtonSchulz, n.Depth())}
}

func norm(x []float32) float32 {
	var squares float32
	for _, v := range x {
		squares += v * v
	}
	return float32(math.Sqrt(float64(squares))) + 1e-12
}

// step moves each parameter by about a fifth of the rate.
func (o *optimiser) step(ctx context.Context, gradient []float32, rate float32) error {
	const keep, stepSize = 0.95, 0.2
	n := o.network
	simd.Mix(o.momentum, keep, o.momentum, 1, gradient)
	simd.Mix(o.update, keep, o.momentum, 1, gradient)
	return inParallel(ctx, n.Depth(), func(part int) {
		depth := (part + n.Depth() - 1) % n.Depth() // the largest layers first: the last, and then the first
		layer, update := n.Layer(n.Parameters, depth), n.Layer(o.update, depth)
		inputs, width := n.Width(depth), n.Width(depth+1)
		o.layers[depth].orthogonalise(update.Weights, width)
		simd.Mix(layer.Weights, 1-rate*o.decay, layer.Weights, -rate*stepSize*float32(math.Sqrt(float64(max(inputs, width)))), update.Weights)
		simd.Mix(layer.Biases, 1, layer.Biases, -rate*stepSize*float32(math.Sqrt(float64(width)))/norm(update.Biases), update.Biases)
	})
}

type newtonSchulz struct{ gram, polynomial, next []float32 }

// orthogonalise drives the singular values of x, whose shape is the same on every call, towards 1.
func (s *newtonSchulz) orthogonalise(x []float32, width int) {
	const a, b, c, iterations = 3.4445, -4.7750, 2.0315, 4
	if s.next == nil {
		s.gram, s.polynomial, s.next = make([]float32, width*width), make([]float32, width*width), make([]float32, len(x))
	}
	gram, polynomial, next := s.gram, s.polynomial, s.next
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
