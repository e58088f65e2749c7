package promql

import (
	"cmp"
	"math"
	"time"

	"github.com/prometheus/common/model"

	"prism/internal/numbers"
)

// Description says what a query forecasts, for a page that builds further queries on it.
type Description struct {
	// Series is the expression that is forecast, without a range or modifiers around it.
	Series string
	// History is its length and resolution as a subquery takes them, as in "4w:5m".
	History string
	// DefaultHistory is set if Series alone gets that history.
	DefaultHistory bool
	// Shifted is set if an offset or @ moves the origin.
	Shifted bool
	// Function is the first that the query uses, or nil.
	Function *Function
	// Arguments holds those of that use which are finite numbers.
	Arguments map[Param]float64
	Now       time.Time
}

// Describe reads a function's first argument, or a query whose first prism call gives that. It reads no data.
func (e *Engine) Describe(query string) (Description, error) {
	now := e.opts.Now()
	c, written, err := e.firstCall(query, instant(now.UnixMilli()))
	if err != nil {
		return Description{}, err
	}
	request := c.subject.request
	length, step := time.Duration(request.LengthMs)*time.Millisecond, time.Duration(request.StepMs)*time.Millisecond
	d := Description{
		Series:         cmp.Or(request.Expr, c.subject.expr.String()),
		History:        model.Duration(length).String() + ":" + model.Duration(step).String(),
		DefaultHistory: length == defaultHistory && step == resolutionFor(length) && !c.subject.offsetInside,
		Shifted:        c.subject.offsetMs != 0 || c.subject.latestOriginMs != math.MaxInt64,
		Arguments:      map[Param]float64{},
		Now:            now,
	}
	if written {
		d.Function = c.function
	}
	for i, arg := range c.args {
		if value := constant(arg); numbers.IsFinite(value) {
			d.Arguments[c.function.param(i)] = value
		}
	}
	return d, nil
}
