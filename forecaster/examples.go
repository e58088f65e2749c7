package forecaster

import (
	"math/rand/v2"

	"prism/forecaster/gate"
	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/vec"
	"prism/internal/numbers"
)

// Future is what followed an origin, at the model's step from the first grid point after the origin.
type Future struct {
	// Values may hold gaps. Highs and Lows, if given, are the extremes of the raw readings in each step.
	Values, Highs, Lows []float64
}

// StepMs is the step that the model works at for this series.
func (c *Forecast) StepMs() int64 { return c.fit.StepMs }

// ValueExample fills e, in its own memory, with the question at a random knot and outcomes from
// around it. It reports false if gaps leave none.
func (c *Forecast) ValueExample(e *gate.Example, future Future, rng *rand.Rand) bool {
	k := c.randomKnot(len(future.Values), rng)
	c.ask(&e.Question, k)
	e.DropFavours()
	c.setLimits(e, upwards)
	for o := range gate.Outcomes {
		position := c.randomPositionNear(k, len(future.Values), rng)
		if o == 0 {
			position = c.spikeNear(k, len(future.Values), position, e.Unit)
		}
		actual := future.Values[position-c.first]
		if !numbers.IsFinite(actual) {
			return false
		}
		e.Actual[o] = c.units.In(actual)
		c.signals(e.Signals[o*gate.Width:][:gate.Width], position)
	}
	return true
}

// PeakExamples fills the examples with questions about the highest or lowest value, and reports
// false if the future starts with a gap. It needs the model's Value network.
func (c *Forecast) PeakExamples(examples []gate.Example, future Future, rng *rand.Rand) bool {
	d := direction(vec.OneIf(rng.Float64() < 0.3))
	raw := [2][]float64{future.Highs, future.Lows}[d]
	if raw == nil {
		raw = future.Values
	}
	if !numbers.IsFinite(raw[0]) {
		return false
	}
	peaks := c.scratch.Floats(len(raw))
	for i, v := range raw {
		if peaks[i] = d.sign() * c.units.In(v); i > 0 && (clean.IsGap(peaks[i]) || peaks[i] < peaks[i-1]) {
			peaks[i] = peaks[i-1]
		}
	}
	knots, positions, lastKnot := make([]int, len(examples)), make([][gate.Outcomes]int, len(examples)), 0
	for i := range examples {
		knots[i] = c.randomKnot(len(raw), rng)
		for o := range gate.Outcomes {
			positions[i][o] = c.randomPositionNear(knots[i], len(raw), rng)
			examples[i].Actual[o] = peaks[positions[i][o]-c.first]
		}
		c.setLimits(&examples[i], d)
		lastKnot = max(lastKnot, knots[i]+1)
	}
	w := c.startWalk(d, lastKnot)
	for k := range lastKnot + 1 {
		w.advance(k)
		for i := range examples {
			if knots[i] == k {
				examples[i].CopyFrom(&w.question)
			}
			for o, position := range positions[i] {
				if position >= w.from && position <= c.knots[k].position {
					copy(examples[i].Signals[o*gate.Width:][:gate.Width], w.signals[(position-w.from)*gate.Width:])
				}
			}
		}
	}
	return true
}

func (c *Forecast) setLimits(e *gate.Example, d direction) {
	e.Floor, e.Ceiling, e.Scale = c.units.In(c.bounds.Low), c.units.In(c.bounds.High), c.fit.DayError+c.surprise
	if d == downwards {
		e.Floor, e.Ceiling = -e.Ceiling, -e.Floor
	}
}

// randomKnot picks among the knots within so many steps; the far end, where knots are sparse, a little more often.
func (c *Forecast) randomKnot(steps int, rng *rand.Rand) int {
	within := min(c.knotAfter(c.first+steps), len(c.knots)-1)
	if rng.Float64() < 0.5 {
		return max(rng.IntN(within), rng.IntN(within))
	}
	return rng.IntN(within)
}

// cell returns the first and last position, within so many steps, whose quantiles a knot helps to set.
func (c *Forecast) cell(k, steps int) (from, to int) {
	from, to = c.first, min(c.knots[k+1].position, c.first+steps)-1
	if k > 0 {
		from = c.knots[k-1].position + 1
	}
	return from, to
}

// spikeNear returns the position of a tall spike that a shape predicts near the knot, or else the
// fallback. Random moments would hardly ever judge the shapes there. The choice rests on the
// history alone, so it does not bias the quantiles.
func (c *Forecast) spikeNear(k, steps, fallback int, unit float32) int {
	from, to := c.cell(k, steps)
	best, tallest := fallback, 12*unit
	for _, shape := range dictionary.SharpShapes {
		s := &c.fit.Shapes[shape]
		for position := from; position <= min(to, from+c.fit.Day); position++ {
			if height := s.At(position) - s.At(fallback); height > tallest {
				best, tallest = position, height
			}
		}
	}
	usual, _ := c.pathAt(fallback)
	for position, every := from, vec.SampleStride(to-from+1, 600); position <= to; position += every {
		if v, _ := c.pathAt(position); vec.Abs(v-usual) > tallest && c.path.Shapes != nil {
			best, tallest = position, vec.Abs(v-usual)
		}
	}
	return best
}

// randomPositionNear draws a position in proportion to the knot's weight there.
func (c *Forecast) randomPositionNear(k, steps int, rng *rand.Rand) int {
	from, to := c.cell(k, steps)
	for {
		position := from + rng.IntN(to-from+1)
		weight := c.pastKnot(k, position)
		if position > c.knots[k].position {
			weight = 1 - c.pastKnot(k+1, position)
		}
		if rng.Float32() < weight {
			return position
		}
	}
}
