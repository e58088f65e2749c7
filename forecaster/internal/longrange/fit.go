package longrange

import (
	"math"
	"slices"
	"time"

	"prism/forecaster/gate"
	"prism/forecaster/grid"
	"prism/forecaster/internal/days"
	"prism/forecaster/internal/effects"
	"prism/internal/numbers"
)

// Spans reports whether a history is long enough for a model.
func Spans(h grid.History) bool {
	if int64(len(h.Values))*h.StepMs < fewestDays*days.DayMs {
		return false
	}
	first := slices.IndexFunc(h.Values, numbers.IsFinite)
	return first >= 0 && h.EndMs-days.TimeMs(h, first) >= fewestDays*days.DayMs
}

// Fit digests a long history. The recent one, which may be the same, ends with it and gives the day
// its shape. Rival forecasts as the gate would have. The model is nil if there is too little to go by.
func Fit(long, recent grid.History, zone *time.Location, rival effects.Forecaster) *Model {
	if !Spans(long) {
		return nil
	}
	long.Values = long.Values[slices.IndexFunc(long.Values, numbers.IsFinite):]
	m := &Model{shift: days.Shift(long)}
	if m.shift == 0 {
		return nil
	}
	table := days.NewTable(long, zone, m.shift, slotMs)
	logs := table.Logs
	for len(logs) > 0 && math.IsNaN(logs[len(logs)-1]) {
		logs = logs[:len(logs)-1]
	}
	if len(logs) < fewestDays-2 || len(logs) < len(table.Logs)-28 {
		return nil
	}
	m.last = table.First + len(logs) - 1
	week := days.FindWeek(logs, table.First)
	logs = week.Without(logs, table.First)
	month := findMonth(logs, table.First)

	// The past is replayed with each year's course taken from the others, or the errors would look too small.
	var others []course
	m.year, others = findYear(logs, &week)
	unseen := func(day int) float64 {
		if y := -day / yearDays; y < len(others) {
			return others[y].at(day)
		}
		return m.year.at(day)
	}
	without := func(year func(day int) float64) levels {
		daily := make([]float64, len(logs))
		for i, v := range logs {
			daily[i] = math.Exp(v - year(i+1-len(logs)))
		}
		return newLevels(daily)
	}
	present, past := without(m.year.at), without(unseen)
	record := replay(past)
	lines, _ := present.lines(len(logs) - 1) // the last day is whole
	now := *record
	now.doubtContradicted(&lines, present.weekly[len(logs)-1])
	for k := range knotDays {
		m.lines[k] = now.blend(k, &lines)
	}
	m.errors, m.ofMeans = record.errors, record.ofMeans
	// The first knot is judged by single days, whose noise is counted apart.
	m.errors[0] = min(m.errors[0], m.errors[1]) / 2

	m.rhythm = newRhythm(table, &week)
	m.rhythm.month = month
	m.odds = m.compare(long, zone, rival, past, record, unseen)
	if recent.StepMs < long.StepMs && slices.ContainsFunc(recent.Values, numbers.IsFinite) {
		table = days.NewTable(recent, zone, m.shift, slotMs)
		m.rhythm = m.rhythm.refined(table, &week, long, zone)
	}
	m.readingsPerDay = table.UsualReadings
	m.measureNoise(table, present)
	clock := days.NewClock(zone)
	m.rises = [2][]float64{m.findRises(1, long, recent, present, &clock), m.findRises(-1, long, recent, present, &clock)}
	m.ceiling = findCeiling(long, recent)
	return m
}

