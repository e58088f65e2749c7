package remote

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"prism/internal/history"
)

// Thanos keeps old data only downsampled, and serves that only when it is asked to. It then prefers
// it to raw data, whose detail it has lost, so it is asked to only where the finer data runs out.

const (
	// alwaysRawMs is the age below which nothing is downsampled: Thanos waits for blocks of 40 hours.
	alwaysRawMs = 36 * hourMs
	// sparsestMs is a window that holds a sample of a daily series.
	sparsestMs = 25 * hourMs
)

// coarser lists the resolutions of downsampled data, finest first.
var coarser = []int64{5 * minuteMs, hourMs}

func (q query) at(resolutionMs int64) query {
	q.resolutionMs = resolutionMs
	return q
}

func mayBeDownsampled(timeMs int64) bool { return timeMs < time.Now().UnixMilli()-alwaysRawMs }

// byResolution divides a span by the finest resolution that has data, and reads the parts in order.
func (c *Client) byResolution(ctx context.Context, q query, span history.Span, read func(query, history.Span) error) error {
	return c.fromResolution(ctx, q, coarser, span, read)
}

func (c *Client) fromResolution(ctx context.Context, q query, others []int64, span history.Span, read func(query, history.Span) error) error {
	if len(others) == 0 || !mayBeDownsampled(span.FromMs) {
		return read(q, span)
	}
	lackingMs, err := c.lastHourWithout(ctx, q, span)
	if err != nil {
		return err
	}
	for i, resolutionMs := range others {
		if lackingMs == span.FromMs {
			break
		}
		found, err := c.hasData(ctx, q.at(resolutionMs), lackingMs, sparsestMs)
		if err != nil {
			return err
		}
		if found {
			// The finer data begins somewhere in the next hour, all of which the coarser covers.
			older := history.Span{FromMs: span.FromMs, ToMs: min(lackingMs+hourMs, span.ToMs)}
			if err := c.fromResolution(ctx, q.at(resolutionMs), others[i+1:], older, read); err != nil {
				return err
			}
			span.FromMs = older.ToMs
			break
		}
	}
	return read(q, span)
}

// lastHourWithout finds the end of the empty hours that a span begins with, or returns its start.
// A later gap may mislead the search, which only makes more of the span be read at a coarser resolution.
func (c *Client) lastHourWithout(ctx context.Context, q query, span history.Span) (int64, error) {
	endOf := func(hour int64) int64 { return min(span.FromMs+hour*hourMs, span.ToMs) }
	lacking, having := int64(0), (span.LengthMs()+hourMs-1)/hourMs+1
	for hour := int64(1); lacking+1 < having; hour = (lacking + having) / 2 {
		found, err := c.hasData(ctx, q, endOf(hour), hourMs)
		if err != nil {
			return 0, err
		}
		if found {
			having = hour
		} else {
			lacking = hour
		}
	}
	return endOf(lacking), nil
}

// hasData reports whether the query's selectors have a sample in a window.
func (c *Client) hasData(ctx context.Context, q query, endMs, lengthMs int64) (bool, error) {
	series, err := c.estimateAt(ctx, q.overSelectors("or", func(selector string) string {
		return fmt.Sprintf("count(last_over_time(%s[%dms]))", selector, lengthMs)
	}), endMs)
	return series > 0, err
}

// downsampledAt returns the query at the resolution that a time is read at, unless that is raw.
func (c *Client) downsampledAt(ctx context.Context, q query, span history.Span) (query, bool, error) {
	if !mayBeDownsampled(span.FromMs) {
		return q, false, nil
	}
	// Each resolution falls back on the finer ones, so the first without data ends the search.
	finest := q
	for _, resolutionMs := range slices.Backward(slices.Concat([]int64{0}, coarser)) {
		found, err := c.hasData(ctx, q.at(resolutionMs), span.ToMs, max(span.LengthMs(), hourMs))
		if err != nil || !found {
			return finest, finest.resolutionMs > 0, err
		}
		finest = q.at(resolutionMs)
	}
	return q, false, nil
}

// queryExtremes reads the highest and lowest raw sample behind each downsampled one. Thanos keeps
// them beside the mean, and picks among the three by the function around the selector.
func (c *Client) queryExtremes(ctx context.Context, selector query, page history.Span, sink resultSink) error {
	// A downsampled sample lies just before a multiple of its resolution.
	run := page.Steps(selector.resolutionMs)
	if run.Len() == 0 {
		return nil
	}
	for _, function := range []string{"max_over_time", "min_over_time"} {
		if err := c.queryRange(ctx, selector.asking("%s(%s[%dms])", function, selector.expr, run.EveryMs), run, sink); err != nil {
			return err
		}
	}
	return nil
}

// extremes is the sink for a selector's extremes, which come without the metric's name. It is nil
// if the selector does not give that name.
func (r *historyRead) extremes() *resultSink {
	i := slices.IndexFunc(r.req.Matchers, func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual })
	if i < 0 {
		return nil
	}
	sink := r.limited(func(lset labels.Labels, extremes []history.Reading) error {
		return r.into.AddExtremes(labels.NewBuilder(lset).Set(model.MetricNameLabel, r.req.Matchers[i].Value).Labels(), extremes)
	})
	return &sink
}
