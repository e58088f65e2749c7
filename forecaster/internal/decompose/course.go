package decompose

import (
	"math"
	"math/bits"
	"slices"

	"prism/forecaster/internal/simd"
)

// bend warps time, so that a straight line in it grows or decays in proportion.
type bend struct {
	// rate is per length, which is the history's, in steps.
	rate, length float64
}

// time is 0 at phase 0. Growth compounds for the history's length or twentyfold, and then goes straight on.
func (b bend) time(phase float64) float64 {
	u := phase / b.length
	if b.rate == 0 {
		return u
	}
	end := u
	if b.rate > 0 {
		end = min(u, 1, 3/b.rate)
	}
	growth := math.Exp(b.rate * end)
	return (growth-1)/b.rate + growth*(u-end)
}

// regime is one way that the series has behaved, for one segment or several.
type regime struct {
	coefficients
	pooled moments
	// parent is the regime that this one differs from in the changed terms. The longest segment's is itself.
	parent  *regime
	changed termSet
}

// course is the level and the height of the shapes through the history.
type course struct {
	bend     bend
	times    []float64
	segments []segment
	// regimes follows segments.
	regimes []*regime
	noise   noise
}

// findCourse fits a course to z beside the sum of its shapes, which is nil without any.
func (w *work) findCourse(z, shapes []float32, period float64, rate float64) course {
	y := z
	if shapes != nil {
		y = w.Floats(len(z))
		simd.Mix(y, 1, z, -1, shapes)
	}
	y = withoutLonePoints(w.Scratch, y)
	bounds, even := w.cellBounds(y)
	try := func(rate float64) course {
		c := course{bend: bend{rate, float64(len(z))}, times: w.times(rate)}
		c.segments, c.noise = w.segment(c.times, shapes, y, bounds, even)
		return c
	}
	best := try(rate)
	for tried, latest := 0, best; tried < 3; tried++ {
		more := latest.steepening(latest.pieces(shapes, y))
		if rate = latest.bend.rate + more; more == 0 || math.Abs(rate) > 25 {
			break
		}
		// A bend must save segments or half the error, unless they are many and trace a curve.
		latest = try(rate)
		cost, bestCost, saved := latest.cost(best.noise), best.cost(best.noise), len(best.segments)-len(latest.segments)
		if saved > 0 && cost < bestCost || saved == 0 && 2*cost < bestCost || saved >= -2 && len(best.segments) >= 6 && best.steepensThroughout() {
			best = latest
		}
	}
	best.findRegimes(period)
	return best
}

// times is the bent time of each point.
func (w *work) times(rate float64) []float64 {
	if rate == 0 && w.straightTimes != nil {
		return w.straightTimes
	}
	times, perStep := make([]float64, w.Steps), 1/float64(w.Steps)
	if rate == 0 {
		for i := range times {
			times[i] = float64(w.phase(i)) * perStep
		}
		w.straightTimes = times
		return times
	}
	growth, factor, perRate := math.Exp(rate*float64(w.phase(0))*perStep), math.Exp(rate*perStep), 1/rate
	for i := range times {
		times[i], growth = (growth-1)*perRate, growth*factor
	}
	return times
}

// pieces are the segments or, where a single one may hide a gentle curve, its halves.
func (c *course) pieces(shapes, y []float32) []segment {
	if len(c.segments) > 1 || c.segments[0].leftover < 2*c.noise.point*c.bend.length {
		return c.segments
	}
	return []segment{newSegment(c.times, shapes, y, 0, len(y)/2), newSegment(c.times, shapes, y, len(y)/2, len(y))}
}

// steepening is the rate at which the slope grows between the latest two long pieces, if it is clear in both.
func (c *course) steepening(pieces []segment) float64 {
	var slopes, middles []float64
	for _, s := range slices.Backward(pieces) {
		if s.n < c.bend.length/20 || len(slopes) == 2 {
			continue
		}
		fit, _ := s.solve(coefficients{}, allTerms)
		meanSlope := fit[slope] + fit[gainSlope]*s.s/s.n
		if rise := meanSlope * (c.times[s.to-1] - c.times[s.from]); rise*rise < 2*s.leftover/s.n {
			return 0
		}
		slopes, middles = append(slopes, meanSlope), append(middles, float64(s.from+s.to)/2/c.bend.length)
	}
	if len(slopes) < 2 || slopes[0]*slopes[1] <= 0 {
		return 0
	}
	return math.Log(slopes[0]/slopes[1]) / (middles[0] - middles[1])
}

// steepensThroughout reports whether each segment is steeper than the one before.
func (c *course) steepensThroughout() bool {
	var before float64
	for i := range c.segments {
		fit, _ := c.segments[i].solve(coefficients{}, allTerms)
		if c.segments[i].n < c.bend.length/50 {
			continue
		}
		if fit[slope]*before < before*before || c.bend.rate != 0 {
			return false
		}
		before = fit[slope]
	}
	return true
}

func (c *course) cost(n noise) (total float64) {
	for _, s := range c.segments {
		total += s.leftover + n.chance(0, 0)
	}
	return total
}

