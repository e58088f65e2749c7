// Package sheet reads tables of records by column name, with units and ranges checked.
package sheet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"prism/internal/table"
)

// maxRows is far above the largest public catalogue, which lists every zone of a cloud.
const maxRows = 1_000_000

// Field is a column that a table may have.
type Field struct {
	// Names holds the column's own name, then others that people use.
	Names    []string
	Required bool
	// Units maps each unit allowed in a cell, in lower case, to its size in the column's own unit.
	Units map[string]float64
}

// Named is an optional field.
func Named(names ...string) *Field { return &Field{Names: names} }

// Needed is a field that every table must have.
func Needed(names ...string) *Field { return &Field{Names: names, Required: true} }

// In returns the field with the units that its cells may carry.
func (f *Field) In(units map[string]float64) *Field {
	f.Units = units
	return f
}

// Units that several tables use.
var (
	Percent   = map[string]float64{"%": 1}
	Gigabytes = map[string]float64{"gb": 1, "gib": 1, "g": 1, "mb": 1.0 / 1024, "mib": 1.0 / 1024, "tb": 1024, "tib": 1024}
)

// Sheet steps through a table like a bufio.Scanner. The first fault ends it and is kept for Err.
type Sheet struct {
	*table.Reader
	columns map[*Field]int
	row     []string
	rows    int
	err     error
}

// Open finds the header and the fields in it.
func Open(src io.Reader, fields ...*Field) (*Sheet, error) {
	var names []string
	for _, field := range fields {
		names = append(names, field.Names...)
	}
	reader, err := table.NewReader(src, table.Options{Names: names})
	if err != nil {
		return nil, err
	}
	s := &Sheet{Reader: reader, columns: map[*Field]int{}}
	for _, field := range fields {
		if !s.Has(field) && field.Required {
			return nil, fmt.Errorf("no column is named %s; the header has %.200q",
				strings.Join(field.Names, " or "), strings.Join(reader.Header, ", "))
		}
	}
	return s, s.err
}

// Index returns the field's column, or -1.
func (s *Sheet) Index(field *Field) int {
	column, known := s.columns[field]
	if known {
		return column
	}
	column = s.Column(field.Names...)
	s.columns[field] = column
	if column >= 0 && slices.ContainsFunc(s.Header[column+1:], sameName(s.Header[column])) {
		s.err = fmt.Errorf("two columns are named %.60q; remove or rename one", s.Header[column])
	}
	return column
}

func sameName(name string) func(string) bool {
	key := table.Key(name)
	return func(other string) bool { return table.Key(other) == key }
}

// Has reports whether the table has the field.
func (s *Sheet) Has(field *Field) bool { return s.Index(field) >= 0 }

// Scan moves to the next record. It passes over a row of units, totals, comments, and the header
// repeated where files were joined.
func (s *Sheet) Scan() bool {
	for s.err == nil {
		s.row, s.err = s.Next()
		if s.err != nil {
			return false
		}
		if s.rows++; s.rows > maxRows {
			s.err = fmt.Errorf("the table has more than %d rows", maxRows)
		} else if s.isRecord() {
			return true
		}
	}
	return false
}

func (s *Sheet) isRecord() bool {
	first := s.row[slices.IndexFunc(s.row, func(cell string) bool { return cell != "" })]
	switch table.Key(first) {
	case "total", "totals", "grandtotal", "subtotal":
		return false
	}
	if strings.HasPrefix(first, "#") && !slices.ContainsFunc(s.row[1:], table.IsNumber) {
		return false
	}
	return !slices.EqualFunc(s.row, s.Header, strings.EqualFold) && (s.rows > 1 || !s.statesOwnUnits())
}

// statesOwnUnits reports whether the row only repeats the units that the columns have anyway.
func (s *Sheet) statesOwnUnits() bool {
	stated := false
	for field, column := range s.columns {
		if column < 0 {
			continue
		}
		if size, isUnit := field.Units[strings.ToLower(strings.Trim(s.row[column], "()[]"))]; isUnit && size != 1 {
			return false
		} else if isUnit {
			stated = true
		}
	}
	return stated && !slices.ContainsFunc(s.row, table.IsNumber)
}

// Err returns the fault that ended the scan, if any.
func (s *Sheet) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Fail ends the scan with a fault in the field's cell, unless it has ended already.
func (s *Sheet) Fail(field *Field, format string, args ...any) {
	switch {
	case s.err != nil:
	case s.Has(field):
		s.err = s.Errorf(s.Index(field), format, args...)
	default:
		s.err = fmt.Errorf("line %d: no column %s: %w", s.Line(), field.Names[0], fmt.Errorf(format, args...))
	}
}

// Text returns the field's cell, or "" if it has no value.
func (s *Sheet) Text(field *Field) string {
	if !s.Has(field) || table.IsMissing(s.row[s.Index(field)]) {
		return ""
	}
	return strings.ToValidUTF8(s.row[s.Index(field)], "\uFFFD")
}

// Word makes the spellings of a label equal that differ in case, spacing, Unicode form or a full stop.
func Word(text string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(text)), " ")), ".")
}

// Name is Text for a cell that must be filled.
func (s *Sheet) Name(field *Field) string {
	text := s.Text(field)
	if text == "" {
		s.Fail(field, "a value is needed")
	}
	return text
}

// Optional returns the field's number, which must lie from low to high, or NaN if it has none.
func (s *Sheet) Optional(field *Field, low, high float64) float64 {
	if !s.Has(field) || s.err != nil {
		return math.NaN()
	}
	value, unit, err := s.Quantity(s.Index(field))
	if err != nil {
		s.err = err
		return math.NaN()
	}
	if unit != "" {
		size, known := field.Units[strings.ToLower(unit)]
		if !known {
			s.Fail(field, "the unit %.20q does not fit this column", unit)
		}
		value *= size
	}
	if value < low || value > high {
		s.Fail(field, "%g is not between %g and %g", value, low, high)
	}
	return value
}

// Value is Optional for a cell that must be filled.
func (s *Sheet) Value(field *Field, low, high float64) float64 {
	value := s.Optional(field, low, high)
	if math.IsNaN(value) {
		s.Fail(field, "a number is needed")
	}
	return value
}

// Or is Optional with a value for an empty cell.
func (s *Sheet) Or(field *Field, low, high, otherwise float64) float64 {
	if value := s.Optional(field, low, high); !math.IsNaN(value) {
		return value
	}
	return otherwise
}
