package history

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/prometheus/prometheus/model/labels"

	"prism/forecaster"
)

// Series is one series of a [Set], read through a [Cursor]. It never changes once it is in a set.
//
// Blocks that no late sample can reach any more are sealed: reduced and packed. Only the short
// head after them is copied by a refresh.
type Series struct {
	// Labels include the metric name, and none of the upstream's external labels.
	Labels labels.Labels

	// The sealed blocks span (startMs, sealedMs].
	startMs, sealedMs   int64
	values, highs, lows packed
	// The raw readings up to sealedMs that origins before it need.
	pastTimes, pastValues packed
	// head holds the readings after sealedMs, led by the last few before it.
	head []Reading
	// probes holds the results of evaluating the query at and just before each origin.
	probes []Reading
	fits   []*fitSlot
}

type sealScratch struct {
	grid
	column []float64
	packed packed
}

// pack adds values to a column with a single allocation.
func (s *sealScratch) pack(column *packed, values []float64) {
	s.packed = s.packed[:0].add(values)
	*column = append(*column, s.packed...)
}

var sealScratches = sync.Pool{New: func() any { return new(sealScratch) }}

// seal moves the blocks up to an anchor out of the head. It leaves the head's array as it was.
func (s *Series) seal(anchorMs int64, set *Set) {
	fresh := between(s.head, s.sealedMs, anchorMs)
	if len(fresh) == 0 {
		return
	}
	scratch := sealScratches.Get().(*sealScratch)
	defer sealScratches.Put(scratch)

	// Empty blocks at either end are left out, which keeps short-lived series small.
	fromMs := s.sealedMs
	if len(s.values) == 0 {
		fromMs = forecaster.Anchor(fresh[0].TimeMs-1, set.stepMs)
		s.startMs = fromMs
	}
	toMs := forecaster.Anchor(fresh[len(fresh)-1].TimeMs-1, set.stepMs) + forecaster.BlockMs(set.stepMs)
	scratch.reset()
	scratch.reduce(fresh, fromMs, toMs, set.stepMs)
	scratch.pack(&s.values, scratch.values)
	if set.selector {
		scratch.pack(&s.highs, scratch.highs)
		scratch.pack(&s.lows, scratch.lows)
	}

	past := fresh
	if s.sealedMs <= set.firstAnchorMs {
		// What was kept before is either in the head still, or too old to matter.
		s.pastTimes, s.pastValues = nil, nil
		past = since(s.head[:countThrough(s.head, toMs)], set.firstAnchorMs)
	}
	s.pastTimes, s.pastValues = packReadings(s.pastTimes, s.pastValues, past, &scratch.column)
	s.sealedMs, s.head = toMs, since(s.head, toMs)
}

func (s *Series) columns() [5]*packed {
	return [...]*packed{&s.values, &s.highs, &s.lows, &s.pastTimes, &s.pastValues}
}

// shrink gives back spare capacity. It also makes the next append copy, so that sets which
// descend from this one never write to the same array.
func (s *Series) shrink() {
	for _, column := range s.columns() {
		// A copy would be rounded up by as much as an eighth too.
		if cap(*column) > len(*column)+len(*column)/8 {
			*column = slices.Clone(*column)
		}
		*column = slices.Clip(*column)
	}
}

// dataBytes is the memory that the series holds, apart from its fits.
func (s *Series) dataBytes() int64 {
	size := int(unsafe.Sizeof(*s)) + int(s.Labels.ByteSize())
	size += (cap(s.head) + cap(s.probes)) * int(unsafe.Sizeof(Reading{}))
	for _, column := range s.columns() {
		size += len(*column)
	}
	return int64(size)
}
