package decompose

import (
	"math"

	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/vec"
)

// keptLeftovers is how many of the history's last points help to judge those after it.
const keptLeftovers = 12

// Path is the decomposition carried on from an origin. It is not safe for concurrent use.
type Path struct {
	*Decomposition
	// Latest goes on as the series has behaved since its latest change, and Habit as it did before.
	Latest, Habit Branch
	// Age is how many steps ago that change came, and Surprise what Latest leaves of the present value.
	Age, Surprise float32
	// Overdue is set when a reset should have come and has not.
	Overdue bool

	clock *clean.Clock
	start float64
	// present is the sum of the shapes at the start.
	present float32
	turns   [mostShapes]turn
	between [2]turn
}

// Branch is one regime, with its resets.
type Branch struct {
	coefficients
	// offset and drift, per step, count from the start.
	offset, drift float64
	// first is the number of the next reset on the Clock. At a Limit they come `every` so many steps, from `next`.
	resets      Trigger
	first       int
	next, every float64
	turn        turn
	// The value that the latest reset looked up leaves to add.
	known      int
	correction float64
}

// From follows the points after the history, at positions 1, 2, … and NaN in gaps, to the present value at `start`.
func (p *Path) From(d *Decomposition, clock *clean.Clock, points []float32, start float64, now float32) {
	*p = Path{Decomposition: d, clock: clock, start: start}
	p.Latest.coefficients, p.Habit.coefficients = d.latest, d.habit

	var buffer [2 * 32]float64
	times, leftovers := buffer[:0:32], buffer[32:32]
	for i, v := range d.leftovers {
		times, leftovers = append(times, float64(i+1-len(d.leftovers))), append(leftovers, float64(v))
	}
	previous, latestReset, reset := d.lastValue, d.Resets.Latest, 0.0
	add := func(position float64, v, shapes float32) {
		left := float64(v) - reset - p.smooth(&p.Latest, position, shapes)
		if move := float32(left - leftovers[len(leftovers)-1]); d.Resets.Count > 0 && (v-previous)*d.Resets.Amount > 0 && vec.Abs(v-previous) > d.Resets.least {
			// The latest moves say how far the series would have gone meanwhile.
			if k := len(leftovers) - 1; k > 0 && move*float32(leftovers[k]-leftovers[k-1]) < 0 {
				move -= float32((leftovers[k] - leftovers[k-1]) * (position - times[k]))
			}
			reset, left, latestReset = reset+float64(move), left-float64(move), clock.Phase(int(math.Ceil(position)))
		}
		times, leftovers, previous = append(times, position), append(leftovers, left), v
	}
	p.present = p.shapesAt(0)
	for i, v := range points {
		p.present = p.shapesAt(clock.Phase(i + 1))
		if !clean.IsGap(v) {
			add(float64(i+1), v, p.present)
		}
	}
	if start > float64(len(points)) {
		// The shapes may already have moved on to their next point, or not: take what surprises least.
		next := p.shapesAt(clock.Phase(len(points) + 1))
		wanted := (float64(now) - reset - leftovers[len(leftovers)-1] - p.smooth(&p.Latest, start, 0)) / max(p.height(&p.Latest, d.bend.time(start)), 1e-3)
		p.present = vec.Clamp(float32(wanted), min(p.present, next), max(p.present, next))
		add(start, now, p.present)
	}

	p.Age = float32(d.Record.Age) + float32(start)
	if offset, drift, steps := departure(times, leftovers, float64(max(d.Record.Noise, 1.5*d.Record.MissLately))); steps > 0 {
		if p.Latest.offset, p.Latest.drift = offset, drift; steps < len(times) || len(d.leftovers) < d.Record.Age {
			p.Age, p.Habit.coefficients = float32(start-times[len(times)-steps])+1, d.latest
		}
	}
	p.Surprise = float32(leftovers[len(leftovers)-1] - p.Latest.offset)
	p.resume()
	p.Latest.offset += reset
	p.Habit.offset = reset
	p.scheduleResets(latestReset)
}

