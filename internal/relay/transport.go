package relay

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// maxBodyBytes fits in a socket's buffer, so writing never waits on a server that has already replied.
	maxBodyBytes   = 32 << 10
	maxHeaderBytes = 1 << 20
	bufferBytes    = 64 << 10
	maxIdleConns   = 64
	idleTimeout    = time.Minute
)

// Transport keeps connections to one server. Every request given to it must be safe to repeat.
type Transport struct {
	host, address string
	fallback      http.RoundTripper
	dialer        net.Dialer

	mu   sync.Mutex
	idle []*connection
}

// New returns a transport for a server. The fallback takes TLS, upgrades, and long or streamed
// request bodies. It should add nothing to requests, since most never reach it.
func New(server *url.URL, fallback http.RoundTripper) *Transport {
	return &Transport{host: server.Host, address: net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "80")), fallback: fallback}
}

func (t *Transport) takes(req *http.Request) bool {
	short := req.Body == nil || req.Body == http.NoBody || (req.GetBody != nil && req.ContentLength > 0 && req.ContentLength <= maxBodyBytes)
	return short && req.URL.Scheme == "http" && req.URL.Host == t.host && req.Header.Get("Upgrade") == "" && req.Header.Get("Expect") == ""
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !t.takes(req) {
		return t.fallback.RoundTrip(req)
	}
	if req.Body != nil {
		defer req.Body.Close()
	}
	for kept := t.take(); kept != nil; kept = t.take() {
		if peek(kept.Conn) != quiet {
			_ = kept.Close()
			continue
		}
		// The server may yet be closing it, so a failure earns one try on a new connection.
		if resp, err := t.exchange(kept, req); err == nil {
			return resp, nil
		}
		break
	}
	conn, err := t.dialer.DialContext(req.Context(), "tcp", t.address)
	if err != nil {
		return nil, err
	}
	stream := streamOf(conn)
	c := &connection{Conn: conn, limited: io.LimitedReader{R: stream}, out: bufio.NewWriter(stream)}
	c.in = bufio.NewReaderSize(&c.limited, bufferBytes)
	return t.exchange(c, req)
}

type connection struct {
	net.Conn
	limited   io.LimitedReader
	in        *bufio.Reader
	out       *bufio.Writer
	idleSince time.Time
}

func (t *Transport) take() *connection {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.idle) > 0 && time.Since(t.idle[0].idleSince) > idleTimeout {
		_ = t.idle[0].Close()
		t.idle = t.idle[1:]
	}
	if len(t.idle) == 0 {
		return nil
	}
	last := t.idle[len(t.idle)-1]
	t.idle = t.idle[:len(t.idle)-1]
	return last
}

func (t *Transport) keep(c *connection) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) == maxIdleConns {
		_ = c.Close()
		return
	}
	c.idleSince = time.Now()
	t.idle = append(t.idle, c)
}

func (t *Transport) exchange(c *connection, req *http.Request) (*http.Response, error) {
	disarm := context.AfterFunc(req.Context(), func() { _ = c.Close() })
	resp, err := c.send(req)
	if err != nil {
		disarm()
		_ = c.Close()
		return nil, cmp.Or(req.Context().Err(), err)
	}
	resp.Body = &body{Reader: resp.Body, ctx: req.Context(), ended: resp.Body == http.NoBody, release: func(ended bool) {
		// Anything left unread would be taken for the next caller's reply.
		if disarm() && ended && !resp.Close && !req.Close && c.in.Buffered() == 0 {
			t.keep(c)
		} else {
			_ = c.Close()
		}
	}}
	return resp, nil
}

func (c *connection) send(req *http.Request) (resp *http.Response, err error) {
	out := *req
	if req.ContentLength > 0 {
		if out.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(out.Write(c.out), c.out.Flush()); err != nil {
		return nil, err
	}
	c.limited.N = maxHeaderBytes
	// Interim replies such as 103 Early Hints come before the real one.
	for resp == nil || resp.StatusCode < http.StatusOK {
		if resp, err = http.ReadResponse(c.in, req); err != nil {
			return nil, err
		}
	}
	c.limited.N = math.MaxInt64
	return resp, nil
}

// body gives its connection back when it is closed.
type body struct {
	io.Reader
	ctx     context.Context
	ended   bool
	release func(ended bool)
}

func (b *body) Read(p []byte) (int, error) {
	if b.release == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.Reader.Read(p)
	if b.ended = err == io.EOF; err != nil && !b.ended { //nolint:errorlint // A reader's end is never wrapped.
		err = cmp.Or(b.ctx.Err(), err)
	}
	return n, err
}

func (b *body) Close() error {
	if b.release != nil {
		b.release(b.ended)
		b.release = nil
	}
	return nil
}
