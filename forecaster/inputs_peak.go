package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/dictionary"
	"prism/forecaster/internal/vec"
)

// peakLevels are both inputs and primitives.
var peakLevels = inputs[peakFacts]{
	{"now", asLevel, func(p *peakFacts) float32 { return p.sign * p.c.now }},
	{"just_now", asLevel, func(p *peakFacts) float32 { return p.justNow }},
	{"last_window", asLevel, func(p *peakFacts) float32 { return p.lately }},
	{"last_day", asLevel, func(p *peakFacts) float32 { return p.lastDay }},
	{"record", asLevel, func(p *peakFacts) float32 { return p.e.highest }},
	{"windows.q0.2", asLevel, func(p *peakFacts) float32 { return p.peaks[gate.Q20] }},
	{"windows.q0.5", asLevel, func(p *peakFacts) float32 { return p.peaks[gate.Median] }},
	{"windows.q0.8", asLevel, func(p *peakFacts) float32 { return p.peaks[gate.Q80] }},
	{"rises.q0.2", asLevel, func(p *peakFacts) float32 { return p.level + p.rises[gate.Q20] }},
	{"rises.q0.5", asLevel, func(p *peakFacts) float32 { return p.level + p.rises[gate.Median] }},
	{"rises.q0.8", asLevel, func(p *peakFacts) float32 { return p.level + p.rises[gate.Q80] }},
}

// peakSizes are both inputs and spreads.
var peakSizes = inputs[peakFacts]{
	{"texture.movement_lately", asSize, func(p *peakFacts) float32 { return p.f.Texture.Lately }},
	{"texture.movement_median", asSize, func(p *peakFacts) float32 { return p.f.Texture.Typical }},
	{"origin.jitter", asSize, func(p *peakFacts) float32 { return p.c.jitter }},
	{"excess", asSize, func(p *peakFacts) float32 { return p.e.excess }},
	{"windows.above", asSize, func(p *peakFacts) float32 { return p.peaks[gate.Q90] - p.peaks[gate.Median] }},
	{"windows.below", asSize, func(p *peakFacts) float32 { return p.peaks[gate.Median] - p.peaks[gate.Q10] }},
	{"rises.above", asSize, func(p *peakFacts) float32 { return p.rises[gate.Q90] - p.rises[gate.Median] }},
	{"rises.below", asSize, func(p *peakFacts) float32 { return p.rises[gate.Median] - p.rises[gate.Q10] }},
	{"record.above", asSize, func(p *peakFacts) float32 { return max(p.e.highest-p.reference, 0) }},
	{"past_days.away", asSize, func(p *peakFacts) float32 { return vec.Abs(p.signals[pastMedian] - p.reference) }},
}

