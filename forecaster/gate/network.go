// Package gate is the small network that weighs primitives and sizes bands, with the gradients
// that train it. It knows nothing of time series: package forecaster poses its questions.
package gate

import (
	"math"
	"math/rand/v2"
	"slices"

	"prism/forecaster/internal/simd"
)

// Layout counts what a Question holds.
type Layout struct {
	Inputs, Primitives, Trends, Spreads int
}

// Outputs is the width of the network's last layer.
func (l Layout) Outputs() int {
	return simd.Pad(l.Primitives + l.Trends + 2*l.Spreads + 2*len(Levels))
}

// Layer is one dense layer, as a view of its network's parameters.
type Layer struct {
	// Weights holds a row of len(Biases) for each input.
	Weights, Biases []float32
}

// Network is a multilayer perceptron with ReLU between its layers.
type Network struct {
	Layout Layout
	// Hidden holds the widths of the hidden layers, each a multiple of 16.
	Hidden []int
	// Centres and Gains standardise the inputs.
	Centres, Gains []float32
	Parameters     []float32
}

// blank returns a network whose parameters are all zero.
func blank(layout Layout, hidden []int) *Network {
	n := &Network{
		Layout: layout, Hidden: hidden,
		Centres: make([]float32, layout.Inputs), Gains: slices.Repeat([]float32{1}, layout.Inputs),
	}
	n.Parameters = make([]float32, n.ParameterCount())
	return n
}

// New returns an untrained network.
func New(layout Layout, hidden []int, rng *rand.Rand) *Network {
	n := blank(layout, hidden)
	// The last layer starts at zero, which is an even blend with bands of the usual size.
	for depth := range hidden {
		weights := n.Layer(n.Parameters, depth).Weights
		deviation := math.Sqrt(1 / float64(n.Width(depth)))
		for i := range weights {
			weights[i] = float32(rng.NormFloat64() * deviation)
		}
	}
	return n
}

// Clone returns a copy that can be trained without touching the original.
func (n *Network) Clone() *Network {
	clone := *n
	clone.Parameters = slices.Clone(n.Parameters)
	return &clone
}

// Depth is the number of layers.
func (n *Network) Depth() int { return len(n.Hidden) + 1 }

// Width is the number of inputs to the layer at a depth, or of outputs at n.Depth().
func (n *Network) Width(depth int) int {
	switch depth {
	case 0:
		return n.Layout.Inputs
	case n.Depth():
		return n.Layout.Outputs()
	}
	return n.Hidden[depth-1]
}

// ParameterCount is the length that Parameters must have.
func (n *Network) ParameterCount() int { return n.start(n.Depth()) }

func (n *Network) start(depth int) int {
	total := 0
	for d := range depth {
		total += (n.Width(d) + 1) * n.Width(d+1)
	}
	return total
}

// Layer cuts one layer out of the parameters, or out of anything laid out as they are.
func (n *Network) Layer(parameters []float32, depth int) Layer {
	own := parameters[n.start(depth):n.start(depth+1)]
	weights := n.Width(depth) * n.Width(depth+1)
	return Layer{Weights: own[:weights], Biases: own[weights:]}
}

// Pass holds the activations of one batch. Its zero value is ready, and reuse saves allocation.
type Pass struct {
	// Blur times Noise is added to the standardised inputs, so that training learns smooth answers.
	Blur        float32
	Noise       []float32
	activations [][]float32
	errors      [2][]float32
	transposed  []float32
}

func resize(x []float32, length int) []float32 { return slices.Grow(x[:0], length)[:length] }

// Forward returns a row of outputs for each question. They stay valid until the next call.
func (p *Pass) Forward(n *Network, questions []*Question) []float32 {
	for len(p.activations) <= n.Depth() {
		p.activations = append(p.activations, nil)
	}
	inputs := n.Layout.Inputs
	input := resize(p.activations[0], len(questions)*inputs)
	for r, q := range questions {
		row := input[r*inputs:][:inputs]
		simd.Mix(row, 1, q.Inputs, -1, n.Centres)
		simd.Multiply(row, row, n.Gains)
	}
	if p.Blur != 0 {
		simd.Mix(input, 1, input, p.Blur, p.Noise)
	}
	p.activations[0] = input
	for depth := range n.Depth() {
		layer, width := n.Layer(n.Parameters, depth), n.Width(depth+1)
		output := resize(p.activations[depth+1], len(questions)*width)
		for r := range questions {
			copy(output[r*width:], layer.Biases)
		}
		simd.MulAdd(output, simd.Rows(input, n.Width(depth)), layer.Weights, width)
		if depth < len(n.Hidden) {
			simd.WherePositive(output, output, output)
		}
		p.activations[depth+1], input = output, output
	}
	return input
}

// Backward adds to gradient, which is laid out like the parameters, the gradient of a loss whose
// derivatives by the outputs of the latest Forward are given.
func (p *Pass) Backward(n *Network, byOutput, gradient []float32) {
	rows := len(byOutput) / n.Layout.Outputs()
	for depth := n.Depth() - 1; ; depth-- {
		inputs, width := n.Width(depth), n.Width(depth+1)
		sums := n.Layer(gradient, depth)
		simd.MulAdd(sums.Weights, simd.Transposed(p.activations[depth], inputs), byOutput, width)
		simd.MulAdd(sums.Biases, simd.View{Data: []float32{1}}, byOutput, width)
		if depth == 0 {
			return
		}
		p.transposed = resize(p.transposed, inputs*width)
		Transpose(p.transposed, n.Layer(n.Parameters, depth).Weights, width)
		byInput := resize(p.errors[depth%2], rows*inputs)
		clear(byInput)
		simd.MulAdd(byInput, simd.Rows(byOutput, width), p.transposed, inputs)
		simd.WherePositive(byInput, byInput, p.activations[depth])
		p.errors[depth%2], byOutput = byInput, byInput
	}
}

// Transpose writes the columns of src, whose rows have the given width, as the rows of dst.
func Transpose(dst, src []float32, width int) {
	rows := len(src) / width
	for r := range rows {
		for c, v := range src[r*width:][:width] {
			dst[c*rows+r] = v
		}
	}
}
