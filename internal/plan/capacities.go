package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	stockql "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"prism/internal/numbers"
	"prism/promql"
)

// Capacity is the GPUs that there are for each series that has its labels.
type Capacity struct {
	Labels labels.Labels
	GPUs   float64
}

// Capacities are those of all series.
type Capacities struct {
	all []Capacity
	// places holds the place of each in all.
	places promql.ByLabels[int]
}

// NewCapacities makes them quick to find by a series' labels.
func NewCapacities(all ...Capacity) Capacities {
	c := Capacities{all: all}
	for i, one := range all {
		c.places.Add(one.Labels, i)
	}
	return c
}

// QueryCapacities evaluates an expression.
func QueryCapacities(ctx context.Context, engine stockql.QueryEngine, live storage.Queryable, text string, at time.Time) (Capacities, error) {
	query, err := engine.NewInstantQuery(ctx, live, nil, text, at)
	if err != nil {
		return Capacities{}, &ParameterError{"capacity", err}
	}
	defer query.Close()
	result := query.Exec(ctx)
	if result.Err != nil {
		return Capacities{}, result.Err
	}
	var found []Capacity
	switch value := result.Value.(type) {
	case stockql.Scalar:
		found = []Capacity{{GPUs: value.V}}
	case stockql.Vector:
		for _, sample := range value {
			if sample.H == nil {
				found = append(found, Capacity{sample.Metric.Copy(), sample.F})
			}
		}
	}
	if found = slices.DeleteFunc(found, func(c Capacity) bool { return !numbers.IsFinite(c.GPUs) }); len(found) == 0 {
		return Capacities{}, &ParameterError{"capacity", fmt.Errorf("%.80q has no value at %s", text, at.Format(time.RFC3339))}
	}
	return NewCapacities(found...), nil
}

// of is the one capacity of a series, or nil if no capacity is given.
func (c Capacities) of(series labels.Labels) (*Capacity, error) {
	if len(c.all) == 0 {
		return nil, nil
	}
	switch matching := c.places.Serving(series); len(matching) {
	case 0:
		return nil, errors.New("no capacity has its labels")
	case 1:
		return &c.all[matching[0]], nil
	default:
		return nil, fmt.Errorf("%d capacities have its labels; add them up with sum by (…)", len(matching))
	}
}

// For keeps the capacities that serve any of the series.
func (c Capacities) For(series ...labels.Labels) Capacities {
	serves := make([]bool, len(c.all))
	for _, s := range series {
		for _, place := range c.places.Serving(s) {
			serves[place] = true
		}
	}
	var kept []Capacity
	for place, one := range c.all {
		if serves[place] {
			kept = append(kept, one)
		}
	}
	return NewCapacities(kept...)
}

// Total is one capacity for all series together, or none.
func (c Capacities) Total() Capacities {
	if len(c.all) == 0 {
		return c
	}
	var total Capacity
	for _, one := range c.all {
		total.GPUs += one.GPUs
	}
	return NewCapacities(total)
}