// resume takes up the old habit again if the latest departure has led back to it, as the end of an outage does.
func (p *Path) resume() {
	habit := Branch{coefficients: p.habit}
	away := p.smooth(&habit, p.start, p.present) - p.smooth(&Branch{coefficients: p.latest}, p.start, p.present)
	if left := p.Latest.offset - away; math.Abs(left) < 0.2*math.Abs(away) {
		p.Latest, p.Habit = habit, habit
		p.Surprise += float32(left)
	}
}

// departure finds the level, or the line, that the latest leftovers keep to, and for how many points
// they have. It is all zeros if they are noise. A single point departs from nothing.
func departure(times, leftovers []float64, noise float64) (offset, drift float64, steps int) {
	last := len(times) - 1
	if last >= 6 { // Noise may be louder at this time of day than it usually is.
		bends := make([]float32, 0, 32)
		for i := 2; i <= last; i++ {
			bends = append(bends, float32(math.Abs(leftovers[i]-2*leftovers[i-1]+leftovers[i-2])))
		}
		noise = max(noise, 0.7*float64(vec.Quantile(bends, 0.5)))
	}
	var n, t, tt, y, ty, yy float64
	var flat, sloped struct {
		steps        int
		level, slope float64
	}
	for i := last; i >= 0; i-- {
		u, v := times[i]-times[last], leftovers[i]
		n, t, tt, y, ty, yy = n+1, t+u, tt+u*u, y+v, ty+u*v, yy+v*v
		allowed, aboutMean := noise*noise*(n+4*math.Sqrt(n)+6), yy-y*y/n
		if aboutMean <= allowed && flat.steps == last-i {
			flat.steps, flat.level = last+1-i, y/n
		}
		if spread := tt - t*t/n; spread > 4 {
			slope := (ty - t*y/n) / spread
			if explained := slope * slope * spread; aboutMean-explained <= allowed+0.01*explained && explained > 50*noise*noise {
				sloped.steps, sloped.level, sloped.slope = last+1-i, (y-slope*t)/n, slope
			}
		}
	}
	stopped := flat.steps >= 2 && math.Abs(sloped.slope*(times[last]-times[last+1-flat.steps])) > 8*noise
	switch {
	case sloped.steps > flat.steps+1 && !stopped:
		return sloped.level, sloped.slope, sloped.steps
	case flat.steps == 1 && last >= 2:
		flat.steps, flat.level = 2, float64(vec.Quantile([]float32{float32(leftovers[last]), float32(leftovers[last-1]), float32(leftovers[last-2])}, 0.5))
	}
	if flat.level*flat.level*float64(flat.steps) < 16*noise*noise {
		return 0, 0, 0
	}
	return flat.level, 0, flat.steps
}

func (p *Path) scheduleResets(latest int) {
	r := &p.Resets
	for _, b := range [...]*Branch{&p.Habit, &p.Latest} {
		b.resets, b.known, p.Overdue = r.Trigger, math.MinInt, false
		switch r.Trigger {
		case Clock:
			now := p.clock.Phase(int(p.start))
			_, due := r.before(&b.turn, now-r.tolerance)
			_, done := r.before(&b.turn, latest+r.tolerance)
			b.first, p.Overdue = max(due, done)+1, due > done
		case Limit:
			left, rate := float64(r.Limit)-p.smooth(b, p.start, p.present), p.Rate(b)
			b.next, b.every = p.start+max(left/rate, 0), max(float64(r.Level-r.Limit)/-rate, 1)
			p.Overdue = left*float64(r.Amount) > 0.1*float64(r.Amount*r.Amount)
			if rate*float64(r.Amount) >= 0 {
				b.resets = Nothing
			}
		}
	}
	if p.Overdue {
		p.Latest.resets = Nothing
	}
}

func (p *Path) shapesAt(phase int) (sum float32) {
	for i := range p.Shapes {
		sum += p.Shapes[i].at(&p.turns[i], phase)
	}
	return sum
}

func (p *Path) height(b *Branch, t float64) float64 {
	return max(1+b.coefficients[gain]+b.coefficients[gainSlope]*t, 0)
}

// smooth is a branch without the resets to come.
func (p *Path) smooth(b *Branch, position float64, shapes float32) float64 {
	t := p.bend.time(position)
	return b.coefficients[level] + b.coefficients[slope]*t + p.height(b, t)*float64(shapes) + b.offset + b.drift*(position-p.start)
}

