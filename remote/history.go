package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/prometheus/prometheus/model/labels"
	"golang.org/x/sync/errgroup"

	"prism/internal/history"
	"prism/internal/limits"
)

// inlineSamples is the size of a series that is quicker to decode than to hand to a goroutine.
const inlineSamples = 1000

// historyRead is the reading of one history, which may start again in another way.
type historyRead struct {
	*Client
	req   history.Request
	span  history.Span
	into  *history.Builder
	spent *budget
}

// Read implements [history.Reader].
func (c *Client) Read(ctx context.Context, req history.Request, span history.Span, into *history.Builder) error {
	if err := c.survey(ctx, req, span); err != nil {
		return err
	}
	r := &historyRead{Client: c, req: req, span: span, into: into}
	if req.IsSelector() {
		return r.selector(ctx)
	}
	if err := r.expression(ctx); err != nil {
		return err
	}
	return r.probe(ctx)
}

// begin drops what an earlier attempt has delivered.
func (r *historyRead) begin() resultSink {
	r.into.Reset()
	r.spent = &budget{client: r.Client}
	return r.limited(r.into.Add)
}

func (r *historyRead) limited(add func(labels.Labels, []history.Reading) error) resultSink {
	return resultSink{annotate: r.into.Annotate, add: func(lset labels.Labels, readings []history.Reading) error {
		return errors.Join(r.spent.spend(len(readings)), add(lset, readings), r.checkSeries(r.into.Active()))
	}}
}

func (r *historyRead) selector(ctx context.Context) error {
	return r.readRaw(ctx, func(known *abilities) error {
		return r.decodeRemoteRead(ctx, known, r.req.Matchers, r.span, batchReadings, r.begin().add)
	}, func() error {
		if err := r.queryRaw(ctx, queryOf(r.req), r.span, r.begin(), r.extremes()); err != nil {
			return err
		}
		return r.probe(ctx)
	})
}

func (r *historyRead) expression(ctx context.Context) error {
	run := r.span.Steps(r.req.ReadingStepMs())
	// Even a span without a step must show the upstream the caller's credentials.
	run.StartMs = min(run.StartMs, run.EndMs)
	byQuery := func() error { return r.queryRun(ctx, queryOf(r.req), run, r.begin()) }
	f, foldable := foldOf(r.req)
	if !foldable || r.span.Tail && !r.into.Folded() {
		return byQuery()
	}
	err := r.readRaw(ctx, func(known *abilities) error {
		if !r.span.Tail {
			err := r.refuseManySamples(ctx, history.Request{Matchers: f.matchers}, r.span)
			if _, tooMany := errors.AsType[*limits.Error](err); tooMany {
				return errCannotFold
			} else if err != nil {
				return err
			}
		}
		sink := r.begin()
		r.into.MarkFolded()
		return r.foldRun(ctx, known, f, run, sink)
	}, byQuery)
	if errors.Is(err, errCannotFold) || errors.Is(err, errPageTooLarge) {
		return byQuery()
	}
	return err
}

func (r *historyRead) probe(ctx context.Context) error {
	for _, run := range r.into.Probes() {
		if err := r.queryRun(ctx, queryOf(r.req), run, r.limited(r.into.AddProbes)); err != nil {
			return err
		}
	}
	return nil
}

// decodeRemoteRead decodes long series on all cores while the reply streams in. It gives each to add
// in batches of about so many readings.
func (c *Client) decodeRemoteRead(ctx context.Context, known *abilities, matchers []*labels.Matcher, span history.Span, batch int, add func(labels.Labels, []history.Reading) error) error {
	workers, workCtx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	decode := func(series rawSeries) error {
		var refused error
		err := series.decode(batch, func(lset labels.Labels, readings []history.Reading) error {
			refused = add(lset, readings)
			return refused
		})
		if err != nil && refused == nil {
			return &limits.UpstreamError{Err: fmt.Errorf("the reply from /api/v1/read was malformed: %w", err)}
		}
		return err
	}
	var inlineErr error
	readErr := c.remoteRead(workCtx, known, matchers, span, func(series rawSeries) error {
		if series.samples <= inlineSamples {
			inlineErr = decode(series)
			return inlineErr
		}
		workers.Go(func() error { return decode(series) })
		return nil
	})
	// The read's own error would blame the upstream for what stopped the decoding.
	return cmp.Or(workers.Wait(), inlineErr, readErr)
}
