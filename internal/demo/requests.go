package demo

import (
	"math"

	"github.com/prometheus/prometheus/model/labels"
)

// requestCounter counts requests that arrive with a weekly rhythm, and resets when its server restarts.
type requestCounter struct {
	seed int64
	// sums holds the requests of an undisturbed week up to each of its minutes.
	sums []float64
}

func newRequestCounter(seed int64, perSecond func(minute int64) float64) requestCounter {
	sums := make([]float64, week+1)
	for minute := range int64(week) {
		sums[minute+1] = sums[minute] + 60*perSecond(minute)
	}
	return requestCounter{seed, sums}
}

func (c requestCounter) value(minute int64) float64 {
	const uptime = 9*day + 7*hour
	restart := minute - (minute+c.seed*hour)%uptime
	return math.Floor(c.sinceEpoch(minute) - c.sinceEpoch(restart))
}

// sinceEpoch reads the sums by a clock that wanders but never runs backwards, which makes the
// rate noisy without adding up the noise of every minute.
func (c requestCounter) sinceEpoch(minute int64) float64 {
	clock := float64(minute) + 9*drift(c.seed, minute, 5*hour) + 0.8*drift(c.seed, minute, 37) + 0.08*jitter(c.seed, minute)
	whole, fraction := math.Modf(clock)
	weeks, i := int64(whole)/week, int64(whole)%week
	return float64(weeks)*c.sums[week] + c.sums[i] + fraction*(c.sums[i+1]-c.sums[i])
}

func requestMetrics() []metric {
	chat := newRequestCounter(40, func(minute int64) float64 { return 90 + 310*officeHours(minute) })
	embeddings := newRequestCounter(50, func(minute int64) float64 {
		return 30 + 40*officeHours(minute) + 160*plateau(minute, 1.5*hour, 3.5*hour, 15)
	})
	return []metric{{"requests_total", "counter", "Requests served by the inference pool.", func(int64, int64) []signal {
		return []signal{
			endless(labels.FromStrings("job", "gateway", "service", "chat"), chat.value),
			endless(labels.FromStrings("job", "gateway", "service", "embeddings"), embeddings.value),
		}
	}}}
}
