package promql

import (
	"fmt"
	"math"

	"github.com/prometheus/prometheus/model/labels"
)

// operand is one series of an argument, with NaN at the steps where it has no value.
type operand struct {
	labels labels.Labels
	values perStep
}

// operands holds a threshold or an amount that is given as a vector.
type operands struct{ ByLabels[operand] }

func groupOperands(all []operand) (groups operands) {
	for _, o := range all {
		groups.Add(o.labels, o)
	}
	return groups
}

// match returns the value at each step of the one operand that serves a series.
func (groups operands) match(series labels.Labels, param Param, steps int) (perStep, error) {
	found := groups.Serving(series)
	switch len(found) {
	case 0:
		return perStep{math.NaN()}, nil
	case 1:
		return found[0].values, nil
	}
	// Several may take turns, as when a label of the threshold's changes.
	values := make(perStep, steps)
	for step := range values {
		values[step] = math.NaN()
		var first labels.Labels
		for _, o := range found {
			if math.IsNaN(o.values.at(step)) {
				continue
			}
			if !math.IsNaN(values[step]) {
				return nil, fmt.Errorf("%s matches more than one series of the %s, %s and %s; aggregate the %[2]s, so that each series has one",
					series, param, first, o.labels)
			}
			values[step], first = o.values.at(step), o.labels
		}
	}
	return values, nil
}
