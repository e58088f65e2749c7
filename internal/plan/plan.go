package plan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"prism/forecaster/capacity"
	"prism/forecaster/grid"
	"prism/internal/numbers"
	"prism/promql"
)

// SumName names the plan for all series together.
const SumName = "sum"

// Result is the whole answer.
type Result struct {
	*Terms
	Notes  []string `json:"notes"`
	Series []Plan   `json:"series"`
	// Sum is forecast as a series of its own, since peaks and quantiles do not add.
	Sum *Plan `json:"sum,omitempty"`
}

// Plan is that of one series.
type Plan struct {
	Name     string             `json:"name"`
	Metric   labels.Labels      `json:"metric"`
	Summary  []string           `json:"summary"`
	Whole    Period             `json:"whole"`
	Periods  []Period           `json:"periods"`
	Capacity *Shortage          `json:"capacity,omitempty"`
	Purchase *capacity.Purchase `json:"purchase,omitempty"`
	Chart    Chart              `json:"chart"`
	Display  Display            `json:"display"`

	// unmatched says why the series has no capacity, although some are given.
	unmatched error
}

// Period is the demand from one time to another.
type Period struct {
	Start    time.Time     `json:"start"`
	End      time.Time     `json:"end"`
	Mean     capacity.Band `json:"mean"`
	Peak     capacity.Band `json:"peak"`
	GPUHours capacity.Band `json:"gpu_hours"`
	// Needed is the capacity that demand fits in at the service level.
	Needed capacity.Band `json:"needed"`
	// ToAdd is how many GPUs beyond the capacity are needed by this period, at the median.
	ToAdd *float64 `json:"to_add,omitempty"`
}

// Shortage says when a capacity runs short. A time is nil if it lies beyond the horizon.
type Shortage struct {
	GPUs     float64    `json:"gpus"`
	Early    *time.Time `json:"early"`
	Expected *time.Time `json:"expected"`
}

// Chart has the highest demand in each step. Past ends at the origin, and has nil for a gap.
type Chart struct {
	Origin      time.Time  `json:"origin"`
	StepSeconds float64    `json:"step_seconds"`
	Past        []*float64 `json:"past"`
	Low         []float64  `json:"low"`
	Value       []float64  `json:"value"`
	High        []float64  `json:"high"`
}

// Points is about how many values one plan reads off its forecast.
func (t *Terms) Points() int { return capacity.Points(t.Horizon.Milliseconds()) }

// Make plans for one series, which takes the one of the capacities that its labels match.
func (t *Terms) Make(name string, o promql.Outlook, capacities Capacities) Plan {
	origin, horizonMs := time.UnixMilli(o.OriginMs).In(t.zone), t.Horizon.Milliseconds()
	demand := capacity.NewDemand(o.Forecast, horizonMs)
	if t.growth != nil {
		demand.Grow(*t.growth)
	}
	period := func(start, end time.Time) (Period, capacity.Stretch) {
		s := demand.Between(start.Sub(origin).Milliseconds(), end.Sub(origin).Milliseconds())
		return Period{Start: start, End: end, Mean: s.Mean, Peak: s.Peak, GPUHours: s.Hours, Needed: s.Needed(t.ServiceLevel)}, s
	}
	whole, stretch := period(origin, origin.Add(t.Horizon))
	p := Plan{Name: name, Metric: o.Labels, Whole: whole, Chart: t.chart(o.Record, origin, demand)}
	times := t.boundaries(origin)
	for i, end := range times[1:] {
		one, _ := period(times[i], end)
		p.Periods = append(p.Periods, one)
	}
	if t.Prices != nil {
		p.Purchase = new(stretch.Purchase(t.Prices.Prices))
	}
	var have *Capacity
	if have, p.unmatched = capacities.of(o.Labels); have != nil {
		p.setCapacity(have.GPUs, demand, t.ServiceLevel)
	}
	p.Summary, p.Display = t.summary(p), newDisplay(p.Table())
	return p
}

