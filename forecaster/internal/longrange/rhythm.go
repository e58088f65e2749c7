package longrange

import (
	"math"
	"time"

	"prism/forecaster/grid"
	"prism/forecaster/internal/days"
)

// rhythm is the week and the month, as multiples of their level.
type rhythm struct {
	weekday [7]float64
	slots   int
	factors []float32
	month   month
	// middle is the share of the day at which its mean is centred.
	middle float64
}

func (r *rhythm) at(m days.Moment) float64 {
	return float64(r.factors[days.Weekday(m.Day)*r.slots+m.Slot(r.slots)]) * r.month.factor(m.Day)
}

// around is the mean of at over a span, of a day at most, that has the moment in its middle.
func (r *rhythm) around(m days.Moment, spanMs int64) float64 {
	slots := max(int(spanMs*int64(r.slots)/days.DayMs), 1)
	slot, sum := days.Weekday(m.Day)*r.slots+m.Slot(r.slots)-slots/2, 0.0
	for range slots {
		sum += float64(r.factors[(slot+len(r.factors))%len(r.factors)])
		slot++
	}
	return sum / float64(slots) * r.month.factor(m.Day)
}

// newRhythm gives each weekday the shape of its kind of day, and its own as far as that repeats.
func newRhythm(table *days.Table, week *days.Week) rhythm {
	r := rhythm{slots: table.Slots, middle: 0.5 - 0.5/float64(table.Slots)}
	working, resting := table.Profiles(week)
	for weekday := range 7 {
		kind := working
		if week.Rest[weekday] {
			kind = resting
		}
		r.weekday[weekday] = math.Exp(week.Logs[weekday])
		for _, v := range table.Profile(kind, func(day int) bool { return days.Weekday(day) == weekday }) {
			r.factors = append(r.factors, float32(r.weekday[weekday]*v))
		}
	}
	return r
}

// refined takes the shapes of a finer table. The coarse history's daily means rest on a few times of
// day, so each shape is scaled to have the weekday's factor as its mean at those times.
func (r *rhythm) refined(table *days.Table, week *days.Week, coarse grid.History, zone *time.Location) rhythm {
	fine, clock := newRhythm(table, week), days.NewClock(zone)
	fine.middle = r.middle
	var seen [7][]float64
	for timeMs := coarse.EndMs; timeMs > coarse.EndMs-7*days.DayMs; timeMs -= coarse.StepMs {
		at := clock.At(timeMs)
		seen[days.Weekday(at.Day)] = append(seen[days.Weekday(at.Day)], fine.at(at))
	}
	for weekday, factors := range seen {
		scale := float32(days.Or(r.weekday[weekday]/days.Mean(factors), 1))
		for slot := range fine.slots {
			fine.factors[weekday*fine.slots+slot] *= scale
		}
	}
	fine.month = r.month
	return fine
}
