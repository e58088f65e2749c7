package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"prism/internal/history"
)

const (
	minuteMs = 60_000
	hourMs   = 60 * minuteMs
	dayMs    = 24 * hourMs

	// pagePoints is how many points the upstream should hold for one page, over all its series.
	// Prometheus takes some 150 bytes for each, with the reply's JSON.
	pagePoints = 1_000_000
	// samplesPerPoint is how many samples that are only scanned cost as much as a point that is held.
	samplesPerPoint = 8
	// maxPageSteps is within Prometheus's limit of 11,000.
	maxPageSteps = 10_000
	maxRawPageMs = 4 * dayMs
	// minRawPageMs holds a sample or so per series; a shorter page would not be lighter.
	minRawPageMs = 10_000
	// unweighedMs is a span so short that weighing it would cost about as much as reading it.
	unweighedMs = 30 * minuteMs
)

var errStepsMoved = errors.New("it has points at other times than were asked for")

// query is PromQL for the upstream's query API.
type query struct {
	expr string
	// selectors lists those in expr.
	selectors func() []string
	// resolutionMs, if set, is the coarsest downsampled data that may answer.
	resolutionMs int64
	// whole makes numberAt refuse an answer that warns of missing data.
	whole bool
}

func queryOf(req history.Request) query { return query{expr: req.Query(), selectors: req.Selectors} }

// asking is another expression over the same data.
func (q query) asking(format string, args ...any) query {
	q.expr = fmt.Sprintf(format, args...)
	return q
}

// overSelectors puts each selector into a format, and joins the results with an operator.
func (q query) overSelectors(operator string, format func(selector string) string) query {
	var parts []string
	for _, selector := range q.selectors() {
		parts = append(parts, format(selector))
	}
	q.expr = strings.Join(parts, " "+operator+" ")
	return q
}

func (c *Client) send(ctx context.Context, endpoint string, q query, form url.Values, sink resultSink) error {
	form.Set("query", q.expr)
	// Without this, VictoriaMetrics moves the steps of a range to suit its cache. Others ignore it.
	form.Set("nocache", "1")
	if q.resolutionMs > 0 {
		form.Set("max_source_resolution", model.Duration(q.resolutionMs*int64(time.Millisecond)).String())
	}
	req := formRequest(endpoint, form)
	// A query frontend's cache would hide late samples, and a store that has come back.
	req.header.Set("Cache-Control", "no-store")
	if c.opts.URL.Scheme == "http" {
		// An upstream that needs no TLS is near, and compressing a page would double its work.
		req.header.Set("Accept-Encoding", "identity")
	}
	return c.do(ctx, req, func(body *reply) error { return decodeResult(body, c.checkSize, sink) })
}

func (c *Client) queryAt(ctx context.Context, q query, timeMs int64, sink resultSink) error {
	return c.send(ctx, "query", q, url.Values{"time": {seconds(timeMs)}}, sink)
}

// numberAt evaluates an expression with at most one result.
func (c *Client) numberAt(ctx context.Context, q query, timeMs int64) (number float64, found bool, err error) {
	partial := false
	err = c.queryAt(ctx, q, timeMs, resultSink{
		add: func(_ labels.Labels, readings []history.Reading) error {
			number, found = readings[0].Value, true
			return nil
		},
		annotate: func(warnings, _ []string) { partial = history.LacksData(warnings) },
	})
	if partial && q.whole {
		err = errors.New(partialWarning)
	}
	return number, found, err
}

// estimateAt is numberAt with 0 for a refusal, since the read itself shows whether that matters.
func (c *Client) estimateAt(ctx context.Context, q query, timeMs int64) (float64, error) {
	if q.expr == "" {
		return 0, nil
	}
	number, _, err := c.numberAt(ctx, q, timeMs)
	if isUnavailable(err) {
		return 0, nil
	}
	return number, err
}

