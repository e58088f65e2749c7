package history

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/prometheus/model/labels"

	"prism/forecaster/grid"
	"prism/internal/numbers"
)

const (
	// MaxLabelBytes is the longest name or value that a label set can hold.
	MaxLabelBytes = 1<<24 - 1
	// maxAnnotations is as many warnings, and as many infos, as Prometheus itself lists.
	maxAnnotations = 10
	// growthBytes is the room that a builder asks for ahead of its need.
	growthBytes = 128 << 10
	// draftBytes is a draft with its places in the list and the map.
	draftBytes = 112
)

// Builder reduces readings to a [Set] as they arrive. It is safe for concurrent use.
type Builder struct {
	set, base *Set
	span      Span
	opts      LoadOptions
	probes    probePlan
	bytes     atomic.Int64
	// active counts the series with a probe, or a reading after activeMs.
	active   atomic.Int64
	activeMs int64

	growing sync.Mutex
	// granted is the base's bytes and what Grow has allowed since.
	granted atomic.Int64

	mu     sync.Mutex
	drafts []*draft
	byHash map[uint64]*draft
	// used is set once a reader has added anything.
	used bool
}

// draft is a series while it is being read.
type draft struct {
	collision *draft

	mu     sync.Mutex
	series *Series
	// unconfirmed holds the base's readings in the span that the upstream has yet to repeat.
	unconfirmed []Reading
	// vanished is set while the base has readings in the span and the upstream has given none.
	vanished bool
	// shared is set while the series is the base's own, which a series that has ended remains.
	shared bool
	// ownHead is set while the head starts an array of its own, whose size its capacity tells.
	ownHead bool
	// ownProbes is set once the probes' array is not the base's.
	ownProbes bool
	active    bool
}

func newBuilder(set, base *Set, req Request, span Span, opts LoadOptions) *Builder {
	b := &Builder{
		set: set, base: base, span: span, opts: opts, probes: planProbes(req, base.probedRun, span.FromMs),
		activeMs: req.Origins.FirstMs - max(MaxLagMs, set.readingStepMs),
	}
	b.start()
	b.granted.Store(b.bytes.Load())
	return b
}

// Reset forgets all that was added, so that a read can start again. Nothing else may run meanwhile.
func (b *Builder) Reset() {
	if b.used || b.set.probed || b.set.folded {
		b.start()
	}
}

func (b *Builder) start() {
	b.set.Warnings, b.set.Infos = b.base.Warnings, b.base.Infos
	b.set.probed, b.set.probedRun, b.set.folded, b.used = false, b.probes.kept, false, false
	b.bytes.Store(0)
	b.active.Store(0)
	b.drafts, b.byHash = make([]*draft, 0, len(b.base.Series)), make(map[uint64]*draft, len(b.base.Series))
	drafts := make([]draft, len(b.base.Series))
	for i, old := range b.base.Series {
		d := &drafts[i]
		d.series, d.shared = old, true
		if probes := b.probes.keep(old.probes); len(probes) < len(old.probes) || old.lastMs() > old.sealedMs || old.ChangedMs < math.MaxInt64 {
			d.unshare()
			settled := grid.CountThrough(old.head, b.span.FromMs)
			d.series.head, d.series.probes, d.unconfirmed = old.head[:settled], probes, old.head[settled:]
			// Stale markers do not count, since reading by query hides them.
			d.vanished = slices.ContainsFunc(d.unconfirmed, func(r Reading) bool { return numbers.IsFinite(r.Value) })
		}
		b.insert(d, old.Labels.Hash())
	}
}

func (d *draft) unshare() {
	if d.shared {
		series := *d.series
		series.ChangedMs = math.MaxInt64
		d.series, d.shared = &series, false
	}
}

func (b *Builder) insert(d *draft, hash uint64) *draft {
	d.collision, b.byHash[hash] = b.byHash[hash], d
	b.drafts = append(b.drafts, d)
	b.bytes.Add(d.series.dataBytes() + draftBytes)
	b.noteActive(d)
	return d
}

func (b *Builder) noteActive(d *draft) {
	if !d.active && (d.series.lastMs() > b.activeMs || len(d.series.probes) > 0) {
		d.active = true
		b.active.Add(1)
	}
}

func (b *Builder) draftOf(lset labels.Labels) *draft {
	hash := lset.Hash()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used = true
	for d := b.byHash[hash]; d != nil; d = d.collision {
		if labels.Equal(d.series.Labels, lset) {
			return d
		}
	}
	return b.insert(&draft{series: &Series{Labels: lset, ChangedMs: math.MaxInt64, sealedMs: b.set.firstAnchorMs - b.set.windowMs}}, hash)
}

// change edits one series and keeps count of the bytes.
func (b *Builder) change(lset labels.Labels, edit func(*draft)) error {
	d := b.draftOf(lset)
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.series.dataBytes()
	d.unshare()
	edit(d)
	b.noteActive(d)
	total := b.bytes.Add(d.series.dataBytes() - before)
	if b.opts.TooLarge != nil && total > b.opts.TooLarge.Limit {
		return b.opts.TooLarge
	}
	if b.opts.Grow != nil && total > b.granted.Load() {
		return b.growTo(total)
	}
	return nil
}

