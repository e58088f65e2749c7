package web

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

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
}

func newGate(maxConcurrent, maxQueued int, registerer prometheus.Registerer) *gate {
	g := &gate{running: make(chan struct{}, maxConcurrent), maxQueued: int64(maxQueued)}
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
	case <-ctx.Done():
		return fmt.Errorf("waiting behind other queries (--query.max-concurrency): %w", context.Cause(ctx))
	}
}

func (g *gate) leave() { <-g.running }
