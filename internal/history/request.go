// Package history is what the query engine, the cache and the upstream client share: the request
// for a history, and the compact form that series are kept in.
package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"prism/forecaster/grid"
)

// MaxBuckets bounds the grid of one series: a year at 5m, twice over.
const MaxBuckets = 250_000

// Source answers requests on behalf of the [Caller] in the context.
type Source interface {
	History(ctx context.Context, req Request) (*Set, error)
}

// Request asks for all that is needed to forecast some series from each of a run of origins.
type Request struct {
	// Matchers selects raw series. Without any, the upstream evaluates Expr.
	Matchers []*labels.Matcher
	// Expr is an instant-vector expression in the upstream's own PromQL.
	Expr string
	// StepMs is the resolution of the grid.
	StepMs int64
	// LengthMs is how much history precedes an origin's anchor. It is rounded up to whole blocks.
	LengthMs int64
	Origins  Origins
	// StepsOnly asks for no more than the query's values at the multiples of the step, even of a
	// selector. Such a history is cheap, but has no extremes, and no value at an origin between steps.
	StepsOnly bool
	// MostSeries, if set, lets a full read end early with ErrManySeries. An answer may still hold more.
	MostSeries int
	// Optional is set if forecasts can be made without this history.
	Optional bool
	// Unnarrowed is the query before it was narrowed to the series that are live just now, if it was.
	Unnarrowed string
}

// ErrManySeries means that a request matches more than its MostSeries.
var ErrManySeries = errors.New("there are more series than the query can use")

// IsSelector reports whether the request is for raw series.
func (r Request) IsSelector() bool { return len(r.Matchers) > 0 && !r.StepsOnly }

// Query is the selector or the expression as PromQL.
func (r Request) Query() string {
	if len(r.Matchers) > 0 {
		return (&parser.VectorSelector{LabelMatchers: r.Matchers}).String()
	}
	return r.Expr
}

// readingSteps are the intervals that an expression may be read at.
var readingSteps = []int64{minuteMs, 5 * minuteMs, 15 * minuteMs, hourMs, 2 * hourMs}

// ReadingStepMs is how often an expression is evaluated, or 0 for raw series. That is several times
// in each step, so that its peaks count what happens between them.
func (r Request) ReadingStepMs() int64 {
	const mostPerStep = 12
	if r.IsSelector() {
		return 0
	}
	for _, everyMs := range readingSteps {
		if !r.StepsOnly && r.StepMs%everyMs == 0 && r.StepMs/everyMs <= mostPerStep {
			return everyMs
		}
	}
	return r.StepMs
}

var lenientParser = parser.NewParser(parser.Options{EnableExperimentalFunctions: true, EnableBinopFillModifiers: true})

// Parse returns the query's tree.
func (r Request) Parse() (parser.Expr, error) { return lenientParser.ParseExpr(r.Query()) }

// Selectors lists the query's distinct selectors as PromQL, without their ranges and offsets. It
// lists none for a query that only the upstream can parse.
func (r Request) Selectors() []string {
	expr, err := r.Parse()
	if err != nil {
		return nil
	}
	var found []string
	for _, matchers := range parser.ExtractSelectors(expr) {
		found = append(found, Request{Matchers: matchers}.Query())
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Validate refuses a request that is malformed or whose grid would be too large.
func (r Request) Validate() error {
	switch {
	case len(r.Matchers) == 0 && r.Expr == "":
		return errors.New("a history needs a selector or an expression")
	case r.StepMs <= 0 || r.LengthMs <= 0:
		return errors.New("a history's length and resolution must be positive")
	case r.Origins.LastMs < r.Origins.FirstMs || r.Origins.EveryMs < 0:
		return errors.New("a history's origins must run forwards")
	}
	spanned := uint64(r.Origins.LastMs-r.Origins.FirstMs) / uint64(r.StepMs)
	if spanned > MaxBuckets || uint64(r.LengthMs/r.StepMs)+spanned > MaxBuckets {
		return fmt.Errorf("the history has over %d points per series; use a shorter range or a coarser resolution, as in x[1y:1h]", MaxBuckets)
	}
	return nil
}

// windowMs is LengthMs in whole blocks, so that both ends of a window move only at anchors.
func (r Request) windowMs() int64 {
	blockMs := grid.BlockMs(r.StepMs)
	return (r.LengthMs + blockMs - 1) / blockMs * blockMs
}
