// Package folds splits rows for cross-validation, keeping the rows of one group together.
package folds

import "iter"

// Group collects the rows that share a key, in order of first appearance.
func Group[Row any, Key comparable](rows []Row, key func(Row) Key) [][]Row {
	var groups [][]Row
	position := map[Key]int{}
	for _, row := range rows {
		k := key(row)
		if _, seen := position[k]; !seen {
			position[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[k]] = append(groups[position[k]], row)
	}
	return groups
}

// Split deals the groups into at most count folds, and yields the training and the held-out rows
// of each. It yields nothing if there are fewer than two groups.
func Split[Row any](groups [][]Row, count int) iter.Seq2[[]Row, []Row] {
	count = min(count, len(groups))
	return func(yield func(train, held []Row) bool) {
		for fold := 0; fold < count && count > 1; fold++ {
			var train, held []Row
			for i, group := range groups {
				if i%count == fold {
					held = append(held, group...)
				} else {
					train = append(train, group...)
				}
			}
			if !yield(train, held) {
				return
			}
		}
	}
}
