package remote

import (
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/promqltest"
	"github.com/prometheus/prometheus/storage"
	"github.com/stretchr/testify/require"

	"prism/internal/history"
	"prism/internal/promapi"
)

func TestLiveSeriesAnswerAsTheUpstreamDoes(t *testing.T) {
	prom := loaded(t, promapi.Options{ExternalLabels: labels.FromStrings("cluster", "a"), MaxFrameBytes: 300})
	engine := promqltest.NewTestEngine(t, false, 0, promqltest.DefaultMaxSamplesPerQuery)
	answers := func(queryable storage.Queryable, expr string) [2]string {
		instant, err := engine.NewInstantQuery(t.Context(), queryable, nil, expr, time.UnixMilli(now))
		require.NoError(t, err)
		defer instant.Close()
		ranged, err := engine.NewRangeQuery(t.Context(), queryable, nil, expr, time.UnixMilli(now-3*hour), time.UnixMilli(now+10*minute), 97*time.Second)
		require.NoError(t, err)
		defer ranged.Close()
		return [2]string{instant.Exec(t.Context()).String(), ranged.Exec(t.Context()).String()}
	}

	for name, client := range map[string]*Client{
		"streamed": clientOf(t, prom.Handler, Options{}),
		"samples":  clientOf(t, samplesOnly(t, prom.Handler), Options{}),
		"by query": clientOf(t, prom.Handler, Options{Mode: ModeQuery}),
	} {
		for _, expr := range []string{`sum(x)`, `sort(timestamp(x))`, `sum(x offset 1m)`, `max by (kind) (rate(x{kind="steady"}[10h]))`, `absent(y)`} {
			want := answers(prom.Storage, expr)
			require.Contains(t, want[1], "@[")
			require.Equal(t, want, answers(client, expr), "%s, %s", name, expr)
		}
	}
}

func TestLiveSeriesAreBounded(t *testing.T) {
	prom := loaded(t, promapi.Options{})
	for _, mode := range []Mode{ModeRemoteRead, ModeQuery} {
		for flag, opts := range map[string]Options{"max-series": {MaxSeries: 2}, "max-samples": {MaxSamples: 99}, "max-response-size": {MaxResponseBytes: 15_000}} {
			opts.Mode = mode
			querier, err := clientOf(t, prom.Handler, opts).Querier(now-day, now)
			require.NoError(t, err)
			set := querier.Select(t.Context(), true, nil, requestFor("x", history.At(now)).Matchers...)
			require.False(t, set.Next())
			require.ErrorContains(t, set.Err(), flag)
		}
	}
}

func TestTheSelectorsOfAQueryShareOneBudget(t *testing.T) {
	querier, err := clientOf(t, loaded(t, promapi.Options{}).Handler, Options{MaxResponseBytes: 30_000}).Querier(now-day, now)
	require.NoError(t, err)
	matchers := requestFor("x", history.At(now)).Matchers
	require.NoError(t, querier.Select(t.Context(), true, nil, matchers...).Err())
	require.ErrorContains(t, querier.Select(t.Context(), true, nil, matchers...).Err(), "--upstream.max-response-size")
}
