package forecaster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"
)

func TestALongHistoryTellsWhetherErrorsCancelInAQuarter(t *testing.T) {
	const spell, age = 4 * day, 600 * day
	// keptShare is how much of the value's band stays in that of the mean, where each spell keeps a share of the last one's departure.
	keptShare := func(memory, sigma float64) float64 {
		var shares []float64
		few(t, 10, func(t trial) {
			departures := make([]float64, age/spell+2)
			for i := 1; i < len(departures); i++ {
				departures[i] = memory*departures[i-1] + sigma*t.NormFloat64()
			}
			_, c := t.extended(t.noisy(1, func(at int64) float64 { return 100 + departures[max(at-t.now+age, 0)/spell] }), age)
			band := func(quantile func(int64, float64) float64, ms int64) float64 {
				return quantile(ms, 0.9) - quantile(ms, 0.1)
			}
			shares = append(shares, band(c.Average, 90*day)/band(c.Quantile, 45*day))
		})
		return stat.Mean(shares, nil)
	}
	assert.Less(t, keptShare(0, 15), 0.58, "good and bad weeks cancel")
	assert.Greater(t, keptShare(1, 2), 0.62, "a level that wanders does not come back")
}
