package history

import (
	"cmp"
	"slices"

	"github.com/prometheus/prometheus/model/labels"

	"prism/forecaster/grid"
)

// A downsampled reading is the mean of some raw samples, and hides their bursts. Their extremes come
// apart from it, and count only towards the highs and lows of its block.

// AddExtremes records, in any order, the highest and lowest samples that readings stand for. Each
// belongs to the latest reading at or before its time, and must be given ahead of the one after that.
func (b *Builder) AddExtremes(lset labels.Labels, extremes []Reading) error {
	return b.change(lset, func(d *draft) {
		d.series.extremes = append(d.series.extremes, extremes...)
		slices.SortStableFunc(d.series.extremes, func(a, b Reading) int { return cmp.Compare(a.TimeMs, b.TimeMs) })
	})
}

// widen brings the extremes in a span into the blocks that its readings were reduced to, and drops them.
func (s *Series) widen(blocks *grid.Blocks, readings []Reading, span Span, stepMs int64) {
	extremes := grid.Between(s.extremes, readings[0].TimeMs-1, span.ToMs)
	if len(extremes) == 0 {
		return
	}
	all := make([]Reading, 0, len(readings)+len(extremes))
	for i, r := range readings {
		for ; len(extremes) > 0 && (i == len(readings)-1 || extremes[0].TimeMs < readings[i+1].TimeMs); extremes = extremes[1:] {
			all = append(all, Reading{TimeMs: r.TimeMs, Value: extremes[0].Value})
		}
		all = append(all, r)
	}
	var wide grid.Blocks
	wide.Reduce(all, span.FromMs, span.ToMs, stepMs)
	blocks.Highs, blocks.Lows, blocks.Marks = wide.Highs, wide.Lows, wide.Marks
	s.extremes = append([]Reading(nil), s.extremes[grid.CountThrough(s.extremes, span.ToMs):]...)
}
