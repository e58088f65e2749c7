package synthetic

import (
	"math"
	"slices"
)

// jobs is what a cluster's jobs hold, or wait for. Sizes and durations are heavy-tailed, and jobs
// come in batches from people who keep hours.
func (g *generator) jobs() []float64 {
	rate, swing := g.rhythm(pick(g, 1, g.size(0.05, 0.7), g.size(0.05, 0.7))), g.size(0.1, 1)
	for t, v := range g.wander(g.size(0.01, 0.2), g.size(0.5, 20), g.between(-0.1, 0.25)) {
		rate[t] *= math.Exp(swing * v)
	}
	if g.chance(0.5) {
		g.addSurges(rate, mean(rate))
	}
	usualDays, lengthVariety := g.size(0.008, 0.6), g.between(1, 2.2)
	perStep := min(g.size(1, 400)/g.day, 1.5) / mean(rate)
	doubling, batching := pick(g, 0, g.between(0.2, 0.6), g.between(0.2, 0.6)), pick(g, 0, g.between(0.2, 0.8))
	longest := pick(g, math.Inf(1), math.Inf(1), g.size(0.5, 14))

	changes, submitted := make([]float64, g.n+1), make([]float64, g.n)
	// Jobs from before the first point are drawn at the rate of some later time.
	warmUp := min(g.steps(10), 2000)
	for t, wait := -warmUp, g.ExpFloat64(); t < g.n; t++ {
		for wait -= perStep * rate[(t+warmUp*g.n)%g.n]; wait < 0; wait += g.ExpFloat64() {
			gpus, days := 1.0, usualDays*g.logNormal(lengthVariety)
			for gpus < 128 && g.chance(doubling) {
				gpus *= 2
			}
			for again := true; again; again = g.chance(batching) {
				if end := t + g.steps(min(days*g.between(0.6, 1.4), longest)); end > 0 {
					changes[max(t, 0)] += gpus
					changes[min(end, g.n)] -= gpus
				}
				if t >= 0 {
					submitted[t] += gpus
				}
			}
		}
	}
	if g.chance(0.08) {
		return submitted
	}
	y := changes[:g.n]
	for t := 1; t < g.n; t++ {
		y[t] += y[t-1]
	}
	if g.chance(0.2) {
		g.addTide(y, spread(y)*g.size(0.7, 5))
		roundTo(y, 1)
	}
	switch draw := g.Float64(); {
	case draw < 0.3:
		g.fillCluster(y)
	case draw < 0.42: // the queue
		capacity := g.sampledQuantile(y, g.between(0.05, 0.8))
		for t := range y {
			y[t] = max(y[t]-capacity, 0)
		}
	case draw < 0.7: // beside jobs that never end
		base := math.Round(mean(y) * g.size(0.2, 10))
		for t := range y {
			y[t] += base
		}
	}
	if g.chance(0.25) {
		g.addOutages(y)
	}
	if g.chance(0.5) {
		g.averageOverSteps(y)
	}
	return y
}

// fillCluster caps demand at a capacity, which the scheduler cannot always use in full.
func (g *generator) fillCluster(y []float64) {
	capacity := max(g.sampledQuantile(y, g.between(0.1, 0.95)), 1)
	limit(y, 0, capacity)
	if g.chance(0.5) {
		idle := make([]float64, g.n)
		g.addBursts(idle, capacity*g.size(0.01, 0.2), g.size(0.5, 20))
		for t := range y {
			y[t] = max(y[t]-math.Round(idle[t]), 0)
		}
	}
}

// switches is the sum of a few things that are on or off for heavy-tailed spells: devices, zones, replicas.
func (g *generator) switches() []float64 {
	y := make([]float64, g.n)
	pressure := g.wander(0.05, g.size(0.5, 10), 0.1)
	for t, v := range g.rhythm(0) {
		pressure[t] += 2*v - 1
	}
	sensitivity, variedLoads := pick(g, 0, g.size(0.2, 1.5), g.size(0.2, 1.5)), g.chance(0.35)
	usualDays, lengthVariety := g.size(0.01, 1), g.between(0.9, 2)
	for range pick(g, 1, 1, 1, 2, 3, 4+g.IntN(8)) {
		lean := 0.8 * g.NormFloat64()
		for t, on := 0, g.chance(0.5); t < g.n; on = !on {
			favour, load := lean+sensitivity*pressure[t], 1.0
			if !on {
				favour, load = -favour, 0
			} else if variedLoads {
				load = g.between(0.2, 1)
			}
			for end := min(t+g.steps(usualDays*math.Exp(favour)*g.logNormal(lengthVariety)), g.n); t < end; t++ {
				y[t] += load
			}
		}
	}
	if g.chance(0.5) {
		g.averageOverSteps(y)
	}
	if g.chance(0.45) {
		highest, roughness, whenIdle := slices.Max(y), g.size(0.003, 0.2), pick(g, 0, 0.1, 1)
		for t, v := range g.jitter() {
			y[t] += roughness * v * max(y[t], whenIdle)
		}
		limit(y, 0, pick(g, highest, math.Inf(1)))
	}
	return y
}
