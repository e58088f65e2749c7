// Package chart draws forecasts: in a terminal, and as SVG or PNG.
package chart

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot"

	"prism/internal/numbers"
	"prism/internal/output"
)

// Chart is one series' recent past and its forecast, on one grid.
type Chart struct {
	Title string
	// Origin is the time of the last past value, in the zone that the axis is labelled in.
	Origin time.Time
	Step   time.Duration
	// Past may hold gaps, as NaN.
	Past []float64
	// Low, Median and High start one step after the origin.
	Low, Median, High []float64
	// Band names the range from Low to High, as in "p10 to p90".
	Band string
	// Threshold is drawn unless it is NaN.
	Threshold float64
}

// The x axis counts steps from the origin.
func (c Chart) xRange() (first, last float64) {
	return float64(1 - len(c.Past)), float64(len(c.Median))
}

func (c Chart) yRange() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range slices.Concat(c.Past, c.Low, c.Median, c.High, []float64{c.Threshold}) {
		if numbers.IsFinite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	// The limit keeps the range itself finite.
	low, high = max(low, -1e300), min(high, 1e300)
	if size := math.Abs(high); !(high-low > 1e-12*size+1e-300) {
		margin := size / 10
		if size < 1e-290 {
			margin = 1
		}
		return high - margin, high + margin
	}
	return low, high
}

// timeTicks returns at most the given number of round local times.
func (c Chart) timeTicks(most int) (ticks []plot.Tick) {
	const day = 24 * time.Hour
	first, last := c.xRange()
	// Seconds as floats, because a long history of monthly values outlasts a time.Duration.
	start, end := float64(c.Origin.Unix())+first*c.Step.Seconds(), float64(c.Origin.Unix())+last*c.Step.Seconds()
	var every time.Duration
	for _, every = range []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour,
		3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 14 * day, 28 * day, 91 * day, 182 * day, 364 * day, 3640 * day,
	} {
		if end-start <= float64(most)*every.Seconds() {
			break
		}
	}
	from := time.Unix(int64(start), 0).In(c.Origin.Location())
	for seconds := 0; ; seconds += int(every.Seconds()) {
		t := time.Date(from.Year(), from.Month(), from.Day(), 0, 0, seconds, 0, from.Location())
		if float64(t.Unix()) > end {
			return ticks
		}
		if !t.Before(from) {
			ticks = append(ticks, plot.Tick{Value: float64(t.Unix()-c.Origin.Unix()) / c.Step.Seconds(), Label: timeLabel(t, every)})
		}
	}
}

func timeLabel(t time.Time, every time.Duration) string {
	switch {
	case every > 28*24*time.Hour:
		return t.Format("Jan 2006")
	case every < time.Minute:
		return t.Format("15:04:05")
	case t.Hour() == 0 && t.Minute() == 0:
		return t.Format("Mon 2 Jan")
	}
	return t.Format("15:04")
}

// valueTicks returns about five round values.
func valueTicks(low, high float64) (ticks []plot.Tick) {
	every := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if (high-low)/(every*factor) <= 6 || factor == 10 {
			every *= factor
			break
		}
	}
	first := math.Ceil(low / every)
	for i := 0.0; (first+i)*every <= high; i++ {
		value := (first + i) * every
		ticks = append(ticks, plot.Tick{Value: value, Label: output.Abbreviated(value, max(-low, high), every)})
	}
	return ticks
}
