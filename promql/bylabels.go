package promql

import (
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/schema"
)

// ByLabels holds thresholds, amounts or capacities. Each serves the series that have all of its
// labels, its name aside. The zero value is empty.
type ByLabels[T any] struct {
	groups []labelGroup[T]
	// places finds a group by its label names.
	places map[string]int
}

// labelGroup holds the values that have the same label names, keyed by their labels' bytes.
type labelGroup[T any] struct {
	names  []string
	values map[string][]T
}

// Add keeps a value under its labels.
func (b *ByLabels[T]) Add(lset labels.Labels, value T) {
	var names []string
	lset.DropReserved(schema.IsMetadataLabel).Range(func(l labels.Label) { names = append(names, l.Name) })
	if b.places == nil {
		b.places = map[string]int{}
	}
	signature := strings.Join(names, "\xff")
	place, known := b.places[signature]
	if !known {
		place, b.places[signature] = len(b.groups), len(b.groups)
		b.groups = append(b.groups, labelGroup[T]{names, map[string][]T{}})
	}
	key := string(lset.BytesWithLabels(nil, names...))
	b.groups[place].values[key] = append(b.groups[place].values[key], value)
}

// Serving returns the values whose labels are all among a series' own.
func (b *ByLabels[T]) Serving(series labels.Labels) (found []T) {
	var key []byte
	for _, group := range b.groups {
		key = series.BytesWithLabels(key, group.names...)
		found = append(found, group.values[string(key)]...)
	}
	return found
}
