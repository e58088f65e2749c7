package output

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// WriteCSV writes the table with full precision. Text that a spreadsheet would run as a formula
// gets an apostrophe before it.
func (t Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(bufio.NewWriterSize(w, 1<<16))
	record := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		record[i] = csvCell(name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range t.Rows {
		for i, cell := range row {
			record[i] = csvCell(cell)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func csvCell(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case Shown:
		return csvCell(v.Value)
	case float64:
		if math.IsNaN(v) {
			return ""
		}
		return exact(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case string:
		if strings.IndexAny(strings.TrimSpace(v), "=+-@＝＋－＠") == 0 {
			v = "'" + v
		}
		if strings.ContainsFunc(v, func(c rune) bool { return c < ' ' || c > '~' }) {
			return Printable(v)
		}
		return v
	}
	return fmt.Sprint(cell)
}

func exact(value float64) string {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// WriteJSON writes an array with one object per row. NaN and ±Inf become null.
func (t Table) WriteJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, 1<<16)
	keys := make([][]byte, len(t.Columns))
	for i, name := range t.Columns {
		key, err := json.Marshal(name)
		if err != nil {
			return err
		}
		keys[i] = append(key, ": "...)
	}
	line := []byte("[")
	first := true
	for row := range t.Rows {
		if !first {
			line = append(line, ',')
		}
		first = false
		line = append(line, "\n  {"...)
		for i, cell := range row {
			if i > 0 {
				line = append(line, ", "...)
			}
			value, err := jsonCell(cell)
			if err != nil {
				return err
			}
			line = append(append(line, keys[i]...), value...)
		}
		if _, err := out.Write(append(line, '}')); err != nil {
			return err
		}
		line = line[:0]
	}
	if _, err := out.Write(append(line, "\n]\n"...)); err != nil {
		return err
	}
	return out.Flush()
}

func jsonCell(cell any) ([]byte, error) {
	switch v := cell.(type) {
	case Shown:
		return jsonCell(v.Value)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return []byte("null"), nil
		}
		return []byte(exact(v)), nil
	}
	return json.Marshal(cell)
}
