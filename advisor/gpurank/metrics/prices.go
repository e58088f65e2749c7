// Package metrics joins the GPU ranking to Prometheus: prices go out as series, and a calibration
// run comes in from DCGM's.
package metrics

import (
	"context"
	"slices"
	"strconv"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"prism/advisor/gpurank/catalogue"
	"prism/internal/listed"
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
	count := int(max(last-first+1, 0))
	timeMs := func(i int) int64 { return (first + int64(i)) * minuteMs }
	var found []storage.Series
	for _, p := range q.prices.series {
		if labels.Selector(matchers).Matches(p.labels) {
			found = append(found, &storage.SeriesEntry{Lset: p.labels, SampleIteratorFn: func(chunkenc.Iterator) chunkenc.Iterator {
				return listed.Floats(count, timeMs, func(int) float64 { return p.usdPerHour })
			}})
		}
	}
	return listed.Series(found, nil)
}
