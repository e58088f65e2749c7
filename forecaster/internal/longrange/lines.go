package longrange

import (
	"math"

	"prism/forecaster/internal/days"
)

// The level is carried on along straight lines: each of some slopes, through the level of each of some spans.
var (
	slopeWeeks = [...]int{0, 4, 13, 52}
	// slopeOdds weighs them before any record does: the slope of a few weeks seldom lasts for months.
	slopeOdds  = [len(slopeWeeks)]float64{1.6, 0.4, 1, 1}
	levelWeeks = [...]int{0, 1, 4, 13, 52}
)

const lineCount = len(slopeWeeks) * len(levelWeeks)

// knotDays are the leads at which the lines are weighed.
var knotDays = [...]float64{1, 4, 11, 25, 53, 95, 186, 368}

type line struct{ level, slope float64 }

func (l line) at(lead float64) float64 { return l.level + l.slope*lead }

// levels is a series by day, without its week and its year.
type levels struct {
	daily []float64
	// weekly holds the median of the seven days that end on each day.
	weekly []float64
}

func newLevels(daily []float64) levels {
	l := levels{daily, make([]float64, len(daily))}
	for i := range daily {
		l.weekly[i] = days.Median(days.Window(daily, i-6, i+1))
	}
	return l
}

// lines returns the lines from a day, and false if the week up to it is all gaps.
func (l levels) lines(origin int) (lines [lineCount]line, ok bool) {
	var room, spare [52]float64
	weeks := room[:0]
	for i := origin; i >= 6 && len(weeks) < cap(weeks); i -= 7 {
		weeks = append(weeks, l.weekly[i])
	}
	if len(weeks) == 0 || math.IsNaN(weeks[0]) {
		return lines, false
	}
	for s, span := range slopeWeeks {
		slope := steadySlope(weeks[:min(span, len(weeks))])
		for w, span := range levelWeeks {
			carried := spare[:0]
			for back, v := range weeks[:min(max(span, 1), len(weeks))] {
				carried = append(carried, v+slope*float64(7*back+3))
			}
			level := days.Median(carried)
			if span == 0 {
				level = days.Or(l.daily[origin], level)
			}
			lines[s*len(levelWeeks)+w] = line{level, slope}
		}
	}
	return lines, true
}

// steadySlope is the daily slope of weeks that are listed from the latest, shrunk by how much it varies.
func steadySlope(weeks []float64) float64 {
	lag := max(len(weeks)/4, 1)
	var room [52]float64
	slopes := room[:0]
	for i := lag; i < len(weeks); i++ {
		slopes = append(slopes, (weeks[i-lag]-weeks[i])/float64(7*lag))
	}
	slope, scatter := days.Median(slopes), days.Scatter(slopes)
	if len(slopes) < 2 {
		return 0
	}
	return days.Or(slope*slope*slope/(slope*slope+3*scatter*scatter), 0)
}

// record is how the lines did on a series' own past.
type record struct {
	weights [len(knotDays)][lineCount]float64
	// errors holds the mean relative error of their blend, and ofMeans that of its mean up to the lead.
	errors, ofMeans [len(knotDays)]float64
}

type trial struct {
	origin int
	lines  [lineCount]line
}

func (r *record) blend(k int, lines *[lineCount]line) (blend line) {
	for i, w := range r.weights[k] {
		blend.level, blend.slope = blend.level+w*lines[i].level, blend.slope+w*lines[i].slope
	}
	return blend
}

// doubtContradicted takes the weight from lines that the last week's level lies unusually far from,
// as those of the past year do after a lasting shift.
func (r *record) doubtContradicted(lines *[lineCount]line, lastWeek float64) {
	for k := range r.weights {
		total := 0.0
		for i, l := range lines {
			far := math.Abs(l.at(-3)-lastWeek) / max(l.at(-3), lastWeek) / (6 * r.errors[2])
			r.weights[k][i] /= 1 + far*far*far*far
			total += r.weights[k][i]
		}
		for i := range lines {
			r.weights[k][i] /= total
		}
	}
}

