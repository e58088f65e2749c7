package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

const peakOfX = `prism_peak(x, 1h)`

// startRouter starts a gateway, which picks a server or refuses with nil.
func startRouter(t *testing.T, route func(*http.Request) http.Handler) string {
	return promtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server := route(r); server != nil {
			server.ServeHTTP(w, r)
		} else {
			http.Error(w, "the gateway refuses", http.StatusForbidden)
		}
	})).String()
}

func serveBehind(t *testing.T, route func(*http.Request) http.Handler, flags ...string) servingPrism {
	return startServe(t, append(flags, "--upstream.url="+startRouter(t, route))...)
}

func (s servingPrism) requireFullReads(count int) {
	s.t.Helper()
	require.Contains(s.t, s.ask("GET", "/prism/metrics"), fmt.Sprintf("prism_cache_requests_total{result=\"miss\"} %d\n", count))
}

func TestACallerWhomTheGatewayRefusesGetsNothing(t *testing.T) {
	prom := constantUpstream(t, 7)
	for _, header := range []string{"X-Grafana-Id", "X-Forwarded-For", "X-Real-Ip", "User-Agent", "X-Dashboard-Uid"} {
		for _, flags := range [][]string{nil, {"--upstream.ignore-header=" + header}} {
			prism := serveBehind(t, func(r *http.Request) http.Handler {
				if r.Header.Get(header) == "guest" {
					return nil
				}
				return prom.Handler
			}, flags...)
			for _, query := range []string{`x`, `x or prism_forecast(nothing)`, peakOfX} {
				require.Regexp(t, "^403 ", prism.query(query, header, "guest"), header)
				require.Contains(t, prism.query(query, header, "member"), `"7"]`, header)
				require.Regexp(t, "^403 ", prism.query(query, header, "guest"), header)
			}
		}
	}
}

func grafanaToken(t *testing.T, viewer, issued int) string {
	claims := jwt.MapClaims{"sub": fmt.Sprint("user:", viewer), "iat": issued, "exp": issued + 600}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("key"))
	require.NoError(t, err)
	return token
}

func TestViewersShareAHistoryOnlyByTheOperatorsWord(t *testing.T) {
	const viewers = 30
	prom := constantUpstream(t, 7)
	target := fmt.Sprintf("/api/v1/query?time=%d&query=%s", time.Now().Unix(), url.QueryEscape(peakOfX))
	for ignored, fullReads := range map[string]int{"X-Other": viewers, "X-Grafana-*": 1} {
		var seen sync.Map
		prism := serveBehind(t, func(r *http.Request) http.Handler {
			seen.Store(r.Header.Get("X-Grafana-Id"), true)
			return prom.Handler
		}, "--upstream.ignore-header="+ignored)
		for issued := range 2 {
			var asking sync.WaitGroup
			for viewer := range viewers {
				token := grafanaToken(t, viewer, issued)
				asking.Go(func() {
					reply := prism.ask("GET", target, "X-Grafana-Id", token)
					if _, read := seen.Load(token); !read || !strings.Contains(reply, `"7"]`) {
						t.Errorf("viewer %d, read as itself: %t, got %s", viewer, read, reply)
					}
				})
			}
			asking.Wait()
		}
		prism.requireFullReads(fullReads)
		require.Equal(t, fullReads/viewers, strings.Count(prism.log(), "--upstream.ignore-header"))
	}
}

// startFailure is the log of a prism that never listens: a missing rule file stops each start that gets past the checks.
func startFailure(t *testing.T, flags ...string) string {
	var log bytes.Buffer
	require.NotZero(t, newProgram(nil, io.Discard, &log).run(t.Context(), append([]string{"serve", "--rules.file=missing.yml"}, flags...)))
	return log.String()
}

func TestServeRefusesToLendCredentialsToTheNetwork(t *testing.T) {
	address := promtest.FreeAddress(t)
	for _, settings := range []string{"authorization: {credentials: a}", "http_headers: {X-Api-Key: {secrets: [a]}}", "basic_auth: {username: a}"} {
		flags := []string{"--upstream.url=http://" + address, "--upstream.config.file=" + tempFileWith(t, settings)}
		require.Regexp(t, `--web.listen-address.*--web.config.file.*--upstream.lend-credentials`, startFailure(t, flags...))
		require.Contains(t, startFailure(t, append(flags, "--upstream.lend-credentials")...), "missing.yml")
	}
	require.Contains(t, startFailure(t, "--upstream.url=http://bob:secret@"+address), "--upstream.lend-credentials")
}

