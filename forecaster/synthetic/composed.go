package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
)

// composer builds a series from parts that are each plain: any trend with any rhythm, jobs, resets
// and interventions, at noise from none upwards. It teaches the gate to trust what has been exactly
// right, whatever the parts are.
type composer struct {
	*generator
	// past is how many points precede the origins. People intervene only before then, since a
	// forecast says what will happen if nobody does.
	past int
}

// Compose returns n points, stepMs apart, to be forecast from just after the first `past` of them.
func Compose(rng *rand.Rand, stepMs int64, n, past int) Series {
	c := composer{&generator{Rand: rng, n: n, day: 86_400_000 / float64(stepMs)}, past}
	var y []float64
	switch draw := c.Float64(); {
	case draw < 0.38:
		y = c.store()
	case draw < 0.82:
		y = c.load()
	default:
		return Series{Values: c.steady()}
	}
	size := spread(y[:past]) + 1e-3*math.Abs(y[0]) + 1e-9
	for range pick(c.generator, 0, 0, 0, 0, 1, 1, 2) {
		c.addOneOff(y, size)
	}
	if c.chance(0.08) {
		c.addIncidents(y, size*c.size(0.05, 1))
	}
	c.addNoise(y, size)
	if c.chance(0.25) {
		capacity := slices.Max(y) + size*c.size(0.01, 10)
		for t := range y {
			y[t] = capacity - y[t]
		}
	}
	if c.chance(0.06) {
		c.addGaps(y)
	}
	return Series{Values: y}
}

// lately is a past index, as likely to lie within the last hours as within the last weeks.
func (c composer) lately(youngest float64) int {
	oldest := 0.8 * float64(c.past)
	return c.past - int(c.size(min(max(youngest, 1), oldest), oldest))
}

// period is in steps, and the past holds at least two.
func (c composer) period() float64 {
	const hour = 1. / 24
	for range 8 {
		days := pick(c.generator, 1, 1, 1, 1, 7, 7, hour, hour*float64(1+c.IntN(12)), float64(2+c.IntN(13)), 14, 30, 30,
			float64(2+c.IntN(120))*hour/60, math.Round(c.size(2, float64(c.past)+2))/c.day)
		if period := days * c.day; period >= 2 && 2.1*period <= float64(c.past) {
			return period
		}
	}
	return max(math.Round(float64(c.past)/c.size(2.5, 30)), 2)
}

// due is when a schedule comes round, often soon after the origins, which are then of most interest.
func (c composer) due(period float64) float64 {
	return math.Mod(float64(c.past)+math.Floor(pick(c.generator, c.between(0, period), c.size(1, period))), period)
}

// steady is a level or a rhythm that nothing happens to, but for brief spikes at random or a backlog that drains.
func (c composer) steady() []float64 {
	y, noise := slices.Repeat([]float64{1}, c.n), c.size(0.001, 0.1)
	addScaled(y, pick(c.generator, 0, c.size(0.05, 5)), c.rhythmWith(0, true))
	switch draw := c.Float64(); {
	case draw > 0.85:
		return c.resting()
	case draw < 0.45:
		height, variety, longest := slices.Max(y)*c.size(1.5, 30), pick(c.generator, 0, c.size(0.02, 0.4)), pick(c.generator, 1, 2, 6)
		for _, start := range c.arrivals(c.size(8, 800) * c.day / float64(c.past)) {
			for t, end, size := start, start+1+c.IntN(longest), height*c.logNormal(variety); t < min(end, c.n); t++ {
				y[t] = size
			}
		}
	case draw < 0.62:
		from := c.lately(c.day / 24)
		height, steps := c.size(0.3, 1000), float64(c.past-from+1)*c.size(1.2, 10)
		for t := from; t < c.n; t++ {
			y[t] += height * max(1-float64(t-from)/steps, 0)
		}
	}
	for t := range y {
		y[t] += noise * c.NormFloat64()
	}
	return y
}

// resting is exactly constant but for rare incidents, as a count of errors is.
func (c composer) resting() []float64 {
	y, roughness := slices.Repeat([]float64{pick(c.generator, 0.0, 0, 1)}, c.n), pick(c.generator, 0, c.size(0.02, 0.5))
	for _, start := range append(c.arrivals(c.size(0.3, 6)*c.day/float64(c.past)), c.lately(c.day/4)) {
		height := c.size(0.3, 3)
		for t, end := start, start+1+int(float64(c.past)*c.size(0.0005, 0.015)); t < min(end, c.n); t++ {
			y[t] += height * c.logNormal(roughness)
		}
	}
	return y
}

