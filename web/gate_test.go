package web

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
)

const heavyQuery = 10 * time.Second

// waitFor returns how long a query that lasts some time waited for its turn.
func waitFor(t *testing.T, g *gate, host string, lasts time.Duration) time.Duration {
	start := time.Now()
	leave, err := g.enter(t.Context(), party{host: host})
	if err != nil {
		t.Error(err)
		return 0
	}
	defer leave()
	defer time.Sleep(lasts)
	return time.Since(start)
}

func TestAQueryDoesNotWaitOutABacklog(t *testing.T) {
	for name, hostOf := range map[string]func(int) string{
		"of another caller": func(int) string { return "heavy" },
		"of many others":    func(i int) string { return fmt.Sprint(i) },
		"of its own caller": func(int) string { return "light" },
	} {
		synctest.Test(t, func(t *testing.T) {
			g := newGate(DefaultMaxConcurrent, DefaultMaxQueued, time.Hour, prometheus.NewRegistry())
			var heavy sync.WaitGroup
			defer heavy.Wait()
			for i := range 200 {
				heavy.Go(func() { waitFor(t, g, hostOf(i), heavyQuery) })
			}
			synctest.Wait()
			require.LessOrEqual(t, waitFor(t, g, "light", 0), heavyQuery, name)
		})
	}
}

func TestAnOldQueryIsNotPassedOverForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(1, DefaultMaxQueued, time.Hour, prometheus.NewRegistry())
		var queries sync.WaitGroup
		defer queries.Wait()
		for i := range 100 {
			queries.Go(func() {
				if waited := waitFor(t, g, "one", heavyQuery); waited > time.Duration(2*i)*heavyQuery {
					t.Errorf("query %d waited for %s", i, waited)
				}
			})
			time.Sleep(heavyQuery / 3)
		}
	})
}

func TestQueriesThatGiveUpLeaveEveryTurnFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const turns = 3
		g, random := newGate(turns, 50, 20*time.Second, prometheus.NewRegistry()), rand.New(rand.NewPCG(1, 1))
		var queries sync.WaitGroup
		var running atomic.Int64
		for range 500 {
			who, patience := party{host: fmt.Sprint(random.IntN(5))}, time.Duration(random.IntN(30))*time.Second
			queries.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if leave, err := g.enter(ctx, who); err == nil {
					defer leave()
					defer running.Add(-1)
					if running.Add(1) > turns {
						t.Error("too many queries run at once")
					}
					time.Sleep(2 * time.Second)
				}
			})
			time.Sleep(time.Duration(random.IntN(3)/2) * time.Second)
		}
		queries.Wait()
		require.Zero(t, g.running+len(g.held)+len(g.queue))
	})
}

func TestTheNextTurnIsThatOfTheCallerWhoHasNone(t *testing.T) {
	prom, arrived, release := loaded(t, 7), make(chan string, 100), make(chan struct{})
	proxy := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/status/config" {
			arrived <- r.Header.Get("X-Grafana-Id")
			<-release
		}
		prom.Handler.ServeHTTP(w, r)
	}), func(o *Options) { o.MaxConcurrent = 2 })
	var asking sync.WaitGroup
	defer asking.Wait()
	defer close(release)
	ask := func(ctx context.Context, viewer string, query int) {
		request := proxy.request("POST", "/api/v1/query", form("query", fmt.Sprintf("prism_forecast(x[%dh], 1h)", query+1)), "X-Grafana-Id", viewer)
		asking.Go(func() { _, _ = try(request.WithContext(ctx)) })
	}
	first, leave := context.WithCancel(t.Context())
	defer leave()
	ask(first, "busy", 0)
	ask(t.Context(), "busy", 1)
	require.Equal(t, "busy busy", <-arrived+" "+<-arrived)
	for i, viewer := range []string{"busy", "other", "busy"} {
		ask(t.Context(), viewer, i+2)
		proxy.awaitMetric(fmt.Sprint("prism_queries_queued ", i+1))
	}
	leave()
	require.Equal(t, "other", <-arrived)
}
