package backtest

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"prism/internal/numbers"
)

// seasonalNaive fills dst with the next steps as they were a day before, or a week before for a
// series sampled daily. With less history than that, it repeats the latest value.
func seasonalNaive(dst []float64, past Record) {
	seasonMs := int64(dayMs)
	if past.StepMs >= dayMs {
		seasonMs = weekMs
	}
	season := int((seasonMs + past.StepMs/2) / past.StepMs)
	if season == 0 || season > len(past.Values) {
		season = 1
	}
	start := len(past.Values) - season
	held := math.NaN()
	for i := start; i >= 0 && !numbers.IsFinite(held); i-- {
		held = past.Values[i]
	}
	for i := range dst {
		if i >= season {
			dst[i] = dst[i-season]
			continue
		}
		if v := past.Values[start+i]; numbers.IsFinite(v) {
			held = v
		}
		dst[i] = held
	}
}

// Line fits the record's last windowMs by least squares, as PromQL's predict_linear does, and
// returns the line's value at the record's end and its rise per step. One value gives a flat
// line, and none gives NaN.
func (r Record) Line(windowMs int64) (level, slope float64) {
	values := r.last(windowMs)
	var x, y []float64
	for i, v := range values {
		if numbers.IsFinite(v) {
			x, y = append(x, float64(i-(len(values)-1))), append(y, v)
		}
	}
	if len(y) < 2 {
		return stat.Mean(y, nil), 0
	}
	return stat.LinearRegression(x, y, nil, false)
}

// predictLinear looks back as far as it looks ahead, and at least twelve steps.
func predictLinear(dst []float64, past Record) {
	level, slope := past.Line(int64(max(len(dst), 12)) * past.StepMs)
	for i := range dst {
		dst[i] = level + slope*float64(i+1)
	}
}
