package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/prometheus/common/model"

	"prism/internal/caller"
	"prism/internal/history"
	"prism/internal/limits"
)

// answer refreshes the entry for a request, or fills it.
func (c *Cache) answer(ctx context.Context, key string, req history.Request) (*History, error) {
	for {
		if old, ok := c.memory.get(key); ok && c.usable(old, req) && c.stillHolds(ctx, key, req, old) {
			set, err := c.refresh(ctx, key, req, old)
			switch {
			case err == nil:
				c.metrics.requests.WithLabelValues("hit").Inc()
				c.renewEarly(ctx, key, req, old)
				return set, nil
			case ctx.Err() != nil:
				return nil, c.callerLeft(ctx)
			case !needsFill(err):
				return nil, err
			}
		}

		set, led, err := c.share(ctx, &c.fills, key, func() (*History, error) {
			// A fill may have finished since the lookup above.
			if old, ok := c.memory.get(key); ok && c.usable(old, req) {
				return nil, nil
			}
			if err := c.earlierRefusal(ctx, req); err != nil {
				return nil, err
			}
			if err := c.fillSlots.Acquire(ctx, 1); err != nil {
				return nil, c.callerLeft(ctx)
			}
			defer c.fillSlots.Release(1)
			return c.fill(ctx, key, req, time.Time{})
		})
		// Another request's fill was for other origins, but has probably left an entry to refresh.
		if (led && (set != nil || err != nil)) || isOutage(err) || ctx.Err() != nil {
			return set, err
		}
	}
}

// isOutage reports whether an error would befall any request, not just the one that met it.
func isOutage(err error) bool {
	upstream, ok := errors.AsType[*limits.UpstreamError](err)
	return errors.Is(err, errClosed) || (ok && upstream.Type == "" && (upstream.Status == 0 || upstream.Status >= http.StatusInternalServerError))
}

func (c *Cache) usable(e entry, req history.Request) bool {
	return c.opts.Now().Before(e.expires) && !e.watch.changed.Load() && e.set.Covers(req)
}

// needsFill reports whether a refresh failed because of what the entry holds. An entry keeps the
// series that have ended since it was filled, so it can pass a limit that a new one would not.
func needsFill(err error) bool {
	_, overLimit := errors.AsType[*limits.Error](err)
	return overLimit || errors.Is(err, history.ErrRewritten)
}

func (c *Cache) refresh(ctx context.Context, key string, req history.Request, old entry) (*History, error) {
	ctx, closeAccount := c.opts.Pool.Open(ctx)
	defer closeAccount()
	set, err := c.load(ctx, key, req, old.set)
	if needsFill(err) {
		c.memory.remove(key, old.filled)
	}
	if err == nil && !history.LacksData(set.Warnings) && c.isCurrent(key) {
		old.set = set
		c.memory.put(key, old)
	}
	return set, err
}

// fill makes a new entry, from a replica's that was filled after a given time or else from the
// upstream. It goes on when the caller leaves.
func (c *Cache) fill(callerCtx context.Context, key string, req history.Request, after time.Time) (*History, error) {
	ctx, cancel := c.detach(callerCtx, c.opts.FillTimeout)
	defer cancel()
	ctx, closeAccount := c.opts.Pool.Open(ctx)
	defer closeAccount()
	old, ok := c.memory.get(key)
	predecessor := old.watch
	if ok && (predecessor.changed.Load() || !c.opts.Now().Before(old.expires)) {
		after = old.filled
		c.memory.remove(key, old.filled) // Its memory is needed for its successor.
	}

	if c.valkey != nil {
		if shared, ok := c.valkey.get(ctx, key, after); ok && c.usable(shared, req) && c.stillHolds(ctx, key, req, shared) {
			if set, err := c.refresh(ctx, key, req, shared); !needsFill(err) {
				c.metrics.requests.WithLabelValues("valkey").Inc()
				return set, c.explain(ctx, err)
			}
		}
	}

	c.metrics.requests.WithLabelValues("miss").Inc()
	c.repeats.Note(caller.From(ctx), fmt.Sprint(req.Query(), req.StepMs, req.LengthMs))
	filled := c.opts.Now()
	set, err := c.load(ctx, key, req, nil)
	if err != nil {
		err = c.explain(ctx, err)
		if c.isCurrent(key) {
			c.noteRefusal(ctx, req, err)
		}
		return nil, err
	}
	c.memory.noteFill(key, set.Bytes())
	if history.LacksData(set.Warnings) || !c.isCurrent(key) {
		return set, nil
	}
	// The jitter keeps entries that were filled together from expiring together.
	fresh := entry{set: set, filled: filled, watch: newWatch(filled, predecessor), expires: filled.Add(c.opts.MaxAge - rand.N(c.opts.MaxAge/4+1))}
	c.memory.put(key, fresh)
	if c.valkey != nil {
		c.inBackground(func() { c.valkey.put(c.lifetime, key, fresh) })
	}
	return set, nil
}

// explain replaces the error of a fill's own context with its cause.
func (c *Cache) explain(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case c.lifetime.Err() != nil:
		return errClosed
	default:
		return &limits.UpstreamError{Type: "timeout", Err: fmt.Errorf(
			"reading the history from %s took over %s; check that it is healthy, shorten the history, or raise --cache.fill-timeout",
			c.reader.Name(), model.Duration(c.opts.FillTimeout))}
	}
}

// renewEarly refills an entry in the last tenth of its life, so that a caller with a short timeout
// never meets an expired one. It leaves alone an entry too large to be held twice.
func (c *Cache) renewEarly(ctx context.Context, key string, req history.Request, old entry) {
	due := old.expires.Sub(c.opts.Now()) < old.expires.Sub(old.filled)/10
	if !due || old.bytes > c.opts.MaxBytes/4 || !c.fillSlots.TryAcquire(1) {
		return
	}
	if !c.memory.claimRenewal(key) {
		c.fillSlots.Release(1)
		return
	}
	c.inBackground(func() {
		defer c.fillSlots.Release(1)
		if _, err := c.fill(ctx, key, req, old.filled); err != nil {
			c.opts.Logger.Debug("Renewing a history failed", "err", err)
		}
	})
}

func (c *Cache) inBackground(work func()) {
	if !c.begin() {
		return
	}
	go func() {
		defer c.work.Done()
		_, _ = c.guard(func() (*History, error) {
			work()
			return nil, nil
		})
	}()
}

// load reads what the base lacks, which is everything if it is nil.
func (c *Cache) load(ctx context.Context, key string, req history.Request, base *History) (*History, error) {
	opts := history.LoadOptions{
		OverlapMs: c.opts.Overlap.Milliseconds(),
		TooLarge:  c.tooLarge,
		Grow:      func(bytes int64) error { return limits.Take(ctx, bytes) },
	}
	if base != nil {
		opts.Base = base.Set
	}
	set, err := history.Load(ctx, c.reader, req, opts)
	if err != nil {
		return nil, err
	}
	return keeper{
		roomBytes: c.opts.MaxBytes / 3,
		reserve:   func(bytes int64) bool { return c.memory.reserve(key, bytes) },
		onFit:     func(took time.Duration) { c.metrics.fitDuration.Observe(took.Seconds()) },
	}.keep(set, req, base), nil
}
