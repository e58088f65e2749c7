package plan

import (
	"cmp"
	"time"

	"prism/forecaster/capacity"
	"prism/internal/output"
)

// record builds a row together with the names of its columns.
type record struct {
	columns []string
	cells   []any
}

func (r *record) add(column string, cell any) {
	r.columns, r.cells = append(r.columns, column), append(r.cells, cell)
}

func (r *record) addBand(column string, b capacity.Band) {
	r.add(column+"_low", b.Low)
	r.add(column, b.Value)
	r.add(column+"_high", b.High)
}

// blankFrom empties the cells from a column on.
func (r *record) blankFrom(column int) { clear(r.cells[column:]) }

func orNil[T time.Time | float64](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

// Table has every figure: a row for each series and period, and one for each series' whole horizon,
// which alone has the dates of a shortage and the bill.
func (r Result) Table() output.Table {
	var rows [][]any
	for _, p := range r.All() {
		for _, period := range p.Periods {
			rows = append(rows, r.record(p, period, false).cells)
		}
		rows = append(rows, r.record(p, p.Whole, true).cells)
	}
	return output.NewTable(r.record(Plan{}, Period{}, false).columns, rows)
}

func (r Result) record(p Plan, period Period, whole bool) (row record) {
	span := "week"
	if whole {
		span = "all"
	} else if r.monthly {
		span = "month"
	}
	row.add("series", p.Name)
	row.add("period", span)
	row.add("start", period.Start)
	row.add("end", period.End)
	row.addBand("mean", period.Mean)
	row.addBand("peak", period.Peak)
	row.addBand("gpu_hours", period.GPUHours)
	row.addBand("needed", period.Needed)
	if len(r.Capacities.all) > 0 {
		row.add("to_add", orNil(period.ToAdd))
		first, s := len(row.cells), cmp.Or(p.Capacity, &Shortage{})
		row.add("capacity", s.GPUs)
		row.add("short_early", orNil(s.Early))
		row.add("short_expected", orNil(s.Expected))
		if !whole || p.Capacity == nil {
			row.blankFrom(first)
		}
	}
	if r.Prices != nil {
		first, buy := len(row.cells), cmp.Or(p.Purchase, &capacity.Purchase{})
		row.add("reserved_gpus", buy.ReservedGPUs)
		row.add("reserved_instances", buy.ReservedInstances)
		row.addBand("on_demand_gpus", buy.OnDemand)
		row.addBand("on_demand_at_peak", buy.OnDemandAtPeak)
		row.addBand("bill", buy.Bill)
		row.addBand("all_on_demand", buy.AllOnDemand)
		row.addBand("saving", buy.Saving)
		if !whole {
			row.blankFrom(first)
		}
	}
	return row
}
