package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/util/annotations"

	"prism/internal/history"
)

// collector joins the pages of a query in memory.
type collector struct {
	spent       *budget
	series      map[string]*promql.Series
	annotations annotations.Annotations
}

func newCollector(spent *budget) *collector {
	return &collector{spent: spent, series: map[string]*promql.Series{}}
}

func (c *collector) sink(ctx context.Context) resultSink {
	add := func(lset labels.Labels, readings []history.Reading) error { return c.add(ctx, lset, readings) }
	return resultSink{add: add, annotate: c.annotate}
}

func keyOf(lset labels.Labels) string { return string(lset.Bytes(nil)) }

func (c *collector) add(ctx context.Context, lset labels.Labels, readings []history.Reading) error {
	key := keyOf(lset)
	series := c.series[key]
	if series == nil {
		series = &promql.Series{Metric: lset}
		c.series[key] = series
	}
	series.Floats = slices.Grow(series.Floats, len(readings))
	for _, r := range readings {
		if n := len(series.Floats); n == 0 || r.TimeMs > series.Floats[n-1].T {
			series.Floats = append(series.Floats, promql.FPoint{T: r.TimeMs, F: r.Value})
		}
	}
	return errors.Join(
		c.spent.client.checkSeries(len(c.series)),
		c.spent.spend(len(readings)),
		c.spent.hold(ctx, int64(len(readings))*int64(unsafe.Sizeof(promql.FPoint{}))),
	)
}

func (c *collector) annotate(warnings, infos []string) {
	for _, text := range warnings {
		c.annotations.Add(errors.New(text))
	}
	for _, text := range infos {
		text = strings.TrimPrefix(text, annotations.PromQLInfo.Error()+": ")
		c.annotations.Add(fmt.Errorf("%w: %s", annotations.PromQLInfo, text))
	}
}

func (c *collector) matrix() promql.Matrix {
	matrix := make(promql.Matrix, 0, len(c.series))
	for _, series := range c.series {
		matrix = append(matrix, *series)
	}
	slices.SortFunc(matrix, func(a, b promql.Series) int { return labels.Compare(a.Metric, b.Metric) })
	return matrix
}
