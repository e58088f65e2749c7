//go:build integration

package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

// replicaQuery returns the body of a successful answer.
func replicaQuery(server *promtest.Program, params url.Values) (string, error) {
	resp, err := http.Get(server.URL + "/api/v1/query?" + params.Encode())
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, body)
	}
	return string(body), err
}

func TestReplicasBehindNginx(t *testing.T) {
	const minuteMs, dayMs = 60_000, 86_400_000
	endMs := time.Now().UnixMilli()
	prom := promtest.New(t, promapi.Options{})
	for i := range 5 {
		prom.Add(labels.FromStrings("__name__", "x", "i", fmt.Sprint(i)), endMs-4*dayMs, endMs, minuteMs, func(timeMs int64) float64 {
			return 10 + math.Sin(float64(i)+2*math.Pi*float64(timeMs%dayMs)/dayMs) + float64(timeMs%7919)/1e4
		})
	}

	// The right answers come from a prism of their own, latest first so that it reads most anew.
	alone := promtest.StartPrism(t, "prism", promtest.FreeAddress(t), prom.URL)
	var queries []url.Values
	var answers []string
	for i := range 120 {
		// Each phase below meets lengths that no replica has seen.
		expr := []string{"prism_forecast(x[%dh], 1h, 0.9)", "prism_peak(sum(x)[%dh:5m], 2h)"}[i%2]
		params := url.Values{"query": {fmt.Sprintf(expr, 60+i/10)}, "time": {fmt.Sprint(endMs/1000 - int64(i%10)*420)}}
		answer, err := replicaQuery(alone, params)
		require.NoError(t, err)
		require.Contains(t, answer, `"value"`)
		queries, answers = append(queries, params), append(answers, answer)
	}

	valkey := promtest.StartValkey(t, promtest.FreeAddress(t))
	startReplica := func(address string) *promtest.Program {
		return promtest.StartPrism(t, "prism", address, prom.URL, "--cache.valkey-url=valkey://"+valkey.Address)
	}
	var replicas [3]*promtest.Program
	for i := range replicas {
		replicas[i] = startReplica(promtest.FreeAddress(t))
	}
	nginx := promtest.StartNginx(t, replicas[0].Address, replicas[1].Address, replicas[2].Address)

	keys := redis.NewClient(&redis.Options{Addr: valkey.Address})
	defer keys.Close()
	for i, replica := range replicas {
		answer, err := replicaQuery(replica, queries[0])
		require.NoError(t, err)
		require.Equal(t, answers[0], answer)
		require.Equal(t, i == 0, replica.Metric(t, "prism_cache_requests_total", "miss") > 0, "only the first replica reads the history")
		require.Eventually(t, func() bool { return keys.DBSize(t.Context()).Val() >= 2 }, 10*time.Second, 5*time.Millisecond)
	}

	var asked, known, failed atomic.Int64
	known.Store(20)
	ctx, stop := context.WithCancel(t.Context())
	load, ctx := errgroup.WithContext(ctx)
	for range 6 {
		load.Go(func() error {
			for ctx.Err() == nil {
				i := asked.Add(1) * 7 % known.Load()
				if answer, err := replicaQuery(nginx, queries[i]); err != nil {
					failed.Add(1)
				} else if answer != answers[i] {
					return fmt.Errorf("%v gave %s, not %s", queries[i], answer, answers[i])
				}
			}
			return nil
		})
	}
	for _, upset := range []func(){
		func() {},
		replicas[0].Kill,
		func() { startReplica(replicas[0].Address) },
		valkey.Kill,
		replicas[1].Kill,
		func() { promtest.StartValkey(t, valkey.Address) },
	} {
		upset()
		until := asked.Load() + 200
		require.Eventually(t, func() bool { return asked.Load() > until || ctx.Err() != nil }, time.Minute, 5*time.Millisecond)
		known.Store(min(known.Load()+20, int64(len(queries))))
	}
	stop()
	require.NoError(t, load.Wait())
	require.LessOrEqual(t, failed.Load(), int64(12), "only a reply that a killed replica had begun may fail")
	require.Positive(t, replicas[2].Metric(t, "prism_cache_valkey_errors_total"))
}
