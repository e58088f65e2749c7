package forecaster

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/days"
	"prism/forecaster/internal/longrange"
	"prism/forecaster/internal/vec"
)

// walkPeaks visits the quantiles of the peak so far at each position from the start through `end`,
// until visit returns false. They never fall, and never lie below the value's own.
func (c *Forecast) walkPeaks(d direction, end int, visit func(position int, row *gate.Row) bool) {
	if c.layer.isIdleThrough(end) {
		c.walkGatePeaks(d, end, visit)
		return
	}
	// The batches of values end at knots, and the gate's walk answers those through the end.
	p := layeredPeaks{layer: c.layer, d: d, rows: valueRows{c: c, batch: mostBatchedRows}}
	for j := range p.levels {
		l := &p.levels[j]
		l.highest, l.ordinaryHighest, l.peak, p.peak[j] = math.Inf(-1), math.Inf(-1), math.Inf(-1), -math.MaxFloat32
	}
	c.walkGatePeaks(d, end, func(position int, row *gate.Row) bool {
		p.advance(position, row)
		return visit(position, &p.peak)
	})
}

// layeredPeaks follows the gate's walk. A peak is the running peak of the value's quantile, plus an
// excess for the noise and the bursts along the way. The first is taken from the mapped values, and
// the second from the gate. Lows are the highs of the series turned upside down.
type layeredPeaks struct {
	*layer
	d    direction
	rows valueRows
	peak gate.Row
	// changed is set from the first position that the layer changes.
	changed bool

	mapping mapping
	levels  [len(gate.Levels)]struct {
		highest, ordinaryHighest, peak float64
		// factor is the calendar's where the values were highest. Scaled is the excess times that, or for
		// its later rises times a lower factor of their own time.
		excess, factor, scaled float64
	}
	// own holds the excess that each long-range model expects, which is renewed daily.
	own [2]struct {
		excess    longrange.Row
		untilDays float64
	}
}

func (p *layeredPeaks) advance(position int, gatePeak *gate.Row) {
	c, m, sign := p.c, &p.mapping, float64(p.d.sign())
	if row := p.rows.at(position); p.at(m, cell{position, 1}, row, false) {
		p.changed = true
	} else {
		*m = mapping{bounds: c.bounds, factor: 1}
		p.values(m, row)
		m.row = m.ordinary
	}
	var trims [2]float64
	for i, v := range [...]*view{&p.near, &p.far} {
		// Over months, past weeks tell the excess better than the gate, even where its values are believed.
		share := [...]float64{1 - m.farShare, m.farShare}[i]
		trims[i] = larger(m.weights[i], share*v.calm*days.Ramp(m.aheadDays, 7, 28))
		if own := &p.own[i]; trims[i] > 0 && m.aheadDays >= own.untilDays {
			own.excess, own.untilDays = v.long.Excess(m.at, m.aheadDays, p.d == downwards), m.aheadDays+1
		}
	}
	var ceiling, firmness float64
	if m.firmness > 0 && p.d == upwards {
		ceiling, firmness = m.ceiling/m.firmness, m.firmness
	}
	// This loop runs for every level at every step, and the built-in min and max would double its time.
	for j := range p.levels {
		l, level := &p.levels[j], j
		if p.d == downwards {
			level = gate.Top - j
		}
		value, ordinary := sign*m.row[level], sign*m.ordinary[level]
		if value >= l.highest {
			l.highest, l.factor, l.scaled = value, m.factor, m.factor*l.excess
		}
		l.ordinaryHighest = larger(l.ordinaryHighest, ordinary)
		// The gate's excess grows with its doubt about the level. A long-range model has its own doubt
		// in its values, so its share goes only as far as past weeks did.
		reached := sign * vec.Clamp(c.units.Centre+sign*c.units.Scale*float64(gatePeak[j]), m.bounds.Low, m.bounds.High)
		excess := reached - l.ordinaryHighest
		excess -= trims[0]*larger(excess-p.own[0].excess[j], 0) + trims[1]*larger(excess-p.own[1].excess[j], 0)
		l.scaled += (excess - l.excess) * vec.Clamp(m.factor, 0, l.factor)
		l.excess = excess
		if !p.changed {
			p.peak[j] = gatePeak[j]
			continue
		}
		// The excess was earned at busy hours, so a quiet one gets only its share.
		if p.d == upwards && ordinary >= 0 && ordinary < l.ordinaryHighest {
			excess *= ordinary / l.ordinaryHighest
		}
		peak := larger(l.highest+l.scaled, value+m.factor*excess)
		if peak = larger(peak-firmness*larger(peak-ceiling, 0), l.highest); peak > l.peak {
			l.peak = peak
			raiseFrom(&p.peak, j, p.d.sign()*p.inUnits(sign*peak))
		}
	}
}

func larger(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

// raiseFrom lifts a quantile, and those above it, to at least a value.
func raiseFrom(row *gate.Row, j int, z float32) {
	for ; j <= gate.Top && row[j] < z; j++ {
		row[j] = z
	}
}
