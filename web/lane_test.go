package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"prism/internal/promtest"
	"prism/internal/relay"
)

// laneSite is prism with a lane. It counts the requests that its handler sees, which those in the lane are not.
type laneSite struct {
	site
	lane    *relay.Lane
	handled *atomic.Int64
}

func serveWithLane(t testing.TB, opts Options, longestIdle time.Duration) laneSite {
	opts.Lane = relay.NewLane()
	handler, handled := New(opts), new(atomic.Int64)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handled.Add(1)
		handler.ServeHTTP(w, r)
	}))
	server.Config.ReadTimeout = longestIdle
	opts.Lane.Start(server.Config)
	server.Start()
	t.Cleanup(func() {
		require.NoError(t, opts.Lane.Shutdown(context.Background()))
		server.Close()
	})
	return laneSite{site{t, server.URL}, opts.Lane, handled}
}

func laneTo(t testing.TB, upstream http.Handler, tweaks ...func(*Options)) laneSite {
	return serveWithLane(t, joined(t, upstream, tweaks...), 0)
}

// wire is one connection, on which a test writes requests by hand.
type wire struct {
	t testing.TB
	net.Conn
	in *bufio.Reader
}

func (s site) dial() wire {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.address, "http://"))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return wire{s.t, conn, bufio.NewReader(conn)}
}

func getText(target string, headerLines ...string) string {
	return "GET " + target + " HTTP/1.1\r\nHost: prism\r\n" + strings.Join(append(headerLines, "\r\n"), "\r\n")
}

func postText(target, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: prism\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s", target, len(body), body)
}

const plainQuery = "/api/v1/query?query=up"

func (w wire) write(text string) {
	_, err := io.WriteString(w, text)
	require.NoError(w.t, err)
}

func (w wire) read() (response, error) {
	resp, err := http.ReadResponse(w.in, nil)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	resp.Header.Del("Date")
	return response{resp.StatusCode, resp.Header, string(body)}, err
}

func (w wire) ask(text string) response {
	w.t.Helper()
	w.write(text)
	resp, err := w.read()
	require.NoError(w.t, err)
	return resp
}

func TestLaneKeepsAConnectionForPlainQueriesAlone(t *testing.T) {
	proxy := laneTo(t, loaded(t, 7).Handler, func(o *Options) { o.RoutePrefix = "/inner" })
	conn := proxy.dial()
	for round := range int64(3) {
		for range 5 {
			require.Equal(t, poolA(7), conn.ask(postText("/inner/api/v1/query", "query=x*1")).values(t))
		}
		require.Equal(t, poolA(7), conn.ask(postText("/inner/api/v1/query", form("query", "prism_forecast(x, 1h)"))).values(t))
		require.Equal(t, 2*(round+1), proxy.handled.Load(), "only the first plain query and the forecast reach the handler")
	}
	conn.ask(getText("/inner/api/v1/query?query=((")).requireError(t, 400, "bad_data", "parse error")
	require.Equal(t, http.StatusNotFound, conn.ask(getText(plainQuery)).status)
	metrics := conn.ask(getText("/inner/prism/metrics")).body
	require.Contains(t, metrics, `prism_http_requests_total{code="200",handler="passthrough"} 15`)
	require.Contains(t, metrics, `prism_http_requests_total{code="400",handler="passthrough"} 1`)
	require.Contains(t, metrics, `prism_http_request_duration_seconds_count{handler="passthrough"} 16`)
}

// awkwardEcho is echo, in the manner that the parameter "reply" names.
var awkwardEcho = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	switch r.URL.Query().Get("reply") {
	case "long":
		defer fmt.Fprint(w, strings.Repeat("0123456789", 30_000))
	case "closing":
		w.Header().Set("Connection", "close")
	case "private":
		w.Header().Set("Connection", "X-Hop")
		w.Header().Set("X-Hop", "1")
		w.Header().Set("Keep-Alive", "timeout=1")
	case "unframed":
		w.Header().Set("Transfer-Encoding", "identity")
		defer fmt.Fprint(w, strings.Repeat("0123456789", 1000))
	case "moved":
		w.Header().Set("Location", "/base/query")
	case "empty":
		w.WriteHeader(http.StatusNoContent)
		return
	}
	echo(w, r)
})

