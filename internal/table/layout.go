package table

import (
	"bytes"
	"slices"
	"strings"
)

const (
	sampleRows    = 2000
	separatorRows = 60
	maxTitleRows  = 30
)

// findSeparator picks the separator that splits the most rows evenly. The comma comes last,
// and so loses ties, because it is also a decimal mark.
func findSeparator(head []byte) rune {
	best, bestRows := ',', 0
	for _, separator := range "\t;|," {
		width, rows := usualWidth(headRows(head, separator, separatorRows))
		if width > 1 && rows > bestRows {
			best, bestRows = separator, rows
		}
	}
	return best
}

// headRows stops quietly at a fault, which the streaming reader reports in its turn.
func headRows(head []byte, separator rune, limit int) [][]string {
	records := newRecords(bytes.NewReader(head), separator)
	var rows [][]string
	for len(rows) < limit {
		row, err := nextRecord(records)
		if err != nil {
			break
		}
		rows = append(rows, slices.Clone(row))
	}
	return rows
}

// usualWidth returns the commonest number of cells, and how many rows have it.
func usualWidth(rows [][]string) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		counts[len(row)]++
		if counts[len(row)] >= count {
			width, count = len(row), counts[len(row)]
		}
	}
	return width, count
}

// findHeader returns the column names and the index of the first data row. Of the rows above the
// numbers, the header has the most expected names or, failing that, the most cells.
func findHeader(rows [][]string, names []string) (header []string, first int) {
	expected := map[string]bool{}
	for _, name := range names {
		expected[Key(name)] = true
	}
	width, _ := usualWidth(rows)
	best, bestKnown, bestCells := -1, 0, 0
	aboveData := true
	for i, row := range rows[:min(len(rows), maxTitleRows)] {
		known := 0
		for _, cell := range row {
			if expected[Key(cell)] {
				known++
			}
		}
		if len(row) >= width && startsData(row) && known == 0 {
			aboveData = false
		}
		isComment := strings.HasPrefix(row[0], "#") && len(row) < width
		if isComment || !aboveData && (known == 0 || slices.ContainsFunc(row, startsWithDigit)) {
			continue
		}
		cells := filled(row)
		if known > bestKnown || known == bestKnown && aboveData && cells >= bestCells {
			best, bestKnown, bestCells = i, known, cells
		}
	}
	if best < 0 {
		first = slices.IndexFunc(rows, func(row []string) bool { return len(row) >= width })
		return make([]string, width), first
	}
	return rows[best], best + 1
}

// startsData tells a row of values from a title or note that merely holds a number or a date.
func startsData(row []string) bool {
	isNote := strings.HasSuffix(row[0], ":") || strings.HasPrefix(row[0], "#")
	return !isNote && slices.ContainsFunc(row, startsWithDigit) && (filled(row) > 1 || len(row) == 1)
}

func startsWithDigit(cell string) bool {
	cell = strings.TrimLeft(cell, "+-.")
	return cell != "" && isDigit(cell[0])
}

func filled(row []string) int {
	count := 0
	for _, cell := range row {
		if cell != "" {
			count++
		}
	}
	return count
}
