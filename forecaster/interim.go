package forecaster

import (
	"errors"
	"io"
	"math"
	"slices"
	"time"
)

// This file fixes the API with a seasonal naive model behind it, until the trained model lands.

// Model is an immutable set of gate weights, safe for concurrent use.
type Model struct{ zone *time.Location }

// Shipped returns the model embedded in the binary, with days in UTC.
func Shipped() *Model { return &Model{zone: time.UTC} }

// ReadModel loads a model file.
func ReadModel(io.Reader) (*Model, error) { return nil, errors.New("not a prism model file") }

// In returns the same model with daily and weekly rhythms that follow the zone's clocks.
func (m *Model) In(zone *time.Location) *Model { return &Model{zone: zone} }

// Fit is the immutable digest of a history, safe for concurrent use. About 25 kB.
type Fit struct{ h History }

// Fit digests a history, of which it keeps no reference. About 0.3 ms for 28 days at 5m.
func (m *Model) Fit(h History) *Fit {
	h.Values = slices.Clone(h.Values)
	return &Fit{h}
}

// Bytes is the memory that the fit holds.
func (f *Fit) Bytes() int { return 8*len(f.h.Values) + 100 }

// ErrNoReadings means that history and tail hold no finite value.
var ErrNoReadings = errors.New("the series has no finite readings")

// Forecast is the distribution of a series' future as seen from one origin. It computes on
// demand and is not safe for concurrent use. Times ahead count from the origin.
type Forecast struct {
	y          []float64
	stepMs     int64
	now, sigma float64
}

// At forecasts from the tail's origin, whose Anchor must be the fit's. It is cheap: tens of µs.
func (f *Fit) At(t Tail) (*Forecast, error) {
	c := &Forecast{stepMs: f.h.StepMs, now: math.NaN()}
	for _, v := range slices.Concat(f.h.Values, t.Values) {
		if v-v == 0 {
			c.now = v
		}
		if c.now == c.now {
			c.y = append(c.y, c.now)
		}
	}
	for _, r := range t.Recent {
		if r.Value-r.Value == 0 {
			c.now = r.Value
		}
	}
	if c.now != c.now {
		return nil, ErrNoReadings
	}
	for i := 1; i < len(c.y); i++ {
		c.sigma += math.Abs(c.y[i]-c.y[i-1]) / float64(len(c.y))
	}
	return c, nil
}

// Release hands the forecast's memory on to later ones. It is optional; nothing may follow it.
func (c *Forecast) Release() {}

// Quantiles sets dst[i*len(levels)+j] to the levels[j]-quantile at aheadMs[i]. Levels lie strictly
// between 0 and 1, and times from 0 to MaxAheadMs. One call for many times is far cheaper than many.
func (c *Forecast) Quantiles(dst []float64, aheadMs []int64, levels []float64) {
	for i, a := range aheadMs {
		for j, q := range levels {
			dst[i*len(levels)+j] = c.Quantile(a, q)
		}
	}
}

// Quantile is Quantiles for one time and level.
func (c *Forecast) Quantile(aheadMs int64, level float64) float64 {
	mid, day := c.now, int(dayMs/c.stepMs)
	if day > 0 && len(c.y) >= day && aheadMs > 0 {
		mid = c.y[len(c.y)-day+int((aheadMs-1)/c.stepMs)%day]
	}
	return mid + c.sigma*math.Log(level/(1-level))
}

// Peak is the level-quantile of the highest value in the window after the origin.
func (c *Forecast) Peak(windowMs int64, level float64) float64 {
	peak := c.Quantile(windowMs, level)
	for a := c.stepMs; a < min(windowMs, dayMs); a += c.stepMs {
		peak = max(peak, c.Quantile(a, level))
	}
	return peak
}

// BurstProbability is the probability that the series reaches the threshold in the window.
func (c *Forecast) BurstProbability(windowMs int64, threshold float64) float64 {
	return 1 / (1 + math.Exp((threshold-c.Peak(windowMs, 0.5)-1e-300)/c.sigma))
}

// SecondsUntilAbove is the time until BurstProbability reaches the given probability: 0 if the
// series is at or above the threshold now, and +Inf if that time lies beyond the window.
func (c *Forecast) SecondsUntilAbove(windowMs int64, threshold, probability float64) float64 {
	return c.until(windowMs, 1, threshold, 1-probability)
}

// SecondsUntilBelow is SecondsUntilAbove downwards.
func (c *Forecast) SecondsUntilBelow(windowMs int64, threshold, probability float64) float64 {
	return c.until(windowMs, -1, threshold, probability)
}

func (c *Forecast) until(windowMs int64, sign, threshold, level float64) float64 {
	if sign*c.now >= sign*threshold {
		return 0
	}
	for a := c.stepMs; a <= windowMs; a += c.stepMs {
		if sign*c.Quantile(a, level) >= sign*threshold {
			return float64(a) / 1000
		}
	}
	return math.Inf(1)
}

// ComponentNames names the additive parts of the median, in the order of Components.
var ComponentNames = [...]string{"level", "trend", "daily", "weekly", "cycle", "dictionary", "residual"}

// Components splits the median at a time ahead into parts that sum to it.
func (c *Forecast) Components(aheadMs int64) (parts [len(ComponentNames)]float64) {
	parts[0], parts[2] = c.now, c.Quantile(aheadMs, 0.5)-c.now
	return parts
}

// Diagnosis is what a caller may want to warn about.
type Diagnosis struct {
	// HistoryMs is the time from the first reading found to the origin.
	HistoryMs int64
	// Short is set when that is too little for a confident forecast.
	Short bool
	// Counter is set when the series only rises, but for resets to near zero.
	Counter bool
	// Glitches counts the readings that were set aside as impossible.
	Glitches int
}

// Diagnosis describes the history behind the forecast.
func (c *Forecast) Diagnosis() Diagnosis {
	span := int64(len(c.y)) * c.stepMs
	return Diagnosis{HistoryMs: span, Short: span < hourMs}
}

// Signature is a workload's fingerprint: what it repeats, how often, and what the forecast leans on.
type Signature struct {
	// Shapes is the learned dictionary of days, the most used first; empty under three days of history.
	Shapes []Shape
	// Periods holds the peaks of the spectrum, the strongest first.
	Periods []Period
	// Weights holds every primitive's share of the median, the largest first. They sum to 1.
	Weights []Weight
}

// Shape is one kind of day.
type Shape struct {
	// Values spans a day from local midnight in equal steps, in the series' own units.
	Values []float64
	// Share is the fraction of past days that this shape describes best.
	Share float64
	// DaysMs holds the midnights that those days start at.
	DaysMs []int64
}

// Period is a rhythm found in the spectrum.
type Period struct {
	LengthMs int64
	// Strength is the fraction of the detrended variance that the rhythm explains.
	Strength float64
}

// Weight is one primitive's share of the median.
type Weight struct {
	Primitive string
	// Component is one of ComponentNames.
	Component string
	// Description says in a few words what the primitive assumes.
	Description string
	Share       float64
}

// Signature explains the forecast, with weights averaged over the horizon. It takes the history
// that was fitted, which a Fit does not keep.
func (c *Forecast) Signature(h History, horizonMs int64) Signature {
	return Signature{Weights: []Weight{{"yesterday", "daily", "the same time yesterday", 1}}}
}
