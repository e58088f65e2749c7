package promql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/util/annotations"

	"prism/forecaster"
	"prism/internal/history"
)

// ExplainRequest asks what the forecasts of some series rest on.
type ExplainRequest struct {
	// Query is a function's first argument, or a query whose first prism call gives that.
	Query string
	Time  time.Time
	// Horizon is what the primitives' weights are averaged over.
	Horizon time.Duration
	// Limit is the most series to explain.
	Limit int
}

// Explanation is one series' signature.
type Explanation struct {
	Labels           labels.Labels
	OriginMs, StepMs int64
	Diagnosis        forecaster.Diagnosis
	Signature        forecaster.Signature
}

// ErrBadQuery marks the failures of Explain and Read that lie in the query's text.
var ErrBadQuery = errors.New(`invalid parameter "query"`)

// Explain describes the series that are live at the origin, in the order of their labels.
func (e *Engine) Explain(ctx context.Context, req ExplainRequest) ([]Explanation, annotations.Annotations, error) {
	c, err := e.callToExplain(req.Query, instant(req.Time.UnixMilli()))
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	horizonMs := req.Horizon.Milliseconds()
	if err := e.checkHorizon(horizonMs); err != nil {
		return nil, nil, err
	}
	ctx, cancel := e.withTimeout(ctx)
	defer cancel()
	ev := &evaluation{scope: e.newScope(nil, nil), call: c}
	set, err := ev.readHistory(ctx)
	if err != nil {
		return nil, nil, ev.explainFailure(ctx, err)
	}

	originMs := ev.originAt(0)
	outcomes := make([]outcome, len(set.Series))
	var live []int
	cursor := set.Cursor()
	for i, series := range set.Series {
		cursor.Reset(series)
		if outcomes[i].state = cursor.State(originMs); outcomes[i].state == history.Live {
			live = append(live, i)
		}
	}
	if len(live) > req.Limit {
		ev.notes.Add(fmt.Errorf("only the first %d of %d series are explained; narrow the query or raise limit", req.Limit, len(live)))
		live = live[:req.Limit]
	}

	explanations := make([]Explanation, len(live))
	err = e.inParallel(ctx, len(live), func() func(int) error {
		cursor := set.Cursor()
		return func(job int) error {
			series, o := set.Series[live[job]], &outcomes[live[job]]
			cursor.Reset(series)
			forecast, err := cursor.Forecast(e.opts.Model, originMs)
			if o.unreadable = errors.Is(err, forecaster.ErrNoReadings); o.unreadable {
				return nil
			} else if err != nil {
				return err
			}
			defer forecast.Release()
			o.horizonMs, o.diagnosis = horizonMs, forecast.Diagnosis()
			explanations[job] = Explanation{
				Labels: series.Labels, OriginMs: originMs, StepMs: c.subject.request.StepMs,
				Diagnosis: o.diagnosis, Signature: forecast.Signature(cursor.History(originMs), horizonMs),
			}
			return nil
		}
	})
	if err != nil {
		return nil, nil, ev.explainFailure(ctx, err)
	}
	ev.noteSeries(set, outcomes)
	return slices.DeleteFunc(explanations, func(x Explanation) bool { return x.StepMs == 0 }), ev.notes, nil
}

func (e *Engine) callToExplain(query string, g grid) (*call, error) {
	expr, err := e.syntax.resolve(query, g)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(e.syntax, &expr, g)
	if err != nil {
		return nil, err
	}
	if len(p.calls) == 0 {
		return newCall(forecastFunction, expr, nil, g)
	}
	p.calls[0].grid = g
	return p.calls[0], nil
}
