package forecaster

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/days"
	"prism/forecaster/internal/decompose"
	"prism/forecaster/internal/effects"
	"prism/forecaster/internal/longrange"
	"prism/forecaster/internal/vec"
)

// layer maps the gate's quantiles, which are those of an ordinary future, to the ones that are read out.
type layer struct {
	c     *Forecast
	clock days.Clock
	// near rests on the gate's own history, and far, if it has a model, on a long one.
	near, far view
	limits    clean.Span
	// ordinary is the value at the origin as the gate saw it.
	ordinary float64
	firstMs  int64
}

// view is an outlook from one origin.
type view struct {
	outlook
	calm float64
	// underway is set if the calendar already acts at the origin.
	underway bool
}

func (c *Forecast) addLayer(o outlook) {
	l := &layer{c: c, clock: days.NewClock(c.fit.model.zone), limits: c.bounds, ordinary: c.present, firstMs: c.fit.firstMs}
	if c.fit.StepMs >= dayMs {
		// A daily reading keeps its date when the clocks change.
		l.clock = l.clock.Stopped(c.originMs)
	}
	if o.effects.HasEvents() {
		// An event may take a series where it has never been, but not below zero or a ratio past its whole.
		if l.limits.Low = math.Inf(-1); c.bounds.Low >= 0 {
			l.limits.Low = 0
		}
		if isRatio := c.bounds.Low >= 0 && c.bounds.Low < c.bounds.High && (c.bounds.High == 1 || c.bounds.High == 100); !isRatio {
			l.limits.High = math.Inf(1)
		}
	}
	c.layer, l.near = l, l.newView(o)
}

func (l *layer) newView(o outlook) view {
	now := l.clock.At(l.c.originMs)
	v := view{outlook: o, underway: o.effects.Holiday(now) != effects.None || o.effects.Event(now.TimeMs) != effects.None}
	if o.long != nil {
		v.calm = o.long.Calm(now, l.ordinary)
	}
	return v
}

// limits is the range that no answer leaves.
func (c *Forecast) limits() clean.Span {
	if c.layer != nil {
		return c.layer.limits
	}
	return c.bounds
}

// mapping is what the layer does at one position.
type mapping struct {
	// ordinary is the gate's row in the series' units, within bounds, and row what becomes of it.
	row, ordinary       longrange.Row
	bounds              clean.Span
	at                  days.Moment
	aheadDays, farShare float64
	// spanMs is the width of a cell of several steps, and 0 for one position.
	spanMs int64
	// weights holds the shares of the near and the far long-range model, and factor is what the calendar multiplies by.
	weights [2]float64
	factor  float64
	// ceiling is what the band is held under, and firmness how far.
	ceiling, firmness float64
	// parts holds the long-range model's parts times its weight, and calendar what that adds to the median.
	parts    longrange.Parts
	calendar float64
}

// normalQuantiles are those of gate.Levels.
var normalQuantiles = func() (row longrange.Row) {
	for j, level := range gate.Levels {
		row[j] = math.Sqrt2 * math.Erfinv(2*level-1)
	}
	return row
}()

// at maps the gate's row for a cell, and reports false where the layer leaves that as it is.
func (l *layer) at(m *mapping, x cell, row *gate.Row, explain bool) bool {
	c, position := l.c, x.middle()
	timeMs := c.originMs
	if position >= c.first {
		timeMs = max(c.fit.TimeMs(position), timeMs)
	}
	at, aheadDays := l.clock.At(timeMs), float64(timeMs-c.originMs)/dayMs
	var farShare float64
	if l.far.long != nil {
		// The position after a lead has a say in it too.
		farShare = days.Ramp(float64(timeMs-c.originMs-c.fit.StepMs), LongLeadMs, 2*LongLeadMs)
	}
	if farShare == 0 && l.near.long == nil && l.limits == c.bounds &&
		l.near.effects.Holiday(at) == effects.None && l.near.effects.Event(timeMs) == effects.None {
		return false
	}
	room := l.near.effects.Room(timeMs)
	*m = mapping{at: at, aheadDays: aheadDays, bounds: clean.Span{Low: c.bounds.Low - max(room, 0), High: c.bounds.High - min(room, 0)}}
	m.spanMs = int64(x.steps) * c.fit.StepMs * int64(vec.OneIf(x.steps > 1))
	l.values(m, row)
	// A decomposition that has been exactly right needs no help, until the two models' records at long
	// leads can decide, or a longer history knows seasons that it has not seen. Only the first knows resets.
	lead := float32(timeMs-c.originMs) / float32(c.fit.StepMs)
	trust, contested := c.trustAt(lead), float64(vec.OneIf(c.path.Resets.Trigger == decompose.Nothing))
	m.farShare = farShare
	if farShare < 1 {
		m.weights[0] = l.near.add(m, 1-farShare, float64(trust)*(1-contested*days.Ramp(aheadDays, 7, 21)*l.near.long.Edge()), explain)
	}
	if farShare > 0 {
		m.weights[1] = l.far.add(m, farShare, float64(trust*fade(lead/float32(c.fit.Steps), 0.5, 1))*(1-contested*l.far.long.Edge()), explain)
	}
	return true
}

