package history

import (
	"math"

	"prism/forecaster/grid"
)

// Reading is one raw sample, or one point of an expression. Its value may be a stale marker.
type Reading = grid.Reading

const (
	// LookbackMs is Prometheus's default lookback: the silence that never ends a series.
	LookbackMs = 300_000

	histogramBits = 0x7ff8_0000_0000_4849
)

// HistogramValue is the NaN that stands for a native histogram in a Reading.
var HistogramValue = math.Float64frombits(histogramBits)

// IsHistogram reports whether a value is [HistogramValue].
func IsHistogram(v float64) bool { return math.Float64bits(v) == histogramBits }

// since returns the readings after a time, led by all that an origin after it can look back on.
func since(readings []Reading, timeMs int64) []Reading {
	before := grid.CountThrough(readings, timeMs)
	return readings[before-len(grid.Latest(readings[:before], grid.RecentGaps)):]
}

// onSteps returns the readings that fill buckets. An expression repeats a sample until its lookback
// runs out, and would fill two buckets with it, so only its values at the steps count.
func (s *Set) onSteps(readings []Reading, scratch *[]Reading) []Reading {
	if s.isSelector() {
		return readings
	}
	*scratch = (*scratch)[:0]
	nextMs := int64(math.MinInt64)
	for _, r := range readings {
		if r.TimeMs > nextMs {
			nextMs = grid.Floor(r.TimeMs-1, s.stepMs) + s.stepMs
		}
		if r.TimeMs == nextMs {
			*scratch = append(*scratch, r)
		}
	}
	return *scratch
}

// reduce appends the blocks in a span whose ends are anchors.
func (s *Set) reduce(blocks *grid.Blocks, readings []Reading, span Span, scratch *[]Reading) {
	before := len(blocks.Values)
	blocks.Reduce(readings, span.FromMs, span.ToMs, s.stepMs)
	if !s.isSelector() {
		blocks.Values = grid.AppendBuckets(blocks.Values[:before], s.onSteps(readings, scratch), span.FromMs, span.ToMs, s.stepMs)
	}
}
