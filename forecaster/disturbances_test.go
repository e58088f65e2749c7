package forecaster_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// growing is a store whose rate is 1 a day now. It may have had another, and may swing or be cleaned daily.
func (t trial) growing() metric {
	changed, before := t.now-t.duration(3*day, 9*day), []float64{0, 0.3, 3}[t.IntN(3)]
	line := func(at int64) float64 { return 200 + days(at-t.now) }
	wave, cleaned := t.dailyWave(), t.now-t.duration(7*hour, 17*hour)
	return []metric{
		func(at int64) float64 { return line(at) + (before-1)*days(min(at-changed, 0)) },
		func(at int64) float64 { return line(at) + 1.5*wave(at) },
		func(at int64) float64 { return line(at) + 3*days((at-cleaned+5*week)%day) },
	}[t.IntN(3)]
}

func TestGrowthGoesOnAfterAFreshDisturbance(t *testing.T) {
	// Each is given the value and the time since the disturbance ended.
	for name, disturbed := range map[string]func(v, size float64, sinceMs int64) float64{
		"a step": func(v, size float64, sinceMs int64) float64 { return v + size*progress(sinceMs, -1, 0) },
		"a bump": func(v, size float64, sinceMs int64) float64 {
			return v + size*(progress(sinceMs, -2*hour, 1-2*hour)-progress(sinceMs, -1, 0))
		},
		"an outage": func(v, _ float64, sinceMs int64) float64 {
			return v * (1 - progress(sinceMs, -2*hour, 1-2*hour) + progress(sinceMs, -1, 0))
		},
		"a gap": func(v, _ float64, sinceMs int64) float64 {
			if sinceMs < 0 && sinceMs > -7*hour {
				return math.NaN()
			}
			return v
		},
	} {
		t.Run(name, func(t *testing.T) {
			estimate(t, func(t trial) {
				used, ended, size := t.growing(), t.now-t.duration(15*minute, 6*hour), t.between(1, 8)
				seen := func(at int64) float64 { return disturbed(used(at), size, at-ended) }
				c := t.forecast(t.noisy(t.size(0.005, 0.05), seen), 4*week)
				require.InDelta(t, seen(t.now+4*day), c.Quantile(4*day, 0.5), 1)
			})
		})
	}
}
