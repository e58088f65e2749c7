package history

import (
	"math"
	"sync"
	"unsafe"

	"github.com/prometheus/prometheus/model/labels"

	"prism/forecaster/grid"
)

// Series is one series of a [Set], read through a [Cursor]. It never changes once it is in a set.
//
// Blocks that no late sample can reach any more are sealed: reduced and packed. Only the short
// head after them is copied by a refresh.
type Series struct {
	// Labels include the metric name, and none of the upstream's external labels.
	Labels labels.Labels
	// ChangedMs is the earliest time at which the readings differ from those of the set's base.
	ChangedMs int64

	// The sealed blocks span (startMs, sealedMs].
	startMs, sealedMs int64
	values            column
	summaries         [grid.SummaryCount]column
	// past holds the raw readings up to sealedMs that origins before it need.
	past readingColumns
	// head holds the readings after sealedMs, led by the last few before it.
	head []Reading
	// probes holds the results of evaluating the query at origins.
	probes []Reading
	// extremes wait for their blocks to be sealed. A finished series has none.
	extremes []Reading
}

type sealScratch struct {
	grid.Blocks
	floats   []float64
	readings []Reading
}

var sealScratches = sync.Pool{New: func() any { return new(sealScratch) }}

// seal moves the blocks up to an anchor out of the head. It leaves the head's array as it was.
func (s *Series) seal(anchorMs int64, set *Set) {
	fresh := grid.Between(s.head, s.sealedMs, anchorMs)
	if len(fresh) == 0 {
		return
	}
	scratch := sealScratches.Get().(*sealScratch)
	defer sealScratches.Put(scratch)

	// Empty blocks at either end are left out, which keeps short-lived series small.
	fromMs := s.sealedMs
	if s.values.size() == 0 {
		fromMs = grid.Anchor(fresh[0].TimeMs-1, set.stepMs)
		s.startMs = fromMs
	}
	toMs := grid.Anchor(fresh[len(fresh)-1].TimeMs-1, set.stepMs) + grid.BlockMs(set.stepMs)
	scratch.Reset()
	span := Span{FromMs: fromMs, ToMs: toMs}
	set.reduce(&scratch.Blocks, fresh, span, &scratch.readings)
	s.widen(&scratch.Blocks, fresh, span, set.stepMs)
	s.values.add(scratch.Values)
	if !set.stepsOnly {
		for i, summary := range scratch.Summaries() {
			s.summaries[i].add(*summary)
		}
	}

	past := fresh
	if s.sealedMs <= set.firstAnchorMs {
		// What was kept before is either in the head still, or too old to matter.
		s.past = readingColumns{}
		past = since(s.head[:grid.CountThrough(s.head, toMs)], set.firstAnchorMs)
	}
	s.past.add(past, &scratch.floats)
	s.sealedMs, s.head = toMs, since(s.head, toMs)
}

// gridStartMs is where the series' first block begins.
func (s *Series) gridStartMs() int64 {
	if s.values.size() == 0 {
		return s.sealedMs
	}
	return s.startMs
}

// lastMs is the time of the latest reading, or of none.
func (s *Series) lastMs() int64 {
	if len(s.head) == 0 {
		return math.MinInt64
	}
	return s.head[len(s.head)-1].TimeMs
}

const columnCount = 3 + grid.SummaryCount

func (s *Series) columns() [columnCount]*column {
	return [...]*column{&s.values, &s.past.times, &s.past.values, &s.summaries[0], &s.summaries[1], &s.summaries[2], &s.summaries[3]}
}

// dataBytes is the memory that the series holds.
func (s *Series) dataBytes() int64 {
	size := allocated(int(unsafe.Sizeof(*s))) + allocated(int(s.Labels.ByteSize())) + int(unsafe.Sizeof(s))
	size += (cap(s.head) + cap(s.probes) + cap(s.extremes)) * int(unsafe.Sizeof(Reading{}))
	for _, column := range s.columns() {
		size += column.size()
	}
	return int64(size)
}

// allocated bounds what the allocator sets aside for an object, which it rounds up to a size class.
func allocated(bytes int) int { return bytes + bytes/8 + 8 }