// compare forecasts from a few past origins with both models, and returns the odds that their errors give.
func (m *Model) compare(h grid.History, zone *time.Location, rival effects.Forecaster, past levels, r *record, year func(int) float64) float64 {
	const samples, farthestDays = 300, 91
	clock := days.NewClock(zone)
	tiny, lately := 1e-9*m.shift, math.Inf(1)
	var allOurs, allTheirs float64
	for _, back := range [...]int{5, 14, 35, 63, 98} {
		origin := len(past.daily) - 1 - back
		if origin < 27 {
			break
		}
		lines, ok := past.lines(origin)
		originMs := clock.Midnight(m.last - back + 1)
		var timesMs []int64
		var actuals []float64
		from, to := days.CountBefore(h, originMs), days.CountBefore(h, originMs+int64(min(back, farthestDays))*days.DayMs)
		for i := from; i < to; i++ {
			if numbers.IsFinite(h.Values[i]) {
				timesMs, actuals = append(timesMs, days.TimeMs(h, i)), append(actuals, h.Values[i])
			}
		}
		timesMs, actuals = thin(timesMs, samples), thin(actuals, samples)
		if !ok || len(timesMs) == 0 {
			continue
		}
		expected := rival(days.Before(h, originMs, math.MaxInt64/4), timesMs)
		var blends [len(knotDays)]line
		for k := range blends {
			blends[k] = r.blend(k, &lines)
		}
		var ours, theirs float64
		for i, e := range expected {
			at := clock.At(timesMs[i])
			level := along(&blends, m.lead(at)+float64(back))
			forecast := level*math.Exp(year(at.Day-m.last))*m.rhythm.at(at) - m.shift
			// A glitch is far from both, and must not make them look alike.
			most := 3 * (max(math.Abs(forecast), math.Abs(e.Median)) + past.weekly[origin])
			ours += min(math.Abs(actuals[i]-forecast), most) / float64(len(expected))
			theirs += min(math.Abs(actuals[i]-e.Median), most) / float64(len(expected))
		}
		allOurs, allTheirs = allOurs+ours, allTheirs+theirs
		if back <= 14 && len(expected) >= 2*back {
			lately = min(lately, math.Log((theirs+tiny)/(ours+tiny)))
		}
	}
	// Both models miss a change from before it, which hides that only the gate has followed it since.
	edge := min(math.Log((allTheirs+tiny)/(allOurs+tiny)), 2*(lately+0.4))
	// A few origins say little of a small difference, but a gate with a third of the error has seen something that this model lacks.
	return 1.3 + 1.5*edge + 3*edge*edge*edge
}

// thin keeps about so many values, spread over all phases.
func thin[T any](values []T, most int) (kept []T) {
	if len(values) <= most {
		return values
	}
	for i := range most {
		_, place := math.Modf(float64(i) * math.Phi)
		kept = append(kept, values[int((float64(i)+place)*float64(len(values))/float64(most))])
	}
	return kept
}

// measureNoise holds the latest weeks' readings against the median of the weeks around them.
func (m *Model) measureNoise(table *days.Table, l levels) {
	var noise, lately []float64
	for row := max(len(table.Logs)-182, 0); row < len(table.Logs); row++ {
		day := table.First + row
		at := len(l.daily) - 1 + day - m.last
		radius := min(3, len(l.daily)-1-at)
		level := math.NaN()
		if radius >= 2 {
			level = days.Median(days.Window(l.daily, at-radius, at+radius+1))
		}
		season := math.Exp(m.year.at(day - m.last))
		for slot, v := range table.Row(row) {
			moment := days.Moment{Day: day, Past: float64(slot) / float64(table.Slots)}
			factor := m.rhythm.at(moment)
			if e := (v/season - level*factor) / (level * noiseUnit(factor)); !math.IsNaN(e) {
				noise = append(noise, e)
			}
			if row >= len(table.Logs)-2 && !math.IsNaN(v) {
				lately = append(lately, m.surprise(moment, v))
			}
		}
	}
	noise = days.Sorted(nil, thin(noise, 2000))
	for j, level := range gate.Levels {
		m.noise[j] = days.Or(days.Quantile(noise, level), 0)
	}
	m.departure = days.Or(days.Median(lately[len(lately)-min(len(lately), max(table.Slots/4, 1)):]), 0)
}
