// Package decompose writes a whole history as a few atoms: resets, shapes that recur on a schedule,
// and a course of slopes and steps that also sets the shapes' height. Each atom must explain more than
// chance would, so a plain series gets a short account that leaves only noise, and a wild one does not.
//
// Time counts in phases: steps of local time, with the history's last point at 0.
package decompose

import (
	"math"
	"slices"

	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/vec"
)

// negligible is a size, in the series' own scale, below which nothing is worth explaining.
const negligible = 5e-4

// fewestSteps is the shortest history that is taken apart.
const fewestSteps = 12

// Decomposition is immutable, and refers to no scratch memory.
type Decomposition struct {
	Resets Resets
	Shapes []Shape
	// Between holds what recurs between the grid's points, above them and then below, as distances.
	Between [2][]Shape
	// Changes lists the segments of the course after the first, oldest first.
	Changes []Change
	Record  Record

	bend bend
	// latest is the regime that the history ends in, and habit the one that it departed from.
	latest, habit coefficients
	// leftovers holds what the latest regime leaves of the last points, and lastValue the very last.
	leftovers []float32
	lastValue float32
}

// work is a history being taken apart.
type work struct {
	*clean.Series
	civil   civil
	periods Periods
	// straightTimes are those of a course without a bend, which most tries share.
	straightTimes []float64
}

// Periods says which to try besides those of the calendar.
type Periods struct {
	// Cycle is the one that the spectrum offers, in steps, or 0.
	Cycle float64
	// CalendarOnly rules that one out, and the beat of the sharpest edges too.
	CalendarOnly bool
}

func (w *work) phase(index int) int { return index + 1 - w.Steps }

// Decompose takes a history apart.
func Decompose(x *clean.Series, periods Periods) *Decomposition {
	last := x.Z[x.Steps-1]
	if x.Steps < fewestSteps || x.Scale == 0 {
		flat := coefficients{level: float64(last)}
		return &Decomposition{bend: bend{length: float64(x.Steps)}, latest: flat, habit: flat, lastValue: last, leftovers: []float32{0}, Record: unknownRecord(x)}
	}
	w := &work{Series: x, civil: civil{x.LocalMs(), x.StepMs}, periods: periods}
	d, c := w.decompose()
	if from := w.upheaval(c, d.Changes); from > 0 {
		// New habits may be plain in themselves, though no change to the old ones describes them.
		since := *x
		since.Z, since.Steps = x.Z[from:], x.Steps-from
		if later, laterCourse := (&work{Series: &since, civil: w.civil, periods: periods}).decompose(); len(later.Shapes) > 0 && len(laterCourse.segments) <= 2 && len(later.Changes) == 0 {
			d = later
		}
	}
	for side, hidden := range x.Hidden {
		if hidden != nil && slices.Max(hidden) > 10*d.Record.Noise {
			noise := 6 * d.Record.Noise
			d.Between[side] = w.findBetween(hidden, noise)
			d.Record.Unforeseen[side] = w.unforeseen(hidden, d.Between[side], noise)
		}
	}
	for _, shapes := range [...][]Shape{d.Shapes, d.Between[0], d.Between[1]} {
		for i := range shapes {
			shapes[i].keep()
		}
	}
	return d
}