func TestOnlyAVerifiedClientCertificateGuardsLentCredentials(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	certFile, keyFile := certificateFiles(t, server)
	start := func(upstreamTLS, listenerTLS string) string {
		return startFailure(t, "--upstream.url="+server.URL, "--upstream.config.file="+tempFileWith(t, "tls_config: {"+upstreamTLS+"}"),
			"--web.config.file="+tempFileWith(t, fmt.Sprintf("tls_server_config: {cert_file: %s, key_file: %s, %s}", certFile, keyFile, listenerTLS)))
	}
	own := fmt.Sprintf("cert_file: %s, key_file: %s", certFile, keyFile)
	for _, open := range []string{
		"", "client_auth_type: RequireAnyClientCert", "client_auth_type: RequireAndVerifyClientCert",
		"client_auth_type: VerifyClientCertIfGiven, client_ca_file: " + certFile,
	} {
		require.Contains(t, start(own, open), "--upstream.lend-credentials", open)
	}
	require.Contains(t, start(own, "client_auth_type: RequireAndVerifyClientCert, client_ca_file: "+certFile), "missing.yml")
	require.Contains(t, start("ca_file: "+certFile, ""), "missing.yml", "a CA alone is no credential")
}

func TestUnderLentCredentialsACallerPicksNoTenant(t *testing.T) {
	prom := constantUpstream(t, 7)
	var picked atomic.Bool
	route := func(r *http.Request) http.Handler {
		if r.Header.Get("X-Scope-OrgID")+r.FormValue("namespace") != "" {
			picked.Store(true)
		}
		return withRuleLists(prom.Handler)
	}
	flags := []string{"--upstream.config.file=" + tempFileWith(t, "authorization: {credentials: ours}"), "--rules.file=" + tempFileWith(t, servedRules)}
	targets := []string{
		"/api/v1/query?query=x", "/api/v1/query?query=" + url.QueryEscape(peakOfX), "/api/v1/series?match[]=x", "/api/v1/labels?limit=9",
		"/api/v1/rules?type=alert", "/prism/federate?match[]=x", "/prism/api/v1/explain?query=x",
	}
	prism := serveBehind(t, route, flags...)
	for _, target := range targets {
		require.Regexp(t, "^200 ", prism.ask("GET", target, "X-Grafana-Org-Id", "1", "X-Forwarded-For", "192.0.2.1"), target)
		require.Regexp(t, "^403 .*X-Scope-Orgid.*--upstream.allow-header", prism.ask("GET", target, "X-Scope-OrgID", "b"), target)
		require.Regexp(t, "^403 .*namespace.*--upstream.allow-param", prism.ask("GET", target+"&namespace=b"), target)
	}
	require.Regexp(t, "^400 .*malformed", prism.ask("GET", "/api/v1/query?query=x&time=1;namespace=b"))
	require.Regexp(t, "^403 .*--upstream.allow-header", prism.ask("POST", "/api/v1/read", "X-Scope-OrgID", "b"))
	resp, err := prism.client.PostForm(prism.url+"/api/v1/series", url.Values{"match[]": {"x"}, "namespace": {"b"}})
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	require.Equal(t, http.StatusForbidden, resp.StatusCode)
	require.False(t, picked.Load())

	prism = serveBehind(t, route, append(flags, "--upstream.allow-header=X-Scope-OrgID", "--upstream.allow-param=namespace")...)
	for _, target := range targets {
		require.Regexp(t, "^200 ", prism.ask("GET", target+"&namespace=b", "X-Scope-OrgID", "b"), target)
	}
	require.True(t, picked.Load())
}

func TestANewTokenFileEndsTheOldTenantsHistories(t *testing.T) {
	// The tenants' last hours are alike, so no refresh can tell them apart.
	tenants, nowMs := map[string]http.Handler{}, time.Now().Truncate(time.Minute).UnixMilli()
	for token, level := range map[string]float64{"Bearer a": 100, "Bearer b": 900} {
		prom := promtest.New(t, promapi.Options{})
		prom.Add(labels.FromStrings("__name__", "x"), nowMs-86_400_000, nowMs, 60_000, func(timeMs int64) float64 {
			if timeMs > nowMs-7_200_000 {
				return 7
			}
			return level
		})
		tenants[token] = prom.Handler
	}
	route := func(r *http.Request) http.Handler { return tenants[r.Header.Get("Authorization")] }
	token := tempFileWith(t, "a")
	flag := "--upstream.config.file=" + tempFileWith(t, fmt.Sprintf("authorization: {credentials_file: %q}", token))
	target := fmt.Sprintf("/api/v1/query?time=%d&query=%s", nowMs/1000, url.QueryEscape(`prism_peak(x, 1d, 0.9)`))

	prism := serveBehind(t, route, flag)
	before := prism.ask("GET", target)
	require.NoError(t, os.WriteFile(token, []byte("b"), 0o600))
	fresh := serveBehind(t, route, flag).ask("GET", target)
	require.NotEqual(t, before, fresh)
	require.Equal(t, fresh, prism.ask("GET", target))
	prism.requireFullReads(2)
}
