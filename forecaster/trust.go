package forecaster

import (
	"slices"

	"prism/forecaster/internal/decompose"
	"prism/forecaster/internal/vec"
)

// fewResets is how many may be someone's doing. More than that will come again, though on no schedule.
const fewResets = 4

// trust says how exactly right the decomposition has been, from 0 to 1. It decides the cases that
// training showed the networks too seldom. They train without its favours, or they would learn to cancel them.
type trust struct {
	share float32
	// span is for how many steps the present slope has held.
	span float32
}

// fade is 1 for a value at or beyond `good`, and 0 for one at or beyond `bad`.
func fade(value, good, bad float32) float32 { return vec.Clamp((value-bad)/(good-bad), 0, 1) }

func (c *Forecast) findTrust() trust {
	if !c.fit.model.Networks[ValueNetwork].Weighs(firstDecomposed) {
		return trust{span: 1}
	}
	p := &c.path
	t := trust{share: c.exactness(), span: float32(p.Record.Steps)}
	if t.share > 0 {
		t.share *= c.settled()
	}
	if c.hasNewRate() {
		t.span = p.Age
	}
	if p.Resets.Trigger == decompose.Nothing && p.Resets.Count > fewResets {
		t.span = min(t.span, 0.4*float32(p.Record.Steps/p.Resets.Count)+1)
	}
	return t
}

// exactness is 1 for a short account of the history that leaves only noise.
func (c *Forecast) exactness() float32 {
	f, p, r := c.fit, &c.path, &c.path.Record
	// Until a week has been seen twice, a departure that came and went may be a weekend.
	if r.Steps < 15*f.Day && slices.ContainsFunc(p.Changes, func(change decompose.Change) bool { return change.Returns || change.NewHeight }) {
		return 0
	}
	// What is left over must be tiny, or else be noise: with no memory, no spikes, and no louder of late.
	share := max(fade(r.Miss, 0.02, 0.06), fade(c.memory(), 1.1, 1.3)*fade(r.Miss/r.Noise, 1.1, 1.5))
	share *= fade(r.Miss/r.Noise, 2, 4) * fade((r.MissLately+0.02)/(r.Miss+0.02), 2.5, 5)
	share *= fade(float32(countChanges(p.Changes)), 5, 9) * fade(float32(f.Steps), 2*youngSteps, youngSteps)
	if kept := fade(r.ShapeMissLately, 0.25, 0.5); share > 0 && kept < 1 {
		if low, high := p.Swing(c.first, c.first+2*f.Day); high-low > 4*r.Noise+0.3 {
			share *= kept
		}
	}
	return share
}

// countChanges counts a new slope twice: one after another is a curve, which no line will follow
// for long. But if a curve only steepens, its latest line is the least to expect.
func countChanges(changes []decompose.Change) (count int) {
	if !slices.ContainsFunc(changes, func(c decompose.Change) bool { return c.Matters() && !c.Steepens() }) {
		return 0
	}
	for _, change := range changes {
		count += vec.OneIf(change.Matters()) + vec.OneIf(change.NewRate)
	}
	return count
}

// hasNewRate reports whether the latest change brought another slope.
func (c *Forecast) hasNewRate() bool {
	rate, usual := float32(c.path.Rate(&c.path.Latest)), float32(c.path.Rate(&c.path.Habit))
	return vec.Abs(rate-usual) > 0.15*max(vec.Abs(rate), vec.Abs(usual))
}

// settled is 1 once the latest change has lasted longer than such changes usually pass in.
func (c *Forecast) settled() float32 {
	p := &c.path
	hours, rate := p.Age*float32(c.fit.StepMs)/hourMs, float32(p.Rate(&p.Latest))
	switch {
	case c.hasNewRate():
		if hours < 3 && rate != 0 && !c.stillGoing(rate) {
			return 0
		}
		if p.Resets.Trigger != decompose.Nothing {
			return fade(hours, 0.25, 0.15) // It is outrunning its resets.
		}
		return fade(hours, 0.75, 0.5) // A copy is over by then.
	case len(p.Shapes) > 0 && p.Height(&p.Latest) < 0.15*p.Height(&p.Habit):
		return fade(p.Age/float32(p.Shapes[0].Period), 4, 3) // An outage or a skipped run is over by then.
	case vec.Abs(p.Now(&p.Latest)-p.Now(&p.Habit)) > 3*p.Record.Noise && rate == 0:
		return fade(hours, 12, 4)
	}
	return 1
}

// trustAt fades once the lead is many times as long as the present slope has held.
func (c *Forecast) trustAt(lead float32) float32 {
	return c.trust.share * fade(lead/c.trust.span, 5, 15)
}

// lumpsAt is 1 at leads long enough for a series that moves one way in lumps to keep to its mean rate.
func (c *Forecast) lumpsAt(lead float32) float32 {
	p, r := &c.path, &c.path.Record
	if !c.fit.model.Networks[ValueNetwork].Weighs(onMeanRate) || !r.OneWay || r.Steps < 2*youngSteps || p.Resets.Trigger != decompose.Nothing || p.Resets.Count > fewResets || r.Walk*vec.Sqrt(float32(r.Steps)) < r.Miss ||
		slices.ContainsFunc(p.Changes, func(change decompose.Change) bool { return change.NewRate && change.To-change.From > r.Steps/8 }) {
		return 0
	}
	return (1 - c.trustAt(lead)) * fade(r.Steadiness, 3.5, 2.5) * fade(lead/float32(r.Steps), 0.2, 0.05) * fade(lead/float32(r.Steps), 5, 15)
}

// recoveryAt is 1 at leads by which a fall to nothing, under an hour old, has most likely ended.
func (c *Forecast) recoveryAt(lead float32) float32 {
	hoursPerStep, usual := float32(c.fit.StepMs)/hourMs, c.units.Out(c.path.Now(&c.path.Habit))
	if c.present != 0 || c.bounds.Low != 0 || usual < 5*float64(c.path.Record.Noise)*c.units.Scale || c.fit.Steps < c.fit.Day || c.fit.extent.Low == 0 && c.sitsAt(downwards) {
		return 0
	}
	return fade(c.path.Age*hoursPerStep, 0.75, 1.5) * fade(lead*hoursPerStep, 10, 2)
}

// trust in a peak also needs the decomposition to have foreseen the spikes.
func (p *peakFacts) trust() float32 {
	r := &p.c.path.Record
	return p.c.trustAt(p.lead) * fade(r.Unforeseen[p.w.d], 0.15, 0.4) * fade(r.Furthest[p.w.d]/(r.Noise+0.005), 8, 14)
}

// standsOut is 0 where noise is much of the story, as past windows know its near peaks better.
func (p *peakFacts) standsOut() float32 {
	return max(fade(p.c.path.Record.Miss, 0.02, 0.06), float32(len(p.c.path.Between[p.w.d])), fade(p.lead/float32(p.f.Day), 3, 1))
}
