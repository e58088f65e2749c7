package forecaster

import (
	"cmp"
	"slices"

	"prism/forecaster/gate"
)

// mapParts turns the parts of the gate's median into those of the layer's.
func (l *layer) mapParts(parts []float64, at moment) {
	if l == nil {
		return
	}
	rows, kept := valueRows{c: l.c, batch: 1}, 1.0
	var added [residualPart]float64
	for i, share := range [...]float64{1 - at.past, at.past} {
		var m mapping
		if share > 0 && l.at(&m, cell{at.position + i, 1}, rows.at(at.position+i), true) {
			kept -= share * (m.weights[0] + m.weights[1])
			for part, v := range [residualPart]float64{
				levelPart: m.parts.Level, trendPart: m.parts.Trend, dailyPart: m.parts.Daily, weeklyPart: m.parts.Weekly,
				cyclePart: m.parts.Monthly, yearlyPart: m.parts.Yearly, calendarPart: m.calendar,
			} {
				added[part] += share * v
			}
		}
	}
	for part := range parts {
		parts[part] = kept*parts[part] + added[part]
	}
}

// reweigh gives the long-range model its mean share over a horizon among the gate's primitives.
func (l *layer) reweigh(weights []Weight, horizonMs int64) []Weight {
	if l == nil {
		return weights
	}
	const samples = 32
	share := 0.0
	for i := range int64(samples) {
		var m mapping
		// The shares do not depend on the row.
		if l.at(&m, cell{l.c.moment(horizonMs * (2*i + 1) / (2 * samples)).end(), 1}, new(gate.Row), false) {
			share += (m.weights[0] + m.weights[1]) / samples
		}
	}
	if share == 0 {
		return weights
	}
	for i := range weights {
		weights[i].Share *= 1 - share
	}
	weights = append(weights, Weight{"long_range", ComponentNames[trendPart], "the growth, year and week of the past months", share})
	slices.SortStableFunc(weights, func(a, b Weight) int { return cmp.Compare(b.Share, a.Share) })
	return weights
}
