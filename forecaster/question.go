package forecaster

import (
	"prism/forecaster/gate"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// cellSamples is how many moments stand for the stretch around a knot.
const cellSamples = 7

// leadFacts is what the question about the value at one knot is made from.
type leadFacts struct {
	c        *Forecast
	f        *Fit
	question *gate.Question
	position int
	trust    float32
	// lead is in steps, and beyond says how many times the track record's longest lag it is.
	lead, beyond float32
	// signals holds their means around the knot.
	signals   gate.Row
	errors    dictionary.ErrorTable
	shortMove float32
	after     sequel
	same      sameTime
	// reference is the median of a panel of primitives, and disagreement their spread.
	reference, disagreement float32
	// swings holds the ranges of the sharp shapes around the knot.
	swings [len(dictionary.SharpShapes)]float32
	// The decomposition's shapes take it this far below and above its rest there.
	lowSwing, highSwing float32
	// recurring holds the extremes that nearly every day, and every week, reached around the knot.
	recurring [2]struct{ low, high float32 }
}

func (l *leadFacts) value(primitive int) float32 {
	return l.question.Primitives[primitive].At(&l.signals)
}

func (l *leadFacts) days() float32 { return l.lead * float32(l.f.StepMs) / dayMs }

// trending is the mean distance that the trends cover.
func (l *leadFacts) trending() (distance float32) {
	for _, t := range l.question.Trends[1:dictionary.TrendCount] {
		distance += vec.Abs(t.Slope*l.lead) / (dictionary.TrendCount - 1)
	}
	return distance
}

// ask fills in the question for a knot, in q's own memory.
func (c *Forecast) ask(q *gate.Question, k int) {
	f, l := c.fit, &c.asked
	position, radius := c.knots[k].position, c.knotRadius(k)
	*l = leadFacts{c: c, f: f, question: q, position: position, lead: max(float32(float64(position)-c.start), 0.3)}
	l.lookAround(position, radius)

	blocks := l.lead / float32(f.Block)
	l.errors, l.beyond = f.Record.At(blocks)
	l.shortMove = f.Texture.MovementAt(l.lead)
	l.after, l.same = c.sequel(max(int(blocks+0.5), 1)), c.sameTime(position)
	q.Unit = l.errors.Best()*vec.Sqrt(min(blocks, 1)*l.beyond) + 0.5*f.Texture.Movements[0] + c.surprise +
		0.003*l.errors[dictionary.FlatFamily][dictionary.FromLatest] + dictionary.Smallest
	q.Usual = f.Texture.Usual

	q.Primitives = append(append(q.Primitives[:0], c.primitives...), constant(l.after.middle), constant(l.after.moved))
	for _, level := range [...]float32{l.same.forecast, l.same.usual, l.same.usual + l.same.lastAway} {
		q.Primitives = append(q.Primitives, shapeTerm(dictionary.DailyRefined, level-l.signals[dictionary.DailyRefined]))
	}
	q.Primitives = decomposedPrimitives.appendTo(q.Primitives, l)
	l.trust = c.trustAt(l.lead)
	q.Primitives[firstDecomposed].Favour, q.Primitives[firstDecomposed+1].Favour = gate.FullFavour*l.trust, gate.FullFavour*l.trust
	lumps := c.lumpsAt(l.lead)
	q.Primitives[onMeanRate].Favour = gate.FullFavour * lumps
	q.Primitives[onHabit].Favour = gate.FullFavour * c.recoveryAt(l.lead)
	q.Primitives[running].Slope = c.run.SlopeAt(l.lead)
	q.Trends = q.Trends[:0]
	for _, t := range f.Trends {
		q.Trends = append(q.Trends, gate.Term{Slope: t.SlopeAt(l.lead)})
	}
	q.Trends[0].Favour = gate.FullFavour * (l.trust + lumps) // The decomposition has its own slope.
	panel := [...]float32{
		c.now, l.value(onLevel(dictionary.Flat, atHours)), l.value(onLevel(dictionary.DailyRefined, atHour)), l.value(onLevel(dictionary.DailyRefined, atDay)),
		l.value(onLevel(dictionary.Workweek, atHours)), l.value(onLevel(dictionary.WeeklyRefined, atDay)), l.value(onLevel(dictionary.DailySmooth, atWeek)),
	}
	l.reference = vec.Quantile(panel[:], 0.5)
	l.disagreement = (panel[6] + panel[5] + panel[4] - panel[2] - panel[1] - panel[0]) / 7

	q.Inputs = leadInputs.appendTo(append(q.Inputs[:0], c.inputs...), l, q.Unit, l.reference)
	q.Inputs = decomposedLeadInputs.appendTo(q.Inputs, l, q.Unit, l.reference)
	q.Spreads = decomposedSpreads.appendTo(valueSpreads.appendTo(q.Spreads[:0], l), l)
	l.limitSpreads()
	if f.Steps < dictionary.FewestForTrend {
		q.Unit = dictionary.Smallest // The gate lifts the median by units, which would give a few points a trend.
	}
}

// limitSpreads keeps those that grow with a slope from running on past the resets that undo it.
func (l *leadFacts) limitSpreads() {
	p := &l.c.path
	if p.ResetsBy(l.position) == 0 {
		return
	}
	most := vec.Abs(p.Resets.Amount) + vec.Abs(l.signals[decomposed]-l.c.now)
	for i := range l.question.Spreads {
		if s := &l.question.Spreads[i]; s.Gain == 0 {
			s.Offset = min(s.Offset, most)
		}
	}
}

// lookAround measures the shapes over the stretch that a knot stands for.
func (l *leadFacts) lookAround(position, radius int) {
	f, phase := l.f, l.f.Phase(position)
	every := vec.SampleStride(2*radius+1, cellSamples)
	samples := 2*radius/every + 1
	var rows [cellSamples * gate.Width]float32
	f.Shapes.Sample(rows[:samples*gate.Width], phase-(samples-1)*every/2, every)
	for r := range samples {
		row := rows[r*gate.Width:]
		row[decomposed], row[habit] = l.c.pathAt(position - (samples-1)*every/2 + r*every)
		simd.Mix(l.signals[:], 1, l.signals[:], 1/float32(samples), rows[r*gate.Width:])
	}
	l.signals[gate.SignalOne], l.signals[gate.SignalLead] = 1, l.lead

	l.lowSwing, l.highSwing = l.c.path.Swing(max(position-2*radius, l.c.first), position+3*radius+1)
	for i, shape := range dictionary.SharpShapes {
		low, high := f.Shapes[shape].Extent(phase-2*radius, 4*radius+1)
		l.swings[i] = high - low
	}
	from := (phase-2*radius-1)/f.Block + 1
	blocks := (phase+2*radius-1)/f.Block + 2 - from
	for i := range f.Recurring {
		past, here := &f.Recurring[i], &l.recurring[i]
		_, here.high = past.Highs.Extent(from, blocks)
		here.low, _ = past.Lows.Extent(from, blocks)
		if past.Highs.Period == 0 {
			here.high, here.low = l.signals[dictionary.DailySmooth], l.signals[dictionary.DailySmooth]
		}
	}
}
