package plain

import (
	"math"
	"time"
)

// clusters holds what schedulers, control planes and training runs report.
var clusters = []Kind{
	{"etcd's database grows, and is defragmented every three days", func(d *draw) {
		last := -d.minutes(0.3, 2.7)
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 { return 2 + since(t, last, 3) }))
		d.untilAbove(14, 6).never()
		d.value(last+4.5).near(3.5, 0.1)
	}},
	{"etcd's defragmentation was switched off a week ago", func(d *draw) {
		last := -d.between(6, 9)
		d.observe(28, 5*minute, d.noisy(0.01, func(t float64) float64 { return 2 + max(t-last, since(t, last, 2)) }))
		d.untilAbove(14, 2-last+4).near(4, 0.15)
	}},
	{"a training run's steps count up, and paused for a night", func(d *draw) {
		pause, left := -d.between(2, 5), d.between(2, 8)
		d.observe(10, 5*minute, func(t float64) float64 { return 20 + t + min(max(pause-t, 0), 0.5) })
		d.untilAbove(14, 20+left).near(left, 0.15)
	}},
	{"a training run fell back to its last checkpoint twice", func(d *draw) {
		first, second, left := -d.between(6, 9), -d.between(1, 4), d.between(2, 6)
		d.observe(12, 5*minute, func(t float64) float64 { return 20 + t + when(t < second, 0.1) + when(t < first, 0.2) })
		d.untilAbove(14, 20+left).near(left, 0.15)
	}},
	{"an image cache is collected from 85% down to 80%", func(d *draw) {
		period := d.between(0.7, 3)
		last := -period * d.Float64()
		d.observe(28, 5*minute, d.noisy(0.05, func(t float64) float64 { return 80 + 5*since(t, last, period)/period }))
		d.untilAbove(14, 90).never()
		d.peak(7, 0.5).within(84, 86.5)
	}},
	{"a node's addresses leak, one with each hourly job", func(d *draw) {
		left := math.Round(d.between(30, 150))
		d.observe(7, 5*minute, func(t float64) float64 { return left - math.Floor(t/hour+0.5) })
		d.untilBelow(14, 0).near(left*hour, 0.15)
	}},
	{"finished pods pile up, and a monthly sweep removes them", func(d *draw) {
		d.moveTo(0, func(date time.Time) bool { return date.Day() == 20 })
		d.observe(180, hour, d.noisy(0.05, func(t float64) float64 { return float64(d.date(t).Day()-1) + d.timeOfDay(t) }))
		d.untilAbove(60, 40).never()
		d.value(5).near(24, 0.1)
	}},
	{"an autoscaler follows the day in whole replicas, above its minimum", func(d *draw) {
		load := d.rough(0.05, func(t float64) float64 { return 14 * d.daylight(t) })
		d.observe(28, 5*minute, func(t float64) float64 { return max(math.Ceil(load(t)), 4) })
		d.value(d.at(1, 2)).near(4, 0.1)
		d.value(d.at(1, 14)).within(13, 16)
		d.untilBelow(7, 3).never()
	}},
	{"an autoscaler's minimum was raised four days ago", func(d *draw) {
		ago, load := d.between(3.5, 5), d.rough(0.04, func(t float64) float64 { return 1 + 19*d.daylight(t) })
		d.observe(28, 5*minute, func(t float64) float64 { return max(load(t), 2+when(t > -ago, 6)) })
		d.value(d.at(1, 2)).near(8, 0.25)
		d.value(d.at(1, 14)).near(20, 0.15)
	}},
	{"a cluster is drained for maintenance every other Tuesday", func(d *draw) {
		d.moveTo(8*hour, func(date time.Time) bool { return date.Weekday() == time.Thursday })
		d.observe(120, hour, d.noisy(0.02, func(t float64) float64 { return 0.9 - when(since(t, 12, 14) < 8*hour, 0.8) }))
		d.untilBelow(20, 0.4).within(11.8, 12.3)
		d.value(5+4*hour).near(0.9, 0.1)
	}},
	{"a queue of pending jobs builds up by day, and is empty at weekends", func(d *draw) {
		d.moveTo(d.minutes(6*hour, 20*hour), func(date time.Time) bool { return date.Weekday() == time.Sunday })
		d.observe(28, 5*minute, d.rough(0.1, func(t float64) float64 { return when(!d.weekend(t), 100*d.daylight(t)) }))
		d.value(d.at(1, 14)).near(100, 0.2)
		d.value(d.at(6, 14)).within(0, 10)
	}},
	{"a GPU's power is capped since yesterday", func(d *draw) {
		ago := d.between(0.7, 1.5)
		d.observe(28, 5*minute, d.noisy(8, func(t float64) float64 { return 680 - when(t > -ago, 190) }))
		d.value(1).near(490, 0.08)
		d.chance(0.5, 650).within(0, 0.3)
	}},
	{"a GPU's corrected errors count up ten times as fast since last week", func(d *draw) {
		ago := d.between(4, 9)
		d.observe(28, 5*minute, func(t float64) float64 { return math.Floor(100 + 3*(t+28) + 27*max(t+ago, 0)) })
		d.untilAbove(30, 184+27*ago+150).near(5, 0.2)
	}},
	{"a heat sink clogs, so the daily high rises", func(d *draw) {
		d.moveTo(d.minutes(0, 4*hour), func(time.Time) bool { return true })
		d.observe(28, 5*minute, d.noisy(0.2, func(t float64) float64 { return 70 + 0.5*t + 8*d.daylight(t) }))
		d.untilAbove(30, 83).within(7.5, 12)
	}},
	{"a token's lifetime counts down, and it is renewed every 50 minutes", func(d *draw) {
		last := -d.minutes(5*minute, 45*minute)
		d.observe(7, minute, func(t float64) float64 { return 60 - since(t, last, 50*minute)/minute })
		d.untilBelow(1, 0).never()
	}},
	{"a token's renewal stopped, and it has hours left", func(d *draw) {
		left := d.minutes(hour, 4*hour)
		last := left - 1
		d.observe(14, 5*minute, func(t float64) float64 { return 1 - max(t-last, since(t, last, 0.5)) })
		d.untilBelow(2, 0).near(left, 0.2)
	}},
	{"a data set is staged before each weekly run, and deleted after it", func(d *draw) {
		next := d.minutes(1, 4)
		d.observe(35, 5*minute, d.noisy(0.02, func(t float64) float64 {
			age := since(t, next, 7)
			return 2 + when(age < 2, 6*min(age/0.25, 1))
		}))
		d.untilAbove(7, 5).within(next, next+0.25)
		d.untilAbove(21, 10).never()
	}},
	{"a registry grows, and its clean-up frees a tenth each week", func(d *draw) {
		last := -d.minutes(1, 6)
		d.observe(90, hour, d.noisy(0.05, func(t float64) float64 { return 100 + t - 0.7*math.Floor((t-last)/7) }))
		d.value(last+45).near(100+last+45-0.7*6, 0.02)
	}},
	{"a model was swapped for a smaller one, and its memory is flat", func(d *draw) {
		ago := d.size(0.6, 10)
		d.observe(28, 5*minute, d.noisy(0.1, func(t float64) float64 { return 72 - when(t > -ago, 41) }))
		d.value(2).near(31, 0.08)
		d.untilBelow(14, 15).never()
	}},
	{"inference traffic has a peak for each of two continents", func(d *draw) {
		bump := func(t, hours float64) float64 {
			return math.Exp(4 * (math.Cos(2*math.Pi*(d.timeOfDay(t)-hours*hour)) - 1))
		}
		d.observe(21, 5*minute, d.rough(0.06, func(t float64) float64 { return 1 + 3*bump(t, 7) + 5*bump(t, 19) }))
		d.value(d.at(1, 7)).near(4, 0.15)
		d.value(d.at(1, 13)).near(1.15, 0.25)
		d.value(d.at(1, 19)).near(6, 0.15)
	}},
	{"a region took another's traffic for two days last week", func(d *draw) {
		start := -d.between(5, 10)
		d.observe(28, 5*minute, d.rough(0.04, func(t float64) float64 { return (1 + 3*d.daylight(t)) * (1 + when(t > start && t < start+2, 1)) }))
		d.value(d.at(math.Ceil(start+15), 14)).near(4, 0.15)
		d.peak(1, 0.5).within(3.8, 5.2)
	}},
	{"Prometheus's head fills for two hours, and is cut back", func(d *draw) {
		last := -d.minutes(10*minute, 110*minute)
		d.observe(14, minute, d.noisy(0.02, func(t float64) float64 { return 10 + 0.1*t + since(t, last, 2*hour)/hour }))
		d.untilAbove(30, 13).within(7.5, 12)
	}},
	{"a rollout moves a twentieth of the nodes each day", func(d *draw) {
		ago := d.between(5, 12)
		d.observe(28, 5*minute, func(t float64) float64 { return 200 - 10*math.Ceil(max(t+ago, 0)) })
		d.untilBelow(30, 50).within(14-ago-1.5, 14-ago+2.5)
	}},
	{"a grant of GPU-hours is spent by day, faster since a team joined", func(d *draw) {
		ago, left := d.between(6, 12), d.between(10, 25)
		spent := func(t float64) float64 { return t + 0.12*math.Sin(2*math.Pi*t) }
		d.observe(60, hour, func(t float64) float64 { return 2*left - spent(t) - max(spent(t), spent(-ago)) })
		d.untilBelow(60, 0).near(left, 0.2)
	}},
	{"a utilisation reads a huge number at each driver restart", func(d *draw) {
		restarts := []float64{-d.minutes(15, 25), -d.minutes(5, 12), -d.minutes(hour, 2)}
		d.observe(28, 5*minute, d.noisy(1, func(t float64) float64 {
			for _, restart := range restarts {
				if ms(t) == ms(restart) {
					return math.MaxInt32
				}
			}
			return 40 + 40*d.daylight(t)
		}))
		d.value(d.at(1, 14)).near(80, 0.1)
		d.peak(7, 0.9).within(78, 105)
	}},
}
