package forecaster

import (
	"prism/forecaster/gate"
	"prism/forecaster/internal/decompose"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/vec"
)

// The decomposition's two branches are signals beside the dictionary's shapes.
const (
	decomposed = dictionary.SignalCount + iota
	habit
)

// pathAt returns both branches at a position. Those before the first stand for the start itself.
func (c *Forecast) pathAt(position int) (latest, usual float32) {
	if p := &c.path; position < c.first {
		return p.Now(&p.Latest), p.Now(&p.Habit)
	}
	return c.path.At(position)
}

// decomposedPrimitives set a branch on the level that it expects, or on the present value.
var decomposedPrimitives = terms[leadFacts]{
	{"decomposed", following[leadFacts](decomposed)},
	{"decomposed@latest", func(l *leadFacts) gate.Term { return shapeTerm(decomposed, l.c.path.Surprise) }},
	{"decomposed@latest+mean_rate", func(l *leadFacts) gate.Term {
		p := &l.c.path
		return gate.Term{Signal: decomposed, Gain: 1, Offset: p.Surprise, Slope: p.Record.MeanRate - float32(p.Rate(&p.Latest))}
	}},
	{"habit", following[leadFacts](habit)},
	{"habit@latest", func(l *leadFacts) gate.Term { return shapeTerm(habit, l.c.now-l.c.path.Now(&l.c.path.Habit)) }},
}

// memory is 1 if the decomposition leaves only noise, and more the longer its misses last.
func (c *Forecast) memory() float32 {
	const slack = 0.002
	r := &c.path.Record
	return (r.ErrorAt(float32(c.fit.Steps)/16) + slack) / (r.ErrorAt(1) + slack)
}

func logTurns(shapes []decompose.Shape) float32 {
	if len(shapes) == 0 {
		return 0
	}
	return vec.Log2(float32(shapes[0].Turns))
}

func logMiss(share float32) float32 { return vec.Log2(min(share, 2) + 0.02) }

// decomposedInputs say how much the decomposition explains. They are measured as the originInputs are.
var decomposedInputs = inputs[Forecast]{
	{"decomposed.noise", asSize, func(c *Forecast) float32 { return c.path.Record.Noise }},
	{"decomposed.miss", asSize, func(c *Forecast) float32 { return c.path.Record.Miss }},
	{"decomposed.miss_lately", asSize, func(c *Forecast) float32 { return c.path.Record.MissLately }},
	{"decomposed.unexplained", asNumber, func(c *Forecast) float32 { return vec.Log2(c.path.Record.Miss + 0.002) }},
	{"decomposed.memory", asNumber, func(c *Forecast) float32 { return vec.Log2(c.memory()) }},
	{"decomposed.changes", asNumber, func(c *Forecast) float32 { return vec.Log2(float32(1 + len(c.path.Changes))) }},
	{"decomposed.shapes", asNumber, func(c *Forecast) float32 { return float32(len(c.path.Shapes)) }},
	{"decomposed.turns", asNumber, func(c *Forecast) float32 { return logTurns(c.path.Shapes) }},
	{"decomposed.shape_miss", asNumber, func(c *Forecast) float32 { return logMiss(c.path.Record.ShapeMiss) }},
	{"decomposed.shape_miss_lately", asNumber, func(c *Forecast) float32 { return logMiss(c.path.Record.ShapeMissLately) }},
	{"decomposed.height_change", asNumber, func(c *Forecast) float32 {
		return vec.Clamp(vec.Log2((c.path.Height(&c.path.Latest)+0.1)/(c.path.Height(&c.path.Habit)+0.1)), -3, 3)
	}},
	{"decomposed.age", asNumber, func(c *Forecast) float32 { return vec.Log2(c.path.Age * float32(c.fit.StepMs) / hourMs) }},
	{"decomposed.age_of_copy", asNumber, func(c *Forecast) float32 {
		return vec.Clamp(vec.Log2(c.path.Age*float32(c.fit.StepMs)/(30*60_000)), -1, 1)
	}},
	{"decomposed.age_of_history", asNumber, func(c *Forecast) float32 { return vec.Log2(c.path.Age / float32(c.fit.Steps)) }},
	{"decomposed.support", asNumber, func(c *Forecast) float32 { return float32(c.path.Record.Support) / float32(c.fit.Steps) }},
	{"decomposed.surprise", asChange, func(c *Forecast) float32 { return c.path.Surprise }},
	{"decomposed.departure", asChange, func(c *Forecast) float32 { return c.path.Now(&c.path.Latest) - c.path.Now(&c.path.Habit) }},
	{"decomposed.steadiness", asNumber, func(c *Forecast) float32 { return vec.Log2(min(c.path.Record.Steadiness, 64) + 0.5) }},
	{"decomposed.resets", asNumber, func(c *Forecast) float32 { return vec.Log2(float32(1 + min(c.path.Resets.Count, 15))) }},
	{"decomposed.resets_foreseen", asNumber, func(c *Forecast) float32 { return float32(vec.OneIf(c.path.Resets.Trigger != decompose.Nothing)) }},
	{"decomposed.overdue", asNumber, func(c *Forecast) float32 { return float32(vec.OneIf(c.path.Overdue)) }},
	{"bound.above", asNumber, func(c *Forecast) float32 { return c.nearBound(upwards) }},
	{"bound.below", asNumber, func(c *Forecast) float32 { return c.nearBound(downwards) }},
}

