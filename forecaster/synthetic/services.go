package synthetic

import "math"

// traffic is a service's load: a rhythm times slow and fast noise, measured or counted.
func (g *generator) traffic() []float64 {
	night := pick(g, g.size(0.002, 0.1), g.between(0.05, 0.5), g.between(0.2, 0.9))
	y := g.rhythm(night)
	swing := min((1-night)*g.size(0.025, 1.3), 1.1)
	growth := pick(g, 0, 0, g.NormFloat64()*g.size(0.001, 0.02)) / g.day
	growth = max(min(growth, 3/float64(g.n)), -3/float64(g.n))
	wander, jitter, roughness := g.anyWander(), g.jitter(), min(swing*g.size(0.08, 2.5), 0.8)
	if g.chance(0.25) {
		g.addPattern(jitter, g.size(0.3, 3))
	}
	for t := range y {
		y[t] *= math.Exp(swing*wander[t] + growth*float64(t) + min(roughness*jitter[t], 3))
	}
	if g.chance(0.2) {
		g.addTide(y, spread(y)*g.size(0.5, 3))
	}
	g.addIncidents(y, spread(y)*g.size(0.1, 1))
	limit(y, 0, math.Inf(1))
	switch {
	case g.chance(0.25):
		perUnit := g.size(0.5, 300) / (mean(y) + 1e-9)
		for t, v := range y {
			y[t] = g.count(v * perUnit)
		}
	case g.chance(0.1):
		limit(y, 0, g.sampledQuantile(y, g.between(0.6, 0.98)))
	}
	return y
}

// aggregate is the sum over a fleet: a high level, moved a little by rhythm and by drift.
func (g *generator) aggregate() []float64 {
	y := g.anyWander()
	if g.chance(0.5) { // demand strays further up than down
		skew := g.between(0.2, 0.8)
		for t, v := range y {
			y[t] = (math.Exp(min(skew*v, 3)) - 1) / skew
		}
	}
	if g.chance(0.75) {
		addScaled(y, g.size(0.5, 12), g.rhythm(0))
	}
	if g.chance(0.35) {
		g.addTide(y, g.size(1, 8))
	}
	if g.chance(0.25) { // drift with momentum
		level, pace := 0.0, g.size(0.1, 1.5)/g.day
		for t, v := range g.wander(0.3, g.size(1, 30), 0.2) {
			level += pace*v - level/(20*g.day+1)
			y[t] += level
		}
	}
	roughness, slope := g.size(0.02, 2), pick(g, 0, 0, g.NormFloat64()*g.size(0.02, 2))/g.day
	addScaled(y, roughness, g.jitter())
	if g.chance(0.4) {
		g.addPattern(y, roughness*g.size(0.3, 2))
	}
	level := g.size(8, 100) + max(-slope*float64(g.n), 0)
	for t := range y {
		y[t] += level + slope*float64(t)
	}
	g.addIncidents(y, g.size(0.3, 1.5))
	if g.chance(0.08) {
		roundTo(y, g.size(0.3, 2))
	}
	return y
}

// shiftingService is calm but for releases and migrations, which move it far.
func (g *generator) shiftingService() []float64 {
	y := g.jitter()
	addScaled(y, pick(g, 0, g.size(0.1, 2)), g.anyWander())
	addScaled(y, pick(g, 0, g.size(1, 40)), g.rhythm(0))
	size := spread(y) * g.size(1, 100)
	level := size * g.size(3, 15)
	for t := range y {
		y[t] += level
	}
	g.addShifts(y, size)
	if g.chance(0.6) {
		g.addBlips(y, size)
	}
	g.eventful = true
	return y
}

// cronHost does nothing but run a short job or two, every night or every week.
func (g *generator) cronHost() []float64 {
	y := g.jitter()
	addScaled(y, pick(g, 0, g.size(0.1, 2)), g.anyWander())
	addScaled(y, pick(g, 0, 0, g.size(1, 20)), g.rhythm(0))
	for range pick(g, 1, 1, 2) {
		period := max(pick(g, g.day, g.day, 7*g.day), 7)
		g.addScheduled(y, pick(g, g.size(5, 100), g.size(5, 1e5)), period, pick(g, 1, 1, g.size(0.003, 0.08)*g.day))
	}
	for t := range y {
		y[t] += 20
	}
	return y
}

// idleHost is a machine that mostly does nothing, between scheduled jobs and bursts of work.
func (g *generator) idleHost() []float64 {
	y := g.jitter()
	addScaled(y, g.size(0.03, 2), g.anyWander())
	if g.chance(0.4) {
		g.addPattern(y, g.size(0.3, 3))
	}
	if g.chance(0.25) {
		addScaled(y, g.size(0.5, 10), g.rhythm(0))
	}
	level, quiet := pick(g, g.between(-1.5, 2), g.size(2, 100), g.size(2, 100)), g.chance(0.15)
	for t := range y {
		if y[t] += level; quiet {
			y[t] = max(level, 0)
		}
	}
	for range pick(g, 0, 1, 1, 2, 3) {
		g.addScheduled(y, g.size(2, 500), g.schedule(), 0)
	}
	for range pick(g, 0, 1, 1, 2) {
		bursts := make([]float64, g.n)
		g.addBursts(bursts, g.size(2, 300), g.size(0.1, 25))
		busy, roughness := g.rhythm(pick(g, 1, g.size(0.01, 0.5))), pick(g, 0.02, g.size(0.05, 0.8))
		for t, v := range bursts {
			if v > 0 && busy[t] > 0.3 {
				y[t] += v * g.logNormal(roughness)
			}
		}
	}
	if g.chance(0.35) {
		g.addShifts(y, g.size(1, 40))
	}
	limit(y, 0, pick(g, math.Inf(1), math.Inf(1), math.Inf(1), max(level, 0)+g.size(20, 300)))
	if g.chance(0.2) {
		roundTo(y, g.size(0.3, 3))
	}
	return y
}

// clockwork repeats with little noise: waves, pulses and steady slopes.
func (g *generator) clockwork() []float64 {
	y := make([]float64, g.n)
	switch period, shift := pick(g, g.day, g.schedule(), g.size(4, 3*g.day+5)), g.Float64(); g.IntN(4) {
	case 0:
		second := pick(g, 0, g.NormFloat64()/2)
		for t := range y {
			angle := 2 * math.Pi * (float64(t)/period + shift)
			y[t] = math.Sin(angle) + second*math.Sin(2*angle+shift*7)
		}
	case 1:
		g.addScheduled(y, g.size(1, 1000), pick(g, g.day, g.schedule()), 0)
	case 2:
		y = g.rhythm(0)
	}
	level, slope := g.size(2, 50), pick(g, 0, 0, g.sign()*g.size(0.01, 3))/g.day
	addScaled(y, pick(g, 0, g.size(0.002, 0.3), g.size(0.01, 0.3), g.size(0.01, 0.3)), g.jitter())
	for t := range y {
		y[t] += level + slope*float64(t)
	}
	if g.chance(0.4) {
		g.addShifts(y, g.size(0.5, 20))
	}
	return y
}