func (p *Plan) setCapacity(gpus float64, demand *capacity.Demand, serviceLevel float64) {
	when := func(aheadMs int64) *time.Time {
		if aheadMs < 0 {
			return nil
		}
		return new(p.Whole.Start.Add(time.Duration(aheadMs) * time.Millisecond))
	}
	earlyMs, expectedMs := demand.RunsShort(gpus, serviceLevel)
	p.Capacity = &Shortage{GPUs: gpus, Early: when(earlyMs), Expected: when(expectedMs)}
	const rounding = 1e-3
	toAdd := 0.0
	for i := range p.Periods {
		if lacking := p.Periods[i].Needed.Value - gpus; lacking > rounding {
			toAdd = max(toAdd, math.Ceil(lacking-rounding))
		}
		p.Periods[i].ToAdd = new(toAdd)
	}
	p.Whole.ToAdd = new(toAdd)
}

// chart goes by days or, over a short horizon, by hours. It shows twice as much past as future, but for
// a past that is known only at a coarse step, whose highs would look too low.
func (t *Terms) chart(record grid.Record, origin time.Time, demand *capacity.Demand) Chart {
	step := day
	if t.Horizon < 14*day {
		step = time.Hour
	}
	c := Chart{Origin: origin, StepSeconds: step.Seconds()}
	c.Low, c.Value, c.High = demand.Highs(step.Milliseconds())
	// The last hours may hold raw readings, which come more often than the history's.
	usualMs := record.Until(origin.Add(-day).UnixMilli()).IntervalMs(grid.RecentGaps)
	isCoarse := func(part grid.Record) bool { return usualMs > 0 && part.IntervalMs(grid.RecentGaps) > 3*usualMs }
	for back := 2*len(c.Value) - 1; back >= 0; back-- {
		endMs := origin.UnixMilli() - int64(back)*step.Milliseconds()
		if part := record.Between(endMs-step.Milliseconds(), endMs); len(part) > 0 && !isCoarse(part) {
			c.Past = append(c.Past, new(slices.Max(part.Values())))
		} else if len(c.Past) > 0 || back == 0 {
			c.Past = append(c.Past, nil)
		}
	}
	return c
}

// NewResult gathers the plans, and what is to be said of them all.
func (t *Terms) NewResult(series []Plan, sum *Plan) Result {
	const mostNamed, unusualShare = 5, 0.2
	r := Result{Terms: t, Series: append([]Plan{}, series...), Sum: sum, Notes: []string{}}
	for _, p := range series {
		if p.unmatched != nil && len(r.Notes) < mostNamed {
			r.Notes = append(r.Notes, p.Name+" is planned without a capacity, as "+p.unmatched.Error())
		}
	}
	if sum != nil {
		parts, whole := 0.0, sum.Whole.Mean
		for _, p := range series {
			parts += p.Whole.Mean.Value
		}
		if parts > whole.High+0.01*math.Abs(whole.High) {
			r.Notes = append(r.Notes, fmt.Sprintf("the series' means add up to %s, above the band of their sum; "+
				"the sum is forecast from its own past, and knows no event that is declared for just some of them", amount(parts)))
		}
	}
	if prices := t.Prices; prices != nil {
		if prices.Date != "" {
			r.Notes = append(r.Notes, "the price of "+prices.Instance+" is that of "+prices.Date+"; give your own as the price")
		}
		if prices.Reserved == nil {
			r.Notes = append(r.Notes, "all is rented on demand; give a reserved price, such as 60%, to see what a reservation saves")
		} else if *prices.Reserved >= prices.OnDemand {
			r.Notes = append(r.Notes, "nothing is reserved, as the reserved price is not below the price on demand")
		} else if share := *prices.Reserved / prices.OnDemand; share < unusualShare {
			r.Notes = append(r.Notes, fmt.Sprintf("the reserved price is only %.0f%% of the %s on demand; it is in the same unit, or a share such as 60%%", 100*share, dollars(prices.OnDemand)))
		}
	}
	return r
}

// All lists the plans of the series, and then that of their sum.
func (r Result) All() []Plan {
	if r.Sum == nil {
		return r.Series
	}
	return append(slices.Clip(r.Series), *r.Sum)
}

// PastValues is Past with NaN for a gap.
func (c Chart) PastValues() []float64 {
	values := numbers.Gaps(len(c.Past))
	for i, v := range c.Past {
		if v != nil {
			values[i] = *v
		}
	}
	return values
}
