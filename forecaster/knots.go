package forecaster

import (
	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
)

// knot is one of the fixed leads at which the gate is asked. Between two knots the quantiles pass
// from one's recipe to the other's, while the signals keep their full resolution.
type knot struct {
	position int
	// recipe indexes the forecast's recipes, or is -1 until the gate has been asked.
	recipe int
}

// listKnots spaces knots by half the lead at first, by up to two hours through the first day,
// and by a quarter of the lead after that.
func (c *Forecast) listKnots() {
	stepMs := c.fit.StepMs
	c.knots, c.recipes = c.knots[:0], c.recipes[:0]
	for lead := int64(1); ; {
		c.knots = append(c.knots, knot{c.first + int(lead) - 1, -1})
		if (lead-2)*stepMs > MaxAheadMs {
			return
		}
		if lead*stepMs < dayMs {
			lead += max(1, min(lead/2, max(hourMs/stepMs, lead/12)))
		} else {
			lead += max(1, lead/4)
		}
	}
}

// knotRadius is half the distance to the nearer knot.
func (c *Forecast) knotRadius(k int) int {
	if k == 0 {
		return 0
	}
	return (c.knots[k].position - c.knots[k-1].position) / 2
}

// knotAfter is the first knot at or after a position.
func (c *Forecast) knotAfter(position int) int {
	// Lookups mostly go forward in small steps, so each starts from the last.
	k := c.lastKnot
	for k > 0 && c.knots[k-1].position >= position {
		k--
	}
	for k < len(c.knots)-1 && c.knots[k].position < position {
		k++
	}
	c.lastKnot = k
	return k
}

// knotSet marks knots; there are fewer than 128 even at the finest step.
type knotSet [128]bool

// addKnots marks the knots that a position lies between.
func (c *Forecast) addKnots(wanted *knotSet, position int) {
	k := c.knotAfter(position)
	wanted[k] = true
	if k > 0 && c.knots[k].position > position {
		wanted[k-1] = true
	}
}

// answer asks the gate, in one batch, about the wanted knots that have no recipe yet.
func (c *Forecast) answer(wanted *knotSet) {
	before := len(c.recipes)
	for k := range c.knots {
		if !wanted[k] || c.knots[k].recipe >= 0 {
			continue
		}
		row := len(c.recipes) - before
		if row == len(c.questions) {
			c.questions = append(c.questions, new(gate.Question))
		}
		c.ask(c.questions[row], k)
		c.knots[k].recipe = len(c.recipes)
		c.recipes = append(c.recipes, gate.Recipe{})
	}
	if len(c.recipes) == before {
		return
	}
	network, questions := c.fit.model.Networks[ValueNetwork], c.questions[:len(c.recipes)-before]
	outputs, width := c.pass.Forward(network, questions), network.Layout.Outputs()
	for row, q := range questions {
		var blend gate.Blend
		blend.Decode(network.Layout, outputs[row*width:], q, &c.recipes[before+row])
	}
}

// answerThrough asks about every knot up to and including knot k.
func (c *Forecast) answerThrough(k int) {
	var wanted knotSet
	for i := range k + 1 {
		wanted[i] = true
	}
	c.answer(&wanted)
}

// signals fills rows with the signals at consecutive positions. Position first-1 stands for the
// start itself, which looks ahead to the shapes of the first position.
func (c *Forecast) signals(rows []float32, from int) {
	f, count := c.fit, len(rows)/gate.Width
	if phase := f.Phase(from); from >= c.first && (count == 1 || f.Phase(from+count-1) == phase+count-1) {
		f.Shapes.Sample(rows, phase, 1)
	} else {
		for r := range count {
			f.Shapes.Sample(rows[r*gate.Width:][:gate.Width], f.Phase(max(from+r, c.first)), 1)
		}
	}
	for r := range count {
		row := rows[r*gate.Width:]
		row[gate.SignalOne], row[gate.SignalLead] = 1, float32(max(float64(from+r)-c.start, 0))
		row[decomposed], row[habit] = c.pathAt(from + r)
	}
}

// pastKnot is how far a position has come from knot k-1 to knot k.
func (c *Forecast) pastKnot(k, position int) float32 {
	if k == 0 {
		return 1
	}
	return float32(position-c.knots[k-1].position) / float32(c.knots[k].position-c.knots[k-1].position)
}

// applyRecipes turns rows of signals, at consecutive positions between knots k-1 and k, into ordered quantiles.
// The spare rows are working memory.
func (c *Forecast) applyRecipes(dst, spare, signals []float32, from, k int, earlier, later *gate.Recipe) {
	c.applyToCells(dst, spare, signals, cell{from, 1}, k, earlier, later)
}

// applyToCells is applyRecipes for the mean signals of cells that follow the given one.
func (c *Forecast) applyToCells(dst, spare, signals []float32, first cell, k int, earlier, later *gate.Recipe) {
	clear(dst)
	clear(spare)
	simd.MulAdd(dst, simd.Rows(signals, gate.Width), later[:], gate.Width)
	simd.MulAdd(spare, simd.Rows(signals, gate.Width), earlier[:], gate.Width)
	for r := range len(dst) / gate.Width {
		row := (*gate.Row)(dst[r*gate.Width:])
		if position := first.middle() + r*first.steps; position < c.knots[k].position {
			share := c.pastKnot(k, position)
			simd.Mix(row[:], share, row[:], 1-share, spare[r*gate.Width:])
		}
		for away := 1; away <= gate.Median; away++ {
			if above := gate.Median + away; row[above] < row[above-1] {
				row[above] = row[above-1]
			}
			if below := gate.Median - away; row[below] > row[below+1] {
				row[below] = row[below+1]
			}
		}
	}
}

// valueRecipes returns the recipes of knots k-1 and k. One that was not asked for is not needed.
func (c *Forecast) valueRecipes(k int) (earlier, later *gate.Recipe) {
	later = &c.recipes[c.knots[k].recipe]
	if k == 0 || c.knots[k-1].recipe < 0 {
		return later, later
	}
	return &c.recipes[c.knots[k-1].recipe], later
}
