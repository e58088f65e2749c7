package forecaster

import (
	"errors"
	"math"
	"slices"
	"sync"

	"prism/forecaster/gate"
	"prism/forecaster/grid"
	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/decompose"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/vec"
	"prism/internal/numbers"
)

// ErrNoReadings means that history and tail hold no finite value.
var ErrNoReadings = errors.New("the series has no finite readings")

// Forecast is the distribution of a series' future as seen from one origin. It computes on
// demand and is not safe for concurrent use. Times ahead count from the origin.
type Forecast struct {
	fit      *Fit
	originMs int64
	units    clean.Units
	bounds   clean.Span
	glitches int

	// present is the value at the origin, and now the same in the model's units.
	present float64
	now     float32
	// start is the position that leads count from, and first the grid position after it.
	start float64
	first int
	// recent holds the latest grid points, through position first-1.
	recent []float32
	// tail holds those after the anchor, with their gaps.
	tail []float32

	levels  [levelCount]gate.Row
	analogs analogs
	run     run
	novelty novelty
	path    decompose.Path
	trust   trust
	// moving is the mean change over the last few steps, and jitter the part of it that is noise.
	moving, jitter float32
	// surprise is an allowance for error after a jump, which the track record knows nothing of.
	surprise float32
	lastKnot int
	sums     signalSums
	// layer, unless nil, stands between the gate's quantiles and all that reads them.
	layer *layer

	workspace
}

// workspace is the memory that a forecast passes on when it is released.
type workspace struct {
	scratch    *vec.Scratch
	inputs     []float32
	primitives []gate.Term
	knots      []knot
	recipes    []gate.Recipe
	questions  []*gate.Question
	pass       gate.Pass
	readings   []grid.Reading
	buckets    []float64
	asked      leadFacts
	walk       peakWalk
	course     course
}

var forecastPool = sync.Pool{New: func() any { return &Forecast{workspace: workspace{scratch: new(vec.Scratch)}} }}

// atGate is At for the networks alone.
func (f *Fit) atGate(t grid.Tail) (*Forecast, error) {
	if f.young != nil {
		return f.atYoung(t)
	}
	c := forecastPool.Get().(*Forecast)
	*c = Forecast{fit: f, originMs: t.OriginMs, units: f.Units, bounds: f.bounds, glitches: f.glitches, workspace: c.workspace}
	c.scratch.Reset()
	c.followTail(t)
	c.findLevels()
	c.analogs = c.findAnalogs()
	c.describeOrigin()
	c.listPrimitives()
	c.listKnots()
	return c, nil
}

// atYoung fits the tail together with the little history that there is.
func (f *Fit) atYoung(t grid.Tail) (*Forecast, error) {
	h := *f.young
	h.Values, h.EndMs = slices.Concat(h.Values, t.Values), h.EndMs+int64(len(t.Values))*h.StepMs
	if !slices.ContainsFunc(h.Values, numbers.IsFinite) {
		first := slices.IndexFunc(t.Recent, func(r grid.Reading) bool { return numbers.IsFinite(r.Value) })
		if first < 0 {
			return nil, ErrNoReadings
		}
		h.Values = []float64{t.Recent[first].Value}
	}
	t.Values = nil
	return f.model.digest(h).atGate(t)
}

// Release hands the forecast's memory on to later ones. It is optional; nothing may follow it.
func (c *Forecast) Release() {
	c.fit = nil
	forecastPool.Put(c)
}

// followTail brings the series from the anchor to the origin.
func (c *Forecast) followTail(t grid.Tail) {
	f := c.fit
	endMs := f.sourceEndMs + int64(len(t.Values))*f.sourceStepMs
	latest := c.cleanTail(t, endMs)
	through := int(f.Position(endMs))
	points := c.buckets
	if f.StepMs != f.sourceStepMs {
		points = make([]float64, through)
		f.Resample(points, through, c.buckets, f.sourceStepMs, endMs)
	}
	if c.units.Scale == 0 {
		// The history is constant, so only the tail can give it a scale.
		for _, v := range append(points, latest.Value) {
			if numbers.IsFinite(v) {
				c.units.Scale = max(c.units.Scale, math.Abs(v-c.units.Centre))
			}
		}
		if c.units.Scale == 0 {
			c.units.Scale, c.bounds = 1, clean.Span{Low: c.units.Centre, High: c.units.Centre}
		}
		c.units.Scale = clean.SafeScale(c.units.Scale)
	}

	c.recent = c.scratch.Floats(len(f.recent) + through)
	copy(c.recent, f.recent)
	for i, v := range points {
		c.recent[len(f.recent)+i] = c.units.In(v)
	}
	c.tail = c.scratch.Clone(vec.Last(c.recent, through))
	clean.FillGaps(c.recent, 0, 0)
	c.first, c.start = through+1, float64(through)
	c.now = c.recent[len(c.recent)-1]
	c.present = f.latest
	if numbers.IsFinite(latest.Value) {
		c.present, c.now = latest.Value, c.units.In(latest.Value)
		position := f.Position(latest.TimeMs)
		if position <= c.start && position > c.start-1 {
			c.recent[len(c.recent)-1] = c.now // it stands in if the bucket's own reading was a glitch
		}
		c.start = vec.Clamp(position, c.start, c.start+0.999)
	}
}

