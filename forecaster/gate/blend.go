package gate

import "prism/forecaster/internal/simd"

// Levels are the quantiles that the gate gives; others are interpolated.
var Levels = [...]float64{0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999}

// Indices into Levels.
const (
	Q01, Q10, Q20, Q30 = 1, 3, 4, 5
	Median             = 7
	Q70, Q80, Q90, Q95 = 9, 10, 11, 12
	Q99, Top           = 13, 14
)

// usualGaps holds the distances between neighbouring levels, outwards from the median, of a
// fat-tailed distribution whose mean absolute error is about 1. The network stretches each.
var usualGaps = [Median]float32{0.3, 0.35, 0.45, 0.7, 0.8, 2, 4}

// Width is the length of a Row.
const Width = simd.Lanes

// Row holds either the signals at one moment or the quantiles there.
type Row = [Width]float32

// The first two signals are fixed; the caller gives meaning to the rest.
const (
	SignalOne = iota
	SignalLead
	FirstFreeSignal
)

// FullFavour gives a term nearly all the weight, however little the network would.
const FullFavour = 14

// Term is a function of time: Gain times one of the signals, plus Offset, plus Slope times the lead.
type Term struct {
	Signal              int32
	Gain, Offset, Slope float32
	// Favour is added to the logit that the network gives the term.
	Favour float32
}

// At evaluates the term at a moment.
func (t *Term) At(signals *Row) float32 {
	return t.Gain*signals[t.Signal&(Width-1)] + t.Offset + t.Slope*signals[SignalLead]
}

// Question is what the gate is asked about the moments around one lead.
type Question struct {
	Inputs []float32
	// The median is a weighted mean of the Primitives plus a weighted mean of the Trends. Each side
	// of the band is a multiple of a weighted mean of the Spreads.
	Primitives, Trends, Spreads []Term
	// Usual holds quantiles from the history, which the outer levels may be drawn towards.
	Usual Row
	// Unit is the size of a typical error.
	Unit float32
}

// Layout counts what the question holds.
func (q *Question) Layout() Layout {
	return Layout{len(q.Inputs), len(q.Primitives), len(q.Trends), len(q.Spreads)}
}

// DropFavours leaves all weights to the network.
func (q *Question) DropFavours() {
	for _, terms := range [...][]Term{q.Primitives, q.Trends} {
		for i := range terms {
			terms[i].Favour = 0
		}
	}
}

// CopyFrom makes q equal to another question, in q's own memory.
func (q *Question) CopyFrom(other *Question) {
	q.Inputs = append(q.Inputs[:0], other.Inputs...)
	q.Primitives = append(q.Primitives[:0], other.Primitives...)
	q.Trends = append(q.Trends[:0], other.Trends...)
	q.Spreads = append(q.Spreads[:0], other.Spreads...)
	q.Usual, q.Unit = other.Usual, other.Unit
}

// Recipe turns signals into quantiles: it holds a Row of quantiles for each signal.
type Recipe [Width * Width]float32

// Blend is the gate's answer to a question. It is a view of the network's outputs.
type Blend struct {
	// Primitives and Trends hold weights that each sum to 1.
	Primitives, Trends []float32

	spreads     [2][]float32 // below and above the median
	gaps, pulls []float32    // by level; the median's gap is a lift of the median instead

	median Row // coefficients of the signals
	widths [2]Row
	reach  Row // each level's signed distance from the median, in widths
}

const (
	liftUnits = 0.2
	// pullBias starts the pulls near zero.
	pullBias = -4
)

func (b *Blend) view(l Layout, outputs []float32) {
	take := func(n int) (part []float32) {
		part, outputs = outputs[:n], outputs[n:]
		return part
	}
	b.Primitives, b.Trends = take(l.Primitives), take(l.Trends)
	b.spreads = [2][]float32{take(l.Spreads), take(l.Spreads)}
	b.gaps, b.pulls = take(len(Levels)), take(len(Levels))
}

// side tells the levels below the median (0) from those above it (1), and the direction outwards.
func side(level int) (index, outwards int) {
	if level < Median {
		return 0, -1
	}
	return 1, 1
}

// Decode reads one row of the network's outputs, which it overwrites, and fills in the recipe.
func (b *Blend) Decode(l Layout, outputs []float32, q *Question, recipe *Recipe) {
	b.view(l, outputs)
	b.median, b.widths = Row{}, [2]Row{}
	weigh(&b.median, b.Primitives, q.Primitives)
	weigh(&b.median, b.Trends, q.Trends)
	b.median[SignalOne] += b.gaps[Median] * liftUnits * q.Unit
	for s := range b.widths {
		weigh(&b.widths[s], b.spreads[s], q.Spreads)
	}
	b.pulls[Median] = 0
	for distance, usual := range usualGaps {
		for _, outwards := range [2]int{-1, 1} {
			level := Median + outwards*(distance+1)
			b.gaps[level] = stretch(b.gaps[level])
			b.reach[level] = b.reach[level-outwards] + float32(outwards)*usual*b.gaps[level]
			b.pulls[level] = 1 / (1 + simd.Exp(-pullBias-b.pulls[level]))
		}
	}

	// The recipe is the sum of three outer products, each of coefficients and a weight by level.
	var coefficients, byLevel [3 * Width]float32
	copy(coefficients[:], b.median[:])
	copy(coefficients[Width:], b.widths[0][:])
	copy(coefficients[2*Width:], b.widths[1][:])
	*recipe = Recipe{}
	for level, pull := range b.pulls {
		s, _ := side(level)
		byLevel[level] = 1 - pull
		byLevel[(1+s)*Width+level] = (1 - pull) * b.reach[level]
		recipe[SignalOne*Width+level] = pull * q.Usual[level]
	}
	simd.MulAdd(recipe[:], simd.Transposed(coefficients[:], Width), byLevel[:], Width)
}

// weigh turns logits into weights, in place, and adds the weighted terms to the coefficients.
func weigh(coefficients *Row, logits []float32, terms []Term) {
	best := simd.Highest(logits)
	for i := range logits {
		if favour := terms[i].Favour; favour > 0 {
			logits[i] = max(logits[i], best+favour-1.5*FullFavour) + favour
		}
	}
	simd.Softmax(logits)
	var gain, offset, slope float32
	signal := terms[0].Signal
	for i, weight := range logits {
		t := &terms[i]
		if t.Signal != signal { // neighbours mostly share a signal, and a sum in a register is faster
			coefficients[signal&(Width-1)] += gain
			signal, gain = t.Signal, 0
		}
		gain, offset, slope = gain+weight*t.Gain, offset+weight*t.Offset, slope+weight*t.Slope
	}
	coefficients[signal&(Width-1)] += gain
	coefficients[SignalOne] += offset
	coefficients[SignalLead] += slope
}

// stretch maps any number to a positive one: exponentially below zero and linearly above.
func stretch(x float32) float32 {
	if x > 0 {
		return 1 + x
	}
	return simd.Exp(x)
}