// isIdleThrough reports whether the layer changes nothing up to a position, as at most short leads.
func (l *layer) isIdleThrough(position int) bool {
	if l == nil {
		return true
	}
	c, endMs := l.c, l.c.fit.TimeMs(position)
	return l.near.long == nil && (l.far.long == nil || endMs-c.originMs <= LongLeadMs) &&
		l.limits == c.bounds && !l.near.effects.ActsBetween(c.originMs, endMs)
}

// hasCalendarBetween reports whether a holiday or an event acts at or near some times.
func (l *layer) hasCalendarBetween(fromMs, toMs int64) bool {
	return l != nil && (l.near.effects.ActsBetween(fromMs, toMs) || l.far.effects.ActsBetween(fromMs, toMs))
}

// values sets the mapping's ordinary row.
func (l *layer) values(m *mapping, row *gate.Row) {
	for j := range m.ordinary {
		m.ordinary[j] = vec.Clamp(l.c.units.Out(row[j]), m.bounds.Low, m.bounds.High)
	}
}

// inUnits converts to the model's units. It rounds outwards at a bound, so that the bound is reached.
func (l *layer) inUnits(v float64) float32 {
	c := l.c
	z := float32(vec.Clamp((v-c.units.Centre)/c.units.Scale, -1e37, 1e37))
	switch back, rounding := c.units.Out(z), 1e-12*max(math.Abs(v), math.Abs(c.units.Centre), math.Abs(c.present)); {
	case back < c.bounds.High && math.Abs(v-c.bounds.High) <= rounding:
		return math.Nextafter32(z, math.MaxFloat32)
	case back > c.bounds.Low && math.Abs(v-c.bounds.Low) <= rounding:
		return math.Nextafter32(z, -math.MaxFloat32)
	}
	return z
}

// add adds a share of the view's answer to the mapping, and returns its long-range model's part of the whole.
func (v *view) add(m *mapping, share, trust float64, explain bool) float64 {
	row, at, aheadDays, bounds := m.ordinary, m.at, m.aheadDays, m.bounds
	var weight, firmness, ceiling float64
	if v.long != nil {
		var long longrange.Row
		v.long.Quantiles(&long, at, m.spanMs)
		calm := v.calm * (1 - trust)
		weight = calm * v.long.Weight(aheadDays)
		for j := range row {
			row[j] += weight * (vec.Clamp(long[j], bounds.Low, bounds.High) - row[j])
		}
		if ceiling = v.long.Ceiling(aheadDays, row[gate.Median]); ceiling < math.MaxFloat64 {
			firmness = 0.9997 * days.Ramp(aheadDays, 0, 1)
			for j := range row {
				row[j] -= firmness * larger(row[j]-ceiling, 0)
			}
		} else {
			ceiling = 0
		}
		if explain {
			p, w := v.long.Parts(at), share*weight
			m.parts = longrange.Parts{
				Level: m.parts.Level + w*p.Level, Trend: m.parts.Trend + w*p.Trend, Daily: m.parts.Daily + w*p.Daily,
				Weekly: m.parts.Weekly + w*p.Weekly, Monthly: m.parts.Monthly + w*p.Monthly, Yearly: m.parts.Yearly + w*p.Yearly,
			}
		}
	}
	// What is under way shows in the present, so the doubt about it needs some hours to come in.
	doubted := 1.0
	if v.underway {
		doubted = min(aheadDays*8, 1)
	}
	ordinary, holiday, event := row[gate.Median], v.effects.Holiday(at), v.effects.Event(at.TimeMs)
	apply(&row, holiday, doubted, bounds)
	apply(&row, event, doubted, clean.Span{Low: math.Inf(-1), High: math.Inf(1)})
	for j, value := range row {
		m.row[j] += share * value
	}
	m.factor += share * holiday.Factor * event.Factor
	m.calendar += share * (row[gate.Median] - ordinary)
	m.ceiling += share * firmness * event.On(max(holiday.On(ceiling), ceiling))
	m.firmness += share * firmness
	return share * weight
}

// apply moves a row by an effect, and widens it by the doubt about that.
func apply(row *longrange.Row, e effects.Effect, doubted float64, bounds clean.Span) {
	if e == effects.None {
		return
	}
	ordinary := row[gate.Median]
	median, doubt := e.On(ordinary), doubted*e.Doubt(ordinary)
	for j, z := range normalQuantiles {
		row[j] = vec.Clamp(median+math.Copysign(math.Hypot(e.Factor*(row[j]-ordinary), z*doubt), z), bounds.Low, bounds.High)
	}
}

// mapRows maps the gate's rows in place, for cells that follow the given one.
func (l *layer) mapRows(rows []float32, first cell) {
	if l == nil {
		return
	}
	var m mapping
	for r := range len(rows) / gate.Width {
		if row := (*gate.Row)(rows[r*gate.Width:]); l.at(&m, cell{first.from + r*first.steps, first.steps}, row, false) {
			for j, v := range m.row {
				row[j] = l.inUnits(v)
			}
		}
	}
}
