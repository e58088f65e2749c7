package plain

import (
	"math"
	"time"
)

// combined holds series to which two plain things happen at once.
var combined = []Kind{
	{"a disk with nightly rotation is enlarged, and still loses a little each day", func(d *draw) {
		rotation, enlarged := -d.minutes(hour, 23*hour), -d.size(0.2, 10)
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 { return 12 - 0.5*t - 2*since(t, rotation, 1) - when(t < enlarged, 6) }))
		d.untilBelow(45, 0).near(20.5, 0.15)
	}},
	{"a disk is enlarged, and then fills twice as fast", func(d *draw) {
		ago := d.between(1, 6)
		d.observe(28, 5*minute, d.noisy(0.02, func(t float64) float64 { return 14 - t - max(t, -ago) - when(t < -ago, 12+2*ago) }))
		d.untilBelow(21, 0).near(7, 0.2)
	}},
	{"a disk that fills steadily reads a huge number now and then", func(d *draw) {
		left := d.between(3, 10)
		d.observe(14, minute, d.noisy(0.01, func(t float64) float64 { return 20 + t + when(t < -hour && d.Float64() < 0.001, 1.8e10) }))
		d.untilAbove(21, 20+left).near(left, 0.15)
	}},
	{"a temporary file comes and goes each hour on a disk that fills", func(d *draw) {
		left := d.between(3, 9)
		d.observe(14, minute, d.noisy(0.01, func(t float64) float64 { return left + 3 - t - when(since(t, 11*minute, hour) < 3*minute, 3) }))
		d.untilBelow(21, 0).near(left, 0.2)
	}},
	{"a weekly job on a fleet that grows", func(d *draw) {
		next := d.minutes(1, 6)
		d.observe(90, hour, d.rough(0.02, func(t float64) float64 { return (100 + 0.7*t) * (1 + when(since(t, next, 7) < 6*hour, 1)) }))
		d.value(next+21+3*hour).near(2*(100+0.7*(next+21)), 0.12)
		d.value(next+24).near(100+0.7*(next+24), 0.08)
	}},
	{"a month-end close on office traffic", func(d *draw) {
		d.moveTo(12*hour, func(date time.Time) bool { return date.AddDate(0, 0, 4).Day() == 1 })
		d.observe(365, hour, d.rough(0.03, func(t float64) float64 {
			return (1+2*d.daylight(t))*(1-when(d.weekend(t), 0.5)) + when(d.date(t+1).Day() == 1, 5)
		}))
		d.chance(2, 5).within(0, 0.25)
		d.chance(4, 5).within(0.6, 1)
	}},
	{"a yearly season on steady growth", func(d *draw) {
		shift := d.between(0, 365)
		f := func(t float64) float64 { return (300 + 0.15*t) * (1 + 0.25*math.Sin(2*math.Pi*(t+shift)/365.25)) }
		d.moveTo(0, func(time.Time) bool { return true })
		d.observe(3*365, 1, d.rough(0.02, f))
		d.value(150).near(f(150), 0.1)
	}},
	{"traffic that declines has an outage of a day", func(d *draw) {
		end := -d.between(0.3, 4)
		f := func(t float64) float64 { return (1 + 4*d.daylight(t)) * (1 - 0.03*t) }
		d.observe(28, 5*minute, d.rough(0.03, func(t float64) float64 { return when(t < end-1 || t > end, f(t)) }))
		d.value(d.at(7, 14)).near(f(d.at(7, 14)), 0.12)
	}},
	{"traffic has tripled in two steps", func(d *draw) {
		first, second := -d.between(8, 20), -d.between(1.5, 5)
		d.observe(28, 5*minute, d.rough(0.04, func(t float64) float64 { return (1 + 3*d.daylight(t)) * (1 + when(t > first, 1) + when(t > second, 1)) }))
		d.value(d.at(2, 14)).near(12, 0.15)
		d.value(d.at(2, 2)).near(3, 0.25)
	}},
	{"a weekday job, with a third of the scrapes lost", func(d *draw) {
		d.moveTo(20*hour, func(date time.Time) bool { return date.Weekday() == time.Saturday })
		d.observe(28, 5*minute, d.noisy(0.05, func(t float64) float64 {
			return 1 + when(!d.weekend(t) && d.date(t).Hour() == 9, 8) + when(t < 0 && d.Float64() < 0.33, math.NaN())
		}))
		d.untilAbove(4, 6).within(36.5*hour, 38.5*hour)
	}},
	{"a nightly job that takes longer each night", func(d *draw) {
		start := d.minutes(2*hour, 12*hour)
		d.observe(28, 5*minute, d.noisy(0.05, func(t float64) float64 { return 1 + when(since(t, start, 1) < (3+0.07*t)*hour, 5) }))
		d.untilAbove(1, 4).within(start-15*minute, start+30*minute)
		d.value(start+2.3*hour).near(6, 0.25)
	}},
	{"a job whose period was halved last week", func(d *draw) {
		changed, next := -d.between(5, 10), d.minutes(hour, 5*hour)
		d.observe(28, 5*minute, d.noisy(0.05, func(t float64) float64 {
			return 1 + when(since(t, next+6*hour, 6*hour+when(t < changed, 6*hour)) < 30*minute, 6)
		}))
		d.untilAbove(1, 5).within(next-15*minute, next+30*minute)
	}},
	{"a heap leaks with the daily traffic, and is restarted weekly", func(d *draw) {
		restart, used := -d.minutes(1, 4), 0.0
		d.observe(28, 5*minute, d.noisy(0.02, func(t float64) float64 {
			if used += 5 * minute * (0.4 + 1.2*d.daylight(t)); since(t, restart, 7) < 4*minute {
				used = 0
			}
			return 2 + used
		}))
		d.untilAbove(21, 11).never()
		d.untilAbove(7, 8).within(restart+5.4, restart+6.6)
	}},
	{"a monthly quota is spent in office hours, and will last", func(d *draw) {
		d.moveTo(12*hour, func(date time.Time) bool { return date.Day() == 24 })
		spent := 0.0
		d.observe(150, hour, func(t float64) float64 {
			if spent += when(!d.weekend(t), 2*hour*d.daylight(t)*d.between(0.7, 1.3)); d.date(t).Day() == 1 && d.timeOfDay(t) == 0 {
				spent = 0
			}
			return 30 - spent
		})
		d.untilBelow(45, 0).never()
		d.value(11).within(24, 29)
	}},
	{"an hourly quota was raised, and is spent as before", func(d *draw) {
		raised, reset := -d.between(0.3, 3), -d.minutes(10*minute, 50*minute)
		d.observe(7, minute, d.noisy(0.01, func(t float64) float64 { return 5 + when(t > raised, 5) - 4*since(t, reset, hour)/hour }))
		d.untilBelow(1, 4).never()
		d.untilBelow(2*hour, 6.5).near(reset+52.5*minute, 0.9)
	}},
	{"a certificate's days left, in whole days and read hourly", func(d *draw) {
		left := d.between(12, 40)
		d.observe(28, hour, func(t float64) float64 { return math.Floor(left - t) })
		d.untilBelow(60, 7).within(left-9.5, left-6)
	}},
	{"a queue drains by night, and is a little longer each morning", func(d *draw) {
		f := func(t float64) float64 { return 20 + 0.6*t + 4*d.daylight(t) }
		d.observe(28, 5*minute, d.noisy(0.3, f))
		d.untilAbove(30, 30).within(9, 11.5)
	}},
	{"a short job runs every ten minutes on weekdays alone", func(d *draw) {
		d.moveTo(d.minutes(6*hour, 18*hour), func(date time.Time) bool { return date.Weekday() == time.Saturday })
		d.observe(28, minute, d.noisy(0.05, func(t float64) float64 { return 1 + when(!d.weekend(t) && since(t, 2*minute, 10*minute) < 2*minute, 7) }))
		d.chance(6*hour, 6).within(0, 0.3)
		d.chance(2.5, 6).within(0.7, 1)
	}},
	{"a three-minute job on weekday mornings", func(d *draw) {
		d.moveTo(d.minutes(12*hour, 22*hour), func(date time.Time) bool { return date.Weekday() == time.Friday })
		start := d.at(3, 6) + minute
		d.observe(28, minute, d.noisy(0.05, func(t float64) float64 { return 1 + when(!d.weekend(t) && since(t, start, 1) < 3*minute, 7) }))
		d.chance(2, 6).within(0, 0.3)
		d.untilAbove(5, 6).within(start-hour, start+hour)
	}},
	{"a job on the tenth of each month, in a year with an outage", func(d *draw) {
		d.moveTo(12*hour, func(date time.Time) bool { return date.Day() == 8 })
		outage := -d.between(20, 200)
		d.observe(365, hour, d.noisy(0.05, func(t float64) float64 {
			return when(t < outage || t > outage+9, 1+when(d.date(t).Day() == 10 && d.date(t).Hour() < 5, 4))
		}))
		d.untilAbove(20, 4).within(1.4, 1.75)
	}},
	{"a pool doubled in size, and is full again each afternoon", func(d *draw) {
		ago := d.between(4, 12)
		demand := d.noisy(0.02, func(t float64) float64 { return 0.3 + 0.9*d.daylight(t) })
		d.observe(28, 5*minute, func(t float64) float64 { return min(demand(t), 1) * (1 + when(t > -ago, 1)) })
		d.value(d.at(1, 14)).near(2, 0.05)
		d.peak(3, 0.9).within(2, 2.3)
	}},
	{"a service grows for half a year, and then levels off for two months", func(d *draw) {
		flat := d.between(50, 80)
		d.observe(270, hour, d.rough(0.03, func(t float64) float64 { return (300 + min(t+flat, 0)) * (0.7 + 0.3*d.daylight(t)) }))
		d.value(d.at(60, 14)).near(300, 0.08)
	}},
	{"a store that grows for a year was halved by a clean-up last month", func(d *draw) {
		ago := d.between(20, 45)
		d.observe(365, hour, d.noisy(0.5, func(t float64) float64 { return 250 + t + when(t < -ago, 200) }))
		d.value(90).near(340, 0.06)
		d.untilAbove(180, 350).near(100, 0.2)
	}},
	{"a counter's rate dips at each deployment, and keeps its rhythm", func(d *draw) {
		until := -100.0
		d.observe(28, 5*minute, d.rough(0.04, func(t float64) float64 {
			if t < -hour && d.Float64() < 0.004 {
				until = t + 12*minute
			}
			return (2 + 6*d.daylight(t)) * (1 - when(t < until, 0.9))
		}))
		d.value(d.at(1, 14)).near(8, 0.1)
		d.peak(7, 0.9).within(8, 11)
	}},
	{"two nightly dumps are kept, and each is larger than the last", func(d *draw) {
		start := d.minutes(2*hour, 20*hour)
		d.observe(28, 5*minute, d.noisy(0.02, func(t float64) float64 {
			size := 10 + 0.2*(t-since(t, start, 1))
			return 2*size + when(since(t, start, 1) < 2*hour, size)
		}))
		d.untilAbove(30, 36).within(8.5, 12.5)
	}},
	{"a fortnightly job was seen three times, on a daily rhythm", func(d *draw) {
		next := d.minutes(0.5, 3)
		d.observe(45, 30*minute, d.noisy(0.05, func(t float64) float64 { return 1 + d.daylight(t) + when(since(t, next, 14) < 5*hour, 6) }))
		d.untilAbove(7, 5).within(next-hour, next+3*hour)
	}},
}