// queryRun evaluates an expression at each time of a run. The sink may see a point twice.
func (c *Client) queryRun(ctx context.Context, q query, run history.Run, sink resultSink) error {
	if run.Len() == 0 {
		return nil
	}
	// A query frontend rounds a range down to multiples of its step, but leaves instants alone.
	offSteps, singly := run.StartMs%run.EveryMs != 0, false
	read := func(q query, page history.Run, sink resultSink) error {
		if offSteps && !singly && page.Len() > 1 {
			err := c.queryRange(ctx, q, page, sink)
			if singly = errors.Is(err, errStepsMoved); !singly {
				return err
			}
		} else if !offSteps {
			return c.queryRange(ctx, q, page, sink)
		}
		for timeMs := page.StartMs; timeMs <= page.EndMs; timeMs += page.EveryMs {
			if err := c.queryAt(ctx, q, timeMs, sink); err != nil {
				return err
			}
		}
		return nil
	}
	whole := history.Span{FromMs: run.StartMs - 1, ToMs: run.EndMs}
	return c.byResolution(ctx, q, whole, func(q query, span history.Span) error {
		part := run.Within(span)
		span = history.Span{FromMs: part.StartMs - run.EveryMs, ToMs: part.EndMs}
		return pager{
			unitMs: run.EveryMs, longestMs: maxPageSteps * run.EveryMs,
			weigh: c.scale(ctx, q, span, samplesPerPoint, run.EveryMs),
			read:  counted(sink, func(page history.Span, sink resultSink) error { return read(q, part.Within(page), sink) }),
		}.run(span)
	})
}

func (c *Client) queryRange(ctx context.Context, q query, run history.Run, sink resultSink) error {
	form := url.Values{"start": {seconds(run.StartMs)}, "end": {seconds(run.EndMs)}, "step": {seconds(run.EveryMs)}}
	return c.send(ctx, "query_range", q, form, resultSink{annotate: sink.annotate, add: func(lset labels.Labels, readings []history.Reading) error {
		if (readings[0].TimeMs-run.StartMs)%run.EveryMs != 0 {
			return errStepsMoved
		}
		return sink.add(lset, readings)
	}})
}

// queryRaw reads a selector's raw samples in the span. Prometheus 2 includes a page's left edge, so
// the sink may see a sample twice, or one at span.FromMs. A sink for extremes, if there is one, gets
// those of each downsampled page ahead of its means.
func (c *Client) queryRaw(ctx context.Context, selector query, span history.Span, sink resultSink, extremes *resultSink) error {
	return c.byResolution(ctx, selector, span, func(q query, span history.Span) error {
		return pager{
			unitMs: minRawPageMs, longestMs: maxRawPageMs,
			weigh: c.scale(ctx, q, span, 1, 0),
			read: counted(sink, func(page history.Span, sink resultSink) error {
				if extremes != nil && q.resolutionMs > 0 {
					if err := c.queryExtremes(ctx, q, page, *extremes); err != nil {
						return err
					}
				}
				return c.queryAt(ctx, q.asking("%s[%dms]", q.expr, page.LengthMs()), page.ToMs, sink)
			}),
		}.run(span)
	})
}

// scale weighs a page by what the query touches in it, however small its result: a point for so
// many samples, and one for each step of each series, since Prometheus sets room aside for them all.
// Counting costs the upstream little memory, and a fraction of the page's time.
func (c *Client) scale(ctx context.Context, q query, whole history.Span, samples int, stepMs int64) func(history.Span) (float64, error) {
	if whole.LengthMs() <= max(unweighedMs, stepMs) {
		return nil
	}
	return func(page history.Span) (float64, error) {
		var steps int64
		if stepMs > 0 {
			steps = page.LengthMs() / stepMs
		}
		points, err := c.estimateAt(ctx, q.overSelectors("+", func(selector string) string {
			return fmt.Sprintf("(sum(count_over_time(%s[%dms]) / %d + %d) or vector(0))", selector, page.LengthMs(), samples, steps)
		}), page.ToMs)
		return points / pagePoints, err
	}
}

// counted gives a page the load of the points that it returned.
func counted(sink resultSink, read func(history.Span, resultSink) error) func(history.Span) (float64, error) {
	return func(page history.Span) (float64, error) {
		points := 0
		err := read(page, resultSink{annotate: sink.annotate, add: func(lset labels.Labels, readings []history.Reading) error {
			points += len(readings)
			return sink.add(lset, readings)
		}})
		return float64(points) / pagePoints, err
	}
}

func seconds(ms int64) string {
	return strconv.FormatFloat(float64(ms)/1000, 'f', -1, 64)
}
