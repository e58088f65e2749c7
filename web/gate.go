package web

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"prism/internal/caller"
)

const queueFlag = "--query.max-queued"

var errQueueFull = errors.New("too many forecasts are waiting; try again, add replicas, or raise " + queueFlag + " or --query.max-concurrency")

// gate bounds the forecasts that run and those that wait. Requests that pass through never enter it.
type gate struct {
	maxRunning, maxQueued int
	maxWait               time.Duration

	mu      sync.Mutex
	running int
	held    map[party]int
	// queue is in order of arrival.
	queue       []*waiter
	newestFirst bool
}

// party is whose turn it is: one caller at one address.
type party struct {
	host   string
	caller [sha256.Size]byte
}

func partyOf(ctx context.Context) party {
	host, _, _ := net.SplitHostPort(clientOf(ctx).address) // Clients without a port are one party.
	return party{host, caller.From(ctx).Key()}
}

type waiter struct {
	party
	admitted chan struct{}
}

func newGate(maxRunning, maxQueued int, maxWait time.Duration, registerer prometheus.Registerer) *gate {
	g := &gate{maxRunning: maxRunning, maxQueued: maxQueued, maxWait: maxWait, held: map[party]int{}}
	gauge := func(name, help string, count func() int) {
		promauto.With(registerer).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			g.mu.Lock()
			defer g.mu.Unlock()
			return float64(count())
		})
	}
	gauge("prism_queries_in_flight", "Queries that prism is evaluating.", func() int { return g.running })
	gauge("prism_queries_queued", "Queries that wait for their turn.", func() int { return len(g.queue) })
	return g
}

// enter waits for a turn, which lasts until leave is called.
func (g *gate) enter(ctx context.Context, who party) (leave func(), err error) {
	w := &waiter{who, make(chan struct{})}
	if !g.join(w) {
		return nil, errQueueFull
	}
	leave = func() { g.leave(w) }
	select {
	case <-w.admitted:
		return leave, nil
	case <-time.After(g.maxWait):
		err = fmt.Errorf("%w: the query waited behind others for all of --query.timeout; add replicas or raise --query.max-concurrency", context.DeadlineExceeded)
	case <-ctx.Done():
		err = fmt.Errorf("waiting behind other queries (--query.max-concurrency): %w", context.Cause(ctx))
	}
	leave()
	return nil, err
}

func (g *gate) join(w *waiter) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.running < g.maxRunning:
		g.admit(w)
	case len(g.queue) < g.maxQueued:
		g.queue = append(g.queue, w)
	default:
		return false
	}
	return true
}

func (g *gate) admit(w *waiter) {
	g.running++
	g.held[w.party]++
	close(w.admitted)
}

// leave gives up a place in the queue, or passes a turn on.
func (g *gate) leave(w *waiter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if place := slices.Index(g.queue, w); place >= 0 {
		g.queue = slices.Delete(g.queue, place, place+1)
		return
	}
	g.running--
	if g.held[w.party]--; g.held[w.party] == 0 {
		delete(g.held, w.party)
	}
	if len(g.queue) > 0 {
		place := g.next()
		g.admit(g.queue[place])
		g.queue = slices.Delete(g.queue, place, place+1)
	}
}

// next picks a query of the party that has the fewest turns. Among equals it takes the oldest and
// the newest by turns, so that a backlog neither holds up all who come after it nor waits for ever.
func (g *gate) next() (place int) {
	g.newestFirst = !g.newestFirst
	fewest := math.MaxInt
	for i, w := range g.queue {
		if held := g.held[w.party]; held < fewest || held == fewest && g.newestFirst {
			place, fewest = i, held
		}
	}
	return place
}
