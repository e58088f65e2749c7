package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"prism/internal/caller"
	"prism/internal/limits"
	"prism/promql"
)

// promqlParams are the parameters, of any endpoint, that are parsed as PromQL.
var promqlParams = []string{"query", "match[]", "series", "capacity", "calibrate.dcgm", "calibrate.throughput-query"}

// admit checks the caller and the parameters, starts the request's own timeout and waits for its turn.
func (s *server) admit(ctx context.Context, p *params) (_ context.Context, leave func(), _ error) {
	timeout := p.duration("timeout", 0)
	parseBytes, err := s.checkPromQL(p.form)
	if err = cmp.Or(s.Upstream.Lending.Admit(caller.From(ctx)), p.err, err); err != nil {
		return nil, nil, err
	}
	cancel := func() {}
	if timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w: the request's timeout is %s", context.DeadlineExceeded, timeout))
	}
	endTurn, err := s.gate.enter(ctx, partyOf(ctx))
	if err != nil {
		cancel()
		return nil, nil, err
	}
	leave = func() { endTurn(); cancel() }
	if err := limits.Take(ctx, parseBytes); err != nil {
		leave()
		return nil, nil, err
	}
	return ctx, leave, nil
}

// admitted makes a handler that knows nothing of the limits wait for its turn.
func (s *server) admitted(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, leave, err := s.admit(r.Context(), &params{form: r.Form})
		if err != nil {
			s.respondError(w, r, err)
			return
		}
		// The turn ends before the reply is written, which takes as long as the client likes.
		reply := func() *recording {
			defer leave()
			return record(handler, r.WithContext(ctx))
		}()
		limits.Keep(ctx, int64(reply.Cap()))
		reply.replay(w)
	})
}

// checkPromQL refuses text that is over the limits, and returns the memory that parsing the rest takes.
func (s *server) checkPromQL(form url.Values) (parseBytes int64, _ error) {
	for _, name := range promqlParams {
		text := strings.Join(form[name], "\n")
		if err := s.Engine.Limits().CheckText(text); err != nil {
			return 0, invalidParam(name, err)
		}
		parseBytes += promql.ParseBytes(text)
	}
	return parseBytes, nil
}
