package forecaster_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPeaksOfManyWindowsAreThoseOfEach(t *testing.T) {
	few(t, 4, func(t trial) {
		c, levels := t.anyRate(), []float64{0.1, 0.55, 0.99}
		windows := []int64{step - t.now%step, day - t.now%step}
		for range 6 {
			windows = append(windows, t.duration(second, 3*day))
		}
		slices.Sort(windows)
		peaks := make([]float64, len(windows)*len(levels))
		c.Peaks(peaks, windows, levels)
		for i, peak := range peaks {
			assert.InEpsilon(t, c.Peak(windows[i/len(levels)], levels[i%len(levels)]), peak, 1e-5)
		}
	})
}
