package forecaster

import (
	"math"
	"sort"

	"prism/forecaster/gate"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// course is the median and one other quantile of the value, added up cell by cell, in the model's units.
// Places on it are positions. At first it follows the straight lines that Quantiles draws between
// them, and from cellsAhead on each position stands for the half step on either side.
type course struct {
	c         *Forecast
	level     float64
	rank      rank
	widths    []int
	low, high float64
	// first is the first position ahead, and next the first that is not yet taken in.
	first, next int
	pieces      []piece
	weights     []knotWeights
}

// piece is a straight part of a course. It ends at a place, with the values and the sums there.
type piece struct {
	place                float64
	values, slopes, sums quantilePair
	// position is one that the piece stands for.
	position int
}

type quantilePair struct{ median, other float64 }

// place is where a time ahead lies on a course.
func (c *Forecast) place(aheadMs int64) float64 {
	return c.fit.Position(c.originMs) + float64(min(aheadMs, MaxAheadMs))/float64(c.fit.StepMs)
}

func (c *Forecast) inUnits(v float64) float64 { return (v - c.units.Centre) / c.units.Scale }

// follow starts a course at or before a place, in cells of up to some width. It lasts until the next.
func (c *Forecast) follow(from, level float64, widestMs int64) *course {
	o, limits, now := &c.course, c.limits(), c.inUnits(c.present)
	first := max(c.first, int(c.place(0))+1)
	*o = course{
		c: c, level: level, rank: rankOf(level), widths: c.widthsUpTo(min(widestMs, widestCellMs)), low: c.inUnits(limits.Low), high: c.inUnits(limits.High),
		first: first, next: first, pieces: o.pieces[:0], weights: o.weights[:0],
	}
	start := piece{place: c.place(0), values: quantilePair{now, now}}
	if int(from) > o.next+cellsAhead {
		o.next = o.cellAt(int(from)).from
		start.place = float64(o.next) - 0.5
	}
	o.pieces = append(o.pieces, start)
	return o
}

// reach extends the course beyond a place.
func (o *course) reach(place float64) {
	c, through := o.c, int(place)+1
	if through < o.next {
		return
	}
	c.answerThrough(c.knotAfter(max(o.cellAt(through).middle(), through)))
	rows := valueRows{c: c, layer: c.layer}
	for o.next <= through {
		x := o.cellAt(o.next)
		rows.fill(x, o.runOfCells(x, through))
		for r := range rows.count {
			row := (*gate.Row)(rows.rows[r*gate.Width:])
			o.add(x, quantilePair{vec.Clamp(float64(row[gate.Median]), o.low, o.high), vec.Clamp(o.rank.in(row), o.low, o.high)})
			x.from += x.steps
		}
		o.next = x.from
	}
}

// add takes in a cell's values.
func (o *course) add(x cell, values quantilePair) {
	if lead := x.from - o.first; lead < cellsAhead {
		o.draw(float64(x.from), x.from, o.pieces[len(o.pieces)-1].values, values)
		if lead < cellsAhead-1 {
			return
		}
	}
	o.draw(float64(x.from+x.steps)-0.5, x.middle(), values, values)
}

// draw adds a straight piece up to a place.
func (o *course) draw(place float64, position int, from, to quantilePair) {
	o.pieces = append(o.pieces, piece{})
	last, p := &o.pieces[len(o.pieces)-2], &o.pieces[len(o.pieces)-1]
	length := place - last.place
	p.place, p.position, p.values = place, position, to
	p.slopes = quantilePair{(to.median - from.median) / length, (to.other - from.other) / length}
	p.sums = quantilePair{last.sums.median + length*(from.median+to.median)/2, last.sums.other + length*(from.other+to.other)/2}
}

// sumsAt returns the sums up to a place within the piece.
func (p *piece) sumsAt(place float64) quantilePair {
	back := p.place - place
	return quantilePair{p.sums.median - back*(p.values.median-back/2*p.slopes.median), p.sums.other - back*(p.values.other-back/2*p.slopes.other)}
}

// pieceAt is the index of the piece that holds a place.
func (o *course) pieceAt(place float64) int {
	return max(sort.Search(len(o.pieces)-1, func(i int) bool { return o.pieces[i].place >= place }), 1)
}

// means returns the mean of each quantile between two places.
func (o *course) means(from, to float64) quantilePair {
	o.reach(to)
	before, after := o.pieces[o.pieceAt(from)].sumsAt(from), o.pieces[o.pieceAt(to)].sumsAt(to)
	return quantilePair{(after.median - before.median) / (to - from), (after.other - before.other) / (to - from)}
}

// furthest is the other quantile in the middle of its highest piece up to a position, with a direction's sign.
func (o *course) furthest(d direction, through int) float64 {
	sign, best := float64(d.sign()), (*piece)(nil)
	for i := 1; i < len(o.pieces) && o.pieces[i].position <= through; i++ {
		if p := &o.pieces[i]; best == nil || sign*p.values.other > sign*best.values.other {
			best = p
		}
	}
	if best == nil {
		return math.Inf(-1)
	}
	rows := valueRows{c: o.c, layer: o.c.layer, batch: 1}
	return sign * o.rank.in(rows.at(best.position))
}

// knotWeights holds the weight of each shape in a knot's median, where the rest is Flat's, and their sums up to that knot.
type knotWeights struct{ own, sums gate.Row }

// weightSums adds up each shape's weight from the first knot to a place that the course has reached.
func (o *course) weightSums(place float64) (sums gate.Row) {
	c := o.c
	k := c.knotAfter(int(place) + 1)
	for next := len(o.weights); next <= k; next++ {
		var w knotWeights
		w.own[dictionary.Flat] = 1
		for shape := gate.FirstFreeSignal; shape <= habit; shape++ {
			if shape != dictionary.BandBelow && shape != dictionary.BandAbove {
				w.own[shape] = c.recipes[c.knots[next].recipe][shape*gate.Width+gate.Median]
				w.own[dictionary.Flat] -= w.own[shape]
			}
		}
		if next > 0 {
			before, half := &o.weights[next-1], float32(c.knots[next].position-c.knots[next-1].position)/2
			simd.Mix(w.sums[:], half, before.own[:], half, w.own[:])
			simd.Mix(w.sums[:], 1, w.sums[:], 1, before.sums[:])
		}
		o.weights = append(o.weights, w)
	}
	w, before := &o.weights[k], &o.weights[max(k-1, 0)]
	back, earlier := float32(float64(c.knots[k].position)-place), float32(0)
	if k > 0 {
		earlier = back / 2 / float32(c.knots[k].position-c.knots[k-1].position)
	}
	simd.Mix(sums[:], back*(1-earlier), w.own[:], back*earlier, before.own[:])
	simd.Mix(sums[:], -1, sums[:], 1, w.sums[:])
	return sums
}

// shapeWeights is the mean weight of each shape in the median between two places.
func (o *course) shapeWeights(from, to float64) gate.Row {
	before, after, perStep := o.weightSums(from), o.weightSums(to), float32(1/(to-from))
	simd.Mix(after[:], 1, after[:], -1, before[:])
	simd.Mix(after[:], perStep, after[:], 0, before[:])
	return after
}
