package relay

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// client is one connection in a lane.
type client struct {
	ctx  context.Context
	drop context.CancelFunc
	// closing makes the next reply the last.
	closing *atomic.Bool

	mu   sync.Mutex
	conn net.Conn
	// idleSince is zero while a request is being answered.
	idleSince time.Time
}

func newClient(closing *atomic.Bool) *client {
	c := &client{closing: closing}
	c.ctx, c.drop = context.WithCancel(context.Background())
	return c
}

// serve answers the request in text and those that follow it. It returns the connection if that
// holds a request still to be answered, and otherwise leaves it for drop to close.
func (c *client) serve(conn net.Conn, text []byte, route *Route) *returned {
	keepOpen := context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	stream := streamOf(conn)
	var source bytes.Reader
	buffer, parser := make([]byte, maxRequestBytes), bufio.NewReader(&source)
	for {
		c.note(conn, time.Time{})
		start := time.Now()
		source.Reset(text)
		parser.Reset(&source)
		r := readWhole(parser)
		if r == nil || !route.Admit(r) {
			keepOpen()
			return &returned{Conn: conn, unread: text}
		}
		resp, err := route.Transport.RoundTrip(outbound(c.ctx, r))
		if err != nil {
			keepOpen()
			return &returned{Conn: conn, unread: text, failure: func(w http.ResponseWriter, r *http.Request) { route.Fail(w, r, err) }}
		}
		route.Amend(resp)
		isLast := c.closing.Load()
		err = writeReply(stream, resp, isLast)
		end := time.Now()
		route.Observe(resp.StatusCode, end.Sub(start))
		if err != nil || isLast {
			return nil
		}

		c.note(conn, end)
		length, err := stream.Read(buffer)
		if err != nil {
			return nil
		}
		text = buffer[:length]
	}
}

func (c *client) note(conn net.Conn, idleSince time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn, c.idleSince = conn, idleSince
}

// check drops a client that has hung up, which stops its query at the server, or that has been idle
// for too long. Zero is no limit.
func (c *client) check(longestIdle time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idleSince.IsZero() {
		if c.conn != nil && peek(c.conn) == closed {
			c.drop()
		}
	} else if longestIdle > 0 && time.Since(c.idleSince) > longestIdle {
		c.drop()
	}
}
