package relay

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// returned is a connection that a lane gave back, with the request that it did not answer.
type returned struct {
	net.Conn
	unread []byte
	// failure, if set, answers that request, which was sent on and got no reply.
	failure  http.HandlerFunc
	requests int
}

func (c *returned) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	length := copy(p, c.unread)
	c.unread = c.unread[length:]
	return length, nil
}

// CloseWrite lets net/http end a connection without a reset, which could swallow its last reply.
func (c *returned) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}

func unwrap(conn net.Conn) (bare net.Conn, unread []byte) {
	if back, ok := conn.(*returned); ok {
		return back.Conn, back.unread
	}
	return conn, nil
}

type returnKey struct{}

func rememberReturn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, returnKey{}, conn)
}

// isJustBack reports whether a lane has already declined this very request.
func isJustBack(r *http.Request) bool {
	back, ok := r.Context().Value(returnKey{}).(*returned)
	return ok && back.requests == 1
}

func answerFailures(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		back := r.Context().Value(returnKey{}).(*returned)
		if back.requests++; back.requests == 1 && back.failure != nil {
			back.failure(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// returns is the listener on which connections come back.
type returns struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newReturns() *returns { return &returns{conns: make(chan net.Conn), closed: make(chan struct{})} }

func (l *returns) give(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.closed:
		_ = conn.Close()
	}
}

func (l *returns) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *returns) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*returns) Addr() net.Addr { return &net.UnixAddr{Name: "lane"} }
