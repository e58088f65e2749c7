package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"prism/internal/history"
	"prism/internal/limits"
	"prism/internal/listed"
)

// windowSampleBytes is a sample in the buffers into which the engine decodes one series at a time.
const windowSampleBytes = 100

var errNoLabelLookups = errors.New("label lookups are passed through to the upstream, not read from it")

// Querier implements [storage.Queryable] with the upstream's raw series.
func (c *Client) Querier(mint, maxt int64) (storage.Querier, error) {
	return &querier{client: c, spent: &budget{client: c}, mint: mint, maxt: maxt}, nil
}

type querier struct {
	client     *Client
	spent      *budget
	mint, maxt int64
}

func (*querier) LabelValues(context.Context, string, *storage.LabelHints, ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	return nil, nil, errNoLabelLookups
}

func (*querier) LabelNames(context.Context, *storage.LabelHints, ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	return nil, nil, errNoLabelLookups
}

func (*querier) Close() error { return nil }

// Select always sorts. As in the TSDB, the hints' range overrides the querier's.
func (q *querier) Select(ctx context.Context, _ bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	span := history.Span{FromMs: max(q.mint, math.MinInt64+1) - 1, ToMs: q.maxt}
	if hints != nil {
		span = history.Span{FromMs: max(hints.Start, math.MinInt64+1) - 1, ToMs: hints.End}
	}
	var series []storage.Series
	var notes annotations.Annotations
	err := q.client.readRaw(ctx, func(known *abilities) (err error) {
		series, err = q.selectByRemoteRead(ctx, matchers, span, known)
		return err
	}, func() (err error) {
		series, notes, err = q.selectByQuery(ctx, matchers, span, hints)
		return err
	})
	if err != nil {
		return storage.ErrSeriesSet(err)
	}
	return listed.Series(series, notes)
}

func (q *querier) selectByRemoteRead(ctx context.Context, matchers []*labels.Matcher, span history.Span, known *abilities) ([]storage.Series, error) {
	var all []storage.Series
	longest := 0
	err := q.client.remoteRead(ctx, known, matchers, span, func(series rawSeries) error {
		all, longest = append(all, series), max(longest, series.samples)
		bytes := series.bytes + int64(series.labels.ByteSize()) + int64(len(series.chunks))*chunkOverheadBytes
		return errors.Join(q.client.checkSeries(len(all)), q.spent.spend(series.samples), q.spent.hold(ctx, bytes))
	})
	if err == nil {
		err = limits.Take(ctx, int64(longest)*windowSampleBytes)
	}
	// Removing external labels can change the order.
	slices.SortFunc(all, func(a, b storage.Series) int { return labels.Compare(a.Labels(), b.Labels()) })
	return all, err
}

func (q *querier) selectByQuery(ctx context.Context, matchers []*labels.Matcher, span history.Span, hints *storage.SelectHints) ([]storage.Series, annotations.Annotations, error) {
	selector := queryOf(history.Request{Matchers: matchers})
	raw := newCollector(q.spent)
	if err := q.client.queryRaw(ctx, selector, span, raw.sink(ctx), nil); err != nil {
		return nil, nil, err
	}

	// A range selector shows no stale markers, and only an instant selector needs them.
	probes := newCollector(q.spent)
	var steps history.Run
	markStale := hints != nil && hints.Range == 0 && len(raw.series) > 0
	if markStale {
		steps = evaluationSteps(span, hints.Step)
		if err := q.client.queryRun(ctx, selector, steps, probes.sink(ctx)); err != nil {
			return nil, nil, err
		}
	}

	var all []storage.Series
	for _, series := range raw.matrix() {
		if slices.ContainsFunc(series.Floats, func(p promql.FPoint) bool { return history.IsHistogram(p.F) }) {
			return nil, nil, fmt.Errorf("%s holds native histograms, which can only be read beside a prism function by remote read; "+
				"query it separately, or move it inside the call", series.Metric)
		}
		if markStale {
			present := cmp.Or(probes.series[keyOf(series.Metric)], &promql.Series{})
			series.Floats = withStaleMarkers(series.Floats, present.Floats, steps)
		}
		all = append(all, promql.NewStorageSeries(series))
	}
	return all, raw.annotations, nil
}

// evaluationSteps works out when the engine looks at an instant selector. It is exact for the
// default lookback outside a subquery; elsewhere a series may end up to a step late.
func evaluationSteps(span history.Span, stepMs int64) history.Run {
	if stepMs <= 0 {
		return history.Run{StartMs: span.ToMs, EndMs: span.ToMs, EveryMs: history.LookbackMs}
	}
	return history.Run{StartMs: min(span.FromMs+history.LookbackMs, span.ToMs), EndMs: span.ToMs, EveryMs: stepMs}
}

// withStaleMarkers ends a series at each step where its last sample is fresh, yet it was not present.
func withStaleMarkers(samples, present []promql.FPoint, steps history.Run) []promql.FPoint {
	marked := make([]promql.FPoint, 0, len(samples)+1)
	for timeMs := steps.StartMs; timeMs <= steps.EndMs; timeMs += steps.EveryMs {
		for ; len(samples) > 0 && samples[0].T <= timeMs; samples = samples[1:] {
			marked = append(marked, samples[0])
		}
		for len(present) > 0 && present[0].T < timeMs {
			present = present[1:]
		}
		if len(marked) == 0 || (len(present) > 0 && present[0].T == timeMs) {
			continue
		}
		last := marked[len(marked)-1]
		fresh := last.T < timeMs && timeMs-last.T < history.LookbackMs
		if fresh && !value.IsStaleNaN(last.F) {
			marked = append(marked, promql.FPoint{T: timeMs, F: math.Float64frombits(value.StaleNaN)})
		}
	}
	return append(marked, samples...)
}
