package history

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"prism/forecaster"
	"prism/internal/numbers"
)

// Reading is one raw sample, or one point of an expression. Its value may be a stale marker.
type Reading = forecaster.Reading

const (
	// LookbackMs is Prometheus's default lookback: the silence that never ends a series.
	LookbackMs = 300_000
	// intervalGaps is how many of the latest gaps between readings tell their usual interval.
	intervalGaps = 8

	histogramBits = 0x7ff8_0000_0000_4849
)

// HistogramValue is the NaN that stands for a native histogram in a Reading.
var HistogramValue = math.Float64frombits(histogramBits)

// gap is the NaN with the fewest bits set, which packs best.
var gap = math.Float64frombits(0x7ff8_0000_0000_0000)

// IsHistogram reports whether a value is [HistogramValue].
func IsHistogram(v float64) bool { return math.Float64bits(v) == histogramBits }

// countThrough is the number of readings at or before a time.
func countThrough(readings []Reading, timeMs int64) int {
	return sort.Search(len(readings), func(i int) bool { return readings[i].TimeMs > timeMs })
}

// between returns the readings in (fromMs, toMs].
func between(readings []Reading, fromMs, toMs int64) []Reading {
	readings = readings[:countThrough(readings, toMs)]
	return readings[countThrough(readings, fromMs):]
}

// latest returns the last reading, those within ConfirmMs before it, and some more.
func latest(readings []Reading, more int) []Reading {
	if len(readings) == 0 {
		return nil
	}
	older := countThrough(readings, readings[len(readings)-1].TimeMs-forecaster.ConfirmMs-1)
	return readings[max(older-more, 0):]
}

// since returns the readings after a time, led by all that an origin after it can look back on.
func since(readings []Reading, timeMs int64) []Reading {
	before := countThrough(readings, timeMs)
	return readings[before-len(latest(readings[:before], intervalGaps)):]
}

// recentGaps returns the latest gaps between readings, sorted, in the space of buf.
func recentGaps(buf *[intervalGaps]int64, readings []Reading) []int64 {
	gaps := buf[:0]
	for i := max(len(readings)-intervalGaps, 1); i < len(readings); i++ {
		gaps = append(gaps, readings[i].TimeMs-readings[i-1].TimeMs)
	}
	slices.Sort(gaps)
	return gaps
}

// grid is whole blocks of a series: the last finite reading of each bucket, and each block's extremes.
type grid struct {
	values, highs, lows []float64
}

func (g *grid) reset() {
	g.values, g.highs, g.lows = g.values[:0], g.highs[:0], g.lows[:0]
}

// reduce appends the blocks in (fromMs, toMs], whose ends are anchors.
func (g *grid) reduce(readings []Reading, fromMs, toMs, stepMs int64) {
	readings = between(readings, fromMs, toMs)
	blockMs := forecaster.BlockMs(stepMs)
	next := 0
	for blockStartMs := fromMs; blockStartMs < toMs; blockStartMs += blockMs {
		high, low := math.Inf(-1), math.Inf(1)
		for endMs := blockStartMs + stepMs; endMs <= blockStartMs+blockMs; endMs += stepMs {
			last := gap
			for ; next < len(readings) && readings[next].TimeMs <= endMs; next++ {
				v := readings[next].Value
				if !numbers.IsFinite(v) {
					continue
				}
				last = v
				// The built-in min and max are slower, for they order NaNs and signed zeros.
				if v > high {
					high = v
				}
				if v < low {
					low = v
				}
			}
			g.values = append(g.values, last)
		}
		if high < low {
			high, low = gap, gap
		}
		g.highs, g.lows = append(g.highs, high), append(g.lows, low)
	}
}

// Ordered sorts readings by time in place, and keeps the first of those that share a time.
func Ordered(readings []Reading) []Reading {
	if rising(readings) {
		return readings
	}
	slices.SortStableFunc(readings, func(a, b Reading) int { return cmp.Compare(a.TimeMs, b.TimeMs) })
	return slices.CompactFunc(readings, func(a, b Reading) bool { return a.TimeMs == b.TimeMs })
}

func rising(readings []Reading) bool {
	for i := 1; i < len(readings); i++ {
		if readings[i].TimeMs <= readings[i-1].TimeMs {
			return false
		}
	}
	return true
}