// nearBound is 0 without a bound that the series sits at, 1 with one, and 2 while it is there.
func (c *Forecast) nearBound(d direction) float32 {
	return float32(vec.OneIf(c.sitsAt(d)) * (1 + vec.OneIf(d.sign()*c.now >= c.fit.extremes[d].highest-dictionary.Smallest)))
}

// decomposedLeadInputs are measured as the leadInputs are.
var decomposedLeadInputs = inputs[leadFacts]{
	{"decomposed.trust", asNumber, func(l *leadFacts) float32 { return l.trust }},
	{"decomposed.error", asSize, func(l *leadFacts) float32 { return l.c.path.Record.ErrorAt(l.lead) }},
	{"decomposed.slope_doubt", asSize, func(l *leadFacts) float32 { return l.c.path.Record.SlopeDoubt * l.lead }},
	{"decomposed.walk", asSize, func(l *leadFacts) float32 { return l.c.path.Record.Walk * vec.Sqrt(l.lead) }},
	{"decomposed", asLevel, func(l *leadFacts) float32 { return l.signals[decomposed] }},
	{"decomposed.move", asChange, func(l *leadFacts) float32 { return l.signals[decomposed] - l.c.now }},
	{"decomposed.above_habit", asChange, func(l *leadFacts) float32 { return l.signals[decomposed] - l.signals[habit] }},
	{"decomposed.rate_distance", asChange, func(l *leadFacts) float32 { return float32(l.c.path.Rate(&l.c.path.Latest)) * l.lead }},
	{"decomposed.mean_rate_distance", asChange, func(l *leadFacts) float32 { return l.c.path.Record.MeanRate * l.lead }},
	{"decomposed.swing_below", asSize, func(l *leadFacts) float32 { return -l.lowSwing }},
	{"decomposed.swing_above", asSize, func(l *leadFacts) float32 { return l.highSwing }},
	{"decomposed.lead_of_age", asNumber, func(l *leadFacts) float32 { return vec.Clamp(vec.Log2(l.lead/l.c.path.Age), -6, 8) }},
	{"decomposed.resets_ahead", asNumber, func(l *leadFacts) float32 { return float32(min(l.c.path.ResetsBy(l.position), 2)) }},
}

var decomposedSpreads = terms[leadFacts]{
	{"decomposed.error", func(l *leadFacts) gate.Term { return constant(l.c.path.Record.ErrorAt(l.lead) + dictionary.Smallest) }},
	{"decomposed.slope_doubt", func(l *leadFacts) gate.Term { return constant(l.c.path.Record.SlopeDoubt * l.lead) }},
	{"decomposed.walk", func(l *leadFacts) gate.Term { return constant(l.c.path.Record.Walk * vec.Sqrt(l.lead)) }},
	{"decomposed.from_habit", func(l *leadFacts) gate.Term { return constant(vec.Abs(l.signals[decomposed] - l.signals[habit])) }},
	{"decomposed.rate_distance", func(l *leadFacts) gate.Term {
		return constant(0.1 * vec.Abs(float32(l.c.path.Rate(&l.c.path.Latest))) * l.lead)
	}},
	{"decomposed.height", func(l *leadFacts) gate.Term {
		// This one is wide where the shapes stand high, as a job's height varies more than the rest between.
		p := &l.c.path
		parts, share := p.Parts(&p.Latest, l.position), min(p.Record.ShapeMiss, 0.5)*float32(vec.OneIf(p.Resets.Count == 0))
		return gate.Term{Signal: decomposed, Gain: share, Offset: p.Record.Noise - share*(parts.Level+parts.Trend+l.lowSwing-p.MeanOfShapes()*p.Height(&p.Latest))}
	}},
}
