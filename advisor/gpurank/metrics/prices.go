// Package metrics joins the GPU ranking to Prometheus: prices go out as series, and a calibration
// run comes in from DCGM's.
package metrics

import (
	"context"
	"slices"
	"strconv"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/prometheus/prometheus/tsdb/chunks"
	"github.com/prometheus/prometheus/util/annotations"

	"prism/advisor/gpurank/catalogue"
)

// PriceMetric is the name of the price series.
const PriceMetric = "prism_instance_price_dollars_per_hour"

const (
	minuteMs = 60_000
	// Prices have a sample each minute from 1970 to this time, in 2286.
	lastSampleMs = 1e13
)

// Prices serves a catalogue as constant series. They reach into the future, where forecasts lie.
type Prices struct {
	series []price // sorted by labels
}

type price struct {
	labels     labels.Labels
	usdPerHour float64
}

// NewPrices makes one series of each instance.
func NewPrices(c *catalogue.Catalogue) *Prices {
	p := &Prices{}
	for _, i := range c.Instances {
		// "instance" would collide with the label that Prometheus gives to every target.
		set := labels.FromStrings("__name__", PriceMetric, "cloud", i.Cloud, "instance_type", i.Name, "region", i.Region,
			"gpu_model", i.GPU.Name, "gpu_count", strconv.Itoa(i.Count), "price_date", i.PriceDate)
		p.series = append(p.series, price{set.WithoutEmpty(), i.USDPerHour})
	}
	slices.SortFunc(p.series, func(a, b price) int { return labels.Compare(a.labels, b.labels) })
	return p
}

// Serves reports whether the metric is the prices'.
func (*Prices) Serves(metricName string) bool { return metricName == PriceMetric }

// Querier implements [storage.Queryable].
func (p *Prices) Querier(minMs, maxMs int64) (storage.Querier, error) {
	return priceQuerier{Querier: storage.NoopQuerier(), prices: p, minMs: minMs, maxMs: maxMs}, nil
}

type priceQuerier struct {
	storage.Querier
	prices       *Prices
	minMs, maxMs int64
}

func (q priceQuerier) Select(_ context.Context, _ bool, _ *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	first := (min(max(q.minMs, 0), lastSampleMs) + minuteMs - 1) / minuteMs
	last := min(q.maxMs, lastSampleMs) / minuteMs
	set := &seriesList{}
	for _, p := range q.prices.series {
		if !labels.Selector(matchers).Matches(p.labels) {
			continue
		}
		samples := everyMinute{first: first, count: int(max(last-first+1, 0)), value: p.usdPerHour}
		set.rest = append(set.rest, &storage.SeriesEntry{
			Lset:             p.labels,
			SampleIteratorFn: func(chunkenc.Iterator) chunkenc.Iterator { return storage.NewListSeriesIterator(samples) },
		})
	}
	return set
}

type seriesList struct {
	current storage.Series
	rest    []storage.Series
}

func (l *seriesList) Next() bool {
	if len(l.rest) == 0 {
		return false
	}
	l.current, l.rest = l.rest[0], l.rest[1:]
	return true
}

func (l *seriesList) At() storage.Series              { return l.current }
func (*seriesList) Err() error                        { return nil }
func (*seriesList) Warnings() annotations.Annotations { return nil }

// everyMinute makes up its samples as they are read.
type everyMinute struct {
	first int64
	count int
	value float64
}

func (e everyMinute) Len() int { return e.count }
func (e everyMinute) Get(i int) chunks.Sample {
	return sample{(e.first + int64(i)) * minuteMs, e.value}
}

type sample struct {
	timeMs int64
	value  float64
}

func (s sample) T() int64                    { return s.timeMs }
func (sample) ST() int64                     { return 0 }
func (s sample) F() float64                  { return s.value }
func (sample) H() *histogram.Histogram       { return nil }
func (sample) FH() *histogram.FloatHistogram { return nil }
func (sample) Type() chunkenc.ValueType      { return chunkenc.ValFloat }
func (s sample) Copy() chunks.Sample         { return s }