// peakInputs are measured by the question's unit, and their levels count from the highest median so far.
var peakInputs = slices.Concat(
	inputs[peakFacts]{
		{"lead.steps", asNumber, func(p *peakFacts) float32 { return min(vec.Log2(p.lead), 11) }},
		{"lead.days", asNumber, func(p *peakFacts) float32 { return vec.Log2(p.lead * float32(p.f.StepMs) / dayMs) }},
		{"lead.of_history", asNumber, func(p *peakFacts) float32 { return max(vec.Log2(p.lead/float32(p.f.Steps)), -6) }},
		{"block.steps", asNumber, func(p *peakFacts) float32 { return vec.Log2(float32(p.f.Block)) }},
		{"past_days.count", asNumber, func(p *peakFacts) float32 { return vec.Log2(float32(1 + p.w.past.days)) }},
		{"lead.first_knots", asNumber, func(p *peakFacts) float32 { return float32(min(p.knot, 3)) }},
	},
	peakSizes,
	inputs[peakFacts]{
		{"day_error", asSize, func(p *peakFacts) float32 { return p.f.DayError }},
		{"origin.moving", asSize, func(p *peakFacts) float32 { return p.c.moving }},
		{"texture.movement_1", asSize, func(p *peakFacts) float32 { return p.f.Texture.Movements[0] }},
		{"texture.movement_3", asSize, func(p *peakFacts) float32 { return p.f.Texture.MovementAt(3) }},
		{"texture.movement_12", asSize, func(p *peakFacts) float32 { return p.f.Texture.MovementAt(12) }},
		{"texture.detail", asSize, func(p *peakFacts) float32 { return p.f.Texture.Detail }},
	},
	forEach([]int{dictionary.Flat, dictionary.DailyRefined, dictionary.WeeklyMedian, dictionary.Cycle}, func(shape int) inputs[peakFacts] {
		return inputs[peakFacts]{{dictionary.ShapeNames[shape] + ".scatter", asSize, func(p *peakFacts) float32 { return p.f.scatters[shape] }}}
	}),
	peakLevels,
	forEach(indices(pastLow, pastTouched+1), func(signal int) inputs[peakFacts] {
		return inputs[peakFacts]{{peakSignalNames[signal], asLevel, func(p *peakFacts) float32 { return p.signals[signal] }}}
	}),
	forEach([]int{pastLow, pastMedian, pastLastWeek}, func(signal int) inputs[peakFacts] {
		return inputs[peakFacts]{{peakSignalNames[signal] + ".next", asLevel, func(p *peakFacts) float32 { return p.next[signal] }}}
	}),
	inputs[peakFacts]{
		{"running.q0.5.earlier", asLevel, func(p *peakFacts) float32 { return p.w.earlierMedian }},
		{"windows.q0.01", asLevel, func(p *peakFacts) float32 { return p.peaks[gate.Q01] }},
		{"windows.q0.99", asLevel, func(p *peakFacts) float32 { return p.peaks[gate.Q99] }},
		{"rises.q0.95", asLevel, func(p *peakFacts) float32 { return p.level + p.rises[gate.Q95] }},
		{"flat@day", asLevel, func(p *peakFacts) float32 { return p.sign * p.c.levels[atDay][dictionary.Flat] }},
	},
	forEach([]int{gate.Q01, gate.Q10, gate.Q30, gate.Q70, gate.Q80, gate.Q90, gate.Q95, gate.Q99, gate.Top}, func(level int) inputs[peakFacts] {
		return inputs[peakFacts]{{"running." + quantileName(level), asLevel, func(p *peakFacts) float32 { return p.w.soFar[level] }}}
	}),
	forEach([]int{gate.Q10, gate.Median, gate.Q90, gate.Q99}, func(level int) inputs[peakFacts] {
		return inputs[peakFacts]{
			{"value." + quantileName(level), asLevel, func(p *peakFacts) float32 { return p.value[level] }},
			{"mean." + quantileName(level), asLevel, func(p *peakFacts) float32 { return p.w.sums[level] / float32(p.w.steps) }},
		}
	}),
	inputs[peakFacts]{
		{"decomposed.trust", asNumber, (*peakFacts).trust},
		{"between.unforeseen", asNumber, func(p *peakFacts) float32 { return p.c.path.Record.Unforeseen[p.w.d] }},
		{"running.hidden", asLevel, func(p *peakFacts) float32 { return p.w.hiddenSoFar }},
		{"running.decomposed", asLevel, func(p *peakFacts) float32 { return p.w.pathSoFar }},
		{"between.next", asSize, (*peakFacts).nextBetween},
		{"between.turns", asNumber, func(p *peakFacts) float32 { return logTurns(p.c.path.Between[p.w.d]) }},
		{"decomposed.swing_next", asSize, (*peakFacts).nextSwing},
		{"decomposed.error", asSize, func(p *peakFacts) float32 { return p.c.path.Record.ErrorAt(p.lead) }},
		{"decomposed.noise", asSize, func(p *peakFacts) float32 { return p.c.path.Record.Noise }},
		{"decomposed.highest_miss", asSize, func(p *peakFacts) float32 { return p.c.path.Record.Furthest[p.w.d] }},
		{"decomposed.error_of_flat", asNumber, func(p *peakFacts) float32 { return vec.Log2(p.c.path.Record.ErrorAt(p.lead) + dictionary.Smallest) }},
		{"decomposed.changes", asNumber, func(p *peakFacts) float32 { return vec.Log2(float32(1 + len(p.c.path.Changes))) }},
		{"decomposed.turns", asNumber, func(p *peakFacts) float32 { return logTurns(p.c.path.Shapes) }},
		{"decomposed.shape_miss", asNumber, func(p *peakFacts) float32 { return logMiss(p.c.path.Record.ShapeMiss) }},
		{"decomposed.resets_ahead", asNumber, func(p *peakFacts) float32 { return float32(min(p.c.path.ResetsBy(p.nextPosition), 2)) }},
		{"decomposed.overdue", asNumber, func(p *peakFacts) float32 { return float32(vec.OneIf(p.c.path.Overdue)) }},
		{"bound.exists", asNumber, func(p *peakFacts) float32 { return float32(vec.OneIf(p.c.sitsAt(p.w.d))) }},
		{"bound.reached_daily", asNumber, func(p *peakFacts) float32 {
			return float32(vec.OneIf(p.c.sitsAt(p.w.d) && p.w.past.days > 0 && p.signals[pastLow] >= p.e.highest-dictionary.Smallest))
		}},
	},
)

