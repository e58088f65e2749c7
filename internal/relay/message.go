package relay

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
)

// maxRequestBytes is the most that a lane reads at once, and so the longest request that stays in it.
const maxRequestBytes = 16 << 10

// isHopByHop tells the headers that are meant for one connection (RFC 9110, section 7.6.1).
func isHopByHop(name string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return true
	}
	return false
}

// isOrdinary reports whether a request is short, well formed, and asks nothing special of its connection.
func isOrdinary(r *http.Request) bool {
	for name, values := range r.Header {
		if name == "Connection" && len(values) == 1 && strings.EqualFold(values[0], "keep-alive") {
			continue
		}
		if isHopByHop(name) || name == "Expect" || !httpguts.ValidHeaderFieldName(name) {
			return false
		}
	}
	return (r.Method == http.MethodGet || r.Method == http.MethodPost) && r.Proto == "HTTP/1.1" && !r.Close &&
		r.Host != "" && httpguts.ValidHostHeader(r.Host) && r.URL.Host == "" &&
		r.ContentLength >= 0 && r.ContentLength < maxRequestBytes-int64(len(r.RequestURI))
}

// readWhole returns nil unless its input is exactly one ordinary request. Pieces of requests, runs of
// them and faulty ones are left to net/http, which has the time limits and the replies for them.
func readWhole(in *bufio.Reader) *http.Request {
	r, err := http.ReadRequest(in)
	if err != nil || !isOrdinary(r) {
		return nil
	}
	if r.ContentLength > 0 {
		body := make([]byte, r.ContentLength)
		if _, err := io.ReadFull(r.Body, body); err != nil {
			return nil
		}
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, _ = r.GetBody()
	}
	if _, err := in.Peek(1); err == nil {
		return nil
	}
	return r
}

// outbound turns a request that was received into one to send.
func outbound(ctx context.Context, r *http.Request) *http.Request {
	delete(r.Header, "Connection")
	if _, ok := r.Header["User-Agent"]; !ok {
		r.Header["User-Agent"] = []string{""} // or Go's own is sent
	}
	r.RequestURI = ""
	return r.WithContext(ctx)
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, bufferBytes) }}

// writeReply streams a reply and closes its body. After an error the reply is unfinished, and only
// closing the connection tells the client so.
func writeReply(conn io.Writer, resp *http.Response, isLast bool) error {
	defer resp.Body.Close()
	for _, names := range resp.Header["Connection"] {
		for name := range strings.SplitSeq(names, ",") {
			resp.Header.Del(strings.TrimSpace(name))
		}
	}
	for name := range resp.Header {
		if isHopByHop(name) {
			delete(resp.Header, name)
		}
	}
	out := writers.Get().(*bufio.Writer)
	defer writers.Put(out)
	out.Reset(conn)
	defer out.Reset(nil)
	reply := http.Response{
		StatusCode: resp.StatusCode, ProtoMajor: 1, ProtoMinor: 1, Header: resp.Header, Trailer: resp.Trailer,
		ContentLength: resp.ContentLength, Close: isLast, Body: &flushingBody{Reader: resp.Body, out: out},
	}
	if reply.ContentLength < 0 {
		reply.TransferEncoding = []string{"chunked"}
	}
	// Hiding ReadFrom keeps the writer from sending the head apart from the body.
	if err := reply.Write(struct{ io.Writer }{out}); err != nil {
		return err
	}
	return out.Flush()
}

// flushingBody sends on what has come before it waits for more. A reply that came in one piece leaves in one.
type flushingBody struct {
	io.Reader
	out     *bufio.Writer
	started bool
}

func (b *flushingBody) Read(p []byte) (int, error) {
	if b.started {
		if err := b.out.Flush(); err != nil {
			return 0, err
		}
	}
	b.started = true
	return b.Reader.Read(p)
}

func (*flushingBody) Close() error { return nil }
