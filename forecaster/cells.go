package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/decompose"
	"prism/forecaster/internal/dictionary"
)

// A cell is a run of positions that a course takes in at once. A recipe is linear in its signals, so
// the row of the signals' means is the mean of the rows, and no job is too short to count.
type cell struct{ from, steps int }

func (x cell) middle() int { return x.from + x.steps/2 }

// cellSteps are the widths of cells beyond one step. Each divides the next, and a cell starts at a multiple of its own.
var cellSteps = [...]int{2, 6, 12, 24, 48, 144, 720, 3600, 14400}

const (
	// cellsAhead is how many of its own widths a cell lies ahead at least.
	cellsAhead = 48
	// Bounds and the calendar act on a cell as a whole, which these widths keep from mattering.
	widestCellMs, widestEventCellMs = 4 * hourMs, hourMs / 12
)

// widthsUpTo lists the cellSteps within some time.
func (c *Forecast) widthsUpTo(widestMs int64) []int {
	count, _ := slices.BinarySearch(cellSteps[:], int(widestMs/c.fit.StepMs)+1)
	return cellSteps[:count]
}

// cellAt is the cell that holds a position. It does not depend on the window, so all windows agree.
func (o *course) cellAt(position int) cell {
	for _, steps := range slices.Backward(o.widths) {
		if position-o.first < cellsAhead*steps {
			continue
		}
		if x := (cell{position - position%steps, steps}); x.from-o.first >= cellsAhead*steps && o.c.isUndisturbed(x) {
			return x
		}
	}
	return cell{position, 1}
}

// isUndisturbed reports whether neither a change of the clocks nor the calendar splits a cell.
func (c *Forecast) isUndisturbed(x cell) bool {
	f, last := c.fit, x.from+x.steps-1
	return f.Phase(last)-f.Phase(x.from) == last-x.from &&
		(int64(x.steps)*f.StepMs <= widestEventCellMs || !c.layer.hasCalendarBetween(f.TimeMs(x.from), f.TimeMs(last)))
}

// signalSums gives the means of the signals over cells.
type signalSums struct {
	ready  bool
	shapes dictionary.Sums
	path   decompose.Means
}

// meanSignals is signals for cells of one width that follow the given one, while the clocks do not change.
func (c *Forecast) meanSignals(rows []float32, first cell) {
	s := &c.sums
	if !s.ready {
		*s = signalSums{true, c.fit.Shapes.Sums(c.scratch), c.path.Means(c.scratch)}
	}
	s.shapes.Means(rows, c.fit.Phase(first.from), first.steps)
	for r := range len(rows) / gate.Width {
		row, from := (*gate.Row)(rows[r*gate.Width:]), first.from+r*first.steps
		row[gate.SignalOne], row[gate.SignalLead] = 1, float32(float64(from)+float64(first.steps-1)/2-c.start)
		row[decomposed], row[habit] = s.path.Over(from, first.steps)
	}
}

// runOfCells counts the cells like the given one that follow it before the next knot, up to the one that holds a position.
func (o *course) runOfCells(first cell, through int) int {
	c := o.c
	knot := c.knots[c.knotAfter(first.middle())].position
	most := min((knot-first.middle())/first.steps, (through-first.from)/first.steps, mostBatchedRows-1) + 1
	for count := 1; count < most; count++ {
		next := cell{first.from + count*first.steps, first.steps}
		if o.cellAt(next.from) != next || c.fit.Phase(next.from)-c.fit.Phase(first.from) != next.from-first.from {
			return count
		}
	}
	return most
}
