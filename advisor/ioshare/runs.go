// Package ioshare measures the share of a training run that goes to I/O, and learns to predict it from
// the run's configuration, after "Robust I/O Characterization of Machine Learning Workloads Across
// Performance Analysis Tools" (HPDC 2026).
package ioshare

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"prism/advisor/internal/sheet"
	"prism/internal/table"
)

const (
	maxRuns     = 100_000
	maxSettings = 200
	// maxMagnitude keeps a setting within what the trees can hold.
	maxMagnitude = 1e30
	// unnamedWorkload stands in where a table names none.
	unnamedWorkload = "default"
)

// Value is a setting's number or, if Text is not empty, its word.
type Value struct {
	Number float64
	Text   string
}

func (v Value) String() string { return cmp.Or(v.Text, strconv.FormatFloat(v.Number, 'f', -1, 64)) }

func (v *Value) equals(other *Value) bool {
	return v == other || v != nil && other != nil && *v == *other
}

// MarshalJSON writes the number or the word.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Text != "" {
		return json.Marshal(v.Text)
	}
	return json.Marshal(v.Number)
}

// UnmarshalJSON reads a number or a word.
func (v *Value) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &v.Text)
	}
	return json.Unmarshal(data, &v.Number)
}

// Config holds settings by name. A nil value says that the setting was left unset, which the trees
// treat as missing.
type Config map[string]*Value

// Run is a row of a table of runs.
type Run struct {
	Name, Workload, Profiler string
	// SharePct is NaN where it was not measured.
	SharePct float64
	Config   Config
	// Labels holds the columns asked for in [ReadOptions].
	Labels map[string]string
}

// ReadOptions says which further columns are not settings.
type ReadOptions struct {
	Ignore []string
	// Labels are kept, for splitting the runs by.
	Labels []string
}

// notSettings names, in the form of table.Key, the columns that identify or describe a run.
var notSettings = []string{
	"", "id", "config", "submitter", "system", "division", "definition", "aufloorpct",
	"date", "time", "timestamp", "note", "notes", "comment", "comments", "repeat",
}

func isSetting(column string) bool {
	name := columnName(column)
	return !slices.Contains(notSettings, table.Key(column)) &&
		!strings.HasPrefix(name, "measured_") && !strings.HasPrefix(name, "fold_") && !strings.HasPrefix(name, "unnamed_")
}

// columnName turns "Read Threads" into read_threads.
func columnName(header string) string {
	words := strings.FieldsFunc(header, func(c rune) bool { return table.Key(string(c)) == "" })
	return strings.ToLower(strings.Join(words, "_"))
}

// settingUnits lets sizes and times carry units. They become bytes and seconds, or GB in a column so named.
func settingUnits(name string) map[string]float64 {
	if strings.HasSuffix(name, "_gb") || strings.HasSuffix(name, "_gib") {
		return sheet.Gigabytes
	}
	return map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "s": 1, "ms": 1e-3, "%": 1,
	}
}

type settingColumn struct {
	name      string
	field     *sheet.Field
	isNumeric bool
}

// ReadRuns reads a table of runs. Every column is a setting, except the run's name, workload, profiler
// and share, identifiers, and columns that start with measured_ or fold_.
func ReadRuns(src io.Reader, opts ReadOptions) ([]Run, error) {
	var (
		name     = sheet.Named("run", "run_id", "name")
		workload = sheet.Named("workload")
		profiler = sheet.Named("profiler", "tool")
		share    = sheet.Named("io_share_pct", "io_share", "io_share_percent").In(sheet.Percent)
	)
	own := []*sheet.Field{name, workload, profiler, share}
	labels := map[string]*sheet.Field{}
	for _, column := range slices.Concat(opts.Ignore, opts.Labels) {
		labels[column] = sheet.Needed(column)
		own = append(own, labels[column])
	}
	s, err := sheet.Open(src, own...)
	if err != nil {
		return nil, err
	}
	columns, err := settingColumns(s, own)
	if err != nil {
		return nil, err
	}
	var runs []Run
	for s.Scan() {
		run := Run{
			Name:     cmp.Or(s.Text(name), strconv.Itoa(len(runs)+1)),
			Workload: cmp.Or(sheet.Word(s.Text(workload)), unnamedWorkload),
			Profiler: sheet.Word(s.Text(profiler)),
			SharePct: s.Optional(share, 0, 100),
			Config:   Config{},
			Labels:   map[string]string{},
		}
		for _, column := range columns {
			run.Config[column.name] = column.read(s)
		}
		for _, label := range opts.Labels {
			run.Labels[label] = s.Text(labels[label])
		}
		if runs = append(runs, run); len(runs) > maxRuns {
			return nil, fmt.Errorf("the table has more than %d runs", maxRuns)
		}
	}
	if s.Err() != nil {
		return nil, s.Err()
	}
	if len(runs) == 0 {
		return nil, errors.New("the table has no runs")
	}
	return runs, checkPercent(runs, s, share)
}

// checkPercent refuses a column of shares that could be fractions as well as percentages.
func checkPercent(runs []Run, s *sheet.Sheet, share *sheet.Field) error {
	column := s.Index(share)
	if column < 0 || table.Key(s.Header[column]) != "ioshare" || strings.Contains(s.Header[column], "%") {
		return nil
	}
	hasSign := slices.ContainsFunc(s.Sample, func(row []string) bool { return strings.Contains(row[column], "%") })
	if hasSign || slices.ContainsFunc(runs, func(run Run) bool { return run.SharePct > 1 }) {
		return nil
	}
	return fmt.Errorf("column %q could hold fractions or percentages; name it io_share_pct, and give percentages", s.Header[column])
}

func settingColumns(s *sheet.Sheet, own []*sheet.Field) ([]settingColumn, error) {
	var columns []settingColumn
	for index, header := range s.Header {
		if !isSetting(header) || slices.ContainsFunc(own, func(f *sheet.Field) bool { return s.Index(f) == index }) {
			continue
		}
		if len(columns) == maxSettings {
			return nil, fmt.Errorf("the table has more than %d settings", maxSettings)
		}
		// The majority decides, so that a slip in a column of numbers is an error and not a new word.
		lead := 0
		for _, row := range s.Sample {
			if table.IsNumber(row[index]) {
				lead++
			} else if !table.IsMissing(row[index]) {
				lead--
			}
		}
		name := columnName(header)
		if field := sheet.Named(header).In(settingUnits(name)); s.Has(field) {
			columns = append(columns, settingColumn{name: name, field: field, isNumeric: lead >= 0})
		}
	}
	return columns, nil
}

func (c settingColumn) read(s *sheet.Sheet) *Value {
	if c.isNumeric {
		if number := s.Optional(c.field, -maxMagnitude, maxMagnitude); !math.IsNaN(number) {
			return &Value{Number: number}
		}
	} else if text := sheet.Word(s.Text(c.field)); text != "" {
		return &Value{Text: text}
	}
	return nil
}
