package caller

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

// with makes a caller of headers that alternate between name and value.
func with(pairs ...string) Identity {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Add(pairs[i], pairs[i+1])
	}
	return Of(header, nil, "x-OUR-*")
}

func TestEachHeaderIsSentOnUnlessItDescribesTheTransfer(t *testing.T) {
	for name, c := range map[string]struct{ sent, keyed bool }{
		"Authorization": {true, true}, "X-Scope-OrgID": {true, true}, "Cookie": {true, true}, "X-Unheard-Of": {true, true},
		"X-Forwarded-For": {true, true}, "X-Grafana-Id": {true, true}, "User-Agent": {true, true},
		"Traceparent": {true, false}, "X-Panel-Id": {true, false}, "X-Rule-Uid": {true, false}, "X-Our-Trace": {true, false},
		"Accept-Encoding": {}, "Content-Type": {}, "Range": {},
	} {
		who := with(name, "a")
		require.Equal(t, c.sent, who.Header.Get(name) == "a", name)
		require.Equal(t, c.sent, who.ExactKey() != with(name, "b").ExactKey(), name)
		require.Equal(t, c.keyed, who.Key() != with(name, "b").Key(), name)
	}
	require.Empty(t, with("Connection", "close, authorization", "Authorization", "a").Header)

	who := Of(nil, url.Values{"query": {"x"}, "time": {"1"}, "namespace": {"a"}})
	require.Equal(t, url.Values{"namespace": {"a"}}, From(With(t.Context(), who)).Params)
}

func TestARenewedGrafanaTokenIsTheSameViewer(t *testing.T) {
	viewer := func(subject, organisation string, issued int) Identity {
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
			"sub": subject, "aud": organisation, "iat": issued, "exp": issued + 600, "jti": fmt.Sprint(issued),
		}).SignedString([]byte("key"))
		require.NoError(t, err)
		return with("X-Grafana-Id", token)
	}
	first, renewed := viewer("user:1", "org:1", 0), viewer("user:1", "org:1", 600)
	require.Equal(t, first.Key(), renewed.Key())
	require.NotEqual(t, first.ExactKey(), renewed.ExactKey())
	require.NotEqual(t, first.Key(), viewer("user:2", "org:1", 0).Key())
	require.NotEqual(t, first.Key(), viewer("user:1", "org:2", 0).Key())
}

func TestAdviceOnRepeatedReadsIsGivenOnce(t *testing.T) {
	var log bytes.Buffer
	repeats := NewRepeats(slog.New(slog.NewTextHandler(&log, nil)))
	for i := range 10 {
		repeats.Note(with("X-Scope-OrgID", fmt.Sprint(i)), "of many tenants")
		repeats.Note(with("X-Grafana-Id", "one", "X-Panel-Id", fmt.Sprint(i)), "of one viewer")
		repeats.Note(with("X-Grafana-Id", fmt.Sprint(i)), fmt.Sprint("of each viewer's own", i))
	}
	require.Empty(t, log.String())
	for i := range 10 {
		repeats.Note(with("X-Grafana-Id", fmt.Sprint("secret", i), "User-Agent", "Grafana"), "shared")
	}
	require.Equal(t, 1, strings.Count(log.String(), "--upstream.ignore-header"))
	require.Contains(t, log.String(), "headers=X-Grafana-Id\n")
	require.NotContains(t, log.String(), "secret")
}

func TestWhoMayBorrowCredentials(t *testing.T) {
	token := Lending{Token: true, AllowedHeaders: Patterns{"thanos-*"}}
	pinned := Lending{Always: true, Fixed: http.Header{"X-Scope-Orgid": {"ours"}}}
	for _, c := range []struct {
		lending  Lending
		who      Identity
		admitted bool
	}{
		{Lending{}, with("X-Scope-OrgID", "a"), true},
		{token, with("X-Grafana-Id", "a", "X-Grafana-Org-Id", "1", "X-Forwarded-For", "b", "Traceparent", "c", "X-Our-Trace", "d"), true},
		{token, with("THANOS-TENANT", "a"), true},
		{token, with("X-Scope-OrgID", "a"), false},
		{token, with("X-Unheard-Of", "a"), false},
		{token, with("X-Scope-OrgID", "a", "Authorization", "own"), true},
		{token, with("X-Scope-OrgID", "a", "Authorization", ""), false},
		{token, with("X-Scope-OrgID", "a", "Authorization", "own", "Connection", "Authorization"), false},
		{pinned, with("X-Scope-OrgID", "ours", "Authorization", "own"), true},
		{pinned, with("X-Scope-OrgID", "theirs", "Authorization", "own"), false},
	} {
		require.Equal(t, c.admitted, c.lending.Admit(c.who) == nil, "%+v", c)
	}
}

