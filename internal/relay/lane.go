package relay

import (
	"context"
	"maps"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sweepInterval is how long a client's hanging up may go unnoticed.
const sweepInterval = 100 * time.Millisecond

// Route says which requests a lane carries, and how.
type Route struct {
	// Admit reports whether a request is to be carried, and if so addresses it to the server.
	Admit     func(*http.Request) bool
	Transport http.RoundTripper
	// Amend may change a reply's headers, and Observe hears of each reply once it has been sent.
	Amend   func(*http.Response)
	Observe func(status int, took time.Duration)
	// Fail answers a request that got no reply.
	Fail func(http.ResponseWriter, *http.Request, error)
}

// Lane borrows connections from net/http, and keeps each for as long as its requests are admitted.
// The next request of another kind takes the connection back to net/http.
//
// Requests in a lane pass no middleware, so a server that checks passwords must not use one.
type Lane struct {
	// server answers on the connections that were given back.
	server  *http.Server
	returns *returns
	running sync.WaitGroup

	mu      sync.Mutex
	clients map[*client]struct{}
	closing atomic.Bool
}

// NewLane returns a lane that can take connections at once, and gives them back once it is started.
func NewLane() *Lane {
	return &Lane{server: &http.Server{}, returns: newReturns(), clients: map[*client]struct{}{}}
}

// Start answers on connections that were given back as the main server would now, until Shutdown.
func (l *Lane) Start(main *http.Server) {
	l.server.Handler, l.server.ConnContext = answerFailures(main.Handler), rememberReturn
	l.server.ReadHeaderTimeout, l.server.ReadTimeout, l.server.ErrorLog = main.ReadHeaderTimeout, main.ReadTimeout, main.ErrorLog
	l.running.Go(func() { _ = l.server.Serve(l.returns) }) // It ends only by Shutdown.
	l.running.Go(l.keepSweeping)
}

func (l *Lane) keepSweeping() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.sweep(l.server.ReadTimeout)
		case <-l.returns.closed:
			return
		}
	}
}

// Carry takes over a request and its connection, or reports false and leaves both alone. The
// request's body must be in memory, behind GetBody. Carry returns when the connection has moved on.
func (l *Lane) Carry(w http.ResponseWriter, r *http.Request, route *Route) bool {
	if r.TLS != nil || !isOrdinary(r) || isJustBack(r) {
		return false
	}
	text, err := httputil.DumpRequest(r, true)
	if err != nil {
		return false
	}
	c := l.enter()
	defer l.leave(c)
	// Shutdown waits for all that entered before it began.
	if l.closing.Load() {
		return false
	}
	conn, buffers, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return false
	}
	readAhead, _ := buffers.Peek(buffers.Reader.Buffered())
	conn, unread := unwrap(conn)
	if back := c.serve(conn, slices.Concat(text, readAhead, unread), route); back != nil {
		l.returns.give(back)
	}
	return true
}

func (l *Lane) enter() *client {
	c := newClient(&l.closing)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clients[c] = struct{}{}
	return c
}

func (l *Lane) leave(c *client) {
	c.drop()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.clients, c)
}

func (l *Lane) present() []*client {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.clients))
}

// sweep drops the clients that have been idle for too long, or have hung up on a request.
func (l *Lane) sweep(longestIdle time.Duration) {
	for _, c := range l.present() {
		c.check(longestIdle)
	}
}

// Shutdown lets requests finish until the context ends, and then cuts them off and returns its error.
func (l *Lane) Shutdown(ctx context.Context) error {
	defer l.running.Wait()
	l.closing.Store(true)
	l.server.SetKeepAlivesEnabled(false)
	for len(l.present()) > 0 && ctx.Err() == nil {
		l.sweep(time.Nanosecond)
		time.Sleep(sweepInterval / 10)
	}
	late := l.present()
	for _, c := range late {
		c.drop()
	}
	_ = l.returns.Close()
	if err := l.server.Shutdown(ctx); err != nil || len(late) > 0 {
		_ = l.server.Close() // Its only error is that the listener is closed already.
		return ctx.Err()
	}
	return nil
}
