package longrange

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALastWeekContradictsOnlyBeyondTheUsualErrors(t *testing.T) {
	// weightLeft is that of a line at 100, which had half of it beside one through the last week.
	weightLeft := func(lastWeek, usualError float64) float64 {
		var r record
		r.errors[2] = usualError
		for k := range r.weights {
			r.weights[k][0], r.weights[k][1] = 0.5, 0.5
		}
		r.doubtContradicted(&[lineCount]line{{level: 100}, {level: lastWeek}}, lastWeek)
		return r.weights[len(knotDays)-1][0]
	}
	for _, lastWeek := range []float64{10, 1000} {
		assert.Greater(t, weightLeft(lastWeek, 0.3), 0.45, "an erratic series has such weeks")
		assert.Less(t, weightLeft(lastWeek, 0.03), 0.01, "a steady one has changed")
	}
}
