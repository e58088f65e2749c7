package forecaster

import (
	"slices"

	"prism/forecaster/gate"
)

// Peaks sets dst[i*len(levels)+j] to the Peak of windowsMs[i] at levels[j], for windows in rising order.
// It takes as long as one Peak of the last.
func (c *Forecast) Peaks(dst []float64, windowsMs []int64, levels []float64) {
	ranks := make([]rank, 0, len(levels))
	for _, level := range levels {
		ranks = append(ranks, rankOf(level))
	}
	var before gate.Row
	present, done, m := c.confirmed(upwards), 0, c.moment(windowsMs[0])
	c.walkPeaks(upwards, c.moment(slices.Max(windowsMs)).end(), func(position int, row *gate.Row) bool {
		for m.end() <= position {
			for j, r := range ranks {
				z := r.in(row)
				if m.past > 0 {
					z += (1 - m.past) * (r.in(&before) - z)
				}
				dst[done*len(levels)+j] = max(c.bounded(z), present)
			}
			if done++; done == len(windowsMs) {
				return false
			}
			m = c.moment(windowsMs[done])
		}
		before = *row
		return true
	})
}