var wellFormed = []string{
	getText(plainQuery),
	getText(plainQuery+"&time=1;x=%zz", "Authorization: Bearer a", "Accept-Encoding: gzip", "User-Agent: b", "X-Forwarded-For: 192.0.2.1"),
	getText(plainQuery, "connection: Keep-Alive", "x-scope-orgid: one", "X-Scope-OrgID: two"),
	getText(plainQuery, "Connection: X-Hop", "X-Hop: 1", "Proxy-Authorization: a"),
	getText(plainQuery, "Cookie: "+strings.Repeat("c", 20_000)),
	getText("http://elsewhere.example" + plainQuery),
	getText(plainQuery + "&reply=long"), getText(plainQuery + "&reply=closing"), getText(plainQuery + "&reply=private"),
	getText(plainQuery + "&reply=unframed"), getText(plainQuery + "&reply=moved"), getText(plainQuery + "&reply=empty"),
	getText("/api/v1/%71uery?query=up"), getText("/api/v1/query/../admin"), getText("/api/v1/labels"), getText("/-/ready"),
	getText("/api/v1/query?query=prism_forecast()"),
	postText("/api/v1/query_range?b=2&a=1", "query=up&z=+&a=%20"),
	postText("/api/v1/query", ""),
	postText("/api/v1/query", "query=prism_forecast()"),
	postText("/api/v1/query", getText("/api/v1/admin/tsdb/snapshot")),
	postText("/api/v1/query", "query="+strings.Repeat("u", 40_000)),
	postText("/api/v1/admin/tsdb/delete_series", "match[]=up"),
	"POST /api/v1/query HTTP/1.1\r\nHost: prism\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n8\r\nquery=up\r\n0\r\n\r\n",
}

// withAndWithoutLane serves one awkward upstream both ways. prism lends its own credentials.
func withAndWithoutLane(t testing.TB) (with, without site) {
	opts := joined(t, awkwardEcho, func(o *Options) {
		o.Upstream.URL.Path = "/base"
		inline := relay.New(o.Upstream.URL, o.Upstream.BareTransport)
		o.Upstream.Transport = roundTripperFunc(func(r *http.Request) (*http.Response, error) {
			r.Header.Set("X-Lent", "yes")
			return inline.RoundTrip(r)
		})
	})
	return serveWithLane(t, opts, 0).site, site{t, promtest.Serve(t, New(opts)).String()}
}

func TestLaneAnswersAsTheHandlerDoes(t *testing.T) {
	with, without := withAndWithoutLane(t)
	reference, expected := without.dial(), map[string]response{}
	for _, text := range wellFormed {
		expected[text] = reference.ask(text)
	}
	rng, conn := rand.New(rand.NewPCG(1, 0)), with.dial()
	for range 500 {
		// Requests come singly or in runs, and whole or in two pieces.
		var run []string
		for len(run) == 0 || (len(run) < 3 && rng.IntN(5) == 0) {
			run = append(run, wellFormed[rng.IntN(2)*rng.IntN(len(wellFormed))])
		}
		text := strings.Join(run, "")
		if rng.IntN(5) == 0 {
			cut := rng.IntN(len(text))
			conn.write(text[:cut])
			time.Sleep(time.Millisecond)
			text = text[cut:]
		}
		conn.write(text)
		for _, request := range run {
			got, err := conn.read()
			require.NoError(t, err)
			require.Equal(t, expected[request], got, "%.200q", request)
		}
	}
}

func FuzzLane(f *testing.F) {
	for _, text := range append([]string{
		getText(plainQuery, "Content-Length : 5"), getText(plainQuery, "Content-Length: 1", "Content-Length: 2"), getText(plainQuery, "Host: second"),
		"GET " + plainQuery + " HTTP/1.1\r\n\r\n", "GET " + plainQuery + " HTTP/1.1\r\nHost: a b\r\n\r\n", "GET " + plainQuery + " HTTP/1.0\r\n\r\n",
	}, wellFormed[:4]...) {
		f.Add(text)
	}
	with, without := withAndWithoutLane(f)
	f.Fuzz(func(t *testing.T, text string) {
		// Anything that the text leaves open, this closes or makes faulty.
		const ending = "\r\n\r\n\x00\r\n\r\n"
		request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text + ending)))
		if err == nil && (request.ContentLength != 0 || request.Method == http.MethodHead || !strings.HasPrefix(request.URL.Path, "/api/")) {
			t.Skip("it may wait for a body, or get an answer that changes")
		}
		if !strings.HasSuffix(text, "\r\n\r\n") || strings.TrimSpace(text) == "" {
			text += ending
		}
		answer := func(s site) (int, string) {
			conn := site{t, s.address}.dial()
			conn.ask(getText(plainQuery))
			conn.write(text)
			resp, _ := conn.read()
			return resp.status, resp.body
		}
		status, body := answer(without)
		laneStatus, laneBody := answer(with)
		require.Equal(t, status, laneStatus)
		require.Equal(t, body, laneBody)
	})
}

