package synthetic

import (
	"math"
	"slices"
)

// addIncidents adds, each by chance, the things that disturb any metric. The usual size of its
// movements is `size`.
func (g *generator) addIncidents(y []float64, size float64) {
	if g.chance(0.22) {
		g.addScheduled(y, size*g.size(0.5, 15), g.schedule(), 0)
	}
	if g.chance(0.45) {
		g.addBursts(y, size*g.size(0.5, 8), g.size(0.05, 6))
	}
	if g.chance(0.25) {
		g.addShifts(y, size*g.size(0.5, 10))
	}
	if g.chance(0.2) {
		g.addOutages(y)
	}
	if g.chance(0.25) {
		g.addSurges(y, size)
	}
}

// addBursts adds surges that come alone or in clusters, and end at once or die away.
func (g *generator) addBursts(y []float64, height, perDay float64) {
	usualDays, variety := g.size(0.002, 0.15)/math.Sqrt(max(perDay, 1)), g.between(0.1, 1.1)
	aftershocks, lull := pick(g, 0, g.between(0.2, 0.85)), g.size(0.01, 0.4)
	style, lengthVariety := g.IntN(3), g.between(0.3, 1.3)
	for _, start := range g.arrivals(perDay * (1 - aftershocks)) {
		if perDay < 0.5 {
			g.event(start)
		}
		for again := true; again && start < g.n; again = g.chance(aftershocks) {
			steps, size := g.steps(usualDays*g.logNormal(lengthVariety)), height*g.logNormal(variety)
			for t := start; t < min(start+steps*(1+2*min(style, 1)), g.n); t++ {
				switch age := float64(t-start) / float64(steps); style {
				case 0:
					y[t] += size
				case 1:
					y[t] += size * math.Exp(-1.5*age)
				default:
					y[t] += size * 4 * (age + 0.5/float64(steps)) * math.Exp(-2*age)
				}
			}
			start += steps + g.steps(lull*g.ExpFloat64())
		}
	}
}

// addShifts moves the level for good, or for some days, as a release or a migration does.
func (g *generator) addShifts(y []float64, size float64) {
	scaling := g.chance(0.5)
	for _, start := range g.arrivals(g.size(0.02, 0.3)) {
		end := g.n
		if g.chance(0.3) {
			end = min(start+g.steps(3*g.logNormal(1.2)), g.n)
		}
		shift, factor := size*g.NormFloat64(), 1.0
		if scaling {
			shift, factor = 0, g.logNormal(min(size/(math.Abs(y[start])+size), 0.7))
		}
		ramp := float64(pick(g, 1, 1, g.steps(g.size(0.01, 1))))
		for t := g.event(start); t < end; t++ {
			y[t] += min(float64(t-start+1)/ramp, 1) * (shift + (factor-1)*y[t])
		}
	}
}

// addBlips adds incidents that begin as a shift does, and are mostly over within the hour.
func (g *generator) addBlips(y []float64, size float64) {
	for _, start := range g.arrivals(g.size(0.03, 0.3)) {
		shift, kept := size*g.NormFloat64(), 1.0
		if g.chance(0.5) {
			shift, kept = 0, pick(g, 0, 0, g.between(0, 0.5))
		}
		for t, end := g.event(start), start+g.steps(0.025*g.logNormal(0.9)); t < min(end, g.n); t++ {
			y[t] = kept*y[t] + shift
		}
	}
}

// addOutages drops the series towards zero for minutes or, seldom, days.
func (g *generator) addOutages(y []float64) {
	usualDays := g.size(0.01, 0.3)
	for _, start := range g.arrivals(g.size(0.03, 0.4)) {
		left := pick(g, 0, 0, g.between(0, 0.8))
		for t, end := g.event(start), start+g.steps(usualDays*g.logNormal(1)); t < min(end, g.n); t++ {
			y[t] *= left
		}
	}
}

// addSurges multiplies the load for hours or days, as a launch or a deadline does. It swells and ebbs.
func (g *generator) addSurges(y []float64, size float64) {
	usualGain := min(size/(math.Abs(mean(y))+size)*g.size(1, 8), 1.5)
	for _, start := range g.arrivals(g.size(0.02, 0.2)) {
		rise, gain := float64(g.steps(g.size(0.06, 0.8))), usualGain*g.logNormal(0.6)
		fall := rise * g.size(0.5, 4)
		for t := g.event(start); t < min(start+int(rise+4*fall), g.n); t++ {
			age := float64(t - start + 1)
			share := (1 - math.Cos(math.Pi*min(age/rise, 1))) / 2 * math.Exp(-max(age-rise, 0)/fall)
			y[t] *= 1 + gain*share
		}
	}
}

// addSpells takes any series away from its habits, to a fixed value or by a fixed amount, for minutes
// or for weeks. However regular a series is, the longer it has been away the longer it may stay.
func (g *generator) addSpells(y []float64) {
	size, floor := spread(y), min(slices.Min(y), 0)
	for _, start := range g.arrivals(g.size(0.03, 0.2)) {
		shift, stuck := size*g.size(1, 20)*pick(g, 1.0, 1, -1), g.chance(0.4)
		level := y[start] + shift
		for t, end := g.event(start), start+g.steps(0.3*g.logNormal(2)); t < min(end, g.n); t++ {
			if !stuck {
				level = y[t] + shift
			}
			y[t] = max(level, floor)
		}
	}
	g.eventful = g.eventful || g.chance(0.3)
}

func (g *generator) addGaps(y []float64) {
	usualDays := g.size(0.003, 0.5)
	for _, start := range g.arrivals(g.size(0.005, 0.1) / (usualDays + 0.02)) {
		for t, end := start, start+g.steps(usualDays*g.logNormal(0.8)); t < min(end, g.n); t++ {
			y[t] = math.NaN()
		}
	}
}
