package seriesfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"prism/internal/numbers"
	"prism/internal/table"
)

func (r *reader) finish(valuesNamed bool) (*File, error) {
	if len(r.groups) == 0 {
		return nil, errors.New("there are no readings below the header")
	}
	file := &File{}
	for _, column := range r.columns.ignored {
		example := append(slices.DeleteFunc(filledCells(r.Reader, column), table.IsNumber), r.Sample[0][column])[0]
		file.warn("column %q is ignored, as it holds text such as %.20q; if it names the series, add --input.label-column",
			r.Header[column], example)
	}
	rows, clashes, firstClashMs := 0, 0, int64(0)
	name := r.namer()
	for _, g := range r.groups {
		rows += len(g.timesMs)
		count, atMs := g.tidy()
		if clashes == 0 {
			firstClashMs = atMs
		}
		clashes += count
		for i, values := range g.values {
			s := Series{TimesMs: g.timesMs, Values: values}
			s.Name, s.Labels = name(g, i)
			file.Series = append(file.Series, s)
		}
	}
	for i, unit := range r.units {
		if unit.mixed {
			r.toBaseUnit(i)
			file.warn("column %q mixes units, so it is converted to the base unit, as 1.5k is to 1500", r.Header[r.columns.values[i]])
		}
	}
	firstClash := time.UnixMilli(firstClashMs).In(r.clock.zone).Format(time.DateTime)
	if 3*clashes > rows && len(r.columns.values) > 1 && !valuesNamed {
		return nil, fmt.Errorf("%d rows repeat a time with other values, first at %s; name the column that tells the series apart "+
			"with --input.label-column, or the columns to average with --input.value-column", clashes, firstClash)
	}
	if clashes > 0 {
		file.warn("rows that repeat a time with other values are averaged: %d, first at %s", clashes, firstClash)
	}
	slices.SortStableFunc(file.Series, func(a, b Series) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), strings.Compare(a.Name, b.Name))
	})
	return file, nil
}

func (r *reader) toBaseUnit(column int) {
	factor := scaleOf(r.units[column].first).factor
	for _, g := range r.groups {
		for i := range g.values[column] {
			g.values[column][i] *= factor
		}
	}
}

func (f *File) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// tidy sorts the rows and merges those of one time into their mean. It counts the rows whose
// values differed from an earlier one's, and returns the time of the first.
func (g *group) tidy() (clashes int, firstClashMs int64) {
	if isAscending(g.timesMs) {
		return 0, 0
	}
	order := make([]int, len(g.timesMs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(g.timesMs[a], g.timesMs[b]), a-b) })
	var timesMs []int64
	var runs [][]int
	for start, end := 0, 1; start < len(order); end++ {
		if end == len(order) || g.timesMs[order[end]] != g.timesMs[order[start]] {
			timesMs, runs = append(timesMs, g.timesMs[order[start]]), append(runs, order[start:end])
			start = end
		}
	}
	clashed := make([]bool, len(runs))
	for column, values := range g.values {
		merged := make([]float64, len(runs))
		for i, run := range runs {
			var differ bool
			merged[i], differ = mean(values, run)
			clashed[i] = clashed[i] || differ
		}
		g.values[column] = merged
	}
	g.timesMs = timesMs
	for i, run := range slices.Backward(runs) {
		if clashed[i] {
			clashes, firstClashMs = clashes+len(run)-1, timesMs[i]
		}
	}
	return clashes, firstClashMs
}

func isAscending(timesMs []int64) bool {
	for i := 1; i < len(timesMs); i++ {
		if timesMs[i] <= timesMs[i-1] {
			return false
		}
	}
	return true
}

func mean(values []float64, rows []int) (result float64, differ bool) {
	result, count := math.NaN(), 0.0
	for _, row := range rows {
		v := values[row]
		if !numbers.IsFinite(v) {
			continue
		}
		if count++; count == 1 {
			result = v
		}
		differ = differ || v != result
		result += (v - result) / count
	}
	return result, differ
}

// namer names series as Prometheus does, from the value column and the labels that vary.
func (r *reader) namer() func(g *group, value int) (string, map[string]string) {
	var shown []int
	nameAt := -1
	for i, column := range r.columns.labels {
		switch header := r.Header[column]; {
		case nameAt < 0 && (header == "" || slices.Contains(nameColumns, table.Key(header))):
			nameAt = i
		case slices.ContainsFunc(r.groups, func(g *group) bool { return g.labels[i] != r.groups[0].labels[i] }):
			shown = append(shown, i)
		}
	}
	title := func(column int) string {
		return cmp.Or(norm.NFC.String(r.Header[column]), fmt.Sprintf("column %d", column+1))
	}
	slices.SortFunc(shown, func(a, b int) int {
		return strings.Compare(table.Key(title(r.columns.labels[a])), table.Key(title(r.columns.labels[b])))
	})
	return func(g *group, value int) (string, map[string]string) {
		name := title(r.columns.values[value])
		if nameAt >= 0 && g.labels[nameAt] != "" {
			if len(r.columns.values) == 1 && slices.Contains([]string{"", "value", "y", "target"}, table.Key(r.Header[r.columns.values[0]])) {
				name = g.labels[nameAt]
			} else {
				name = g.labels[nameAt] + " " + name
			}
		}
		labels := map[string]string{"__name__": name}
		for i, column := range r.columns.labels {
			if i != nameAt {
				labels[title(column)] = g.labels[i]
			}
		}
		var pairs []string
		for _, i := range shown {
			pairs = append(pairs, fmt.Sprintf("%s=%q", title(r.columns.labels[i]), g.labels[i]))
		}
		if len(pairs) == 0 {
			return name, labels
		}
		return name + "{" + strings.Join(pairs, ", ") + "}", labels
	}
}