func (b *Builder) growTo(total int64) error {
	b.growing.Lock()
	defer b.growing.Unlock()
	lacking := total - b.granted.Load()
	if lacking <= 0 {
		return nil
	}
	// A column's array has up to a quarter more room than it uses while it grows.
	if err := b.opts.Grow(lacking + lacking/4 + growthBytes); err != nil {
		return err
	}
	b.granted.Add(lacking + growthBytes*4/5)
	return nil
}

// Add continues a series with readings whose times rise, and keeps no reference to them. It skips
// those outside the span and those no later than what the series has already.
func (b *Builder) Add(lset labels.Labels, readings []Reading) error {
	readings = grid.Between(readings, b.span.FromMs, b.span.ToMs)
	if len(readings) == 0 {
		return nil
	}
	return b.change(lset, func(d *draft) {
		s := d.series
		borrowed := len(s.head) == 0
		if borrowed {
			s.head = readings
		} else {
			readings = readings[grid.CountThrough(readings, s.lastMs()):]
			s.head = slices.Concat(s.head, readings)
		}
		d.compare(readings)
		d.vanished, d.ownHead = false, true

		unsealed := len(s.head)
		completeMs := min(s.lastMs()-b.overlapMs(), b.set.settledMs)
		s.seal(grid.Anchor(completeMs, b.set.stepMs), b.set)
		if borrowed || len(s.head) < unsealed {
			s.head = slices.Clone(s.head)
		}
	})
}

func (d *draft) compare(readings []Reading) {
	for _, r := range readings {
		if len(d.unconfirmed) == 0 || !identical(r, d.unconfirmed[0]) {
			d.series.ChangedMs = min(d.series.ChangedMs, r.TimeMs)
			return
		}
		d.unconfirmed = d.unconfirmed[1:]
	}
}

func identical(a, b Reading) bool {
	return a.TimeMs == b.TimeMs && math.Float64bits(a.Value) == math.Float64bits(b.Value)
}

// Probes says when the reader must evaluate the query, besides reading its history. The set then
// takes a series without a probe to be gone at that origin.
func (b *Builder) Probes() []Run {
	b.set.probed, b.set.probedRun = true, b.probes.whole
	return b.probes.missing
}

// Folded reports whether the base's readings were computed from raw series. Its tail should then be
// too, since the upstream rounds in another way.
func (b *Builder) Folded() bool { return b.base.folded }

// MarkFolded says that the readings are computed from raw series.
func (b *Builder) MarkFolded() { b.set.folded = true }

// AddProbes records the query's values at times that [Builder.Probes] names, in any order.
func (b *Builder) AddProbes(lset labels.Labels, readings []Reading) error {
	return b.change(lset, func(d *draft) {
		if !d.ownProbes {
			d.series.probes, d.ownProbes = slices.Clip(d.series.probes), true
		}
		d.series.probes = append(d.series.probes, readings...)
	})
}

// Annotate records the upstream's warnings and infos.
func (b *Builder) Annotate(warnings, infos []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used = true
	b.set.Warnings = union(b.set.Warnings, warnings)
	b.set.Infos = union(b.set.Infos, infos)
}

func union(list, more []string) []string {
	for _, text := range more {
		if len(list) < maxAnnotations && !slices.Contains(list, text) {
			list = append(slices.Clip(list), text)
		}
	}
	return list
}

// Active is the number of series so far, without those that ended well before the first origin.
func (b *Builder) Active() int { return int(b.active.Load()) }

func (b *Builder) overlapMs() int64 { return max(b.opts.OverlapMs, 1) }

// finish returns the series that hold anything, sorted by their labels.
func (b *Builder) finish() []*draft {
	newestMs := int64(math.MinInt64)
	for _, d := range b.drafts {
		newestMs = max(newestMs, d.series.lastMs())
	}
	if newestMs > b.set.settledMs-MaxLagMs {
		// An upstream that lags has yet to deliver what follows its newest reading.
		b.set.settledMs = max(b.span.FromMs, min(b.set.settledMs, newestMs-b.overlapMs()))
	}
	for _, d := range b.drafts {
		if !d.shared {
			d.finish(b.set)
		}
	}
	drafts := slices.DeleteFunc(b.drafts, func(d *draft) bool { return len(d.series.head)+len(d.series.probes) == 0 })
	slices.SortFunc(drafts, func(x, y *draft) int { return labels.Compare(x.series.Labels, y.series.Labels) })
	return drafts
}

func (d *draft) finish(set *Set) {
	s := d.series
	if len(d.unconfirmed) > 0 {
		s.ChangedMs = min(s.ChangedMs, d.unconfirmed[0].TimeMs)
	}
	unsealed := len(s.head)
	s.seal(grid.Anchor(set.settledMs, set.stepMs), set)
	if !d.ownHead || len(s.head) < unsealed {
		s.head = append([]Reading(nil), s.head...)
	}
	for _, column := range s.columns() {
		column.freeze()
	}
	s.probes, s.extremes = grid.Ordered(s.probes), nil
}
