// Package plain holds kinds of series whose future is plain to anyone who looks at them, each with
// its right answers. Tests and the accuracy figures draw them with varied sizes, phases and noise.
// None comes from the training generator.
package plain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"prism/forecaster"
	"prism/forecaster/grid"
)

// Times in this package are in days from the origin.
const (
	hour   = 1. / 24
	minute = hour / 60
	dayMs  = 86_400_000
)

// Kind describes a series to a draw, and then asks its questions.
type Kind struct {
	Name string
	ask  func(*draw)
}

// Kinds lists them all.
func Kinds() []Kind {
	return slices.Concat(accumulating, scheduled, changing, storage, routines, platforms, fleets, hosts, combined, clusters)
}

// Try returns the wrong answers that a model gives on one draw of the kind.
func (k Kind) Try(model *forecaster.Model, seed uint64) (wrong []string) {
	d := &draw{Rand: rand.New(rand.NewPCG(seed, uint64(len(k.Name)))), model: model}
	const firstOf2026 = 20454
	d.originMs, d.scale = firstOf2026*dayMs+d.Int64N(365*288)*300_000, d.size(1e-3, 1e10)
	k.ask(d)
	return d.wrong
}

type draw struct {
	*rand.Rand
	model    *forecaster.Model
	originMs int64
	// scale multiplies the series, so that a kind is written in round numbers.
	scale    float64
	forecast *forecaster.Forecast
	wrong    []string
}

// signal gives a series' value at a time.
type signal func(t float64) float64

func (d *draw) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// size is uniform on a log scale.
func (d *draw) size(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

// minutes is a whole number of five minutes.
func (d *draw) minutes(low, high float64) float64 {
	return math.Round(d.between(low, high)/(5*minute)) * 5 * minute
}

func pick[T any](d *draw, choices ...T) T { return choices[d.IntN(len(choices))] }

// noisy adds noise of a size up to the given one.
func (d *draw) noisy(most float64, f signal) signal {
	sigma := most * d.size(0.1, 1)
	return func(t float64) float64 { return f(t) + sigma*d.NormFloat64() }
}

// rough multiplies by noise of a share up to the given one.
func (d *draw) rough(most float64, f signal) signal {
	share := d.noisy(most, func(float64) float64 { return 1 })
	return func(t float64) float64 { return f(t) * share(t) }
}

func ms(days float64) int64 { return int64(math.Round(days * dayMs)) }

func (d *draw) date(t float64) time.Time { return time.UnixMilli(d.originMs + ms(t)).UTC() }

func (d *draw) timeOfDay(t float64) float64 { return float64((d.originMs+ms(t))%dayMs) / dayMs }

func (d *draw) weekend(t float64) bool {
	return d.date(t).Weekday() == time.Saturday || d.date(t).Weekday() == time.Sunday
}

// moveTo puts the origin at a time of the next day that suits.
func (d *draw) moveTo(timeOfDay float64, suits func(time.Time) bool) {
	for d.originMs += ms(timeOfDay) - d.originMs%dayMs; !suits(d.date(0)); {
		d.originMs += dayMs
	}
}

// at is the time of a day's given hour, so many days on.
func (d *draw) at(days, hours float64) float64 { return days + hours*hour - d.timeOfDay(0) }

// daylight is 0 at 02:00 and 1 at 14:00.
func (d *draw) daylight(t float64) float64 {
	return math.Pow(math.Sin(math.Pi*(d.timeOfDay(t)-2*hour)), 2)
}

// since is the time since the latest of the moments start, start±period, …
func since(t, start, period float64) float64 {
	return float64(((ms(t)-ms(start))%ms(period)+ms(period))%ms(period)) / dayMs
}

func when(condition bool, value float64) float64 {
	if condition {
		return value
	}
	return 0
}

// observe reads a signal every so often for some days, and forecasts it as a query that names that history would.
func (d *draw) observe(days, every float64, f signal) {
	everyMs := ms(every)
	var record grid.Record
	for timeMs := grid.Floor(d.originMs-ms(days), everyMs); timeMs <= d.originMs; timeMs += everyMs {
		if v := f(float64(timeMs-d.originMs) / dayMs); !math.IsNaN(v) {
			record = append(record, grid.Reading{TimeMs: timeMs, Value: d.scale * v})
		}
	}
	window := grid.NewWindow(ms(days), 0)
	forecast, err := d.model.Fit(record.History(window, d.originMs)).At(record.Tail(window, d.originMs))
	if d.forecast = forecast; err != nil {
		panic(err) // Every kind has readings.
	}
}

// answer is in the kind's own numbers.
type answer struct {
	d        *draw
	question string
	value    float64
}

func (a answer) within(low, high float64) {
	if !(a.value >= low && a.value <= high) {
		a.d.wrong = append(a.d.wrong, fmt.Sprintf("%s: want %.4g to %.4g, got %.4g", a.question, low, high, a.value))
	}
}

func (a answer) near(want, share float64) {
	a.within(want-share*math.Abs(want), want+share*math.Abs(want))
}

func (a answer) never() { a.within(math.Inf(1), math.Inf(1)) }

func (d *draw) value(ahead float64) answer { return d.quantile(ahead, 0.5) }

func (d *draw) quantile(ahead, level float64) answer {
	return answer{d, fmt.Sprintf("the %g quantile in %.3g days", level, ahead), d.forecast.Quantile(ms(ahead), level) / d.scale}
}

func (d *draw) peak(window, level float64) answer {
	return answer{d, fmt.Sprintf("the %g peak of %.3g days", level, window), d.forecast.Peak(ms(window), level) / d.scale}
}

func (d *draw) chance(window, threshold float64) answer {
	return answer{d, fmt.Sprintf("the chance of %.4g in %.3g days", threshold, window), d.forecast.BurstProbability(ms(window), threshold*d.scale)}
}

func (d *draw) untilAbove(window, threshold float64) answer {
	return answer{d, fmt.Sprintf("days until above %.4g", threshold), d.forecast.SecondsUntilAbove(ms(window), threshold*d.scale, 0.5) / 86400}
}

func (d *draw) untilBelow(window, threshold float64) answer {
	return answer{d, fmt.Sprintf("days until below %.4g", threshold), d.forecast.SecondsUntilBelow(ms(window), threshold*d.scale, 0.5) / 86400}
}
