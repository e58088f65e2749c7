package forecaster

import (
	"math"
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/grid"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/vec"
)

// describeOrigin reads the inputs that are the same at every lead.
func (c *Forecast) describeOrigin() {
	f := c.fit
	c.moving = vec.Movement(vec.Last(c.recent, 9), 1) + vec.Abs(c.now-c.recent[len(c.recent)-1])/8
	c.jitter = jitter(vec.Last(c.recent, 11))
	c.surprise = 0.1*c.moving + 0.03*vec.Abs(c.now-c.levels[atHours][dictionary.Flat])
	c.path.From(f.decomposition, &f.Clock, c.tail, c.start, c.now)
	c.trust = c.findTrust()
	c.run, c.novelty = c.findPresentRun(), c.findNovelty()
	c.inputs = originInputs.appendTo(append(c.inputs[:0], f.inputs...), c, f.DayError+c.surprise, c.now)
	c.inputs = decomposedInputs.appendTo(c.inputs, c, f.DayError+c.surprise, c.now)
}

// jitter is the median bend between neighbouring points, which neither a slope nor a step adds to.
func jitter(z []float32) float32 {
	bends := make([]float32, 1, 12)
	for i := 2; i < len(z); i++ {
		bends = append(bends, vec.Abs(z[i]-2*z[i-1]+z[i-2])/2)
	}
	return vec.Quantile(bends, 0.5)
}

// stillSteps counts the latest points that equal the present value.
func (c *Forecast) stillSteps() (steps int) {
	for steps < len(c.recent) && c.recent[len(c.recent)-1-steps] == c.now {
		steps++
	}
	return steps
}

// run is the unbroken climb or fall that the series is in. All but its steps are zero once it has stopped.
type run struct {
	dictionary.Trend
	steps int
	// unusual compares its slope with the series' usual moves, and logAge its age with that of the longest copy.
	unusual, logAge float32
}

func (c *Forecast) findPresentRun() run {
	f := c.fit
	found, before := dictionary.FindRun(c.recent)
	r := run{steps: len(c.recent) - before}
	if found.Slope == 0 || !c.stillGoing(found.Slope) {
		return r
	}
	// The distance covered tells the run's age to within a step, and its age tells a copy from a runaway.
	steps := max((c.now-c.recent[max(before-1, 0)])/found.Slope, 1)
	r.Trend, r.logAge = found, vec.Log2(steps*float32(f.StepMs)/(27*60_000))
	r.unusual = vec.Log2(1 + vec.Clamp(vec.Abs(found.Slope)/(f.Texture.Typical+0.1*f.Texture.Movements[0]+dictionary.Smallest), 0, 64))
	return r
}

// stillGoing reports whether the series has kept to a slope since the last grid point and in the
// latest raw readings. Noise or rounding may hide a small move.
func (c *Forecast) stillGoing(slope float32) bool {
	hidden := float32(math.Copysign(float64(2*c.jitter), float64(slope)))
	if sinceGrid := float32(c.start) - float32(c.first-1); sinceGrid > 0.3 && (c.now-c.recent[len(c.recent)-1]+hidden)/(slope*sinceGrid) < 0.4 {
		return false
	}
	if len(c.readings) < 2 {
		return true
	}
	latest, earlier := c.readings[len(c.readings)-1], c.readings[0]
	for _, r := range c.readings {
		if latest.TimeMs-r.TimeMs >= grid.ConfirmMs {
			earlier = r
		}
	}
	expected := float64(slope) * c.units.Scale * float64(latest.TimeMs-earlier.TimeMs) / float64(c.fit.StepMs)
	return (latest.Value-earlier.Value+float64(hidden)*c.units.Scale)/expected > 0.5
}

// novelty counts the blocks that the series has spent at its present level, and below it.
type novelty struct {
	// stay is the length of this visit, and visits counts the earlier ones.
	stay, visits, there, below, total int
}

func (c *Forecast) findNovelty() novelty {
	f := c.fit
	levels, present, usual := vec.Last(f.medians, keptBlocks), c.analogLevel(), f.Texture.Usual[gate.Median]
	// "There" is anywhere nearer to the present level than to the usual one.
	tolerance := max(vec.Abs(present-usual)/2, 0.3*f.DayError)
	n, was := novelty{total: len(levels)}, true
	for i, level := range slices.Backward(levels) {
		is := vec.Abs(level-present) <= tolerance
		n.there += vec.OneIf(is)
		n.visits += vec.OneIf(is && !was)
		n.below += vec.OneIf(level < present)
		if is && n.stay == len(levels)-1-i {
			n.stay++
		}
		was = is
	}
	return n
}