func (w *work) decompose() (*Decomposition, *course) {
	d := &Decomposition{lastValue: w.Z[w.Steps-1]}
	z, resets, jumps := w.unwrap(w.Z)
	d.Resets = resets
	d.Shapes = w.findShapes(z)
	shapes := w.sum(d)
	c := w.findCourse(z, shapes, d.mainPeriod(), 0)
	// refine finds the shapes again without a course, and then the course. It keeps them unless they are worse.
	refine := func(without *course) (gained bool) {
		again := Decomposition{Shapes: w.relearn(d.Shapes, w.flattened(z, shapes, without))}
		sum := w.sum(&again)
		other := w.findCourse(z, sum, again.mainPeriod(), c.bend.rate)
		ratio, shorter := other.noise.point/c.noise.point, len(other.segments) < len(c.segments)
		if ratio < 1 && (without == &c || len(other.segments) == len(c.segments)) || shorter && ratio < 1.2 {
			d.Shapes, shapes, c = again.Shapes, sum, other
		}
		return ratio < 0.8
	}
	// Growth distorts the shapes. The course then makes up for that with many changes, or takes the growth for a random walk.
	if line := c.straightened(); c.hasClearShapes() && (len(c.segments) > 2 || math.Abs(line.regimes[0].coefficients[gainSlope]) > 0.15) {
		refine(line)
	}
	// Steps and outages blurred them too.
	for range 2 {
		if !c.varies() || !c.hasClearShapes() || !refine(&c) {
			break
		}
	}
	latest := c.regimes[len(c.regimes)-1]
	d.bend, d.latest, d.habit, d.Changes = c.bend, latest.coefficients, latest.parent.coefficients, w.listChanges(&c, d.MeanOfShapes())
	leftovers := w.leftovers(z, shapes, &c)
	d.leftovers = slices.Clone(vec.Last(leftovers[c.segments[len(c.segments)-1].from:], keptLeftovers))
	if resets.ToLevel && resets.Trigger != Nothing {
		forgetAtResets(leftovers, jumps)
	}
	d.Record = w.measure(z, shapes, leftovers, &c, d.mainPeriod())
	return d, &c
}

// varies reports whether the course is more than a line.
func (c *course) varies() bool { return len(c.segments) > 1 || c.regimes[0].changed&gainSlopeBit != 0 }

// hasClearShapes reports whether the shapes stand well above the noise.
func (c *course) hasClearShapes() bool {
	var squares float64
	for _, s := range c.segments {
		squares += s.ss
	}
	return squares/c.bend.length > 12*c.noise.point
}

// upheaval is the index at which a long calm gave way to one change after another, or 0.
func (w *work) upheaval(c *course, changes []Change) int {
	const fewestChanges = 3
	for _, s := range slices.Backward(c.segments) {
		if s.n < 0.3*c.bend.length {
			continue
		}
		since := 0
		for _, change := range changes {
			since += vec.OneIf(change.From >= w.phase(s.to) && change.Matters())
		}
		return s.to * vec.OneIf(since >= fewestChanges && w.Steps-s.to >= 4*fewestSteps)
	}
	return 0
}

// relearn learns the shapes anew in turn, and drops those that only made up for the ones before them.
func (w *work) relearn(shapes []Shape, z []float32) (kept []Shape) {
	for _, s := range shapes {
		if l := w.learn(s, z); l.worth > 0 {
			l.addTo(z, -1)
			kept = append(kept, l.Shape)
		}
	}
	return kept
}

func (w *work) sum(d *Decomposition) []float32 {
	if len(d.Shapes) == 0 {
		return nil
	}
	total := w.Floats(w.Steps)
	d.AddShapes(total, 1)
	return total
}

// mainPeriod is that of the shape that explains the most, or 0.
func (d *Decomposition) mainPeriod() float64 {
	if len(d.Shapes) == 0 {
		return 0
	}
	return d.Shapes[0].Period
}

// AddShapes adds a multiple of the shapes to a history that ends at phase 0.
func (d *Decomposition) AddShapes(z []float32, times float32) {
	for i := range d.Shapes {
		d.Shapes[i].addTo(z, times)
	}
}

// MeanOfShapes is how far the shapes lie above their rest on average.
func (d *Decomposition) MeanOfShapes() (mean float32) {
	for i := range d.Shapes {
		mean += d.Shapes[i].mean
	}
	return mean
}

// Bytes is the memory that the decomposition holds.
func (d *Decomposition) Bytes() int {
	if d == nil {
		return 0
	}
	size := 512 + 4*len(d.leftovers) + 48*len(d.Changes)
	for _, shapes := range [...][]Shape{d.Shapes, d.Between[0], d.Between[1]} {
		for i := range shapes {
			size += 128 + 4*len(shapes[i].values)
		}
	}
	return size
}
