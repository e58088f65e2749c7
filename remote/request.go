package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"prism/internal/caller"
	"prism/internal/limits"
)

const (
	maxErrorBody = 16 << 10
	maxErrorText = 200

	// A request that is throttled is sent this often, with pauses that double unless the upstream names them.
	throttledAttempts = 6
	firstPause        = 100 * time.Millisecond
)

// request is one call to the upstream's API. It is a POST if it has a body.
type request struct {
	endpoint string
	header   http.Header
	body     []byte
}

func formRequest(endpoint string, form url.Values) request {
	return request{
		endpoint: endpoint,
		header:   http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		body:     []byte(form.Encode()),
	}
}

// reply is the body of a successful response, which fails once it passes the size limit.
type reply struct {
	client      *Client
	contentType string
	body        io.Reader
	// streamed lifts the limit, for a reader that applies it to each part.
	streamed bool
	bytes    int64
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	r.bytes += int64(n)
	if tooLarge := r.client.checkSize(r.bytes); tooLarge != nil && !r.streamed {
		return 0, tooLarge
	}
	return n, err
}

// do sends a request and decodes its reply. An error is the context's, a [limits.Error] or
// a [limits.UpstreamError].
func (c *Client) do(ctx context.Context, req request, decode func(*reply) error) error {
	deadline := time.Now().Add(c.opts.Timeout)
	if own, ok := ctx.Deadline(); ok && own.Before(deadline) {
		deadline = own
	}
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, req, decode)
		throttled, ok := errors.AsType[*throttledError](err)
		if !ok {
			return err
		}
		// The jitter parts reads that were refused together.
		pause := cmp.Or(throttled.retryAfter, firstPause<<(attempt-1)) + rand.N(firstPause)
		if attempt == throttledAttempts || time.Until(deadline) < pause {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return c.interrupted(ctx, req)
		}
	}
}

// throttledError is the cause of a 429.
type throttledError struct {
	error
	// retryAfter is 0 if the upstream did not say.
	retryAfter time.Duration
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	date, _ := http.ParseTime(header) // What is neither lies in the past.
	return max(time.Until(date), 0)
}

// interrupted explains a request whose context has ended.
func (c *Client) interrupted(ctx context.Context, req request) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("waiting for the upstream: %w", ctx.Err())
	}
	return &limits.UpstreamError{Type: "timeout", Err: fmt.Errorf(
		"%s had not answered /api/v1/%s when time ran out; check that it is healthy: %w", c.Name(), req.endpoint, ctx.Err())}
}

// Name is the upstream's host, for messages.
func (c *Client) Name() string { return c.opts.URL.Host }

func (c *Client) attempt(ctx context.Context, req request, decode func(*reply) error) (err error) {
	body := &reply{client: c}
	defer func(start time.Time) { c.metrics.observe(req.endpoint, start, body.bytes, err) }(time.Now())

	timed, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	err = c.exchange(timed, req, body, decode)

	_, isLimit := errors.AsType[*limits.Error](err)
	_, isUpstream := errors.AsType[*limits.UpstreamError](err)
	switch {
	case err == nil || isLimit || isUpstream:
		return err
	case errors.Is(err, limits.ErrBusy):
		return limits.ErrBusy
	case ctx.Err() != nil:
		return c.interrupted(ctx, req)
	case timed.Err() != nil:
		return &limits.UpstreamError{Type: "timeout", Err: fmt.Errorf(
			"%s did not answer /api/v1/%s within %s; check that it is healthy, or raise --upstream.timeout",
			c.Name(), req.endpoint, model.Duration(c.opts.Timeout))}
	default:
		return &limits.UpstreamError{Err: err}
	}
}

func (c *Client) exchange(ctx context.Context, req request, body *reply, decode func(*reply) error) error {
	who := caller.From(ctx)
	address := c.opts.URL.JoinPath("api/v1", req.endpoint)
	params := url.Values{}
	maps.Copy(params, who.Params)
	maps.Copy(params, address.Query()) // The operator's parameters are not the caller's to change.
	address.RawQuery = params.Encode()

	method := http.MethodGet
	if req.body != nil {
		method = http.MethodPost
	}
	out, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(req.body))
	if err != nil {
		return withoutURL(err)
	}
	maps.Copy(out.Header, who.Header)
	maps.Copy(out.Header, req.header)
	out.Header.Set("User-Agent", cmp.Or(who.Header.Get("User-Agent"), caller.UserAgent))
	out.Header.Set(caller.ReadHeader, "1")
	// Reads are safe to repeat. This entry is not sent, but lets the standard transport retry a POST on a
	// connection that the upstream closed while it was idle.
	out.Header["Idempotency-Key"] = nil

	resp, err := c.http.Do(out)
	if err != nil {
		return fmt.Errorf("no reply from %s; check --upstream.url and that the server is running: %w", address.Host, withoutURL(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		refused := refusal(req.endpoint, resp)
		if resp.StatusCode == http.StatusTooManyRequests {
			refused.Err = &throttledError{refused.Err, retryAfter(resp.Header.Get("Retry-After"))}
		}
		if mayBeTooLarge(refused) {
			refused.Again = func(ctx context.Context) error { return c.do(ctx, req, func(*reply) error { return nil }) }
		}
		return refused
	}
	body.contentType, body.body = resp.Header.Get("Content-Type"), resp.Body
	if err := decode(body); err != nil {
		if limit, ok := errors.AsType[*limits.Error](err); ok {
			return limit
		}
		return fmt.Errorf("the reply from /api/v1/%s was cut short or malformed: %w", req.endpoint, err)
	}
	return nil
}

// withoutURL drops the address from an error, since its parameters may hold secrets.
func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// refusal explains a response whose status is not 200.
func refusal(endpoint string, resp *http.Response) *limits.UpstreamError {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // The status is cause enough.
	var failure struct{ ErrorType, Error string }
	if json.Unmarshal(body, &failure) == nil && failure.Error != "" {
		return &limits.UpstreamError{Status: resp.StatusCode, Type: failure.ErrorType, Err: errors.New(failure.Error)}
	}

	message := fmt.Sprintf("/api/v1/%s answered %d %s", endpoint, resp.StatusCode, http.StatusText(resp.StatusCode))
	if text := strings.Join(strings.Fields(string(body)), " "); text != "" && text[0] != '<' {
		message += fmt.Sprintf(": %.*s", maxErrorText, text)
	}
	switch {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		message += "; check the credentials and tenant sent with the query"
	case resp.StatusCode == http.StatusNotFound || resp.StatusCode < http.StatusBadRequest:
		message += "; check that --upstream.url is the root of a Prometheus API"
	}
	return &limits.UpstreamError{Status: resp.StatusCode, Err: errors.New(message)}
}
