// Package synthetic makes the series that the shipped model is trained on: the kinds of thing that
// monitoring data does, with every size and time scale drawn at random.
package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Series is a made-up metric on a regular grid.
type Series struct {
	// Values holds NaN in gaps.
	Values []float64
	// Events holds the indices at which something rare began, such as a level shift or a runaway writer.
	Events []int
	// Eventful is set for a series that is of interest mainly just after its events.
	Eventful bool
}

// generator measures time in days, of `day` steps each.
type generator struct {
	*rand.Rand
	n        int
	day      float64
	events   []int
	eventful bool
}

var kinds = []struct {
	share float64
	make  func(*generator) []float64
}{
	{0.21, (*generator).traffic},
	{0.13, (*generator).aggregate},
	{0.18, (*generator).jobs},
	{0.09, (*generator).switches},
	{0.09, (*generator).idleHost},
	{0.10, (*generator).disk},
	{0.04, (*generator).writtenDisk},
	{0.07, (*generator).shiftingService},
	{0.04, (*generator).cronHost},
	{0.05, (*generator).clockwork},
}

// Generate returns n points, stepMs apart.
func Generate(rng *rand.Rand, stepMs int64, n int) Series {
	g := &generator{Rand: rng, n: n, day: 86_400_000 / float64(stepMs)}
	kind := 0
	for draw := g.Float64(); kind < len(kinds)-1 && draw >= kinds[kind].share; kind++ {
		draw -= kinds[kind].share
	}
	y := kinds[kind].make(g)
	if g.chance(0.14) {
		g.changeHabits(y, kinds[kind].make)
	}
	if g.chance(0.1) {
		g.addSpells(y)
	}
	if g.chance(0.07) { // what is free instead of what is used
		capacity := slices.Max(y) * pick(g, 1, 1, g.size(1, 3))
		for t := range y {
			y[t] = capacity - y[t]
		}
	}
	if g.chance(0.06) {
		offset := g.NormFloat64() * 3 * spread(y)
		for t := range y {
			y[t] += offset
		}
	}
	if g.chance(0.15) {
		g.addGaps(y)
	}
	return Series{Values: y, Events: g.events, Eventful: g.eventful}
}

func (g *generator) chance(p float64) bool { return g.Float64() < p }

func (g *generator) between(low, high float64) float64 { return low + (high-low)*g.Float64() }

// size is uniform on a log scale.
func (g *generator) size(low, high float64) float64 { return low * math.Pow(high/low, g.Float64()) }

func (g *generator) logNormal(sigma float64) float64 { return math.Exp(sigma * g.NormFloat64()) }

func (g *generator) sign() float64 { return pick(g, -1.0, 1) }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// steps converts days to at least one step.
func (g *generator) steps(days float64) int { return int(min(max(math.Round(days*g.day), 1), 1e9)) }

func (g *generator) event(at int) int {
	g.events = append(g.events, at)
	return at
}

// arrivals returns random times at a mean rate.
func (g *generator) arrivals(perDay float64) (times []int) {
	gap := max(g.day/perDay, 2)
	for t := g.ExpFloat64() * gap; t < float64(g.n); t += g.ExpFloat64() * gap {
		times = append(times, int(t))
	}
	return times
}

func (g *generator) count(mean float64) float64 {
	if mean > 20 {
		return max(math.Round(mean+math.Sqrt(mean)*g.NormFloat64()), 0)
	}
	count := 0.0
	for wait := g.ExpFloat64(); wait < mean; wait += g.ExpFloat64() {
		count++
	}
	return count
}

// spread is the mean absolute deviation.
func spread(y []float64) float64 {
	var sum float64
	level := mean(y)
	for _, v := range y {
		sum += math.Abs(v - level)
	}
	return sum / float64(len(y))
}

func mean(y []float64) float64 {
	var sum float64
	for _, v := range y {
		sum += v
	}
	return sum / float64(len(y))
}

// sampledQuantile is close enough to a quantile for setting a capacity.
func (g *generator) sampledQuantile(y []float64, level float64) float64 {
	sample := make([]float64, 101)
	for i := range sample {
		sample[i] = y[g.IntN(len(y))]
	}
	slices.Sort(sample)
	return sample[int(level*100)]
}
