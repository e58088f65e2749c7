package plain

import (
	"math"
	"time"
)

// hosts holds what single machines, their batteries and their exporters report.
var hosts = []Kind{
	{"an exporter is back after two days, and the rhythm with it", func(d *draw) {
		back, f := d.minutes(10*minute, 3*hour), func(t float64) float64 { return 1 + 4*d.daylight(t) }
		gone := back + d.between(1.2, 3)
		d.observe(28, 5*minute, d.rough(0.03, func(t float64) float64 { return f(t) + when(t > -gone && t < -back, math.NaN()) }))
		d.value(d.at(1, 14)).near(5, 0.15)
		d.value(d.at(2, 2)).near(1, 0.4)
	}},
	{"a disk went on filling while its exporter was away", func(d *draw) {
		back, left := d.minutes(15*minute, 6*hour), d.between(3, 9)
		gone := back + d.between(1, 5)
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 { return left - t + when(t > -gone && t < -back, math.NaN()) }))
		d.untilBelow(14, 0).near(left, 0.15)
	}},
	{"a battery discharges since the mains failed", func(d *draw) {
		ago, left := d.minutes(45*minute, 2*hour), d.between(hour, 3*hour)
		d.observe(14, minute, func(t float64) float64 { return math.Round(100 - 100*max(t+ago, 0)/(ago+left)) })
		d.untilBelow(0.5, 0).near(left, 0.25)
	}},
	{"a drive's wear rises by a point every few days", func(d *draw) {
		every, phase := d.between(2, 4), d.Float64()
		d.observe(90, hour, func(t float64) float64 { return math.Floor(70 + phase + t/every) })
		d.untilAbove(180, 90).near(20*every, 0.2)
	}},
	{"a clock drifts below zero, and is stepped back every night", func(d *draw) {
		step := -d.minutes(2*hour, 20*hour)
		d.observe(14, 5*minute, d.noisy(0.01, func(t float64) float64 { return -since(t, step, 1) }))
		d.untilBelow(7, -1.5).never()
		d.value(step+1.5).near(-0.5, 0.2)
	}},
	{"a volume that is nine hours old fills steadily", func(d *draw) {
		age, left := d.minutes(6*hour, 12*hour), d.between(8*hour, 30*hour)
		d.observe(28, minute, d.noisy(0.002, func(t float64) float64 { return left - t + when(t < -age, math.NaN()) }))
		d.untilBelow(3, 0).near(left, 0.15)
	}},
	{"a service that is three days old has a clear daily rhythm", func(d *draw) {
		age := d.between(3, 4)
		d.observe(28, 5*minute, d.rough(0.04, func(t float64) float64 { return 1 + 5*d.daylight(t) + when(t < -age, math.NaN()) }))
		d.value(d.at(1, 14)).near(6, 0.2)
	}},
	{"development machines are switched on for office hours", func(d *draw) {
		d.moveTo(d.minutes(20*hour, 23*hour), func(date time.Time) bool { return date.Weekday() == time.Friday })
		d.observe(28, 5*minute, func(t float64) float64 {
			return 2 + when(!d.weekend(t) && d.timeOfDay(t) >= 8*hour && d.timeOfDay(t) < 18*hour, 38)
		})
		d.value(d.at(1, 12)).within(1, 6)
		d.value(d.at(3, 12)).near(40, 0.1)
		d.untilAbove(7, 30).within(d.at(3, 7.5), d.at(3, 9))
	}},
	{"a fleet gets a new rack every week", func(d *draw) {
		last := -d.minutes(0.5, 6.5)
		d.observe(120, hour, func(t float64) float64 { return 40 + math.Floor((t-last)/7) })
		d.value(last+73).within(48.5, 51.5)
	}},
	{"a disk's usage is read once a day", func(d *draw) {
		left := d.between(15, 50)
		d.moveTo(0, func(time.Time) bool { return true })
		d.observe(90, 1, d.noisy(0.5, func(t float64) float64 { return 200 + t }))
		d.untilAbove(90, 200+left).near(left, 0.2)
	}},
	{"a limit was raised once, and is constant otherwise", func(d *draw) {
		ago := d.size(0.5, 20)
		d.observe(28, 5*minute, func(t float64) float64 { return 4 + when(t > -ago, 4) })
		d.value(7).near(8, 0.03)
		d.chance(7, 10).within(0, 0.25) // One step in four weeks is a chance of about a quarter in the next.
	}},
	{"an error count is zero but for one incident last week", func(d *draw) {
		start, length := -d.between(3, 12), d.between(hour, 5*hour)
		d.observe(28, 5*minute, d.rough(0.2, func(t float64) float64 { return when(t > start && t < start+length, 50) }))
		d.quantile(d.between(0.1, 7), 0.9).within(0, 1)
		d.chance(1, 25).within(0, 0.2)
	}},
	{"a cache is flushed nightly, and warms up again", func(d *draw) {
		flush := d.minutes(2*hour, 20*hour)
		d.observe(21, 5*minute, d.noisy(0.01, func(t float64) float64 { return 0.95 - 0.8*math.Exp(-since(t, flush, 1)/hour) }))
		d.untilBelow(2, 0.5).within(flush-0.5*hour, flush+0.5*hour)
		d.value(flush+10*hour).near(0.95, 0.05)
	}},
	{"a store grows by day, and is compacted for two hours each night", func(d *draw) {
		start := -d.minutes(3*hour, 20*hour)
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 {
			age := since(t, start, 1)
			return 20 + 0.3*t + max(1-age/(2*hour), (age-2*hour)/(22*hour))
		}))
		d.untilAbove(30, 24).within(9, 11.5)
	}},
	{"a disk fills on weekdays, and rests at weekends", func(d *draw) {
		d.moveTo(12*hour, func(date time.Time) bool { return date.Weekday() == time.Sunday })
		used := 10.0
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 { used += when(!d.weekend(t), 5*minute); return used }))
		d.untilAbove(21, used+7.5).near(10, 0.15)
	}},
	{"a fan's speed flips between two settings", func(d *draw) {
		period := d.minutes(40*minute, 3*hour)
		d.observe(14, minute, d.noisy(0.02, func(t float64) float64 { return 3 + when(since(t, 0.1, period) < period/2, 2) }))
		d.peak(1, 0.9).within(4.9, 5.7)
		d.untilAbove(7, 6.5).never()
	}},
	{"a room warms up since its cooling failed", func(d *draw) {
		ago, swing := d.minutes(2*hour, 5*hour), func(t float64) float64 { return 21 + 0.5*d.daylight(t) }
		d.observe(28, 5*minute, d.noisy(0.1, func(t float64) float64 { return swing(t) + 2*max(t+ago, 0)/hour }))
		d.untilAbove(1, swing(4*hour)+2*ago/hour+8).near(4*hour, 0.3)
	}},
	{"a leak was mended with the last restart", func(d *draw) {
		period, mended := d.between(1.5, 3), d.between(4, 8)
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 { return 1 + when(t < -mended, 3*since(t, -mended, period)/period) }))
		d.untilAbove(7, 3).never()
		d.value(2).near(1, 0.15)
	}},
	{"an array is being rebuilt", func(d *draw) {
		ago, left := d.between(3*hour, 10*hour), d.between(4*hour, 20*hour)
		d.observe(28, 5*minute, func(t float64) float64 { return 100 - when(t > -ago, 100*(left-t)/(ago+left)) })
		d.untilAbove(3, 99).near(left, 0.25)
	}},
	{"two jobs share a host, one hourly and one daily", func(d *draw) {
		daily := d.minutes(3*hour, 20*hour)
		d.observe(28, 5*minute, d.noisy(0.05, func(t float64) float64 {
			return 1 + when(since(t, 20*minute, hour) < 10*minute, 2) + when(since(t, daily, 1) < 70*minute, 4)
		}))
		d.peak(2*hour, 0.5).near(3, 0.15)
		d.peak(1, 0.5).near(7, 0.15)
	}},
	{"a load test ran yesterday, at five times the usual traffic", func(d *draw) {
		start := -d.between(0.5, 0.95)
		d.observe(28, 5*minute, d.rough(0.05, func(t float64) float64 { return 1 + 2*d.daylight(t) + when(t > start && t < start+2*hour, 12) }))
		d.value(start+1+hour).near(1+2*d.daylight(start+hour), 0.2)
		d.chance(1, 10).within(0, 0.2)
	}},
	{"a queue fills all day, and a nightly batch empties it", func(d *draw) {
		d.moveTo(d.minutes(9*hour, 15*hour), func(time.Time) bool { return true })
		d.observe(28, 5*minute, d.rough(0.02, func(t float64) float64 {
			clock := d.timeOfDay(t) / hour
			return max(clock-6, 0) + max(18-6*clock, 0)
		}))
		d.untilAbove(1, 15).within(d.at(0, 20), d.at(0, 22))
		d.untilAbove(7, 25).never()
	}},
	{"a link that is saturated each afternoon", func(d *draw) {
		d.moveTo(d.minutes(0, 4*hour), func(time.Time) bool { return true })
		demand := d.noisy(0.3, func(t float64) float64 { return 2 + 11*d.daylight(t) })
		d.observe(28, 5*minute, func(t float64) float64 { return min(demand(t), 10) })
		d.chance(1, 10).within(0.8, 1)
		d.peak(7, 0.99).near(10, 0.03)
	}},
	{"a metric's unit changed from seconds to milliseconds", func(d *draw) {
		ago := d.between(2, 10)
		d.observe(28, 5*minute, d.rough(0.04, func(t float64) float64 { return (1 + d.daylight(t)) * (1 + when(t > -ago, 999)) }))
		d.value(d.at(1, 14)).near(2000, 0.15)
		d.value(d.at(2, 2)).near(1000, 0.2)
	}},
	{"a prepaid balance was topped up twice, at no fixed time", func(d *draw) {
		first, second, left := -d.between(15, 25), -d.between(1, 9), d.between(10, 25)
		spent := func(t float64) float64 { return t + 0.1*math.Sin(2*math.Pi*t) }
		d.observe(28, hour, func(t float64) float64 { return left - spent(t) - when(t < second, 9) - when(t < first, 14) })
		d.untilBelow(60, 0).near(left, 0.15)
	}},
}