func TestCommonClientsAndProxiesMayBorrowCredentials(t *testing.T) {
	lending := Lending{Token: true, Always: true}
	// Of each, the headers that stay the same, and those that change from one request to the next.
	for client, headers := range map[string][2]string{
		"curl and KEDA": {"User-Agent Accept Accept-Encoding"},
		"a browser": {
			"User-Agent Cookie Origin Accept-Language Sec-Ch-Ua Sec-Ch-Ua-Platform Sec-Gpc Dnt",
			"Referer Sec-Fetch-Mode Sec-Fetch-User Priority If-None-Match Upgrade-Insecure-Requests Access-Control-Request-Method Purpose Last-Event-Id",
		},
		"Grafana": {
			"X-Grafana-Id X-Grafana-Org-Id X-Grafana-User X-Grafana-Device-Id X-Datasource-Uid",
			"X-Plugin-Id X-Dashboard-Uid X-Dashboard-Title X-Panel-Id X-Panel-Plugin-Id X-Query-Group-Id X-Grafana-From-Expr FromAlert X-Rule-Uid",
		},
		"Prometheus": {"User-Agent Content-Encoding Content-Type X-Prometheus-Remote-Read-Version X-Prometheus-Scrape-Timeout-Seconds"},
		"tracing":    {"", "Traceparent Tracestate Baggage B3 X-B3-TraceId X-B3-Sampled Sentry-Trace X-Datadog-Trace-Id X-Ot-Span-Context Request-Id"},
		"nginx, Traefik and Kong": {
			"Forwarded Via X-Real-Ip X-Scheme X-Forwarded-For X-Forwarded-Host X-Forwarded-Port X-Forwarded-Proto X-Forwarded-Prefix X-Forwarded-Ssl",
			"X-Request-Id X-Original-Uri X-Forwarded-Uri X-Forwarded-Method X-Forwarded-Path X-Replaced-Path X-Kong-Request-Id",
		},
		"Envoy":      {"X-Envoy-External-Address X-Envoy-Peer-Metadata X-Forwarded-Client-Cert", "X-Envoy-Attempt-Count X-Envoy-Original-Path"},
		"Cloudflare": {"Cdn-Loop Cf-Connecting-Ip Cf-Ipcountry Cf-Ipcity Cf-Visitor Cf-Ew-Via Cf-Worker Cf-Warp-Tag-Id True-Client-Ip", "Cf-Ray Cf-Request-Id"},
		"the clouds": {"CloudFront-Viewer-Country X-Azure-ClientIP X-Original-Host", "X-Amzn-Trace-Id X-Amz-Cf-Id X-Cloud-Trace-Context X-Azure-Ref X-Appgw-Trace-Id"},
	} {
		for _, name := range strings.Fields(headers[0] + " " + headers[1]) {
			require.NoError(t, lending.Admit(with(name, "a")), client)
		}
		for _, name := range strings.Fields(headers[1]) {
			require.Equal(t, with(name, "a").Key(), with(name, "b").Key(), "%s would cause a full read at each request", name)
		}
	}
	for _, name := range strings.Fields(`X-Scope-OrgID Thanos-Tenant AccountID X-Namespace X-Forwarded-Tenant X-Forwarded-User X-Forwarded-Email
		X-Forwarded-Groups X-Forwarded-Access-Token X-Auth-Request-User Cf-Access-Authenticated-User-Email Cf-Access-Jwt-Assertion`) {
		require.ErrorContains(t, lending.Admit(with(name, "a")), "--upstream.allow-header", name)
	}
}

func TestDifferentCallersHaveDifferentKeys(t *testing.T) {
	seen := map[[32]byte]Identity{}
	for _, caller := range []Identity{
		{},
		{Header: http.Header{"A": {"1"}}},
		{Params: url.Values{"A": {"1"}}},
		{Header: http.Header{"A": {"1", "2"}}},
		{Header: http.Header{"A": {"2", "1"}}},
		{Header: http.Header{"A": {"1&A=2"}}},
		{Header: http.Header{"A": {"1\nA=2"}}},
		{Header: http.Header{"A": {"1"}}, Params: url.Values{"A": {"2"}}},
	} {
		require.NotContains(t, seen, caller.Key())
		seen[caller.Key()] = caller
	}
}