// cleanTail copies the tail's buckets and recent readings without their glitches, drops the bounds
// that they pass, and returns the latest reading, or NaN.
func (c *Forecast) cleanTail(t grid.Tail, endMs int64) (latest grid.Reading) {
	f := c.fit
	believable := f.extent.Believable()
	c.readings = c.readings[:0]
	for i, v := range t.Values {
		if numbers.IsFinite(v) {
			c.readings = append(c.readings, grid.Reading{TimeMs: f.sourceEndMs + int64(i+1)*f.sourceStepMs, Value: v})
		}
	}
	buckets := len(c.readings)
	for _, r := range t.Recent {
		if numbers.IsFinite(r.Value) {
			c.readings = append(c.readings, r)
		}
	}
	inBuckets, recent := c.readings[:buckets], c.readings[buckets:]

	// The last bucket may hold one of the recent readings again, which must not confirm itself, so
	// the two lists are judged apart. What one of them confirms is then believable in the other.
	trust := func(readings []grid.Reading) {
		for _, r := range readings {
			if believable.Excludes(r.Value) {
				extent := f.extent
				extent.Include(r.Value)
				believable = extent.Believable()
			}
		}
	}
	inBuckets = slices.Clone(inBuckets)
	clean.DropUnconfirmed(inBuckets, believable)
	trust(inBuckets)
	glitches := clean.DropUnconfirmed(recent, believable)
	trust(recent)
	inBuckets = c.readings[:buckets]
	c.glitches += max(glitches, clean.DropUnconfirmed(inBuckets, believable))

	c.buckets = slices.Grow(c.buckets[:0], len(t.Values)+1)[:len(t.Values)]
	for i := range c.buckets {
		c.buckets[i] = math.NaN()
	}
	for _, r := range inBuckets {
		c.buckets[(r.TimeMs-f.sourceEndMs)/f.sourceStepMs-1] = r.Value
	}
	latest = grid.Reading{TimeMs: endMs, Value: math.NaN()}
	for _, r := range c.readings {
		if numbers.IsFinite(r.Value) {
			c.bounds, latest = c.bounds.PassedBy(r.Value), r
		}
	}
	c.readings = slices.DeleteFunc(recent, func(r grid.Reading) bool { return !numbers.IsFinite(r.Value) })
	return latest
}

// findLevels adds the levels that end at the origin to those that the fit knows.
func (c *Forecast) findLevels() {
	f := c.fit
	c.levels = f.levels
	phase := f.Phase(c.first - 1)
	lastPoint := f.residuals(c.scratch, vec.Last(c.recent, 1), phase, 1).Row(0)
	next := f.residuals(c.scratch, []float32{c.now}, phase+1, 1).Row(0)
	between := c.start > float64(c.first-1)
	for signal := dictionary.FirstShape; signal < dictionary.ShapeEnd; signal++ {
		level := lastPoint[signal] + c.now - c.recent[len(c.recent)-1]
		if between {
			// The shape may already have moved on to its next point, or not: take what surprises least.
			level = vec.Clamp(lastPoint[signal], min(level, next[signal]), max(level, next[signal]))
		}
		c.levels[atLatest][signal] = level
	}
	for _, level := range [...]int{atMoments, atHour} {
		steps := f.levelSteps(level)
		f.residuals(c.scratch, vec.Last(c.recent, steps), phase, steps).Sort().Quantile(c.levels[level][:], 0.5)
	}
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
	const fewestSteps = 12
	return Diagnosis{
		HistoryMs: c.originMs - c.firstMs(),
		Short:     c.fit.Steps+c.first-1 < fewestSteps || c.originMs-c.fit.firstMs < hourMs/2,
		Counter:   c.fit.counter,
		Glitches:  c.glitches,
	}
}
