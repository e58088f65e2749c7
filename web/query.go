package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	stockql "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/util/stats"
	v1 "github.com/prometheus/prometheus/web/api/v1"
)

// maxSteps is Prometheus's bound on a range query.
const maxSteps = 11_000

func (s *server) instantQuery(r *http.Request) (reply, error) {
	p := &params{form: r.Form}
	at := p.time("time")
	return s.runQuery(r, p, func(ctx context.Context, opts stockql.QueryOpts) (stockql.Query, error) {
		return s.Engine.NewInstantQuery(ctx, s.Live, opts, r.Form.Get("query"), at)
	})
}

func (s *server) rangeQuery(r *http.Request) (reply, error) {
	p := &params{form: r.Form}
	p.require("start", "end", "step")
	start, end, step := p.time("start"), p.time("end"), p.duration("step", 0)
	switch {
	case end.Before(start):
		p.fail("end", errors.New("end timestamp must not be before start time"))
	case step <= 0:
		p.fail("step", errors.New("zero or negative query resolution step widths are not accepted. Try a positive integer"))
	case end.Sub(start)/step > maxSteps:
		p.fail("step", errors.New("exceeded maximum resolution of 11,000 points per timeseries. Try decreasing the query resolution (?step=XX)"))
	}
	return s.runQuery(r, p, func(ctx context.Context, opts stockql.QueryOpts) (stockql.Query, error) {
		return s.Engine.NewRangeQuery(ctx, s.Live, opts, r.Form.Get("query"), start, end, step)
	})
}

// runQuery reads the parameters that both kinds of query take, and runs the query that newQuery makes.
func (s *server) runQuery(r *http.Request, p *params, newQuery func(context.Context, stockql.QueryOpts) (stockql.Query, error)) (reply, error) {
	limit := p.count("limit", 0)
	opts := stockql.NewPrometheusQueryOpts(false, p.duration("lookback_delta", 0), nil)
	ctx, leave, err := s.admit(s.onBehalfOf(r).Context(), p)
	if err != nil {
		return reply{}, err
	}
	defer leave()

	query, err := newQuery(ctx, opts)
	if err != nil {
		return reply{}, invalidParam("query", err)
	}
	result := query.Exec(ctx)
	if result.Err != nil {
		query.Close()
		return reply{}, result.Err
	}
	if limit > 0 && truncate(result, limit) {
		result.Warnings.Add(errors.New("results truncated due to limit"))
	}
	data := &v1.QueryData{ResultType: result.Value.Type(), Result: result.Value}
	if r.Form.Get("stats") != "" {
		data.Stats = stats.NewQueryStats(query.Stats())
	}
	return reply{data: data, notes: result.Warnings, release: query.Close}, nil
}

// admit checks the parameters, starts the request's own timeout and waits for its turn.
func (s *server) admit(ctx context.Context, p *params) (_ context.Context, leave func(), _ error) {
	timeout := p.duration("timeout", 0)
	if p.err != nil {
		return nil, nil, p.err
	}
	cancel := func() {}
	if timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w: the request's timeout is %s", context.DeadlineExceeded, timeout))
	}
	if err := s.gate.enter(ctx); err != nil {
		cancel()
		return nil, nil, err
	}
	return ctx, func() { s.gate.leave(); cancel() }, nil
}

func truncate(result *stockql.Result, limit int) bool {
	switch value := result.Value.(type) {
	case stockql.Matrix:
		result.Value = value[:min(limit, len(value))]
		return len(value) > limit
	case stockql.Vector:
		result.Value = value[:min(limit, len(value))]
		return len(value) > limit
	}
	return false
}

// noExemplars answers Grafana, which sends a panel's whole query to query_exemplars.
func noExemplars(*http.Request) (reply, error) {
	return reply{data: []struct{}{}}, nil
}

func (s *server) formatQuery(r *http.Request) (reply, error) {
	text, err := s.Engine.Format(r.Form.Get("query"))
	if err != nil {
		return reply{}, invalidParam("query", err)
	}
	return reply{data: text}, nil
}
