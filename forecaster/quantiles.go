package forecaster

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/vec"
)

func logit(level float64) float64 { return math.Log(level / (1 - level)) }

var levelLogits = func() (logits [len(gate.Levels)]float64) {
	for j, level := range gate.Levels {
		logits[j] = logit(level)
	}
	return logits
}()

// rank places a level among the gate's. Levels beyond the outermost take the outermost.
type rank struct {
	below int
	past  float64
}

func rankOf(level float64) rank {
	r := rank{}
	for r.below+1 < gate.Top && gate.Levels[r.below+1] <= level {
		r.below++
	}
	if level != gate.Levels[r.below] {
		r.past = vec.Clamp((logit(level)-levelLogits[r.below])/(levelLogits[r.below+1]-levelLogits[r.below]), 0, 1)
	}
	return r
}

func (r rank) in(row *gate.Row) float64 { return between(row[r.below], row[r.below+1], r.past) }

func between(from, to float32, share float64) float64 {
	return float64(from) + share*(float64(to)-float64(from))
}

// moment is a time ahead, as a share of the way from one grid position to the next.
type moment struct {
	position int
	past     float64
}

func (c *Forecast) moment(aheadMs int64) moment {
	position := max(c.fit.Position(c.originMs+min(aheadMs, MaxAheadMs)), c.start)
	if position < float64(c.first) {
		return moment{c.first - 1, (position - c.start) / (float64(c.first) - c.start)}
	}
	whole, past := math.Modf(position)
	return moment{int(whole), past}
}

// end is the last position that the moment needs.
func (m moment) end() int { return m.position + vec.OneIf(m.past > 0) }

// bounded converts from the model's units, within the series' bounds.
func (c *Forecast) bounded(z float64) float64 {
	limits := c.limits()
	return vec.Clamp(c.units.Centre+c.units.Scale*z, max(limits.Low, -math.MaxFloat64), min(limits.High, math.MaxFloat64))
}

// Quantiles sets dst[i*len(levels)+j] to the levels[j]-quantile at aheadMs[i]. Levels lie strictly
// between 0 and 1, and times from 0 to MaxAheadMs. One call for many times is far cheaper than many.
func (c *Forecast) Quantiles(dst []float64, aheadMs []int64, levels []float64) {
	var wanted knotSet
	for _, ahead := range aheadMs {
		if m := c.moment(ahead); ahead > 0 {
			c.addKnots(&wanted, m.position)
			c.addKnots(&wanted, m.end())
		}
	}
	c.answer(&wanted)

	ranks := make([]rank, 0, len(gate.Levels))
	for _, level := range levels {
		ranks = append(ranks, rankOf(level))
	}
	rows := valueRows{c: c, layer: c.layer, batch: 1}
	if n := len(aheadMs); n > 1 && (aheadMs[n-1]-aheadMs[0])/int64(n-1) <= 2*c.fit.StepMs {
		rows.batch = mostBatchedRows
	}
	for i, ahead := range aheadMs {
		out := dst[i*len(levels):][:len(levels)]
		if ahead <= 0 {
			for j := range out {
				out[j] = c.present
			}
			continue
		}
		m := c.moment(ahead)
		from := *rows.at(m.position)
		to := rows.at(m.end())
		for j, r := range ranks {
			z := r.in(&from)
			if m.past > 0 {
				z += m.past * (r.in(to) - z)
			}
			out[j] = c.bounded(z)
		}
	}
}

const mostBatchedRows = 24

// valueRows computes the quantiles at positions whose knots have been answered, a batch at a time.
type valueRows struct {
	c                    *Forecast
	layer                *layer
	batch, from, count   int
	rows, signals, spare [mostBatchedRows * gate.Width]float32
}

// at returns a row that lasts until the next call.
func (v *valueRows) at(position int) *gate.Row {
	if c := v.c; position < v.from || position >= v.from+v.count {
		v.fill(cell{position, 1}, vec.Clamp(c.knots[c.knotAfter(position)].position-position+1, 1, v.batch))
	}
	return (*gate.Row)(v.rows[(position-v.from)*gate.Width:])
}

// fill computes the rows of some cells that follow the given one, with their middles between the same two knots.
func (v *valueRows) fill(first cell, count int) {
	c, size := v.c, count*gate.Width
	if v.from, v.count = first.from, count; first.steps == 1 {
		c.signals(v.signals[:size], first.from)
	} else {
		c.meanSignals(v.signals[:size], first)
	}
	k := c.knotAfter(first.middle())
	earlier, later := c.valueRecipes(k)
	c.applyToCells(v.rows[:size], v.spare[:size], v.signals[:size], first, k, earlier, later)
	v.layer.mapRows(v.rows[:size], first)
}

// Quantile is Quantiles for one time and level.
func (c *Forecast) Quantile(aheadMs int64, level float64) float64 {
	var value [1]float64
	c.Quantiles(value[:], []int64{aheadMs}, []float64{level})
	return value[0]
}
