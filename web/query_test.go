package web

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/grafana/regexp"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"
)

func TestEveryWayOfAskingGivesOneAnswer(t *testing.T) {
	prom, nowMs := loaded(t, 7), time.Now().UnixMilli()
	prom.Add(labels.FromStrings("__name__", "y"), nowMs-3*day, nowMs, minute, func(ms int64) float64 { return math.Sin(float64(ms%day) / 1e7) })
	proxy, rng := proxyTo(t, prom.Handler), rand.New(rand.NewPCG(1, 2))
	for range 8 {
		startMs, stepMs := nowMs-day-rng.Int64N(day), 1+rng.Int64N(10*minute)
		endMs := startMs + 60*stepMs + rng.Int64N(stepMs)
		decimal := func(ms int64) string { return fmt.Sprintf("%d.%03d", ms/1000, ms%1000) }
		rfc3339 := func(ms int64) string {
			return time.UnixMilli(ms).In(time.FixedZone("", 19800)).Format(time.RFC3339Nano)
		}
		query, times := form("query", `prism_forecast(y, 1h)`), form("start", decimal(startMs), "end", decimal(endMs), "step", decimal(stepMs))
		const path = "/api/v1/query_range"

		want := proxy.get(path + "?" + query + "&" + times)
		require.Equal(t, "no-store", want.header.Get("Cache-Control"))
		var reply struct {
			Data struct{ Result []struct{ Values [][2]any } }
		}
		require.NoError(t, json.Unmarshal([]byte(want.body), &reply), want.body)
		require.Len(t, reply.Data.Result[0].Values, 61)
		for k, point := range reply.Data.Result[0].Values {
			require.InDelta(t, float64(startMs+int64(k)*stepMs)/1000, point[0], 1e-4)
		}

		var parts strings.Builder
		writer := multipart.NewWriter(&parts)
		require.NoError(t, writer.WriteField("query", `prism_forecast(y, 1h)`))
		require.NoError(t, writer.Close())
		spelled := form("start", rfc3339(startMs), "end", rfc3339(endMs), "step", fmt.Sprintf("%dms", stepMs))
		for _, got := range []response{
			proxy.send("POST", path, query+"&"+times),
			proxy.send("POST", path+"?"+query+"&"+times, ""),
			proxy.send("POST", path+"?"+times, query),
			proxy.send("POST", path+"?"+times, parts.String(), "Content-Type", writer.FormDataContentType()),
			proxy.send("POST", path, query+"&"+spelled),
		} {
			require.Equal(t, want.body, got.body)
		}

		zipped := proxy.send("POST", path, query+"&"+times, "Accept-Encoding", "gzip, deflate, br, zstd")
		require.Equal(t, "gzip", zipped.header.Get("Content-Encoding"))
		reader, err := gzip.NewReader(strings.NewReader(zipped.body))
		require.NoError(t, err)
		plain, err := io.ReadAll(reader)
		require.NoError(t, err)
		require.Equal(t, want.body, string(plain))
	}
}

func TestLargeRepliesAreWhatPrometheusWouldSend(t *testing.T) {
	prom, nowMs := loaded(t, 7), time.Now().UnixMilli()
	for i := range 20 {
		series := labels.FromStrings("__name__", "y", "note", fmt.Sprintf(`"result":[%d<`, i))
		prom.Add(series, nowMs-day, nowMs, minute, func(ms int64) float64 { return math.Sin(float64(ms + int64(i))) })
	}
	path := "/api/v1/query_range?" + form("start", fmt.Sprint((nowMs-day)/1000), "end", fmt.Sprint(nowMs/1000), "step", "77") + "&"
	want := site{t, prom.URL}.get(path + form("query", "y * 1")).body
	got := proxyTo(t, prom.Handler).get(path + form("query", "prism_forecast(y)")).body
	require.Greater(t, len(want), 4*flushBytes)
	withoutInfos, _, _ := strings.Cut(got, `,"infos":`)
	require.Equal(t, want, withoutInfos+"}")
}

func TestInstantQueries(t *testing.T) {
	proxy := proxyTo(t, loaded(t, 7).Handler)
	tomorrow := time.Now().Add(24 * time.Hour).Format(time.RFC3339)
	require.Equal(t, poolA(7), proxy.get("/api/v1/query?"+form("query", `prism_forecast(x)`, "time", tomorrow)).values(t))
	// The upstream's external label is on neither side, so they join.
	require.Equal(t, poolA(0), proxy.query(`x - prism_forecast(x offset 1h)`).values(t))
	require.Contains(t, proxy.query(`scalar(prism_peak(x, 1h))`).body, `"resultType":"scalar"`)
	require.Contains(t, proxy.query(`prism_forecast(x)[10m:5m]`).body, `"resultType":"matrix"`)
	require.Contains(t, proxy.query(`prism_forecast(x)`).body, `"infos":["prism_forecast: the query ends by now`)

	limited := proxy.get("/api/v1/query?" + form("query", `prism_forecast(x, 1h, 0.1, 0.9)`, "limit", "1", "stats", "all"))
	require.Len(t, limited.values(t), 1)
	require.Contains(t, limited.body, `"warnings":["results truncated due to limit"]`)
	require.Contains(t, limited.body, `"stats":{`)
}

