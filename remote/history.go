package remote

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/prometheus/prometheus/model/labels"
	"golang.org/x/sync/errgroup"

	"prism/internal/history"
)

// inlineSamples is the size of a series that is quicker to decode than to hand to a goroutine.
const inlineSamples = 1000

// Read implements [history.Reader].
func (c *Client) Read(ctx context.Context, req history.Request, span history.Span, into *history.Builder) error {
	spent := &budget{client: c}
	limited := func(add func(labels.Labels, []history.Reading) error) resultSink {
		return resultSink{annotate: into.Annotate, add: func(lset labels.Labels, readings []history.Reading) error {
			return errors.Join(spent.spend(len(readings)), add(lset, readings), c.checkSeries(into.Len()))
		}}
	}
	probe := func() error {
		into.ExpectProbes()
		for _, run := range req.Probes() {
			if err := c.queryRun(ctx, req.Query(), run, limited(into.AddProbes)); err != nil {
				return err
			}
		}
		return nil
	}

	if !req.IsSelector() {
		// Probes go first: they are small, and show at once if there are too many series.
		if err := probe(); err != nil {
			return err
		}
		return c.queryRun(ctx, req.Expr, span.Steps(req.StepMs), limited(into.Add))
	}
	if !span.Tail {
		if err := c.refuseManySeries(ctx, req.Query(), span.ToMs); err != nil {
			return err
		}
	}
	return c.readRaw(ctx, func(external labels.Labels) error {
		return c.reduceRemoteRead(ctx, req.Matchers, span, external, limited(into.Add))
	}, func() error {
		if err := c.queryRaw(ctx, req.Query(), span, spent, limited(into.Add)); err != nil {
			return err
		}
		return probe()
	})
}

// refuseManySeries spares a selector that is over the limit from being read up to that limit.
func (c *Client) refuseManySeries(ctx context.Context, selector string, timeMs int64) error {
	err := c.queryAt(ctx, "count("+selector+")", timeMs, resultSink{
		add:      func(_ labels.Labels, count []history.Reading) error { return c.checkSeries(int(count[0].Value)) },
		annotate: func(_, _ []string) {},
	})
	if isUnavailable(err) {
		return nil // The read itself will tell whether this matters.
	}
	return err
}

// reduceRemoteRead decodes long series on all cores while the reply streams in.
func (c *Client) reduceRemoteRead(ctx context.Context, matchers []*labels.Matcher, span history.Span, external labels.Labels, sink resultSink) error {
	workers, workCtx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	readErr := c.remoteRead(workCtx, matchers, span, external, func(series rawSeries) error {
		if series.samples <= inlineSamples {
			return series.decode(sink.add)
		}
		workers.Go(func() error { return series.decode(sink.add) })
		return nil
	})
	err := workers.Wait()
	if err == nil {
		return readErr
	}
	if limit, ok := errors.AsType[*history.LimitError](err); ok {
		return limit
	}
	return &history.UpstreamError{Err: fmt.Errorf("the reply from /api/v1/read was malformed: %w", err)}
}
