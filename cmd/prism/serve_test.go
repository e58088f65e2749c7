package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

// endpoint is a server that tests send requests to.
type endpoint struct {
	t      *testing.T
	url    string
	client *http.Client
}

// servingPrism is `prism serve`, run in process.
type servingPrism struct {
	endpoint
	logFile string
	// stop does what SIGTERM does, and waits for the end.
	stop func()
}

func startServe(t *testing.T, flags ...string) servingPrism {
	t.Helper()
	return startServeAt(t, promtest.FreeAddress(t), flags...)
}

func startServeAt(t *testing.T, address string, flags ...string) servingPrism {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	status := make(chan int, 1)
	go func() {
		defer log.Close()
		status <- newProgram(nil, log, log).run(ctx, append([]string{"serve", "--log.level=debug", "--web.listen-address=" + address}, flags...))
	}()
	s := servingPrism{endpoint: newEndpoint(t, "http://"+address), logFile: log.Name()}
	s.stop = sync.OnceFunc(func() {
		cancel()
		require.Zero(t, <-status, s.log())
	})
	t.Cleanup(s.stop)
	require.Eventually(t, func() bool { return len(status) > 0 || strings.Contains(s.log(), "Listening on") }, 10*time.Second, 5*time.Millisecond)
	return s
}

func (s servingPrism) log() string {
	text, _ := os.ReadFile(s.logFile)
	return string(text)
}

func newEndpoint(t *testing.T, address string) endpoint {
	client := &http.Client{Transport: &http.Transport{}}
	t.Cleanup(client.CloseIdleConnections)
	return endpoint{t: t, url: address, client: client}
}

// ask returns the status and the body, or the error, as one text. Headers alternate between name and value.
func (e endpoint) ask(method, target string, headers ...string) string {
	req, err := http.NewRequest(method, e.url+target, nil)
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

func (e endpoint) query(query string, headers ...string) string {
	return e.ask(http.MethodGet, "/api/v1/query?query="+url.QueryEscape(query), headers...)
}

// await waits until the reply to a GET contains the text.
func (e endpoint) await(target, text string, headers ...string) {
	e.t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for {
		reply := e.ask(http.MethodGet, target, headers...)
		if strings.Contains(reply, text) {
			return
		}
		require.True(e.t, time.Now().Before(deadline), "%s never had %s: %s", target, text, reply)
		time.Sleep(20 * time.Millisecond)
	}
}

func tempFileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// constantUpstream has a day of x{pool="a"} at one value, up to the present minute.
func constantUpstream(t *testing.T, value float64) *promtest.Prometheus {
	prom, nowMs := promtest.New(t, promapi.Options{}), time.Now().Truncate(time.Minute).UnixMilli()
	prom.Add(labels.FromStrings("__name__", "x", "pool", "a"), nowMs-86_400_000, nowMs, 60_000, func(int64) float64 { return value })
	return prom
}

// certificateFiles lets prism borrow a test server's certificate, which is for 127.0.0.1.
func certificateFiles(t *testing.T, server *httptest.Server) (certFile, keyFile string) {
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	return tempFileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))),
		tempFileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestServeWithTLSAndCredentialsOnBothSides(t *testing.T) {
	prom := constantUpstream(t, 7)
	upstream := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := fmt.Sprint(r.Header["Authorization"], r.Header["X-Scope-Orgid"]); got != "[Bearer upstream-secret] [ours]" {
			http.Error(w, "refused "+got, http.StatusUnauthorized)
			return
		}
		prom.Handler.ServeHTTP(w, r)
	}))
	defer upstream.Close()
	certFile, keyFile := certificateFiles(t, upstream)
	hash, err := bcrypt.GenerateFromPassword([]byte("own-secret"), bcrypt.MinCost)
	require.NoError(t, err)

	prism := startServe(t, "--upstream.url="+upstream.URL, "--web.external-url=https://forecasts.example/prefix",
		"--upstream.config.file="+tempFileWith(t, fmt.Sprintf(
			"{tls_config: {ca_file: %s}, authorization: {credentials: upstream-secret}, http_headers: {X-Scope-OrgID: {values: [ours]}}}", certFile)),
		"--web.config.file="+tempFileWith(t, fmt.Sprintf(
			"{tls_server_config: {cert_file: %s, key_file: %s}, basic_auth_users: {alice: %q}}", certFile, keyFile, hash)))
	roots := x509.NewCertPool()
	roots.AddCert(upstream.Certificate())
	as := func(user string) endpoint {
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		return endpoint{t: t, url: strings.Replace(prism.url, "http://", "https://"+user+"@", 1) + "/prefix", client: client}
	}

	for _, query := range []string{`x`, `prism_forecast(x, 1h)`} {
		require.Contains(t, as("alice:own-secret").query(query), `"7"]`)
		require.Contains(t, as("alice:own-secret").query(query, "X-Scope-OrgID", "ours"), `"7"]`)
		require.Regexp(t, "^403 .*--upstream.allow-header", as("alice:own-secret").query(query, "X-Scope-OrgID", "theirs"))
		require.Contains(t, as("alice:guess").query(query), "401 Unauthorized")
	}
	require.Equal(t, "401 refused [] []\n", as("alice:own-secret").ask(http.MethodPost, "/api/v1/admin/tsdb/delete_series"))
	require.Contains(t, as("alice:own-secret").ask(http.MethodGet, "/prism/debug/pprof/"), "404")
	require.NotContains(t, prism.log(), "secret")
}

func TestEachRequestOnAKeptConnectionNeedsThePassword(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("own-secret"), bcrypt.MinCost)
	require.NoError(t, err)
	prism := startServe(t, "--upstream.url="+promtest.Serve(t, constantUpstream(t, 7).Handler).String(),
		"--web.config.file="+tempFileWith(t, fmt.Sprintf("basic_auth_users: {alice: %q}", hash)))
	alice := prism.endpoint
	alice.url = strings.Replace(prism.url, "//", "//alice:own-secret@", 1)
	for range 3 {
		require.Contains(t, alice.query(`x`), `"7"]`)
		require.Contains(t, prism.query(`x`), "401 Unauthorized")
	}
}

func TestAPasswordInTheUpstreamURLIsUsedAndNeverShown(t *testing.T) {
	prom := constantUpstream(t, 7)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "secret" {
			prom.Handler.ServeHTTP(w, r)
		}
	}))
	prism := startServe(t, "--upstream.url="+strings.Replace(upstream.URL, "//", "//bob:secret@", 1))
	require.Contains(t, prism.query(`prism_peak(x, 1h)`), `"7"]`)
	require.Contains(t, prism.query(`x`), `"7"]`)
	upstream.Close()
	for _, text := range []string{prism.query(`prism_peak(x, 1h)`), prism.query(`x`)} {
		require.Contains(t, text, "503 ")
		require.NotContains(t, text+prism.log(), "secret")
	}
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	for _, query := range []string{`prism_forecast(x, 1h)`, `x`} {
		t.Run(query, func(t *testing.T) { requireAnswerDuringShutdown(t, query) })
	}
}

func requireAnswerDuringShutdown(t *testing.T, query string) {
	prom, arrived, release := constantUpstream(t, 7), make(chan struct{}, 100), make(chan struct{})
	prism := startServe(t, "--upstream.url="+promtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-release
		prom.Handler.ServeHTTP(w, r)
	})).String())
	var reply string
	var work sync.WaitGroup
	work.Go(func() { reply = prism.query(query) })
	<-arrived
	work.Go(prism.stop)
	prism.await("/-/ready", "connection refused")
	close(release)
	work.Wait()
	require.Contains(t, reply, `"7"]`)
}
