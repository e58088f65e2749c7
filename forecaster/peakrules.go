package forecaster

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/vec"
)

// lowerInQuietHours corrects the gate, which lets a peak grow evenly between knots. None is reached
// in quiet hours, unless past days or the decomposition have one just then between the grid's points.
func (w *peakWalk) lowerInQuietHours(row []float32, r int) {
	seen := max(w.signals[r*gate.Width+pastMedian], w.signals[r*gate.Width+runningHidden])
	if lull := w.lulls[r]; lull > 0 && seen <= w.seenBefore {
		for j := range row {
			row[j] -= lull
		}
	}
	w.seenBefore = seen
}

// peakRules holds what the rules need that is the same all through a walk.
type peakRules struct {
	// bound is in the model's units with the walk's sign, and +Inf where too few days tell how often it is reached.
	bound float32
	// randomSpikes is set for brief spikes that come at random, on a level that hardly moves beside them.
	randomSpikes bool
}

func (w *peakWalk) findRules() peakRules {
	const fewestDays = 4
	c, p, e := w.c, &w.c.path, &w.c.fit.extremes[w.d]
	rules := peakRules{bound: float32(math.Inf(1))}
	if w.past.days >= fewestDays {
		rules.bound = w.d.sign() * c.units.In([2]float64{c.bounds.High, c.bounds.Low}[w.d])
	}
	usual := c.fit.Texture.Usual[gate.Median]
	rules.randomSpikes = e.memoryless && p.Record.Unforeseen[w.d] >= 0.5 &&
		vec.Abs(p.Now(&p.Latest)-usual) <= 3*p.Record.Noise+0.1*(e.highest-w.d.sign()*usual)
	return rules
}

// landOnBound makes a bound likely where nearly all past days reach it, and the gate's median all but does.
// The gate leaves its quantiles a hair short of it, which a threshold at the bound reads as a miss.
func (w *peakWalk) landOnBound(row []float32, r int) {
	bound := w.rules.bound
	if w.signals[r*gate.Width+pastLow] < bound || row[gate.Median] < bound-w.c.path.Record.Noise || w.from+r < w.c.first {
		return
	}
	for j := gate.Q20; j < len(row); j++ {
		row[j] = max(row[j], math.Nextafter32(bound, math.MaxFloat32))
	}
}

// holdYoungPeaks keeps a series' first few points, which often hold a start-up jump, from making a new record likely.
func (w *peakWalk) holdYoungPeaks(row []float32, r int) {
	if w.c.fit.Steps >= dictionary.FewestForTrend {
		return
	}
	likely := max(w.running[r*gate.Width+gate.Median], w.c.fit.extremes[w.d].highest)
	for j := range gate.Median + 1 {
		row[j] = min(row[j], likely)
	}
}

// countRandomSpikes gives them the chance that their rate implies.
func (w *peakWalk) countRandomSpikes(row []float32, r int) {
	c, e, steps := w.c, &w.c.fit.extremes[w.d], float64(w.from+r)-w.c.start
	if !w.rules.randomSpikes || steps <= 0 {
		return
	}
	// A window stays under a level only if each block's worth of it does.
	for j, level := range gate.Levels {
		row[j] = max(row[j], float32(rankOf(math.Pow(level, float64(c.fit.Block)/steps)).in(&e.peaks[0])))
		// The highest spike of all is as likely to lie in any one step as in another.
		if level*(float64(c.fit.Steps)+steps) < float64(c.fit.Steps) {
			row[j] = min(row[j], e.highest)
		}
	}
}

// followTrustedPath puts the peak where the decomposition does: at the highest of the value's
// quantiles, with what recurs between points, and the most that noise adds in so many tries.
func (w *peakWalk) followTrustedPath(row []float32, r int) {
	trust, record := w.trust, &w.c.path.Record
	if trust == 0 {
		return
	}
	running := w.running[r*gate.Width:][:gate.Width]
	luck := record.Furthest[w.d] * vec.Sqrt(vec.Log2(max(w.tries[r], 1))/vec.Log2(float32(record.Steps+1)))
	above := w.signals[r*gate.Width+runningHidden] - running[gate.Median] + luck
	for j := range row {
		row[j] += trust * (running[j] + above - row[j])
	}
}