func TestLaneStreamsAndNeverFinishesACutReply(t *testing.T) {
	requireStreaming(t, func(upstream http.Handler) (*http.Response, error) {
		conn := laneTo(t, upstream).dial()
		conn.write(getText(plainQuery))
		return http.ReadResponse(conn.in, nil)
	})
}

func TestLaneReportsAnUnreachableUpstreamAfterOneTry(t *testing.T) {
	var tries atomic.Int64
	conn := laneTo(t, echo, func(o *Options) {
		o.Upstream.URL = &url.URL{Scheme: "http", Host: promtest.FreeAddress(t)}
		o.Upstream.Transport = roundTripperFunc(func(r *http.Request) (*http.Response, error) {
			tries.Add(1)
			return o.Upstream.BareTransport.RoundTrip(r)
		})
	}).dial()
	for range 3 {
		conn.ask(postText("/api/v1/query", "query=up")).requireError(t, 503, "unavailable", "connection refused")
	}
	require.EqualValues(t, 3, tries.Load())
	require.Contains(t, conn.ask(getText("/prism/metrics")).body, `prism_http_requests_total{code="503",handler="passthrough"} 3`)
}

// holding holds each query with a "stall" parameter until it is released or cancelled.
type holding struct{ arrived, release, cancelled chan struct{} }

func newHolding() holding {
	return holding{make(chan struct{}, 1), make(chan struct{}), make(chan struct{}, 1)}
}

func (s holding) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("stall") {
		s.arrived <- struct{}{}
		select {
		case <-s.release:
		case <-r.Context().Done():
			s.cancelled <- struct{}{}
		}
	}
	fmt.Fprint(w, "done")
}

func (s holding) start(proxy laneSite) wire {
	conn := proxy.dial()
	conn.write(getText(plainQuery + "&stall"))
	<-s.arrived
	return conn
}

func TestLaneCancelsTheQueryOfAClientThatHangsUp(t *testing.T) {
	upstream := newHolding()
	upstream.start(laneTo(t, upstream)).Close()
	select {
	case <-upstream.cancelled:
	case <-time.After(time.Minute):
		close(upstream.release)
		t.Fatal("the upstream is still working for nobody")
	}
}

func TestLaneClosesIdleConnectionsButNotSlowQueries(t *testing.T) {
	upstream := newHolding()
	proxy := serveWithLane(t, joined(t, upstream), time.Second)
	slow, idle := upstream.start(proxy), proxy.dial()
	idle.ask(getText(plainQuery))
	_, err := idle.in.ReadByte()
	close(upstream.release)
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, "done", slow.ask("").body)
}

func TestLaneShutdownLetsQueriesFinish(t *testing.T) {
	upstream := newHolding()
	proxy := laneTo(t, upstream)
	busy, idle := upstream.start(proxy), proxy.dial()
	idle.ask(getText(plainQuery))
	stopped := make(chan error)
	go func() { stopped <- proxy.lane.Shutdown(t.Context()) }()
	_, err := idle.in.ReadByte()
	close(upstream.release)
	require.ErrorIs(t, err, io.EOF)

	resp, err := http.ReadResponse(busy.in, nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	require.True(t, resp.Close, "the client must know not to send another")
	require.NoError(t, <-stopped)
}

func TestLaneShutdownCutsOffWhatOutlastsIt(t *testing.T) {
	upstream := newHolding()
	proxy := laneTo(t, upstream)
	busy := upstream.start(proxy)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, proxy.lane.Shutdown(ended), context.Canceled)
	<-upstream.cancelled
	_, err := busy.read()
	require.Error(t, err)
}
