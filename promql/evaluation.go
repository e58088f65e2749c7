package promql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/prometheus/prometheus/util/annotations"

	"prism/forecaster"
	"prism/internal/history"
	"prism/internal/limits"
	"prism/promql/past"
	"prism/promql/syntax"
)

// maxTimeMs is some 9,000 years, far from where sums of times overflow.
const maxTimeMs = 1 << 48

// evaluation is the work on one call.
type evaluation struct {
	*scope
	*call
	arguments
	notes annotations.Annotations
	// binding is the budget that sets the request's MostSeries.
	binding *budget
}

func (e *evaluation) originAt(step int) int64 {
	return e.subject.originOf(e.grid.at(step), e.nowMs)
}

// reachMs is how far after its origin the call looks at a step.
func (e *evaluation) reachMs(step int) int64 {
	if e.missingAt(step) {
		return 0
	}
	ms := int64(math.Round(e.seconds.at(step) * 1000))
	if !e.function.looksAhead() {
		return ms
	}
	return e.grid.at(step) - e.originAt(step) + ms
}

// outputs is the number of results for each series.
func (e *evaluation) outputs() int {
	if e.function == componentsFunction {
		return len(forecaster.ComponentNames)
	}
	return len(e.levels)
}

func (e *evaluation) run(ctx context.Context) ([]*gridSeries, error) {
	if e.grid.count == 0 {
		return nil, nil
	}
	if e.originAt(0) < -maxTimeMs || e.grid.lastMs() > maxTimeMs {
		return nil, errors.New("an @ time is out of range; give it in Unix seconds")
	}
	// A subquery can ask for any number of steps, so they are paid for before anything is done at each.
	if err := e.samples.spend(e.grid.count); err != nil {
		return nil, err
	}
	if err := e.evaluateArguments(ctx); err != nil {
		return nil, err
	}
	horizonMs, origins := e.survey()
	if err := e.checkHorizon(horizonMs); err != nil {
		return nil, err
	}
	if e.function.overWindow != nil {
		if err := e.checkWindowSteps(horizonMs); err != nil {
			return nil, err
		}
	}
	if err := e.forecastsMade.spend(origins); err != nil {
		return nil, err
	}
	e.affordSeries(origins, e.grid.count*e.outputs())
	set, err := e.readHistory(ctx, e.allOrigins(), horizonMs)
	if err != nil {
		return nil, err
	}
	originsMs := slices.Collect(e.forecastOrigins)
	live, forecasts := e.countWork(set, originsMs)
	if err := e.forecastsMade.spend(forecasts - origins); err != nil {
		return nil, err
	}
	if err := e.samples.spend(e.grid.count * (live*e.outputs() - 1)); err != nil {
		return nil, err
	}
	if err := e.takeMemory(ctx, set, live); err != nil {
		return nil, err
	}
	if err := set.Follow(ctx, e.opts.Source, slices.Values(originsMs)); err != nil {
		return nil, err
	}

	outcomes := make([]outcome, len(set.Series))
	err = e.inParallel(ctx, len(set.Series), func(t *turn) func(int) error {
		w := &worker{evaluation: e, turn: t, cursor: set.Cursor()}
		return func(i int) (err error) {
			outcomes[i], err = w.evaluate(ctx, set.Series[i])
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	e.noteSlips(horizonMs)
	e.noteSeries(set, outcomes)

	results := make([]*gridSeries, 0, live*e.outputs())
	for _, o := range outcomes {
		results = append(results, o.results...)
	}
	return sortAndJoin(results)
}

// affordSeries takes the cost of one series, so that more than the limits allow are refused unread.
func (e *evaluation) affordSeries(forecasts, samples int) {
	most := int(e.samples.limit.Limit) / max(samples, 1)
	e.binding = &e.samples
	if byForecasts := int(e.forecastsMade.limit.Limit) / max(forecasts, 1); forecasts > 0 && byForecasts < most {
		most, e.binding = byForecasts, &e.forecastsMade
	}
	e.subject.request.MostSeries = most
}

// countWork counts the series that have results, and their forecasts. Where pods come and go, most
// series are live at few of the origins or at none. It stops once there are too many forecasts.
func (e *evaluation) countWork(set *past.Histories, originsMs []int64) (live, forecasts int) {
	cursor, all := set.Cursor(), e.allOrigins()
	for _, series := range set.Series {
		cursor.Reset(series)
		life := cursor.Lifetime()
		if life.ToMs < all.FirstMs || life.FromMs >= all.LastMs {
			continue
		}
		live++
		first, _ := slices.BinarySearch(originsMs, life.FromMs+1)
		end, _ := slices.BinarySearch(originsMs, life.ToMs+1)
		// A lifetime is too long by up to an hour at either end.
		for first < end && cursor.State(originsMs[first]) != history.Live {
			first++
		}
		for first < end && cursor.State(originsMs[end-1]) != history.Live {
			end--
		}
		if forecasts += end - first; int64(forecasts) > e.forecastsMade.limit.Limit {
			break
		}
	}
	return live, forecasts
}

// takeMemory pays for the call's results, and for what the stock engine makes of them.
func (e *evaluation) takeMemory(ctx context.Context, set *past.Histories, live int) error {
	results := live * e.outputs()
	e.footprint.widen(e.grid.count)
	bytes := int64(results)*int64(e.grid.count)*valueBytes + e.footprint.add(results)
	// The history cannot make room while it is in use, so waiting for that would be in vain.
	if err := limits.Check(ctx, bytes+set.Bytes()); err != nil {
		return err
	}
	return limits.Take(ctx, bytes)
}

// survey finds how far the call looks ahead, and from how many origins it forecasts.
func (e *evaluation) survey() (horizonMs int64, origins int) {
	for step := range e.grid.count {
		horizonMs = max(horizonMs, e.reachMs(step))
	}
	for range e.forecastOrigins {
		origins++
	}
	return horizonMs, origins
}

// forecastOrigins yields each origin at which the call needs more than the actual value.
func (e *evaluation) forecastOrigins(yield func(originMs int64) bool) {
	previousMs := int64(math.MinInt64)
	for step := range e.grid.count {
		if originMs := e.originAt(step); originMs != previousMs && (e.reachMs(step) > 0 || e.function != forecastFunction) {
			if previousMs = originMs; !yield(originMs) {
				return
			}
		}
	}
}

func (e *Engine) checkHorizon(horizonMs int64) error {
	if limitMs := e.opts.Limits.MaxHorizon.Milliseconds(); horizonMs > limitMs {
		return &horizonError{horizonMs: horizonMs, limitMs: limitMs}
	}
	return nil
}

// maxWindowSteps is a year at a resolution of 30s, or twelve days at 1s.
const maxWindowSteps = 1_100_000

func (e *evaluation) checkWindowSteps(windowMs int64) error {
	if stepMs := e.subject.request.StepMs; windowMs/stepMs > maxWindowSteps {
		return fmt.Errorf("a window of %s has over %d steps of %s; give a longer history or a coarser resolution, as in v[1d:1m]",
			syntax.FormatMs(windowMs), maxWindowSteps, syntax.FormatMs(stepMs))
	}
	return nil
}

type horizonError struct{ horizonMs, limitMs int64 }

func (e *horizonError) Error() string {
	return fmt.Sprintf("it would look %s past its origin, and --query.max-horizon is %s; ask for an earlier time or a shorter window",
		syntax.FormatMs(e.horizonMs), syntax.FormatMs(e.limitMs))
}

// Unwrap lets callers treat this refusal like that of any other limit.
func (e *horizonError) Unwrap() error {
	return &limits.Error{What: "seconds of horizon", Limit: e.limitMs / 1000, Flag: "--query.max-horizon"}
}

func (e *evaluation) allOrigins() history.Origins {
	origins := history.Origins{FirstMs: e.originAt(0), LastMs: e.originAt(e.grid.count - 1)}
	if origins.FirstMs < origins.LastMs {
		origins.EveryMs = e.grid.stepMs
	}
	return origins
}

func (e *evaluation) readHistory(ctx context.Context, origins history.Origins, leadMs int64) (*past.Histories, error) {
	request := e.subject.request
	request.Origins, request.LeadMs = origins, leadMs
	set, err := past.Read(ctx, e.opts.Source, request)
	if errors.Is(err, history.ErrManySeries) {
		return nil, &e.binding.limit
	}
	return set, err
}

// gaps returns count values that are all gaps.
func gaps(count int) []float64 { return slices.Repeat([]float64{gap}, count) }