// changes are the ways in which a regime may differ from another.
var changes = [...]termSet{
	0, levelBit, levelBit | gainBit, levelBit | slopeBit, levelBit | slopeBit | gainBit, levelBit | gainBit | gainSlopeBit, allTerms,
}

// findRegimes explains each segment, outwards from the longest, by the smallest change to a regime
// that is known. So a rate goes on through a step, and all goes back to what it was after an outage.
func (c *course) findRegimes(period float64) {
	longest := 0
	for i, s := range c.segments {
		if s.n >= c.segments[longest].n {
			longest = i
		}
	}
	c.regimes = make([]*regime, len(c.segments))
	base := c.explain(&c.segments[longest], []*regime{{}}, nil, &regime{}, period, 0.4)
	if base.changed |= levelBit; base.pooled.n == 0 {
		base.pooled = c.segments[longest].moments
	}
	base.parent, c.regimes[longest] = base, base
	for _, direction := range [2]int{1, -1} {
		known, lasting := []*regime{base}, base
		for i := longest + direction; i >= 0 && i < len(c.segments); i += direction {
			if c.regimes[i] = c.explain(&c.segments[i], known, c.regimes[i-direction], lasting, period, 0.6); !slices.Contains(known, c.regimes[i]) {
				known = append(known, c.regimes[i])
			}
			if c.segments[i].n > c.bend.length/16 {
				lasting = c.regimes[i]
			}
		}
	}
}

// explain returns a known regime that the segment has joined, or a new one. Beside it lies the neighbour, and lasting is the nearest of some length.
func (c *course) explain(s *segment, known []*regime, neighbour, lasting *regime, period, price float64) *regime {
	local := c.noise
	local.point = max(local.point, s.leftover/s.n)
	// A random walk passes for a step or a slope over the whole segment, but for a height only within each turn.
	coursePrice, heightPrice := price*local.chance(s.n, s.n), price*local.chance(s.n, min(s.n, period/2))
	var best regime
	least := math.Inf(1)
	for _, r := range known {
		for _, change := range changes {
			// Within a turn, a slope and a height can stand in for each other.
			confounded := change&slopeBit != 0 && s.n < period && (change&gainBit != 0 || r != neighbour)
			if change&slopeBit != 0 && s.n < fewestForSlope || change&gainSlopeBit != 0 && s.n < 1.5*period || confounded {
				continue
			}
			fit, cost := s.solve(r.coefficients, change)
			moved := change & (levelBit | slopeBit)
			// A step is no reason to go back to an older slope, once a newer one has lasted.
			if moved != 0 && r.coefficients[slope] != lasting.coefficients[slope] {
				moved |= slopeBit
			}
			// Of two that explain as much, the one that has lasted longer is the better guide.
			cost += coursePrice * (float64(bits.OnesCount8(uint8(moved))) - 0.9*r.pooled.n/c.bend.length)
			cost += heightPrice * float64(bits.OnesCount8(uint8(change&(gainBit|gainSlopeBit))))
			if cost < least {
				best, least = regime{fit, s.moments, r, change}, cost
			}
		}
	}
	if r := best.parent; best.changed == 0 {
		r.pooled = r.pooled.plus(&s.moments)
		r.coefficients, _ = r.pooled.solve(r.coefficients, r.changed)
		return r
	}
	return &best
}

// straightened is the one regime that fits the whole history best.
func (c *course) straightened() *course {
	whole := segment{to: len(c.times)}
	for i := range c.segments {
		whole.moments = whole.plus(&c.segments[i].moments)
	}
	fit, _ := whole.solve(coefficients{}, allTerms)
	return &course{bend: c.bend, times: c.times, segments: []segment{whole}, regimes: []*regime{{coefficients: fit}}}
}

// fewestForSlope keeps a step from passing for a slope.
const fewestForSlope = 5

// each visits the segments with their regimes' coefficients as float32.
func (c *course) each(visit func(s *segment, level, slope, gain, gainSlope float32)) {
	for i, r := range c.regimes {
		visit(&c.segments[i], float32(r.coefficients[level]), float32(r.coefficients[slope]), float32(1+r.coefficients[gain]), float32(r.coefficients[gainSlope]))
	}
}

// flattened is z as it would have been with the shapes at one height and no course. Where they
// were all but absent, it is the shapes themselves.
func (w *work) flattened(z, shapes []float32, c *course) []float32 {
	flat := w.Clone(shapes)
	c.each(func(s *segment, level, slope, gain, gainSlope float32) {
		for i := s.from; i < s.to; i++ {
			t := float32(c.times[i])
			if height := gain + gainSlope*t; height > 0.2 {
				flat[i] = (z[i] - level - slope*t) / height
			}
		}
	})
	return flat
}

// leftovers is z less its course and shapes.
func (w *work) leftovers(z, shapes []float32, c *course) []float32 {
	left := w.Floats(len(z))
	c.each(func(s *segment, level, slope, gain, gainSlope float32) {
		for i := s.from; i < s.to; i++ {
			t := float32(c.times[i])
			if left[i] = z[i] - level - slope*t; shapes != nil {
				left[i] -= (gain + gainSlope*t) * shapes[i]
			}
		}
	})
	return left
}
