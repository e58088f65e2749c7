package history

import (
	"math"
	"slices"

	"github.com/prometheus/prometheus/model/value"

	"prism/forecaster/grid"
)

// State says whether a series can be forecast from an origin.
type State int

const (
	// Absent series have no reading in the origin's window.
	Absent State = iota
	// Ended series went stale, or fell silent while the upstream had newer data.
	Ended
	// Histogram series hold native histograms, which have no single value.
	Histogram
	// Live series can be forecast.
	Live
)

func (s State) String() string {
	return [...]string{Absent: "absent", Ended: "ended", Histogram: "histogram", Live: "live"}[s]
}

// State tells what had become of the series at an origin.
func (c *Cursor) State(originMs int64) State {
	state, quiet := c.ownState(originMs)
	if quiet != nil && c.set.judge(*quiet) != seriesEnded {
		return Live
	}
	return state
}

// LagMs is the age of the last reading, if the series is live only because the upstream has nothing
// newer. Otherwise it is 0.
func (c *Cursor) LagMs(originMs int64) int64 {
	if _, quiet := c.ownState(originMs); quiet != nil && c.set.judge(*quiet) != seriesEnded {
		return originMs - quiet.lastMs
	}
	return 0
}

// ownState goes by the series alone. If it has ended by nothing but a recent silence, which may be
// the upstream's, that silence is returned too.
func (c *Cursor) ownState(originMs int64) (State, *silence) {
	selector := c.set.isSelector()
	point, present := c.pointAt(originMs)
	if present && !selector {
		return stateOf(point), nil
	}
	readings := c.readingsAt(originMs)
	if len(readings) == 0 {
		return Absent, nil
	}
	last := readings[len(readings)-1]
	silenceMs := originMs - last.TimeMs
	// A series that the upstream left out has gone stale, but a replica that lags leaves out all.
	leftOut := selector && silenceMs < LookbackMs && c.set.probed && !present
	if leftOut && c.set.hasResult(originMs) {
		return Ended, nil
	}
	usualMs := c.set.usualGapMs(readings)
	switch {
	case !leftOut && (selector && silenceMs <= LookbackMs || 2*silenceMs <= 5*usualMs):
		return stateOf(last), nil
	case silenceMs > MaxLagMs || stateOf(last) != Live || c.set.stepsOnly:
		return Ended, nil
	}
	c.quiet = silence{lastMs: last.TimeMs, originMs: originMs, usualMs: usualMs, probed: present}
	return Ended, &c.quiet
}

// usualGapMs is the time that a series is known to leave between readings, or 0.
func (s *Set) usualGapMs(readings []Reading) int64 {
	if s.isSelector() {
		return grid.Record(readings).IntervalMs(grid.RecentGaps)
	}
	// An expression over a rarely sampled metric comes and goes with the lookback.
	var room [grid.RecentGaps]int64
	if gaps := grid.Record(readings).AppendGaps(room[:0], grid.RecentGaps); len(gaps) > 0 && slices.Max(gaps) > s.readingStepMs {
		return slices.Max(gaps)
	}
	return 0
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

// Lifetime is that of the cursor's series.
func (c *Cursor) Lifetime() Span { return c.set.Lifetime(c.series) }

// Lifetime holds every origin at which the series is live, and some more. It unpacks nothing.
func (s *Set) Lifetime(series *Series) Span {
	life := Span{FromMs: math.MaxInt64, ToMs: math.MinInt64}
	if head := series.head; len(head) > 0 {
		life = Span{FromMs: head[0].TimeMs - 1, ToMs: head[len(head)-1].TimeMs}
		if series.values.size() > 0 {
			life.FromMs = series.startMs
		}
		if !value.IsStaleNaN(head[len(head)-1].Value) {
			// Fewer gaps lie in an origin's window than in the head, so only their sum bounds the usual one.
			life.ToMs += max(MaxLagMs, 5*(life.ToMs-grid.Latest(head, grid.RecentGaps)[0].TimeMs)/2)
		}
	}
	if probes := series.probes; len(probes) > 0 {
		life = Span{FromMs: min(life.FromMs, probes[0].TimeMs-1), ToMs: max(life.ToMs, probes[len(probes)-1].TimeMs)}
	}
	return life
}
