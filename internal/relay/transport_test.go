package relay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var errFallback = errors.New("the fallback was used")

type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) { return nil, errFallback }

type site struct {
	*httptest.Server
	transport   *Transport
	connections atomic.Int64
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{Server: httptest.NewUnstartedServer(handler)}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	address, err := url.Parse(s.URL)
	require.NoError(t, err)
	s.transport = New(address, refusing{})
	return s
}

func (s *site) open(ctx context.Context, method, path, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return s.transport.RoundTrip(req)
}

func (s *site) text(ctx context.Context, method, path, body string) (string, error) {
	resp, err := s.open(ctx, method, path, body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), err
}

func (s *site) requireEcho(t *testing.T) {
	t.Helper()
	text, err := s.text(t.Context(), http.MethodPost, "/", "echo")
	require.NoError(t, err)
	require.Equal(t, "echo", text)
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

func TestEachCallerGetsItsOwnReply(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		echo(w, r)
	})
	var callers errgroup.Group
	for caller := range 8 {
		callers.Go(func() error {
			for i := range 100 {
				want := strings.Repeat(fmt.Sprint(caller, i), 60*i)
				if _, err := s.text(t.Context(), http.MethodHead, "/", ""); err != nil {
					return err
				}
				if got, err := s.text(t.Context(), http.MethodPost, "/", want); err != nil || got != want {
					return errors.Join(errors.New("the wrong reply"), err)
				}
			}
			return nil
		})
	}
	require.NoError(t, callers.Wait())
	require.LessOrEqual(t, s.connections.Load(), int64(8))
}

func TestSpoiledConnectionsAreNotUsedAgain(t *testing.T) {
	late, sent := make(chan struct{}), make(chan struct{})
	var dropNext atomic.Bool
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" && !dropNext.Swap(false) {
			echo(w, r)
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		require.NoError(t, err)
		const reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
		switch r.URL.Path {
		case "/twice":
			_, _ = io.WriteString(conn, reply+reply)
		case "/again-later":
			_, _ = io.WriteString(conn, reply)
			<-late
			_, _ = io.WriteString(conn, reply)
			close(sent)
		case "/cut":
			_, _ = io.WriteString(conn, reply[:len(reply)-1])
		}
		_ = conn.Close()
	})

	_, err := s.text(t.Context(), http.MethodGet, "/twice", "")
	require.NoError(t, err)
	s.requireEcho(t)

	_, err = s.text(t.Context(), http.MethodGet, "/again-later", "")
	require.NoError(t, err)
	close(late)
	<-sent
	require.Eventually(t, func() bool { return peek(s.transport.idle[0].Conn) != quiet }, time.Second, time.Millisecond)
	s.requireEcho(t)

	_, err = s.text(t.Context(), http.MethodGet, "/cut", "")
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	s.requireEcho(t)

	unread, err := s.open(t.Context(), http.MethodPost, "/", "left unread")
	require.NoError(t, err)
	require.NoError(t, unread.Body.Close())
	s.requireEcho(t)

	s.CloseClientConnections()
	s.requireEcho(t)

	dropNext.Store(true)
	s.requireEcho(t)
}

func TestCancellingReachesTheServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	noticed := make(chan struct{})
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(noticed)
	})
	resp, err := s.open(ctx, http.MethodGet, "/", "")
	require.NoError(t, err)
	defer resp.Body.Close()
	line, err := bufio.NewReader(resp.Body).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "first\n", line)

	cancel()
	<-noticed
	_, err = io.ReadAll(resp.Body)
	require.ErrorIs(t, err, context.Canceled)
}

func TestTheRestGoesToTheFallback(t *testing.T) {
	s := serve(t, echo)
	for name, change := range map[string]func(*http.Request){
		"TLS":          func(r *http.Request) { r.URL.Scheme = "https" },
		"another host": func(r *http.Request) { r.URL.Host += "0" },
		"upgrade":      func(r *http.Request) { r.Header.Set("Upgrade", "websocket") },
		"streamed":     func(r *http.Request) { r.GetBody = nil },
		"long":         func(r *http.Request) { r.ContentLength = maxBodyBytes + 1 },
	} {
		req, err := http.NewRequest(http.MethodPost, s.URL, strings.NewReader("a"))
		require.NoError(t, err)
		change(req)
		_, err = s.transport.RoundTrip(req) //nolint:bodyclose // There is no response.
		require.ErrorIs(t, err, errFallback, name)
	}
}
