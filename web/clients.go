package web

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// clientShare is the part of the memory, one in so many, that may wait on clients.
	clientShare = 4
	// A client is cut off if a piece of its upload or of its reply takes longer than stallTimeout.
	// A reply that does not fit in the clients' share gets only hurriedTimeout.
	stallTimeout   = 30 * time.Second
	hurriedTimeout = time.Second
	pieceBytes     = 128 << 10
	// replyTimeout bounds the whole of a reply that holds memory.
	replyTimeout = 2 * time.Minute
)

// client is the connection of one request. It keeps a client that stalls from holding memory for long.
type client struct {
	http.ResponseWriter
	control *http.ResponseController
	server  *server
	address string
	// held is the memory that the reply keeps from others. It is nil for one that passes through.
	held func() int64
	// shared is what the request holds of the clients' share.
	shared int64

	patience time.Duration
	replyBy  time.Time
}

type clientKey struct{}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

// withDeadlines gives each request a client.
func (s *server) withDeadlines(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &client{ResponseWriter: w, control: http.NewResponseController(w), server: s, address: r.RemoteAddr}
		r = r.WithContext(context.WithValue(r.Context(), clientKey{}, c))
		if r.ContentLength != 0 {
			body := &upload{ReadCloser: r.Body, control: c.control, doneBy: time.Now().Add(readTimeout)}
			defer body.ended.Store(true)
			r.Body = body
		}
		defer func() {
			c.unshare()
			c.setDeadline() // For what the server has yet to flush.
		}()
		next.ServeHTTP(c, r)
	})
}

// share counts memory as waiting on the client, if there is room for that.
func (c *client) share(bytes int64) bool {
	if !c.server.clientBytes.TryAcquire(bytes) {
		return false
	}
	c.shared += bytes
	return true
}

func (c *client) unshare() {
	c.server.clientBytes.Release(c.shared)
	c.shared = 0
}

// setDeadline ignores errors, as do all who set one here: the connection is then closed already.
func (c *client) setDeadline() {
	deadline := time.Now().Add(max(c.patience, hurriedTimeout))
	if !c.replyBy.IsZero() && c.replyBy.Before(deadline) {
		deadline = c.replyBy
	}
	_ = c.control.SetWriteDeadline(deadline)
}

// timed runs a write under a deadline. It lifts it afterwards, since the next piece may be long in coming.
func (c *client) timed(write func() error) error {
	if c.patience == 0 {
		c.patience = stallTimeout
		if c.held != nil {
			c.replyBy = time.Now().Add(replyTimeout)
			if !c.share(c.held()) {
				c.patience = hurriedTimeout
			}
		}
	}
	c.setDeadline()
	if err := write(); err != nil {
		return err
	}
	_ = c.control.SetWriteDeadline(time.Time{})
	return nil
}

func (c *client) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		err = c.timed(func() error {
			n, err := c.ResponseWriter.Write(p[written:min(written+pieceBytes, len(p))])
			written += n
			return err
		})
	}
	return written, err
}

func (c *client) Flush() { _ = c.timed(c.control.Flush) } // The next write fails too.

func (c *client) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// upload is a request's body that must keep coming.
type upload struct {
	io.ReadCloser
	control *http.ResponseController
	doneBy  time.Time
	// ended keeps a later read from setting a deadline on what the connection does next.
	ended atomic.Bool
}

func (u *upload) Read(p []byte) (int, error) {
	if !u.ended.Load() {
		_ = u.control.SetReadDeadline(time.Now().Add(min(stallTimeout, time.Until(u.doneBy))))
	}
	n, err := u.ReadCloser.Read(p)
	if err != nil {
		u.ended.Store(true)
	}
	return n, err
}
