package limits

import (
	"context"
	"fmt"
)

// Error is the refusal of work that is over a configured limit.
type Error struct {
	// What is the plural of the thing counted, such as "series".
	What  string
	Limit int64
	// Flag raises the limit. It is spelled with its dashes.
	Flag string
}

func (e *Error) Error() string {
	return fmt.Sprintf("the query needs more than %d %s; narrow it or raise %s", e.Limit, e.What, e.Flag)
}

// UpstreamError is a failure to get an answer from the upstream.
type UpstreamError struct {
	// Status is the HTTP status of the upstream's reply. It is 0 if there was none, or if the
	// reply was cut short or made no sense.
	Status int
	// Type is the errorType of a Prometheus-style reply, such as "bad_data" or "timeout".
	Type string
	Err  error
	// Again is set if the request may have been refused for its size. It sends that one request
	// again, as the context's caller, and returns nil if the upstream now accepts it.
	Again func(context.Context) error
}

func (e *UpstreamError) Error() string { return "upstream: " + e.Err.Error() }

func (e *UpstreamError) Unwrap() error { return e.Err }

// PanicError is a bug that failed one query and no other.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Value) }