// replay weighs the lines at each knot by their past errors there. Where few independent trials fit
// into the history, the shorter leads speak for the longer.
func replay(l levels) *record {
	const everyDays, mostDays, warmUpDays = 5, 2 * yearDays, 20
	var trials []trial
	for origin := len(l.daily) - 2; origin >= max(warmUpDays, len(l.daily)-mostDays); origin -= everyDays {
		if lines, ok := l.lines(origin); ok {
			trials = append(trials, trial{origin, lines})
		}
	}
	r := &record{}
	var scores [lineCount]float64
	for k, lead := range knotDays {
		// meanError judges by the week around the lead, and also counts the trials that do not overlap.
		meanError := func(forecast func(*trial) line) (mean, independent float64) {
			var sum, total float64
			for i := range trials {
				t := &trials[i]
				actual := math.NaN()
				if target := t.origin + int(lead); lead == 1 {
					actual = l.daily[target]
				} else if target+3 < len(l.weekly) {
					actual = l.weekly[target+3]
				}
				if !math.IsNaN(actual) {
					sum, total = sum+l.weight(t)*l.miss(t, forecast(t).at(lead), actual), total+l.weight(t)
				}
			}
			return days.Or(sum/total, 0) + 1e-6, total * everyDays / max(lead, 7)
		}
		var independent, total float64
		for i := range scores {
			var mean float64
			mean, independent = meanError(func(t *trial) line { return t.lines[i] })
			scores[i] += (math.Log(mean) - scores[i]) * days.Or(independent/(independent+5*min(float64(k), 1)), 0)
		}
		for i, score := range scores {
			r.weights[k][i] = slopeOdds[i/len(levelWeeks)] * math.Exp(-4*(score-scores[0])) // half the error, 16 times the weight
			total += r.weights[k][i]
		}
		for i := range scores {
			r.weights[k][i] /= total
		}
		r.errors[k], _ = meanError(func(t *trial) line { return r.blend(k, &t.lines) })
		if k > 1 {
			grown := r.errors[k-1] * math.Pow(lead/knotDays[k-1], 0.45)
			r.errors[k] = max(grown+(r.errors[k]-grown)*independent/(independent+3), r.errors[k-1])
		}
		// Until the trials show otherwise, the level is taken to wander, so that its errors do not cancel.
		wandering := wanderingShare * r.errors[k]
		r.ofMeans[k] = wandering + (r.errorOfMeans(l, trials, k)-wandering)*independent/(independent+3)
	}
	return r
}

// wanderingShare is the error of a random walk's mean, over that of its last value.
const wanderingShare = 0.58

// errorOfMeans is the blend's mean relative error for the mean of the days up to a knot.
func (r *record) errorOfMeans(l levels, trials []trial, k int) float64 {
	var sum, total float64
	for i := range trials {
		t, lead := &trials[i], int(knotDays[k])
		if t.origin+lead >= len(l.daily) {
			continue
		}
		f := r.blend(k, &t.lines).at(float64(lead+1) / 2)
		if e := l.miss(t, f, days.Mean(l.daily[t.origin+1:][:lead])); !math.IsNaN(e) {
			sum, total = sum+l.weight(t)*e, total+l.weight(t)
		}
	}
	return days.Or(sum/total, 0)
}

// miss is a forecast's relative error.
func (l levels) miss(t *trial, forecast, actual float64) float64 {
	return min(math.Abs(actual-forecast)/max(forecast, l.weekly[t.origin]), 1)
}

// weight is how much a trial counts at its age.
func (l levels) weight(t *trial) float64 {
	years := float64(len(l.daily)-t.origin) / yearDays
	return 1 / (1 + years*years)
}

// knotsAround returns the knot at or before a lead, and how far the lead has come towards the next.
func knotsAround(lead float64) (k int, past float64) {
	for k+2 < len(knotDays) && knotDays[k+1] <= lead {
		k++
	}
	return k, days.Ramp(lead, knotDays[k], knotDays[k+1])
}
