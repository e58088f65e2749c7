//go:build integration

package main

import (
	"crypto/rand"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"prism/internal/promtest"
)

// fault sends something else for the right reply, whose headers are set already.
type fault struct {
	name  string
	reply func(w http.ResponseWriter, r *http.Request, right []byte)
}

var faults = []fault{
	{"slow", func(w http.ResponseWriter, _ *http.Request, right []byte) {
		sendPart(w, right[:len(right)/2])
		time.Sleep(mathrand.N(300 * time.Millisecond))
		_, _ = w.Write(right[len(right)/2:])
	}},
	{"hang", func(w http.ResponseWriter, r *http.Request, right []byte) {
		sendPart(w, right[:len(right)/2])
		<-r.Context().Done()
	}},
	{"reset", func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		}
	}},
	{"cut", func(w http.ResponseWriter, _ *http.Request, right []byte) {
		sendPart(w, right[:mathrand.N(len(right)+1)])
		panic(http.ErrAbortHandler)
	}},
	{"short, with a clean end", func(w http.ResponseWriter, _ *http.Request, right []byte) {
		_, _ = w.Write(right[:max(len(right)-2-mathrand.N(20), 0)])
	}},
	{"error text in mid-stream", func(w http.ResponseWriter, _ *http.Request, right []byte) {
		_, _ = w.Write(append(right[:len(right)/2], "storage failed\n"...))
	}},
	{"random bytes", func(w http.ResponseWriter, _ *http.Request, right []byte) {
		noise := make([]byte, len(right)+10)
		_, _ = rand.Read(noise)
		_, _ = w.Write(noise)
	}},
	{"a flipped bit", func(w http.ResponseWriter, r *http.Request, right []byte) {
		// Only frames have a checksum. In JSON it could make another valid number.
		if r.URL.Path == "/api/v1/read" && len(right) > 0 {
			right[mathrand.N(len(right))] ^= 1 << mathrand.N(8)
		}
		_, _ = w.Write(right)
	}},
	{"a web page", func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte("<html>Sign in</html>"))
	}},
	{"errors", func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		statuses := []int{400, 404, 429, 500, 502, 503}
		http.Error(w, "not now", statuses[mathrand.N(len(statuses))])
	}},
}

func sendPart(w http.ResponseWriter, part []byte) {
	_, _ = w.Write(part)
	_ = http.NewResponseController(w).Flush()
}

// faultyUpstream is a Prometheus that does its present fault to a third of its replies.
type faultyUpstream struct {
	t       *testing.T
	address string
	healthy http.Handler
	server  *http.Server

	fault  atomic.Pointer[fault]
	faulty atomic.Int64
}

func startFaultyUpstream(t *testing.T, healthy http.Handler) *faultyUpstream {
	u := &faultyUpstream{t: t, address: promtest.FreeAddress(t), healthy: healthy}
	u.start()
	t.Cleanup(u.crash)
	return u
}

func (u *faultyUpstream) start() {
	listener, err := net.Listen("tcp", u.address)
	require.NoError(u.t, err)
	server := &http.Server{Handler: u}
	u.server = server
	go func() { _ = server.Serve(listener) }()
}

func (u *faultyUpstream) crash() { _ = u.server.Close() }

func (u *faultyUpstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	present := u.fault.Load()
	if present == nil || mathrand.N(3) > 0 {
		u.healthy.ServeHTTP(w, r)
		return
	}
	u.faulty.Add(1)
	r.Header.Del("Accept-Encoding")
	right := httptest.NewRecorder()
	u.healthy.ServeHTTP(right, r)
	maps.Copy(w.Header(), right.Header())
	present.reply(w, r, right.Body.Bytes())
}
