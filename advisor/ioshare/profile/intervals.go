package profile

import (
	"cmp"
	"slices"
)

type interval struct{ start, end float64 }

// timeline is a union of intervals, which may come in any order. It merges them as it grows,
// so its memory follows the number of gaps between them.
type timeline struct {
	intervals []interval
	merged    int // how many there were after the last merge
}

func (t *timeline) add(i interval) {
	t.intervals = append(t.intervals, i)
	if len(t.intervals) > 2*t.merged+4096 {
		t.merge()
	}
}

// absorb takes over other's intervals, scaled. It leaves other unfit for use.
func (t *timeline) absorb(other *timeline, scale float64) {
	for at, i := range other.intervals {
		other.intervals[at] = interval{i.start * scale, i.end * scale}
	}
	if len(t.intervals) == 0 {
		*t = *other
		return
	}
	for _, i := range other.intervals {
		t.add(i)
	}
}

// unionLength is the time that any of the timelines covers.
func unionLength(timelines []*timeline) float64 {
	var parts [][]interval
	for _, t := range timelines {
		parts = append(parts, t.intervals)
	}
	return (&timeline{intervals: slices.Concat(parts...)}).length()
}

func (t *timeline) merge() {
	slices.SortFunc(t.intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	kept := t.intervals[:0]
	for _, next := range t.intervals {
		if last := len(kept) - 1; last >= 0 && next.start <= kept[last].end {
			kept[last].end = max(kept[last].end, next.end)
		} else {
			kept = append(kept, next)
		}
	}
	t.intervals, t.merged = kept, len(kept)
}

func (t *timeline) length() float64 {
	t.merge()
	sum := 0.0
	for _, i := range t.intervals {
		sum += i.end - i.start
	}
	return sum
}
