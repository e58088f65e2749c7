package grid

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"prism/internal/numbers"
)

// Record is all that is known of one series: its finite readings, in order of time.
type Record []Reading

// NewRecord leaves out the values that are not finite. The times must rise.
func NewRecord(timesMs []int64, values []float64) Record {
	r := make(Record, 0, len(values))
	for i, v := range values {
		if numbers.IsFinite(v) {
			r = append(r, Reading{timesMs[i], v})
		}
	}
	return r
}

// Even is the record of values that lie a step apart, with the last at endMs. Gaps are left out.
func Even(stepMs, endMs int64, values []float64) Record {
	return make(Record, 0, len(values)).appendEven(stepMs, endMs, values)
}

func (r Record) appendEven(stepMs, endMs int64, values []float64) Record {
	for i, v := range values {
		if numbers.IsFinite(v) {
			r = append(r, Reading{endMs - int64(len(values)-1-i)*stepMs, v})
		}
	}
	return r
}

// Last is the latest reading, of which there must be one.
func (r Record) Last() Reading { return r[len(r)-1] }

// SpanMs is the time from the first reading to the last.
func (r Record) SpanMs() int64 {
	if len(r) == 0 {
		return 0
	}
	return r.Last().TimeMs - r[0].TimeMs
}

// Until is the record as it stood at a time.
func (r Record) Until(timeMs int64) Record { return slices.Clip(r[:CountThrough(r, timeMs)]) }

// Between is the part in (fromMs, toMs].
func (r Record) Between(fromMs, toMs int64) Record { return Between(r, fromMs, toMs) }

// Values lists the readings without their times.
func (r Record) Values() []float64 {
	values := make([]float64, len(r))
	for i, reading := range r {
		values[i] = reading.Value
	}
	return values
}

// Thinned keeps the last reading of each bucket, at its own time.
func (r Record) Thinned(stepMs int64) (kept Record) {
	for i, reading := range r {
		if i == len(r)-1 || r[i+1].TimeMs > Ceil(reading.TimeMs, stepMs) {
			kept = append(kept, reading)
		}
	}
	return kept
}

// History is the window that ends at the origin's anchor, from its first block with a reading.
func (r Record) History(w Window, originMs int64) History { return new(Slider).History(r, w, originMs) }

// Slider gives the histories of one record at origins that move forwards, and grids each reading once.
type Slider struct {
	// blocks span (fromMs, toMs].
	blocks               Blocks
	stepMs, fromMs, toMs int64
}

// History is [Record.History]. The result is read-only.
func (s *Slider) History(r Record, w Window, originMs int64) History {
	endMs, blockMs := Anchor(originMs, w.StepMs), BlockMs(w.StepMs)
	seen := r.Between(endMs-w.SpanMs(), endMs)
	if len(seen) == 0 {
		return History{StepMs: w.StepMs, EndMs: endMs}
	}
	fromMs := Anchor(seen[0].TimeMs-1, w.StepMs)
	if s.stepMs != w.StepMs || fromMs < s.fromMs || fromMs > s.toMs {
		*s = Slider{Blocks{Values: make([]float64, 0, (endMs-fromMs)/w.StepMs)}, w.StepMs, fromMs, fromMs}
	}
	if endMs > s.toMs {
		s.blocks.Reduce(r, s.toMs, endMs, w.StepMs)
		s.toMs = endMs
	}
	return s.blocks.History(w.StepMs, endMs, int((fromMs-s.fromMs)/blockMs), int((endMs-s.fromMs)/blockMs))
}

// Tail is what happened from the origin's anchor to the origin.
func (r Record) Tail(w Window, originMs int64) Tail {
	anchorMs := Anchor(originMs, w.StepMs)
	seen := r.Between(anchorMs-w.SpanMs(), originMs)
	return Tail{OriginMs: originMs, Values: AppendBuckets(nil, seen, anchorMs, originMs, w.StepMs), Recent: AppendRecent(nil, seen)}
}

// Seen is the record that a forecast starts from: a reading at the end of each bucket that has
// one, and the latest reading.
func Seen(h History, t Tail) Record {
	r := make(Record, 0, len(h.Values)+len(t.Values)+1).appendEven(h.StepMs, h.EndMs, h.Values)
	r = r.appendEven(h.StepMs, h.EndMs+int64(len(t.Values))*h.StepMs, t.Values)
	if recent := Record(t.Recent); len(recent) > 0 && (len(r) == 0 || recent.Last().TimeMs > r.Last().TimeMs) {
		r = append(r, recent.Last())
	}
	return r
}

// AppendGaps appends the lengths of the latest gaps between readings, in order of time.
func (r Record) AppendGaps(lengthsMs []int64, gaps int) []int64 {
	for i := max(len(r)-gaps, 1); i < len(r); i++ {
		lengthsMs = append(lengthsMs, r[i].TimeMs-r[i-1].TimeMs)
	}
	return lengthsMs
}

// IntervalMs is the median of the latest gaps between readings, or 0 without any.
func (r Record) IntervalMs(gaps int) int64 {
	var room [RecentGaps]int64
	lengths := r.AppendGaps(room[:0], gaps)
	if len(lengths) == 0 {
		return 0
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// StepMs is the round step that is nearest to how often the series is sampled.
func (r Record) StepMs() int64 {
	const enoughGaps = 500
	return RoundStepMs(r.IntervalMs(enoughGaps))
}

// Quantile is that of the values, or NaN without any.
func (r Record) Quantile(level float64) float64 {
	if len(r) == 0 {
		return math.NaN()
	}
	values := r.Values()
	slices.Sort(values)
	return values[int(level*float64(len(values)-1))]
}

// Line fits the readings by least squares, as PromQL's predict_linear does, and returns the line's
// value at a time and its rise per millisecond. One reading gives a flat line, and none gives NaN.
func (r Record) Line(atMs int64) (level, slope float64) {
	if len(r) < 2 {
		return stat.Mean(r.Values(), nil), 0
	}
	times := make([]float64, len(r))
	for i, reading := range r {
		times[i] = float64(reading.TimeMs - atMs)
	}
	return stat.LinearRegression(times, r.Values(), nil, false)
}
