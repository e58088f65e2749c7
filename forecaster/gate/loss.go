package gate

import (
	"math"

	"prism/forecaster/internal/simd"
)

// Outcomes is how many moments around its lead an example is judged at.
const Outcomes = 6

// Example is a question with what then happened.
type Example struct {
	Question
	Signals [Outcomes * Width]float32
	Actual  [Outcomes]float32
	// Floor and Ceiling bound the quantiles, as they do in a forecast.
	Floor, Ceiling float32
	// Scale is the series' typical error a day ahead, which puts all series on one footing.
	Scale float32
}

// levelWeights favours the median, and the tails, whose pinball losses are tiny.
var levelWeights = [len(Levels)]float32{2, 2, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2, 2}

// restraint draws all outputs towards zero, since a weight that has all but vanished cannot learn.
const restraint = 5e-6

const maxOutputs = 256

// maxPush caps the gradient that one example can exert on the outputs.
const maxPush = 1

// Loss returns the example's pinball loss in units of its Scale, and sets byOutput to the
// derivatives of a multiple of it. That multiple is smaller where the band is wide, so that wild
// series cannot own the gradient; it does not depend on the outcome, so the quantiles stay unbiased.
func (e *Example) Loss(l Layout, outputs, byOutput []float32) float32 {
	var blend Blend
	var raw [maxOutputs]float32
	copy(raw[:], outputs)
	var recipe, byRecipe Recipe
	blend.Decode(l, outputs, &e.Question, &recipe)
	var quantiles, byQuantile [Outcomes * Width]float32
	simd.MulAdd(quantiles[:], simd.Rows(e.Signals[:], Width), recipe[:], Width)

	var loss, band float32
	for o, actual := range e.Actual {
		row := quantiles[o*Width:][:Width]
		band += float32(math.Abs(float64(min(row[Q90], e.Ceiling)-max(row[Q10], e.Floor)))) / Outcomes
		for j, level := range Levels {
			cost, slope := e.pinball(float32(level), row[j], actual)
			loss += levelWeights[j] * cost
			byQuantile[o*Width+j] = levelWeights[j] * slope
		}
	}
	simd.MulAdd(byRecipe[:], simd.Transposed(e.Signals[:], Width), byQuantile[:], Width)
	blend.backward(l, &e.Question, &byRecipe, byOutput)

	const terms = Outcomes * float32(len(Levels))
	var squares float64
	for _, v := range byOutput {
		squares += float64(v) * float64(v)
	}
	multiple := min(1/(terms*(0.3*(band+e.Scale))), maxPush/float32(math.Sqrt(squares)))
	simd.Mix(byOutput, multiple, byOutput, restraint, raw[:])
	return loss / (terms * e.Scale)
}

const (
	// boundMargin is how many Units past a bound a quantile is drawn by outcomes that sit on the
	// bound, so that the bounded quantile lands on it exactly.
	boundMargin = 0.25
	// pastMargin weakens the pull on a quantile that is further out still, where the true slope is zero.
	pastMargin = 0.1
)

// pinball returns the loss of a quantile once it is bounded, and the slope to descend.
func (e *Example) pinball(level, quantile, actual float32) (cost, slope float32) {
	low, high := e.Floor-boundMargin*e.Unit, e.Ceiling+boundMargin*e.Unit
	bounded, target := quantile, actual
	if quantile < e.Floor {
		bounded = e.Floor
	} else if quantile > e.Ceiling {
		bounded = e.Ceiling
	}
	if actual <= e.Floor {
		target = min(actual, low)
	} else if actual >= e.Ceiling {
		target = max(actual, high)
	}
	cost, slope = level*(actual-bounded), -level
	if bounded > actual {
		cost += bounded - actual
	}
	if quantile > target {
		slope++
	}
	if quantile < low || quantile > high {
		slope *= pastMargin
	}
	return cost, slope
}

// backward turns derivatives by the recipe into derivatives by the network's outputs.
func (b *Blend) backward(l Layout, q *Question, byRecipe *Recipe, byOutput []float32) {
	var by Blend
	clear(byOutput)
	by.view(l, byOutput)
	for level, pull := range b.pulls {
		s, _ := side(level)
		var alongMedian, alongWidth float32
		for signal := range Width {
			g := byRecipe[signal*Width+level]
			alongMedian += g * b.median[signal]
			alongWidth += g * b.widths[s][signal]
			by.median[signal] += g * (1 - pull)
			by.widths[s][signal] += g * (1 - pull) * b.reach[level]
		}
		by.reach[level] = (1 - pull) * alongWidth
		towardsUsual := byRecipe[SignalOne*Width+level]*q.Usual[level] - alongMedian - b.reach[level]*alongWidth
		by.pulls[level] = pull * (1 - pull) * towardsUsual
	}
	for _, outwards := range [2]int{-1, 1} {
		var further float32
		for distance := len(usualGaps) - 1; distance >= 0; distance-- {
			level := Median + outwards*(distance+1)
			further += by.reach[level]
			by.gaps[level] = further * float32(outwards) * usualGaps[distance] * min(b.gaps[level], 1)
		}
	}
	by.gaps[Median] = by.median[SignalOne] * liftUnits * q.Unit
	weighBackward(by.Primitives, &by.median, b.Primitives, q.Primitives)
	weighBackward(by.Trends, &by.median, b.Trends, q.Trends)
	for s := range b.widths {
		weighBackward(by.spreads[s], &by.widths[s], b.spreads[s], q.Spreads)
	}
}

func weighBackward(byLogit []float32, byCoefficient *Row, weights []float32, terms []Term) {
	var mean float32
	for i, t := range terms[:len(weights)] {
		byLogit[i] = t.Gain*byCoefficient[t.Signal&(Width-1)] + t.Offset*byCoefficient[SignalOne] + t.Slope*byCoefficient[SignalLead]
		mean += weights[i] * byLogit[i]
	}
	for i, weight := range weights {
		byLogit[i] = weight * (byLogit[i] - mean)
	}
}
