package web

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const queueFlag = "--query.max-queued"

var errQueueFull = errors.New("too many forecasts are waiting; try again, add replicas, or raise " + queueFlag + " or --query.max-concurrency")

// gate bounds the forecasts that run and those that wait. Requests that pass through never enter it.
type gate struct {
	running   chan struct{}
	queued    atomic.Int64
	maxQueued int64
	maxWait   time.Duration
}

func newGate(maxConcurrent, maxQueued int, maxWait time.Duration, registerer prometheus.Registerer) *gate {
	g := &gate{running: make(chan struct{}, maxConcurrent), maxQueued: int64(maxQueued), maxWait: maxWait}
	promauto.With(registerer).NewGaugeFunc(
		prometheus.GaugeOpts{Name: "prism_queries_in_flight", Help: "Queries that prism is evaluating."},
		func() float64 { return float64(len(g.running)) })
	promauto.With(registerer).NewGaugeFunc(
		prometheus.GaugeOpts{Name: "prism_queries_queued", Help: "Queries that wait for their turn."},
		func() float64 { return float64(g.queued.Load()) })
	return g
}

func (g *gate) enter(ctx context.Context) error {
	select {
	case g.running <- struct{}{}:
		return nil
	default:
	}
	defer g.queued.Add(-1)
	if g.queued.Add(1) > g.maxQueued {
		return errQueueFull
	}
	select {
	case g.running <- struct{}{}:
		return nil
	case <-time.After(g.maxWait):
		return fmt.Errorf("%w: the query waited behind others for all of --query.timeout; add replicas or raise --query.max-concurrency", context.DeadlineExceeded)
	case <-ctx.Done():
		return fmt.Errorf("waiting behind other queries (--query.max-concurrency): %w", context.Cause(ctx))
	}
}

func (g *gate) leave() { <-g.running }