func TestEditorEndpoints(t *testing.T) {
	proxy := proxyTo(t, loaded(t, 7).Handler)
	query := form("query", `prism_peak( x[3d],2h )`)
	require.JSONEq(t, `{"status":"success","data":[]}`, proxy.send("POST", "/api/v1/query_exemplars", query).body)
	require.JSONEq(t, `{"status":"success","data":"prism_peak(x[3d], 2h)"}`, proxy.send("POST", "/api/v1/format_query", query).body)
	parsed := proxy.send("POST", "/api/v1/parse_query", query).body
	require.Contains(t, parsed, `"name":"prism_peak"`)
	require.Contains(t, parsed, `"type":"matrixSelector"`)
	for _, path := range []string{"/api/v1/format_query", "/api/v1/parse_query"} {
		proxy.get(path+"?"+form("query", `prism_peak(x)`)).requireError(t, 400, "bad_data", "write prism_peak(")
	}
}

func TestBadParameters(t *testing.T) {
	proxy := proxyTo(t, loaded(t, 7).Handler)
	for params, cause := range map[string]string{
		"start=0&end=60":                 `"step": it is missing`,
		"start=soon&end=60&step=1":       `"start": cannot parse "soon"`,
		"start=NaN&end=60&step=1":        `"start": cannot parse`,
		"start=0&end=1e300&step=1":       `"end": cannot parse`,
		"start=60&end=0&step=1":          "must not be before start",
		"start=0&end=60&step=0":          "zero or negative",
		"start=0&end=60&step=0.0001":     "zero or negative",
		"start=0&end=11001&step=1":       "11,000 points",
		"start=0&end=60&step=1&limit=-1": `"limit"`,
		"start=0&end=9&step=1&timeout=x": `"timeout"`,
	} {
		proxy.get("/api/v1/query_range?query=prism_forecast(x)&"+params).requireError(t, 400, "bad_data", cause)
	}
	proxy.query(`prism_peak(x, 1h, 90)`).requireError(t, 400, "bad_data", "write 0.9")
	proxy.get("/api/v1/query?query=prism_forecast(x)&time=9000000000").requireError(t, 422, "execution", "--query.max-horizon")
}

func TestExplain(t *testing.T) {
	prom, nowMs := loaded(t, 7), time.Now().UnixMilli()
	prom.Add(labels.FromStrings("__name__", "x", "pool", "b"), nowMs-5*minute, nowMs, minute, func(int64) float64 { return 1 })
	proxy := proxyTo(t, prom.Handler)
	explain := func(params ...string) (reply struct {
		Data     []explanation
		Warnings []string
	},
	) {
		resp := proxy.send("POST", "/prism/api/v1/explain", form(params...))
		require.Equal(t, http.StatusOK, resp.status, resp.body)
		require.NoError(t, json.Unmarshal([]byte(resp.body), &reply))
		return reply
	}

	both := explain("query", "x", "horizon", "6h").Data
	require.Len(t, both, 2)
	require.Equal(t, []bool{false, true}, []bool{both[0].Short, both[1].Short})
	require.InDelta(t, 2*86400, both[0].HistorySeconds, 600)
	shares := 0.0
	for _, w := range both[0].Weights {
		shares += w.Share
	}
	require.InDelta(t, 1, shares, 1e-3)

	first := explain("query", `2 * prism_peak(x[1d:10m] offset 1h, 1h)`, "time", fmt.Sprint(nowMs/1000)).Data
	require.Len(t, first, 1)
	require.Equal(t, []float64{600, float64(nowMs/1000 - 3600)}, []float64{first[0].StepSeconds, first[0].Origin})
	require.Contains(t, strings.Join(explain("query", "x", "limit", "1").Warnings, ""), "first 1 of 2 series")
	require.Empty(t, explain("query", "nothing").Data)

	for params, cause := range map[string]string{"": "missing", "query=sum(": "parse error", "query=1": "only series", "query=x&limit=5000": "1 to 1000"} {
		proxy.get("/prism/api/v1/explain?"+params).requireError(t, 400, "bad_data", cause)
	}
}

func TestCORSIsOffUnlessAskedFor(t *testing.T) {
	const origin = "https://grafana.example"
	allowed := func(tweak func(*Options)) string {
		return proxyTo(t, loaded(t, 7).Handler, tweak).query(`prism_forecast(x)`, "Origin", origin).header.Get("Access-Control-Allow-Origin")
	}
	require.Empty(t, allowed(func(*Options) {}))
	require.Equal(t, origin, allowed(func(o *Options) { o.CORSOrigin = regexp.MustCompile(`^https://grafana\.example$`) }))
}

// FuzzParams checks that whatever is accepted as a time or a duration can be computed with.
func FuzzParams(f *testing.F) {
	for _, seed := range []string{"1700000000.5", "2024-01-01T00:00:00+02:00", "5m", "-1", "1e30", "NaN", "9999-01-01T00:00:00Z", "290y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p := (&params{form: url.Values{"p": {text}}}); p.duration("p", 0) < 0 {
			require.Error(t, p.err)
		}
		if at, err := parseTime(text); err == nil {
			require.LessOrEqual(t, max(at.Unix(), -at.Unix()), maxSeconds)
		}
	})
}