// store is something that fills or drains: a disk, a heap, a quota, a countdown.
func (c composer) store() []float64 {
	g, pace := c.generator, slices.Repeat([]float64{1}, c.n)
	if c.chance(0.3) {
		pace = c.rhythmWith(c.between(0, 0.8), true)
	}
	if c.chance(0.15) {
		c.scaleBy(pace, c.growth())
	}
	if c.chance(0.3) {
		factor := pick(g, 0, c.size(0.1, 0.7), c.size(1.4, 6), c.size(1.4, 6), c.size(3, 40), -c.size(0.3, 5))
		for t := c.lately(c.day / 50); t < c.n; t++ {
			pace[t] *= factor
		}
	}
	switch draw := c.Float64(); {
	case draw < 0.2: // it comes in lumps
		if c.chance(0.5) {
			c.scaleBy(pace, c.rhythmWith(0, true))
		}
		usual := math.Abs(mean(pace[:c.past])) + 1e-9
		share := min(c.size(30, 600)/float64(c.past), 1)
		for t := range pace {
			if c.chance(share * pace[t] / usual) {
				pace[t] = c.ExpFloat64() / share
			} else {
				pace[t] = 0
			}
		}
	case draw < 0.28: // or in batches
		period := c.period()
		for t, due, waiting := 0, c.due(period), 0.0; t < c.n; t++ {
			if waiting, pace[t] = waiting+pace[t], 0; float64(t) >= due {
				pace[t], waiting, due = waiting, 0, due+period
			}
		}
	case draw < 0.45:
		addScaled(pace, c.size(0.05, 2), c.jitter())
	}
	y, level := make([]float64, c.n), 0.0
	for t, v := range pace {
		level += v
		y[t] = level
	}
	if draw := c.Float64(); draw < 0.45 {
		c.reset(y)
	} else if draw < 0.55 {
		c.restart(y)
	}
	size := spread(y[:c.past]) + 1
	for range pick(g, 0, 0, 0, 1, 1, 2, 4) {
		change := size * c.size(0.05, 4) * pick(g, -1.0, -1, -1, 1)
		for t := c.lately(1); t < c.n; t++ {
			y[t] += change
		}
	}
	if c.chance(0.2) {
		c.addJob(y, size*c.size(0.05, 8))
	}
	low, high, room, left := slices.Min(y), slices.Max(y), size*c.size(0.01, 10), c.chance(0.5)
	for t, v := range y {
		if y[t] = room + v - low; left {
			y[t] = room + high - v
		}
	}
	return y
}

// reset empties a store on a schedule or at a limit, wholly or by a fixed amount. That may have stopped working.
func (c composer) reset(y []float64) {
	period, until := c.period(), c.n
	if c.chance(0.2) {
		until = c.past - int(min(period*c.size(1, 5), float64(c.past)/2))
	}
	usual := period * (y[c.past/2] - y[0]) / float64(c.past/2+1)
	atLimit, byAmount, amount := c.chance(0.25), c.chance(0.25), usual*pick(c.generator, 1, c.between(0.5, 1))
	freed, due := 0.0, c.due(period)
	for t := range y {
		if used := y[t] - freed; t < until && (atLimit && used > usual || !atLimit && float64(t) >= due) {
			if due += period; byAmount {
				used = amount
			}
			freed += used
		}
		y[t] -= freed
	}
}

// restart empties a store at random times. A few were someone's doing, and many go on.
func (c composer) restart(y []float64) {
	freed, count := 0.0, c.size(3, 150)
	for t := range y {
		if (t < c.past || count > 20) && c.chance(count/float64(c.past)) {
			freed = y[t]
		}
		y[t] -= freed
	}
}

// growth is 1 at the origins, and has risen or fallen in a line, in proportion, or towards a plateau.
func (c composer) growth() []float64 {
	y, rate := make([]float64, c.n), c.size(0.05, 2.5)*pick(c.generator, 1.0, 1, -1)
	linear, plateau := c.chance(0.5), pick(c.generator, 0, 0, c.between(0.2, 0.8))
	for t := range y {
		u := float64(t-c.past) / float64(c.past)
		if y[t] = max(1+min(rate, 0.9)*u, 0.01); !linear {
			// Nothing compounds for ever.
			compounded := min(u, 1)
			y[t] = plateau + (1-plateau)*math.Exp(rate*compounded)*(1+max(rate, 0)*(u-compounded))
		}
	}
	return y
}

func (c composer) scaleBy(y, factors []float64) {
	for t, factor := range factors {
		y[t] *= factor
	}
}

