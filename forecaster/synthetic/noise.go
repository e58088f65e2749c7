package synthetic

import "math"

// wander is noise of about unit variance with memory at every time scale between two, in days.
// With a positive tilt the slow scales dominate, as in a random walk; with none, all weigh the same.
func (g *generator) wander(fastest, slowest, tilt float64) []float64 {
	y := make([]float64, g.n)
	jumpy := g.chance(0.4)
	var variance float64
	for memory := max(fastest, 0.5/g.day); ; memory *= g.between(3, 7) {
		size := math.Pow(memory, tilt) * g.logNormal(0.35)
		g.addMemory(y, min(memory, max(slowest, 0.5/g.day))*g.day, size, jumpy)
		variance += size * size
		if memory >= slowest {
			break
		}
	}
	scale := 1 / math.Sqrt(variance)
	for t := range y {
		y[t] *= scale
	}
	return y
}

// addMemory adds an Ornstein-Uhlenbeck process. A slow one is drawn at a few points and interpolated.
func (g *generator) addMemory(y []float64, memorySteps, size float64, jumpy bool) {
	stride := max(1, int(memorySteps/16))
	keep := math.Exp(-float64(stride) / memorySteps)
	kick := size * math.Sqrt(1-keep*keep)
	level := size * g.NormFloat64()
	for start := -g.IntN(stride); start < len(y); start += stride {
		shock := g.NormFloat64()
		if jumpy {
			shock = 0.42*shock*g.ExpFloat64() + 0.8*g.leap()
		}
		next := keep*level + kick*shock
		slope := (next - level) / float64(stride)
		for t := max(start, 0); t < min(start+stride, len(y)); t++ {
			y[t] += level + slope*float64(t-start)
		}
		level = next
	}
}

// leap has a mean of 0 and a variance of 1. It is mostly a little below 0 and now and then far above,
// since load arrives at once and drains slowly.
func (g *generator) leap() float64 {
	e := g.ExpFloat64()
	return (e*e - 2) / math.Sqrt(20)
}

// anyWander has a random mix of time scales.
func (g *generator) anyWander() []float64 {
	return g.wander(g.size(0.003, 0.08), g.size(0.3, 90), g.between(-0.12, 0.4))
}

// jitter is the noise of single readings: normal, fat-tailed, skewed upwards or bounded, and sometimes of changing size.
func (g *generator) jitter() []float64 {
	y := make([]float64, g.n)
	style, skew := pick(g, "normal", "normal", "normal", "normal", "fat", "fat", "skewed", "skewed", "even"), g.between(0.3, 1.2)
	for t := range y {
		switch y[t] = g.NormFloat64(); style {
		case "fat":
			y[t] *= math.Sqrt(g.ExpFloat64())
		case "even":
			y[t] = g.between(-1.7, 1.7)
		case "skewed":
			y[t] = (math.Exp(skew*y[t]) - 1) / (skew + skew*skew*skew)
		}
	}
	if g.chance(0.15) { // a counter's increase falls into one step or the next
		share := g.between(0.2, 0.8)
		for t := g.n - 1; t > 0; t-- {
			y[t] -= share * y[t-1]
		}
	}
	if g.chance(0.3) {
		loudness, swing := make([]float64, g.n), g.between(0.2, 0.7)
		g.addMemory(loudness, max(g.size(0.1, 10)*g.day, 1), swing, false)
		for t, v := range loudness {
			y[t] *= v/2 + math.Sqrt(1+v*v/4) // like exp(v/2), and cheaper
		}
	}
	return y
}

func addScaled(y []float64, scale float64, x []float64) {
	for t, v := range x {
		y[t] += scale * v
	}
}

// averageOverSteps turns values at instants into means over each step, in which a change came at some moment.
func (g *generator) averageOverSteps(y []float64) {
	for t := len(y) - 1; t > 0; t-- {
		if y[t] != y[t-1] {
			y[t] += g.Float64() * (y[t-1] - y[t])
		}
	}
}

func roundTo(y []float64, unit float64) {
	for t, v := range y {
		y[t] = math.Round(v/unit) * unit
	}
}

func limit(y []float64, low, high float64) {
	for t, v := range y {
		if v < low {
			y[t] = low
		} else if v > high {
			y[t] = high
		}
	}
}
