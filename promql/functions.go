// Package promql adds prism's functions to PromQL. It finds their calls in a query, answers each
// from a history source and the forecaster, and leaves the rest to Prometheus's own engine.
package promql

import (
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"prism/forecaster"
)

const functionPrefix = "prism_"

// Param is a scalar parameter. With the prefix, its name is its label in the selector spelling.
type Param string

// The parameters that follow a function's series.
const (
	Ahead     Param = "ahead"
	Window    Param = "window"
	Threshold Param = "threshold"
	Quantile  Param = "quantile"
)

// Label is the parameter's name in the selector spelling.
func (p Param) Label() string { return functionPrefix + string(p) }

// Function describes one of prism's functions to the parser, the engine and the reference page.
type Function struct {
	Name string
	// Params follow the series, and the first Required of them must be given.
	Params   []Param
	Required int
	// Repeats is set if the last parameter may be given several times.
	Repeats bool
	// Doc says what the value at time t is.
	Doc     string
	Example string

	// overWindow computes a function that looks at a window after the origin.
	overWindow func(f *forecaster.Forecast, windowMs int64, threshold, level float64) float64
}

var (
	forecastFunction = &Function{
		Name: "prism_forecast", Params: []Param{Ahead, Quantile}, Repeats: true,
		Doc: "The `quantile` (default 0.5) of `v` at t + `ahead` (default 0). With `ahead` 0 it is the actual value up to now " +
			"and the forecast after it. Several quantiles add a `quantile` label.",
		Example: "prism_forecast(sum(DCGM_FI_DEV_GPU_UTIL) / 100, 0, 0.1, 0.5, 0.9)",
	}
	componentsFunction = &Function{
		Name: "prism_components", Params: []Param{Ahead},
		Doc: "The median forecast at t + `ahead`, split by a `component` label into parts that sum to it: `" +
			strings.Join(forecaster.ComponentNames[:], "`, `") + "`.",
		Example: "prism_components(sum(gpus_allocated))",
	}
)

// Functions lists prism's functions.
var Functions = []*Function{
	forecastFunction,
	{
		Name: "prism_peak", Params: []Param{Window, Quantile}, Required: 1,
		Doc:     "The `quantile` (default 0.5) of the highest value of `v` in the `window` after the origin.",
		Example: "ceil(prism_peak(sum(rate(requests_total[5m])), 20m, 0.9) / 50)",
		overWindow: func(f *forecaster.Forecast, windowMs int64, _, level float64) float64 {
			return f.Peak(windowMs, level)
		},
	},
	{
		Name: "prism_burst_probability", Params: []Param{Window, Threshold}, Required: 2,
		Doc:     "The probability that `v` is at or above the `threshold` at some time in the `window` after the origin.",
		Example: "prism_burst_probability(sum(gpus_allocated) / sum(gpus_total), 2h, 0.9) > 0.7",
		overWindow: func(f *forecaster.Forecast, windowMs int64, threshold, _ float64) float64 {
			return f.BurstProbability(windowMs, threshold)
		},
	},
	{
		Name: "prism_time_until_above", Params: []Param{Window, Threshold, Quantile}, Required: 2,
		Doc: "Seconds from the origin until the probability that `v` has reached the `threshold` is `quantile` " +
			"(default 0.5; a lower one warns earlier). It is 0 if `v` is there already, and `+Inf` if that time is beyond the `window`.",
		Example:    "prism_time_until_above(sum(DCGM_FI_DEV_POWER_USAGE), 6h, 40000, 0.2) < 1h",
		overWindow: (*forecaster.Forecast).SecondsUntilAbove,
	},
	{
		Name: "prism_time_until_below", Params: []Param{Window, Threshold, Quantile}, Required: 2,
		Doc:        "The same as `prism_time_until_above`, for a fall to the `threshold`.",
		Example:    "prism_time_until_below(node_filesystem_avail_bytes, 14d, 0) < 2d",
		overWindow: (*forecaster.Forecast).SecondsUntilBelow,
	},
	componentsFunction,
}

func init() {
	// Otherwise the stock engine would evaluate a call on `x @ time` at one step and repeat the value.
	for _, f := range Functions {
		promql.AtModifierUnsafeFunctions[f.Name] = struct{}{}
	}
}

// functionNamed returns nil for a name that is not prism's.
func functionNamed(name string) *Function {
	if i := slices.IndexFunc(Functions, func(f *Function) bool { return f.Name == name }); i >= 0 {
		return Functions[i]
	}
	return nil
}

// ShortName is the value of the `prism` label in the selector spelling.
func (f *Function) ShortName() string { return strings.TrimPrefix(f.Name, functionPrefix) }

// Usage is the function's signature, such as "prism_peak(v, window [, quantile])".
func (f *Function) Usage() string {
	usage := f.Name + "(v"
	for i, p := range f.Params {
		if i >= f.Required {
			usage += " ["
		}
		usage += ", " + string(p)
	}
	if f.Repeats {
		usage += " ..."
	}
	return usage + strings.Repeat("]", len(f.Params)-f.Required) + ")"
}

// param is the meaning of the i-th scalar argument.
func (f *Function) param(i int) Param { return f.Params[min(i, len(f.Params)-1)] }

func (f *Function) signature() *parser.Function {
	types := []parser.ValueType{parser.ValueTypeVector}
	for range min(f.Required+1, len(f.Params)) {
		types = append(types, parser.ValueTypeScalar)
	}
	variadic := len(f.Params) - f.Required
	if f.Repeats {
		variadic = -1
	}
	return &parser.Function{Name: f.Name, ArgTypes: types, Variadic: variadic, ReturnType: parser.ValueTypeVector}
}

// signatures is the stock function table with prism's functions added.
func signatures() map[string]*parser.Function {
	table := maps.Clone(parser.Functions)
	for _, f := range Functions {
		table[f.Name] = f.signature()
	}
	return table
}

func listFunctions(name func(*Function) string) string {
	names := make([]string, len(Functions))
	for i, f := range Functions {
		names[i] = name(f)
	}
	return strings.Join(names, ", ")
}
