package demo

import (
	"math"
	"sort"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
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
	return newIterator(int(s.last-s.first+1),
		func(i int) int64 { return (s.first + int64(i)) * minuteMs },
		func(i int) float64 {
			if minute := s.first + int64(i); minute < s.ends {
				return s.value(minute)
			}
			return math.Float64frombits(value.StaleNaN)
		})
}

// iterator walks float samples that are known by their index.
type iterator struct {
	index, count int
	timeMs       func(index int) int64
	value        func(index int) float64
}

func newIterator(count int, timeMs func(int) int64, value func(int) float64) *iterator {
	return &iterator{index: -1, count: count, timeMs: timeMs, value: value}
}

func (it *iterator) Next() chunkenc.ValueType {
	it.index++
	return it.valueType()
}

//nolint:govet // The signature is chunkenc.Iterator's, not io.Seeker's.
func (it *iterator) Seek(timeMs int64) chunkenc.ValueType {
	from := max(it.index, 0)
	it.index = from + sort.Search(it.count-from, func(i int) bool { return it.timeMs(from+i) >= timeMs })
	return it.valueType()
}

func (it *iterator) valueType() chunkenc.ValueType {
	if it.index >= it.count {
		return chunkenc.ValNone
	}
	return chunkenc.ValFloat
}

func (it *iterator) At() (int64, float64) { return it.AtT(), it.value(it.index) }
func (it *iterator) AtT() int64           { return it.timeMs(it.index) }
func (*iterator) AtST() int64             { return 0 }
func (*iterator) Err() error              { return nil }

func (it *iterator) AtHistogram(*histogram.Histogram) (int64, *histogram.Histogram) {
	return it.AtT(), nil
}

func (it *iterator) AtFloatHistogram(*histogram.FloatHistogram) (int64, *histogram.FloatHistogram) {
	return it.AtT(), nil
}
