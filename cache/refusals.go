package cache

import (
	"context"
	"errors"
	"time"

	"prism/internal/history"
	"prism/internal/limits"
)

const (
	// refusalLife spares the upstream a dashboard's retries, and lets a query through soon after it has shrunk.
	refusalLife = 10 * time.Minute
	maxRefusals = 1024
)

// refusal is a full read that failed, as it probably would again.
type refusal struct {
	// repeat returns the failure without making the read, or nil once that is worth another try.
	repeat  func(context.Context) error
	expires time.Time
	// rangeMs is the time from the request's first origin to its last. A shorter range needs less.
	rangeMs int64
}

func rangeMs(req history.Request) int64 { return req.Origins.LastMs - req.Origins.FirstMs }

// refusalKey stays the same while series come and go.
func (c *Cache) refusalKey(ctx context.Context, req history.Request) string {
	if req.Unnarrowed != "" {
		req.Matchers, req.Expr = nil, req.Unnarrowed
	}
	return c.keyOf(ctx, req)
}

// repeaterOf returns nil for a failure that says nothing about the next read.
func repeaterOf(req history.Request, err error) func(context.Context) error {
	if limit, ok := errors.AsType[*limits.Error](err); ok {
		return func(context.Context) error { return limit }
	}
	upstream, ok := errors.AsType[*limits.UpstreamError](err)
	switch {
	case !ok:
		return nil
	case req.Optional && upstream.Type == "timeout":
		// Waiting for it again would hold up each answer that can do without it.
		return func(context.Context) error { return upstream }
	default:
		// An upstream in trouble refuses in the same words, and must be read as soon as it recovers.
		return upstream.Again
	}
}

func (c *Cache) noteRefusal(ctx context.Context, req history.Request, err error) {
	if repeat := repeaterOf(req, err); repeat != nil {
		// A range that moves with the clock varies by up to a step.
		c.refusals.Add(c.refusalKey(ctx, req), refusal{repeat, c.opts.Now().Add(refusalLife), rangeMs(req) - req.Origins.EveryMs})
	}
}

func (c *Cache) earlierRefusal(ctx context.Context, req history.Request) error {
	key := c.refusalKey(ctx, req)
	r, ok := c.refusals.Get(key)
	if !ok || !c.opts.Now().Before(r.expires) || rangeMs(req) < r.rangeMs {
		return nil
	}
	err := r.repeat(ctx)
	if err == nil {
		c.refusals.Remove(key)
	} else if ctx.Err() != nil {
		return c.callerLeft(ctx)
	}
	return err
}
