// Package listed puts series and samples that are at hand, or computed as they are read, behind
// Prometheus's storage interfaces.
package listed

import (
	"sort"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/prometheus/prometheus/util/annotations"
)

// Series returns the series as a set, in their order.
func Series[S storage.Series](series []S, warnings annotations.Annotations) storage.SeriesSet {
	return &seriesSet[S]{rest: series, warnings: warnings}
}

type seriesSet[S storage.Series] struct {
	current  S
	rest     []S
	warnings annotations.Annotations
}

func (s *seriesSet[S]) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.current, s.rest = s.rest[0], s.rest[1:]
	return true
}

func (s *seriesSet[S]) At() storage.Series                { return s.current }
func (*seriesSet[S]) Err() error                          { return nil }
func (s *seriesSet[S]) Warnings() annotations.Annotations { return s.warnings }

// Floats walks samples that are known by their index, and whose times ascend. Unlike the library's
// list iterator, it allocates nothing for a sample.
func Floats(count int, timeMs func(index int) int64, value func(index int) float64) chunkenc.Iterator {
	return &iterator{index: -1, count: count, timeMs: timeMs, value: value}
}

type iterator struct {
	index, count int
	timeMs       func(index int) int64
	value        func(index int) float64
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
