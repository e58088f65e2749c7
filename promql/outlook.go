package promql

import (
	"context"
	"fmt"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/util/annotations"

	"prism/forecaster"
	"prism/forecaster/grid"
	"prism/promql/past"
)

// Outlook is one series' past and its forecast, which is valid only while it is being looked at.
type Outlook struct {
	Labels   labels.Labels
	OriginMs int64
	Record   grid.Record
	Forecast *forecaster.Forecast
}

// OutlookRequest picks series as an [InspectRequest] does.
type OutlookRequest struct {
	InspectRequest
	// Sum asks for the sum of all the query's series in their place.
	Sum bool
	// Points is how many values are read off each forecast.
	Points int
}

// Outlooks forecasts some series, and returns what look makes of each. It calls look concurrently.
func Outlooks[T any](ctx context.Context, e *Engine, req OutlookRequest, look func(Outlook) T) ([]T, annotations.Annotations, error) {
	in, err := e.newInspection(req.InspectRequest)
	if err != nil {
		return nil, nil, err
	}
	if req.Sum {
		in.subject.request = in.subject.request.Sum()
	}
	if err := in.checkWindowSteps(in.horizonMs); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	// A peak looks at every step of the history's resolution.
	in.pointsEach = max(req.Points, int(in.horizonMs/in.subject.request.StepMs))
	return inspect(ctx, in, func(_ context.Context, series labels.Labels, cursor *past.Cursor, o *outcome) (found T, _ error) {
		forecast, err := cursor.Forecast(in.model(cursor), in.originMs)
		if err != nil {
			return found, err
		}
		defer forecast.Release()
		e.forecasts.Inc()
		o.HorizonMs, o.Diagnosis = in.horizonMs, forecast.Diagnosis()
		return look(Outlook{Labels: series, OriginMs: in.originMs, Record: cursor.Record(), Forecast: forecast}), nil
	})
}
