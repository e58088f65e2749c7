package demo

import (
	"math"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"prism/internal/listed"
)

// signal is a series that is computed as it is read.
type signal struct {
	labels labels.Labels
	// first and last bound the minutes to read, and ends is the minute of the stale marker.
	first, last, ends int64
	value             func(minute int64) float64
}

func endless(set labels.Labels, value func(minute int64) float64) signal {
	return signal{labels: set, ends: math.MaxInt64, value: value}
}

// podLives cuts an endless signal into one series per pod, as Kubernetes service discovery does.
func podLives(s signal, label, prefix string, lifetime, phase, first, last int64) []signal {
	var lives []signal
	for life := (first - 1 + phase) / lifetime; life <= (last+phase)/lifetime; life++ {
		pod := s
		pod.first = life*lifetime - phase
		pod.ends = pod.first + lifetime
		pod.labels = labels.NewBuilder(s.labels).Set(label, prefix+"-"+podSuffix(phase, life)).Labels()
		lives = append(lives, pod)
	}
	return lives
}

func podSuffix(seed, life int64) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	suffix, bits := make([]byte, 5), hash(seed, life)
	for i := range suffix {
		suffix[i] = alphabet[bits%uint64(len(alphabet))]
		bits /= uint64(len(alphabet))
	}
	return string(suffix)
}

func (s signal) Labels() labels.Labels { return s.labels }

func (s signal) Iterator(chunkenc.Iterator) chunkenc.Iterator {
	return listed.Floats(int(s.last-s.first+1),
		func(i int) int64 { return (s.first + int64(i)) * minuteMs },
		func(i int) float64 {
			if minute := s.first + int64(i); minute < s.ends {
				return s.value(minute)
			}
			return math.Float64frombits(value.StaleNaN)
		})
}