var peakSignalNames = [gate.Width]string{
	runningHidden: "running.hidden", runningLow: "running.q0.1", runningMedian: "running.q0.5", runningHigh: "running.q0.8", runningHigher: "running.q0.95", runningHighest: "running.q0.99",
	pastLow: "past_days.low", pastMedian: "past_days.median", pastHigh: "past_days.high", pastLastWeek: "past_days.last_week",
	pastRelevelled: "past_days.relevelled", pastTouched: "past_days.touched",
	runningBandBelow: "running.below", runningBandAbove: "running.above", pastBand: "past_days.band",
}

func peakSignals(signals ...int) (list terms[peakFacts]) {
	for _, signal := range signals {
		list = append(list, terms[peakFacts]{{peakSignalNames[signal], following[peakFacts](signal)}}...)
	}
	return list
}

var peakPrimitives = slices.Concat(
	peakSignals(indices(runningLow, pastTouched+1)...),
	constants(peakLevels),
	terms[peakFacts]{{"running.q0.5+excess", func(p *peakFacts) gate.Term { return constant(p.reference + p.e.excess) }}},
	peakSignals(runningHidden),
)

// peakLifts stand in the place of trends. They are the noise that a longer window gives time to peak.
var peakLifts = terms[peakFacts]{
	{"none", func(*peakFacts) gate.Term { return constant(0) }},
	{"texture.movement_lately", func(p *peakFacts) gate.Term { return constant(2 * p.f.Texture.Lately) }},
	{"origin.jitter", func(p *peakFacts) gate.Term { return constant(2 * p.c.jitter) }},
	{"excess", func(p *peakFacts) gate.Term { return constant(2 * p.e.excess) }},
	{"decomposed.noise", func(p *peakFacts) gate.Term { return constant(4 * p.c.path.Record.Noise) }},
	{"decomposed.highest_miss", func(p *peakFacts) gate.Term { return constant(p.c.path.Record.Furthest[p.w.d]) }},
}

var peakSpreads = slices.Concat(
	peakSignals(runningBandBelow, runningBandAbove, pastBand),
	terms[peakFacts]{{"unit", func(p *peakFacts) gate.Term { return constant(p.w.question.Unit) }}},
	constants(peakSizes),
	terms[peakFacts]{{"decomposed.noise", func(p *peakFacts) gate.Term { return constant(p.c.path.Record.Noise) }}},
)

func peakNames() gate.Names {
	return gate.Names{Inputs: peakInputs.names(), Primitives: peakPrimitives.names(), Trends: peakLifts.names(), Spreads: peakSpreads.names()}
}