// load is a service or a host: a level with a rhythm and jobs, which may grow and have changed for good.
func (c composer) load() []float64 {
	g, y := c.generator, slices.Repeat([]float64{1}, c.n)
	rhythmic := c.chance(0.55)
	if rhythmic {
		y = c.rhythmWith(pick(g, c.size(0.01, 0.2), c.between(0.1, 0.9)), true)
	} else if c.chance(0.15) {
		period, swing := c.period(), c.between(0.05, 0.9)
		for t := range y {
			y[t] += swing * math.Sin(2*math.Pi*float64(t)/period)
		}
	}
	jobs := pick(g, 0, 1, 1, 1, 1, 1, 2)
	if rhythmic {
		jobs = pick(g, 0, 0, 1)
	}
	for range jobs {
		c.addJob(y, pick(g, c.size(0.3, 30), c.size(0.3, 30), c.size(0.3, 30), c.size(10, 1000), -c.between(0.3, 1)*slices.Min(y)))
	}
	switch draw := c.Float64(); {
	case draw < 0.3:
		c.scaleBy(y, c.growth())
	case draw < 0.4:
		addScaled(y, c.size(0.3, 5), c.growth())
	}
	if c.chance(0.35) {
		factor, shift := c.size(1.2, 5), 0.0
		if c.chance(0.4) {
			factor = 1 / factor
		}
		if c.chance(0.3) {
			factor, shift = 1, (factor-1)*mean(y[:c.past])
		}
		for t := c.lately(c.day / 12); t < c.n; t++ {
			y[t] = factor*y[t] + shift
		}
	}
	if c.chance(0.08) {
		limit(y, 0, c.sampledQuantile(y[:c.past], c.between(0.6, 0.9)))
	}
	return y
}

// addJob adds one that keeps its schedule, on all days or some. It may grow, and may have begun, ended, moved or skipped a run.
func (c composer) addJob(y []float64, height float64) {
	g, period := c.generator, c.period()
	length := max(math.Round(pick(g, 1, 1, period*c.size(0.003, 0.1), period*c.size(0.01, 0.4))), 1)
	weekdays, variety := 0b1111111, pick(g, 0, 0, c.size(0.01, 0.15))
	if period == c.day && float64(c.past) > 15*c.day && c.chance(0.4) {
		weekdays = pick(g, 0b0011111, 0b0011111, 0b0010101, 0b1100000, 1+c.IntN(126))
	}
	growth, rise := pick(g, 0, 0, 0, c.between(-0.4, 0.9)), pick(g, 0, 0, 0, c.between(-0.8, 0.8))
	change, changed := pick(g, "", "", "", "", "", "", "", "begun", "ended", "moved"), float64(c.past)-period*c.between(3, 10)
	skipped := pick(g, -1, -1, -1, -1, -1, float64(c.past)-period*c.size(0.1, 6))
	moved, firstDay := math.Round(c.between(0.1, 0.9)*period), c.IntN(7)
	for run, due := 0, c.due(period); due < float64(c.n); run, due = run+1, due+period {
		start, after := due, due > changed
		if change == "moved" && !after {
			start += moved
		}
		if weekdays>>((run+firstDay)%7)&1 == 0 || changed > 0 && (change == "begun" && !after || change == "ended" && after) {
			continue
		}
		if due > 3*period && due <= skipped && skipped < due+period {
			continue
		}
		size := height * c.logNormal(variety) * max(1+growth*(due/float64(c.past)-1), 0)
		for t, i := int(math.Ceil(start)), 0.0; t < c.n && i < length; t, i = t+1, i+1 {
			y[t] += size * (1 + rise*(i/length-0.5))
		}
	}
}

// addOneOff adds an outage or a surge that is over, or nearly so.
func (c composer) addOneOff(y []float64, size float64) {
	length := int(c.size(1, max(float64(c.past)/7, 2)))
	end, kept, added := c.lately(1), pick(c.generator, 0, 0, c.between(0, 0.6), c.size(1.5, 5)), 0.0
	if c.chance(0.25) {
		kept, added = 1, size*c.size(1, 10)
	}
	for t := max(end-length, 0); t < end; t++ {
		y[t] = kept*y[t] + added
	}
}

func (c composer) addNoise(y []float64, size float64) {
	g := c.generator
	noise := c.jitter()
	if c.chance(0.5) {
		for t := range noise {
			noise[t] = c.NormFloat64()
		}
	}
	if c.chance(0.25) {
		addScaled(noise, c.size(0.2, 5), c.anyWander())
	}
	if c.chance(0.3) {
		share := c.size(0.001, 0.08)
		for t, v := range noise {
			y[t] *= 1 + share*v
		}
	} else {
		addScaled(y, size*pick(g, 0, c.size(1e-4, 0.02), c.size(0.003, 0.2), c.size(0.02, 0.6)), noise)
	}
	if c.chance(0.06) {
		roundTo(y, size*c.size(0.002, 0.2))
	}
}
