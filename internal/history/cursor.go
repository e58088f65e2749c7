package history

import (
	"github.com/prometheus/prometheus/model/value"

	"prism/forecaster"
	"prism/internal/numbers"
)

// State says whether a series can be forecast from an origin.
type State int

const (
	// Absent series have no reading in the origin's window.
	Absent State = iota
	// Ended series went stale, or fell silent for over 5m and over 2.5 of their usual intervals.
	Ended
	// Histogram series hold native histograms, which have no single value.
	Histogram
	// Live series can be forecast.
	Live
)

// Cursor shows one series of a set as it was at each of the request's origins. It reuses its
// buffers, so it is not safe for concurrent use, and what it returns is read-only and valid until
// the next call of the same method or of Reset.
type Cursor struct {
	set    *Set
	series *Series

	// These two are unpacked when first needed, which a warm refresh never does.
	grid        grid
	gridStartMs int64
	readings    []Reading

	floats, tail []float64
	recent       []Reading

	// The latest fit, which the set may have no room for.
	fit         *forecaster.Fit
	fitAnchorMs int64
	model       *forecaster.Model
}

// Cursor returns a cursor that [Cursor.Reset] must point at a series.
func (s *Set) Cursor() *Cursor { return &Cursor{set: s} }

// Reset points the cursor at one of its set's series.
func (c *Cursor) Reset(series *Series) {
	c.series, c.readings, c.fit = series, c.readings[:0], nil
	c.grid.reset()
}

// Forecast forecasts from an origin at which the series is Live, with a kept fit if there is one.
// Fits are kept by the model's address.
func (c *Cursor) Forecast(model *forecaster.Model, originMs int64) (*forecaster.Forecast, error) {
	anchorMs := forecaster.Anchor(originMs, c.set.stepMs)
	if c.fit == nil || c.fitAnchorMs != anchorMs || c.model != model {
		if slot := findSlot(c.series.fits, anchorMs); slot != nil {
			c.fit = slot.get(c.set, model, func() forecaster.History { return c.History(originMs) })
		} else {
			c.fit = c.set.fit(model, c.History(originMs))
		}
		c.fitAnchorMs, c.model = anchorMs, model
	}
	return c.fit.At(c.Tail(originMs))
}

// Value is what the selector or expression itself gives at an origin, if it gives a float.
func (c *Cursor) Value(originMs int64) (float64, bool) {
	last, found := c.series.probeAt(originMs)
	if c.set.selector && (found || !c.set.probed) {
		readings := c.readingsAt(originMs)
		if found = len(readings) > 0; found {
			last = readings[len(readings)-1]
		}
	}
	return last.Value, found && originMs-last.TimeMs < LookbackMs && stateOf(last) == Live
}

// State tells what had become of the series at an origin.
func (c *Cursor) State(originMs int64) State {
	probe, present := c.series.probeAt(originMs)
	if present && !c.set.selector {
		return stateOf(probe)
	}
	readings := c.readingsAt(originMs)
	if len(readings) == 0 {
		return Absent
	}
	last := readings[len(readings)-1]
	silenceMs := originMs - last.TimeMs
	if c.set.selector && silenceMs < LookbackMs && c.set.probed && !present {
		return Ended
	}
	if c.set.selector && silenceMs <= LookbackMs {
		return stateOf(last)
	}

	var buf [intervalGaps]int64
	gaps := recentGaps(&buf, readings)
	if len(gaps) == 0 {
		return Ended
	}
	usualMs := gaps[len(gaps)/2]
	if !c.set.selector {
		// An expression over a rarely sampled metric comes and goes with the lookback. One that
		// was there at every step has ended as soon as it is missing.
		if usualMs = gaps[len(gaps)-1]; usualMs <= c.set.stepMs {
			return Ended
		}
	}
	if 2*silenceMs > 5*usualMs {
		return Ended
	}
	return stateOf(last)
}

