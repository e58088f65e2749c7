package promql

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/schema"
	"github.com/prometheus/prometheus/util/annotations"

	"prism/forecaster"
	"prism/internal/history"
	"prism/promql/past"
)

// InspectRequest picks the series to explain or to backtest.
type InspectRequest struct {
	// Query is a function's first argument, or a query whose first prism call gives that.
	Query string
	Time  time.Time
	// Horizon is how far ahead the forecasts in question look.
	Horizon time.Duration
	// From, if set, is the one origin that a backtest scores.
	From time.Time
	// Limit is the most series to inspect.
	Limit int
	// Only, if set, picks the series with just these labels beside its name.
	Only *labels.Labels
}

// ErrBadQuery marks the failures of Explain, Backtest and Read that lie in the query's text.
var ErrBadQuery = errors.New(`invalid parameter "query"`)

// inspection is a look at some of a query's series from one origin.
type inspection struct {
	*evaluation
	req                 InspectRequest
	originMs, horizonMs int64
	// origins are all that are forecast from. They end at originMs.
	origins history.Origins
	// pointsEach is what a look at one series counts for against the limit on points.
	pointsEach int
}

func (e *Engine) newInspection(req InspectRequest) (*inspection, error) {
	c, _, err := e.firstCall(req.Query, instant(req.Time.UnixMilli()))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	in := &inspection{evaluation: &evaluation{scope: e.newScope(nil, nil), call: c}, req: req, horizonMs: req.Horizon.Milliseconds()}
	in.originMs, in.origins = in.originAt(0), in.allOrigins()
	return in, e.checkHorizon(in.horizonMs)
}

// firstCall is the query's first use of a function. If it has none, it is a forecast of the query.
func (e *Engine) firstCall(query string, g timeline) (_ *call, written bool, _ error) {
	expr, err := e.dialect.resolve(query, g)
	if err != nil {
		return nil, false, err
	}
	p, err := newPlan(e.dialect, &expr, g)
	if err != nil {
		return nil, false, err
	}
	if len(p.calls) == 0 {
		c, err := newCall(forecastFunction, expr, nil, g)
		return c, false, err
	}
	p.calls[0].grid = g
	return p.calls[0], true, nil
}

// inspect applies look to each chosen series that is live at the origin, in the order of their
// labels. A series for which look reports forecaster.ErrNoReadings is left out with a warning.
func inspect[T any](ctx context.Context, in *inspection, look func(context.Context, labels.Labels, *past.Cursor, *outcome) (T, error)) ([]T, annotations.Annotations, error) {
	ctx, cancel := in.withTimeout(ctx)
	defer cancel()
	set, err := in.readHistory(ctx, in.origins, in.horizonMs)
	if err == nil {
		err = set.Follow(ctx, in.opts.Source, in.origins.All())
	}
	if err != nil {
		return nil, nil, in.explainFailure(ctx, err)
	}
	chosen, outcomes := in.choose(set)
	if err := in.samples.spend(len(chosen) * in.pointsEach); err != nil {
		return nil, nil, in.explainFailure(ctx, err)
	}
	findings := make([]T, len(chosen))
	err = in.inParallel(ctx, len(chosen), func(*turn) func(int) error {
		cursor := set.Cursor()
		return func(job int) (err error) {
			series, o := set.Series[chosen[job]], &outcomes[chosen[job]]
			cursor.Reset(series)
			findings[job], err = look(ctx, series.Labels, cursor, o)
			if o.Unreadable = errors.Is(err, forecaster.ErrNoReadings); o.Unreadable {
				return nil
			}
			return err
		}
	})
	if err != nil {
		return nil, nil, in.explainFailure(ctx, err)
	}
	in.noteSeries(set, outcomes)

	readable := findings[:0]
	for job, finding := range findings {
		if !outcomes[chosen[job]].Unreadable {
			readable = append(readable, finding)
		}
	}
	return readable, in.notes, nil
}

// choose returns the indexes of the series to look at, and the state of every series.
func (in *inspection) choose(set *past.Histories) (chosen []int, outcomes []outcome) {
	outcomes = make([]outcome, len(set.Series))
	cursor := set.Cursor()
	for i, series := range set.Series {
		cursor.Reset(series)
		outcomes[i].State, outcomes[i].LagMs = cursor.State(in.originMs), cursor.LagMs(in.originMs)
		wanted := in.req.Only == nil || labels.Equal(*in.req.Only, series.Labels.DropReserved(schema.IsMetadataLabel))
		if wanted && outcomes[i].State == history.Live {
			chosen = append(chosen, i)
		}
	}
	if len(chosen) > in.req.Limit {
		in.notes.Add(fmt.Errorf("only the first %d of %d series are listed; narrow the query or raise limit", in.req.Limit, len(chosen)))
		chosen = chosen[:in.req.Limit]
	}
	return chosen, outcomes
}
