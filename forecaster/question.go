package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
)

// describeOrigin lists the features that are the same at every lead.
func (c *Forecast) describeOrigin() {
	f := c.fit
	facts := features{values: append(c.facts[:0], f.facts...)}
	facts.measureBy(f.dayError)

	c.trends = f.trends
	run, runSteps := findRun(c.recent)
	alive := c.stillGoing(run.slope)
	if alive {
		c.trends[runTrend] = run
	}
	facts.add(log2(float32(1+runSteps)), float32(index(alive)), clamp(log2(float32(1+runSteps)*float32(f.stepMs)/1_800_000), -2, 2))
	facts.differences(run.slope * float32(runSteps))
	facts.add(log2(clamp(abs(run.slope)/(f.texture.movements[0]+smallest), 0.1, 1000)))
	for _, t := range c.trends[runTrend:] {
		facts.add(2 * t.steadiness)
	}

	c.moving = movement(last(c.recent, 9), 1) + abs(c.now-c.recent[len(c.recent)-1])/8
	facts.sizes(c.moving, movement(last(c.recent, 4), 1), movement(last(c.recent, 37), 1), c.analogs.distance)
	still := 0
	for still < len(c.recent) && c.recent[len(c.recent)-1-still] == c.now {
		still++
	}
	facts.add(log2(float32(1+still)), float32(c.start)-float32(c.first-1))
	for _, back := range [...]int{2, 3, 5, 9, 18} {
		facts.from(c.now, last(c.recent, back)[0])
	}
	facts.from(c.now, slices.Min(last(c.recent, 24)), slices.Max(last(c.recent, 24)))
	c.describeNovelty(&facts)
	c.facts = facts.values
}

// stillGoing reports whether the latest raw readings bear out a slope seen on the grid.
func (c *Forecast) stillGoing(slope float32) bool {
	if slope == 0 || len(c.readings) < 2 {
		return slope != 0
	}
	latest, earlier := c.readings[len(c.readings)-1], c.readings[len(c.readings)-2]
	for _, r := range c.readings[:len(c.readings)-1] {
		if latest.TimeMs-r.TimeMs >= ConfirmMs/2 {
			earlier = r
		}
	}
	expected := float64(slope) * c.units.scale * float64(latest.TimeMs-earlier.TimeMs) / float64(c.fit.stepMs)
	return (latest.Value-earlier.Value)/expected > 0.25
}

// describeNovelty says how often the series has been at its present level, and for how long this time.
func (c *Forecast) describeNovelty(facts *features) {
	f := c.fit
	levels, present, usual := last(f.medians, keptBlocks), c.analogLevel(), f.texture.usual[gate.Median]
	// "There" is anywhere nearer to the present level than to the usual one.
	tolerance := max(abs(present-usual)/2, 0.3*f.dayError)
	stay, there, visits, below, was := 0, 0, 0, 0, true
	for i, level := range slices.Backward(levels) {
		is := abs(level-present) <= tolerance
		there += index(is)
		visits += index(is && !was)
		below += index(level < present)
		if is && stay == len(levels)-1-i {
			stay++
		}
		was = is
	}
	total := float32(len(levels))
	facts.add(log2(float32(1+stay)), log2(float32(1+visits)), log2(float32(1+there-stay)/float32(1+visits)),
		log2(0.01+float32(there)/total), 4*float32(below)/total)
}

// cellSamples is how many moments stand for the stretch around a knot.
const cellSamples = 7

