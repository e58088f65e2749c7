package remote

import (
	"context"
	"fmt"

	"github.com/prometheus/prometheus/model/labels"

	"prism/internal/history"
)

const (
	// densityProbes is at how many times the rate of samples is measured, over densityWindowMs each.
	densityProbes   = 4
	densityWindowMs = 300_000
	// An estimate refuses a read only if it is this far over the limit.
	estimateMargin = 1.2
)

// survey spares a full read that is over a limit from being made up to that limit. It returns the
// number of series at the span's end, or 0 if it has not asked.
func (c *Client) survey(ctx context.Context, req history.Request, span history.Span) (int, error) {
	if span.Tail || !req.IsSelector() && req.Origins.FirstMs == req.Origins.LastMs {
		return 0, nil
	}
	count, err := c.numberAt(ctx, "count("+req.Query()+")", span.ToMs)
	if err != nil {
		return 0, err
	}
	series := int(count)
	if err := c.checkSeries(series); err != nil {
		return 0, err
	}
	if req.MostSeries > 0 && series > req.MostSeries {
		return 0, history.ErrManySeries
	}
	// Hardly anything is sampled more than once a second.
	if req.IsSelector() && count*float64(span.ToMs-span.FromMs)/1000 > float64(c.opts.MaxSamples) {
		return series, c.refuseManySamples(ctx, req.Query(), span)
	}
	return series, nil
}

// refuseManySamples looks ever further back, since series may be young or the upstream's retention short.
func (c *Client) refuseManySamples(ctx context.Context, selector string, span history.Span) error {
	lengthMs := span.ToMs - span.FromMs
	if lengthMs < densityProbes*densityWindowMs {
		return nil
	}
	expr := fmt.Sprintf("sum(count_over_time(%s[%dms]))", selector, densityWindowMs)
	for part := int64(1); part <= densityProbes; part++ {
		// Each probe stands for the time from there to the span's end.
		backMs := (lengthMs - densityWindowMs) / densityProbes * part
		samples, err := c.numberAt(ctx, expr, span.ToMs-backMs)
		perMs := samples / densityWindowMs
		switch limit := estimateMargin * float64(c.opts.MaxSamples); {
		case err != nil || perMs*float64(lengthMs) <= limit:
			return err
		case perMs*float64(backMs) > limit:
			return c.tooManySamples()
		}
	}
	return nil
}

// numberAt evaluates an aggregation. It gives 0 if the upstream will not, as the read itself shows whether that matters.
func (c *Client) numberAt(ctx context.Context, expr string, timeMs int64) (number float64, err error) {
	err = c.queryAt(ctx, expr, timeMs, resultSink{
		add: func(_ labels.Labels, readings []history.Reading) error {
			number = readings[0].Value
			return nil
		},
		annotate: func(_, _ []string) {},
	})
	if isUnavailable(err) {
		return 0, nil
	}
	return number, err
}
