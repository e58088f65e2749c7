package decompose

import "prism/forecaster/internal/vec"

// Means gives a path's mean over a run of positions at about the cost of one of its values.
type Means struct {
	path *Path
	// running holds each shape added up over a turn.
	running [mostShapes][]float32
}

// Means adds up the path's shapes, in memory that lasts as long as the scratch.
func (p *Path) Means(scratch *vec.Scratch) Means {
	m := Means{path: p}
	for i := range p.Shapes {
		running, sum := scratch.Floats(len(p.Shapes[i].values)+1), float32(0)
		for j, v := range p.Shapes[i].values {
			sum += v
			running[j+1] = sum
		}
		m.running[i] = running
	}
	return m
}

// Over is the mean of At over so many positions, for which the clocks must not change.
func (m *Means) Over(from, steps int) (latest, habit float32) {
	p := m.path
	phase, middle := p.clock.Phase(from), float64(from)+float64(steps-1)/2
	var shapes float32
	for i := range p.Shapes {
		t, running := &p.turns[i], m.running[i]
		for at, last := phase, len(running)-1; at < phase+steps; at = t.end {
			p.Shapes[i].follow(t, at)
			shapes += running[min(phase+steps-t.start, t.end-t.start, last)] - running[min(at-t.start, last)]
		}
	}
	shapes /= float32(steps)
	return float32(p.smooth(&p.Latest, middle, shapes) + p.meanReset(&p.Latest, from, phase, steps)),
		float32(p.smooth(&p.Habit, middle, shapes) + p.meanReset(&p.Habit, from, phase, steps))
}

// meanReset is the mean of resetBy, which is the same throughout unless a reset comes.
func (p *Path) meanReset(b *Branch, from, phase, steps int) (sum float64) {
	const mostSamples = 64
	if b.resets == Nothing {
		return 0
	}
	if first := p.resetBy(b, from, phase); first == p.resetBy(b, from+steps-1, phase+steps-1) {
		return first
	}
	samples, stride := 0, vec.SampleStride(steps, mostSamples)
	for i := stride / 2; i < steps; i += stride {
		sum, samples = sum+p.resetBy(b, from+i, phase+i), samples+1
	}
	return sum / float64(samples)
}
