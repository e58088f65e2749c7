package forecaster_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// service is a load near 100, with or without a daily rhythm.
func (t trial) service() metric {
	wave, swing := t.dailyWave(), float64(t.IntN(2))*t.between(0, 25)
	return func(at int64) float64 { return 100 + swing*wave(at) }
}

// Prometheus keeps 15 days by default, so a weekly shape often rests on one or two weeks.
func TestLastWeeksIncidentIsNotReplayed(t *testing.T) {
	estimate(t, func(t trial) {
		usual := t.service()
		start, length := t.now-week+t.duration(hour, 20*hour), t.duration(hour, 14*hour)
		factor := []float64{0, t.between(0, 0.3), t.between(2, 6)}[t.IntN(3)]
		c := t.forecast(t.noisy(t.size(0.5, 6), func(at int64) float64 {
			if at >= start && at < start+length {
				return factor * usual(at)
			}
			return usual(at)
		}), t.duration(week, 3*week))
		anniversary := start + week - t.now
		require.Less(t, t.meanMiss(c, usual, anniversary, anniversary+length), 0.1*100*math.Abs(factor-1))
	})
}

func TestOnePastWeekendIsEnough(t *testing.T) {
	estimate(t, func(t trial) {
		load, saturday, weekend := t.workweek()
		c := t.forecast(t.noisy(t.size(0.005, 0.08), load), t.duration(8*day, 13*day))
		noon := saturday - t.now + 12*hour
		require.Less(t, t.meanMiss(c, load, noon-3*hour, noon+3*hour), 0.25*(1-weekend))
	})
}

func TestAWeeklyJobCountsOnceItHasRunTwice(t *testing.T) {
	estimate(t, func(t trial) {
		usual, height := t.service(), t.between(300, 600)
		start, length := (t.now+t.duration(hour, 14*hour))/step*step, t.duration(30*minute, 6*hour)
		load := func(at int64) float64 {
			if (at-start+10*week)%week < length {
				return usual(at) + height
			}
			return usual(at)
		}
		c := t.forecast(t.noisy(t.size(0.5, 6), load), t.duration(15*day, 3*week))
		ahead := start - t.now
		require.Less(t, t.meanMiss(c, load, ahead, ahead+length-step), 0.25*height)
		require.Greater(t, c.BurstProbability(ahead+length, 100+0.6*height), 0.6)
	})
}

func TestAFreshOutageIsExpectedToEnd(t *testing.T) {
	estimate(t, func(t trial) {
		usual, since := t.service(), t.now-t.duration(5*minute, 30*minute)
		load := t.noisy(t.size(0.5, 6), usual)
		c := t.forecast(func(at int64) float64 {
			if at >= since {
				return 0
			}
			return load(at)
		}, t.duration(week, 4*week))
		require.Less(t, t.meanMiss(c, usual, 12*hour, day), 25.0)
	})
}
