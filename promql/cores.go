package promql

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// turnLength is how long a worker keeps a core while others wait for one.
const turnLength = time.Millisecond

// turn is a worker's claim on one of the engine's cores. Taking turns by time gives a rule or a
// small panel its share, however long the series of other queries take.
type turn struct {
	cores chan struct{}
	// since is zero while the worker has no core.
	since time.Time
}

// keep returns once the worker has a core, after letting others go first if its turn is over.
func (t *turn) keep(ctx context.Context) error {
	if err := ctx.Err(); err != nil || !t.since.IsZero() && time.Since(t.since) < turnLength {
		return err
	}
	t.end()
	select {
	case t.cores <- struct{}{}:
		t.since = time.Now()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) end() {
	if !t.since.IsZero() {
		t.since = time.Time{}
		<-t.cores
	}
}

// inParallel does the jobs 0 to count-1 on as many workers as there are cores, each made by newWorker.
// A long job should keep its turn as it goes.
func (e *Engine) inParallel(ctx context.Context, count int, newWorker func(*turn) func(job int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(cap(e.cores), count) {
		group.Go(recovering(func() error {
			t := &turn{cores: e.cores}
			defer t.end()
			work := newWorker(t)
			for job := int(next.Add(1)) - 1; job < count; job = int(next.Add(1)) - 1 {
				if err := t.keep(ctx); err != nil {
					return err
				}
				if err := work(job); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return group.Wait()
}