// Rate is how much a branch moves in a step at the start, its shapes and resets aside.
func (p *Path) Rate(b *Branch) float64 {
	mean := p.MeanOfShapes()
	return p.smooth(b, p.start+1, mean) - p.smooth(b, p.start, mean)
}

// Height is the present height of a branch's shapes, as a multiple of their values.
func (p *Path) Height(b *Branch) float32 { return float32(p.height(b, p.bend.time(p.start))) }

// Now is a branch's value at the start.
func (p *Path) Now(b *Branch) float32 { return float32(p.smooth(b, p.start, p.present)) }

// At returns the two branches at a position after the start.
func (p *Path) At(position int) (latest, habit float32) {
	phase := p.clock.Phase(position)
	shapes := p.shapesAt(phase)
	return float32(p.smooth(&p.Latest, float64(position), shapes) + p.resetBy(&p.Latest, position, phase)),
		float32(p.smooth(&p.Habit, float64(position), shapes) + p.resetBy(&p.Habit, position, phase))
}

// resetBy is how far the resets to come have moved a branch by a position.
func (p *Path) resetBy(b *Branch, position, phase int) float64 {
	if b.resets == Nothing {
		return 0
	}
	at, count := p.resetsBy(b, position, phase)
	if count > 0 && count != b.known {
		if b.known, b.correction = count, float64(count)*float64(p.Resets.Amount); p.Resets.ToLevel || b.resets == Limit {
			b.correction = float64(p.Resets.Level) + float64(p.Resets.creep)*(at-float64(p.Resets.Latest)) - p.smooth(b, at, p.shapesAt(p.clock.Phase(int(at))))
		}
	}
	return b.correction * float64(min(count, 1))
}

// resetsBy counts the resets to come through a position, and places the last of them.
func (p *Path) resetsBy(b *Branch, position, phase int) (at float64, count int) {
	if b.resets == Clock {
		resetPhase, number := p.Resets.before(&b.turn, phase)
		return float64(resetPhase + position - phase), max(number+1-b.first, 0)
	}
	if b.resets == Nothing || float64(position) <= b.next {
		return 0, 0
	}
	earlier := math.Floor((float64(position) - b.next) / b.every)
	return b.next + earlier*b.every, 1 + int(earlier)
}

// ResetsBy counts the resets that Latest expects through a position.
func (p *Path) ResetsBy(position int) int {
	_, count := p.resetsBy(&p.Latest, position, p.clock.Phase(position))
	return count
}

// Swing is how far the shapes take Latest below and above its rest, over the positions in [from, to).
func (p *Path) Swing(from, to int) (low, high float32) {
	phase, height := p.clock.Phase(from), float32(p.height(&p.Latest, p.bend.time(float64(from))))
	for i := range p.Shapes {
		l, h := p.Shapes[i].Extent(phase, phase+to-from)
		low, high = low+height*l, high+height*h
	}
	return low, high
}

// BetweenAt is how far readings go above (side 0) or below (side 1) the grid's, in the step up to a position.
func (p *Path) BetweenAt(side, position int) float32 {
	if len(p.Between[side]) == 0 {
		return 0
	}
	return p.Between[side][0].at(&p.between[side], p.clock.Phase(position))
}

// Parts is a branch at a position, as a sum.
type Parts struct {
	// Level is the mean level at the start, and Trend its change since.
	Level, Trend, Resets float32
	// Shapes follows the decomposition's, and swings around zero.
	Shapes [mostShapes]float32
}

// Parts splits a branch at a position.
func (p *Path) Parts(b *Branch, position int) (parts Parts) {
	at, phase, mean := max(float64(position), p.start), p.clock.Phase(position), p.MeanOfShapes()
	parts.Level = float32(p.smooth(b, p.start, mean))
	parts.Trend, parts.Resets = float32(p.smooth(b, at, mean))-parts.Level, float32(p.resetBy(b, position, phase))
	for i := range p.Shapes {
		parts.Shapes[i] = float32(p.height(b, p.bend.time(at))) * (p.Shapes[i].at(&p.turns[i], phase) - p.Shapes[i].mean)
	}
	return parts
}