// ask fills in the question for a knot, in q's own memory.
func (c *Forecast) ask(q *gate.Question, k int) {
	f := c.fit
	position, radius := c.knots[k].position, c.knotRadius(k)
	lead := max(float32(float64(position)-c.start), 0.3)

	// The signals' mean around the knot, and how much they vary there.
	every := sampleStride(2*radius+1, cellSamples)
	samples := 2*radius/every + 1
	var rows [cellSamples * gate.Width]float32
	var signals, highest, lowest gate.Row
	f.shapes.sample(rows[:samples*gate.Width], f.phase(position)-(samples-1)*every/2, every)
	copy(highest[:], rows[:])
	lowest = highest
	for r := range samples {
		row := rows[r*gate.Width:]
		simd.Mix(signals[:], 1, signals[:], 1/float32(samples), row)
		simd.Max(highest[:], highest[:], row)
		simd.Min(lowest[:], lowest[:], row)
	}
	signals[gate.SignalOne], signals[gate.SignalLead] = 1, lead

	blocks := lead / float32(f.block)
	errors, beyond := f.record.at(blocks)
	shortMove := f.texture.movementAt(lead)
	q.Unit = errors.best()*sqrt(min(blocks, 1)*beyond) + 0.5*f.texture.movements[0] + 0.1*c.moving +
		0.003*errors[flatFamily][fromLatest] + smallest
	q.Usual = f.texture.usual

	after := c.sequel(max(int(blocks+0.5), 1))
	q.Primitives = append(append(q.Primitives[:0], c.primitives...), constant(after.middle), constant(after.moved))
	q.Trends = q.Trends[:0]
	for _, t := range c.trends {
		q.Trends = append(q.Trends, gate.Term{Slope: t.slopeAt(lead)})
	}
	value := func(primitive int) float32 { return q.Primitives[primitive].At(&signals) }
	panel := [...]float32{
		c.now, value(onLevel(flat, atHours)), value(onLevel(dailyRefined, atHour)), value(onLevel(dailyRefined, atDay)),
		value(onLevel(workweek, atHours)), value(onLevel(weeklyRefined, atDay)), value(onLevel(dailySmooth, atWeek)),
	}
	reference := quantile(panel[:], 0.5)
	disagreement := (panel[6] + panel[5] + panel[4] - panel[2] - panel[1] - panel[0]) / 7

	facts := features{values: append(q.Features[:0], c.facts...)}
	facts.measureBy(q.Unit)
	leadDays := lead * float32(f.stepMs) / dayMs
	facts.add(min(log2(lead), 11), log2(leadDays), min(leadDays, 2)*2, max(log2(lead/float32(f.steps)), -6), log2(beyond),
		clamp(log2(lead*phaseFractions/float32(f.shapes[cycle].period+1)), -4, 6))
	facts.sizes(f.dayError, shortMove, c.moving, disagreement, signals[bandBelow], signals[bandAbove],
		f.shapes[bandBelow].at(c.first-1)+f.shapes[bandAbove].at(c.first-1))
	for family := range errors {
		facts.sizes(errors[family][:]...)
	}
	for shape := firstShape; shape < shapeEnd; shape++ {
		facts.from(reference, value(onLevel(shape, atMoments)), value(onLevel(shape, atDay)), value(onLevel(shape, atWeek)))
	}
	for _, shape := range [...]int{flat, dailyRefined, workweek} {
		facts.from(reference, value(onLevel(shape, atLatest)), value(onLevel(shape, atHour)), value(onLevel(shape, atHours)), value(onLevel(shape, atShift)))
	}
	for _, shape := range [...]int{dailyMedian, dailyRefined, weeklyMedian, cycle} {
		facts.sizes(highest[shape] - lowest[shape])
	}
	facts.from(reference, value(firstStretched+1), value(firstStretched+5), after.low, after.middle, after.high, after.moved)
	facts.add(float32(after.known) / 4)
	for _, level := range [...]int{0, gate.Q10, gate.Q30, gate.Q70, gate.Q90, gate.Q99, gate.Top} {
		facts.from(reference, q.Usual[level])
	}
	var trending float32
	for _, t := range q.Trends[runTrend:] {
		facts.differences(t.Slope * lead)
		trending += abs(t.Slope*lead) / (trendCount - 1)
	}
	q.Features = facts.values

	// Noise often grows with the level, which this spread follows through the day.
	floor := q.Usual[0]
	perLevel := q.Unit / (max(c.levels[atWeek][flat]-floor, 0) + q.Unit)
	withLevel := gate.Term{Signal: workweek, Gain: perLevel, Offset: perLevel * max(c.levels[atDay][workweek]-floor, -lowest[workweek])}
	growth := sqrt(beyond)
	q.Spreads = append(q.Spreads[:0], withLevel, signalTerm(bandBelow), signalTerm(bandAbove))
	for _, size := range [...]float32{
		q.Unit, shortMove, f.texture.lately, f.texture.typical, c.moving, f.scatters[dailyRefined],
		errors[flatFamily][fromLatest] * growth, errors[dailyFamily][fromDay], errors[mixedFamily][fromHours],
		errors[flatFamily][latelyFromLatest] * growth, errors[dailyFamily][latelyFromDay],
		disagreement, trending, abs(c.trends[runTrend].slope) * lead, abs(c.now - c.levels[atWeek][flat]),
		after.high - after.middle, after.middle - after.low,
		max(q.Usual[gate.Q95]-reference, 0), max(reference-q.Usual[gate.Q10], 0),
	} {
		q.Spreads = append(q.Spreads, constant(size))
	}
}

// movementAt interpolates the mean change over a short lead.
func (t *texture) movementAt(lead float32) float32 {
	for i := 1; i < len(stepLags); i++ {
		if from, to := float32(stepLags[i-1]), float32(stepLags[i]); lead <= to {
			return t.movements[i-1] + max(lead-from, 0)/(to-from)*(t.movements[i]-t.movements[i-1])
		}
	}
	return t.movements[len(stepLags)-1]
}
