package promtest

import (
	"io"
	"net/http"
	"testing"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/stretchr/testify/require"

	"prism/internal/promapi"
)

func TestServesTheAPI(t *testing.T) {
	prom := New(t, promapi.Options{ExternalLabels: labels.FromStrings("site", "a")})
	prom.Add(labels.FromStrings("__name__", "x"), 0, 600_000, 60_000, func(timeMs int64) float64 { return float64(timeMs) })
	prom.AddSample(labels.FromStrings("__name__", "x"), 30_000, 7)
	plain := Serve(t, promapi.Handler(storage.QueryableFunc(prom.Storage.Querier), promapi.Options{}))

	for address, want := range map[string]string{
		prom.URL + "/api/v1/query?query=x&time=45":             `[45,"7"]`,
		prom.URL + "/api/v1/status/config":                     "site: a",
		prom.URL + "/api/v1/label/__name__/values":             `["x"]`,
		prom.URL + "/api/v1/rules":                             `"groups":[]`,
		prom.URL + "/api/v1/query_exemplars?query=x":           `"data":[]`,
		prom.URL + "/api/v1/targets":                           "404",
		plain.String() + "/api/v1/query?query=sum(x)&time=600": `"600000"`,
	} {
		resp, err := http.Get(address)
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		require.Contains(t, string(body), want, address)
	}
}