func stateOf(last Reading) State {
	switch {
	case value.IsStaleNaN(last.Value):
		return Ended
	case IsHistogram(last.Value):
		return Histogram
	default:
		return Live
	}
}

// History is the window that ends at the origin's anchor, from its first block with a reading.
func (c *Cursor) History(originMs int64) forecaster.History {
	c.unpackGrid()
	stepMs, blockMs := c.set.stepMs, forecaster.BlockMs(c.set.stepMs)
	anchorMs := forecaster.Anchor(originMs, stepMs)
	history := forecaster.History{StepMs: stepMs, EndMs: anchorMs}

	perBlock := blockMs / stepMs
	from := max(anchorMs-c.set.windowMs-c.gridStartMs, 0) / stepMs
	to := min((anchorMs-c.gridStartMs)/stepMs, int64(len(c.grid.values)))
	for from < to && !numbers.IsFinite(c.grid.values[from]) {
		from++
	}
	if from >= to {
		return history
	}
	from -= from % perBlock
	history.Values = c.grid.values[from:to]
	if c.set.selector {
		history.Highs = c.grid.highs[from/perBlock : to/perBlock]
		history.Lows = c.grid.lows[from/perBlock : to/perBlock]
	}
	return history
}

func (c *Cursor) unpackGrid() {
	if len(c.grid.values) > 0 {
		return
	}
	s := c.series
	c.gridStartMs = s.startMs
	if s.values.size() == 0 {
		c.gridStartMs = s.sealedMs
	}
	c.grid.values = s.values.appendTo(c.grid.values)
	c.grid.highs, c.grid.lows = s.highs.appendTo(c.grid.highs[:0]), s.lows.appendTo(c.grid.lows[:0])
	c.grid.reduce(s.head, s.sealedMs, forecaster.Anchor(c.set.endMs, c.set.stepMs), c.set.stepMs)
}

// Tail is what happened from the origin's anchor to the origin.
func (c *Cursor) Tail(originMs int64) forecaster.Tail {
	readings, stepMs := c.readingsAt(originMs), c.set.stepMs
	anchorMs := forecaster.Anchor(originMs, stepMs)

	c.tail = c.tail[:0]
	next := countThrough(readings, anchorMs)
	for endMs := anchorMs + stepMs; endMs <= originMs; endMs += stepMs {
		last := gap
		for ; next < len(readings) && readings[next].TimeMs <= endMs; next++ {
			if numbers.IsFinite(readings[next].Value) {
				last = readings[next].Value
			}
		}
		c.tail = append(c.tail, last)
	}

	c.recent = c.recent[:0]
	if _, present := c.series.probeAt(originMs); present && !c.set.selector {
		for timeMs := originMs - probeLags*probeEveryMs; timeMs <= originMs; timeMs += probeEveryMs {
			if probe, found := c.series.probeAt(timeMs); found && numbers.IsFinite(probe.Value) {
				c.recent = append(c.recent, probe)
			}
		}
	} else {
		for _, r := range latest(readings, 1) {
			if numbers.IsFinite(r.Value) {
				c.recent = append(c.recent, r)
			}
		}
	}
	return forecaster.Tail{OriginMs: originMs, Values: c.tail, Recent: c.recent}
}

// readingsAt returns the readings from the origin's anchor to the origin, led by at least the
// last few before the anchor that lie in its window.
func (c *Cursor) readingsAt(originMs int64) []Reading {
	s := c.series
	anchorMs := forecaster.Anchor(originMs, c.set.stepMs)
	if anchorMs >= s.sealedMs {
		return between(s.head, anchorMs-c.set.windowMs, originMs)
	}
	if len(c.readings) == 0 {
		c.readings = s.past.appendTo(c.readings, &c.floats)
		c.readings = append(c.readings, s.head[countThrough(s.head, s.sealedMs):]...)
	}
	return between(c.readings, anchorMs-c.set.windowMs, originMs)
}

func (s State) String() string {
	return [...]string{Absent: "absent", Ended: "ended", Histogram: "histogram", Live: "live"}[s]
}
