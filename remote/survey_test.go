package remote

import (
	"testing"

	"github.com/stretchr/testify/require"

	"prism/internal/history"
	"prism/internal/promapi"
)

func TestOversizedHistoriesAreRefusedUnread(t *testing.T) {
	prom := loaded(t, promapi.Options{})
	prom.Add(series("young"), now-hour, now, 1000, wave)
	upstream := counting(prom.Handler)
	client := clientOf(t, upstream, Options{MaxSamples: 1000})

	_, err := read(t, client, "x")
	require.ErrorContains(t, err, "--upstream.max-samples")
	for _, query := range []string{`{kind=~".+"} * 2`, `{__name__=~"x|young"}`} {
		req := requestFor(query, history.Origins{FirstMs: now - hour, LastMs: now - 10*minute, EveryMs: minute})
		req.MostSeries = 1
		_, err = history.Uncached(client).History(t.Context(), req)
		require.ErrorIs(t, err, history.ErrManySeries)
	}
	require.Zero(t, upstream.of("read")+upstream.of("query_range"))

	// At its present rate, a young series would be far over the limit.
	require.Len(t, views(t, clientOf(t, upstream, Options{MaxSamples: 4000}), "young"), 1)
}
