package output

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Printable spells out the characters that would steer a terminal or reorder a line.
func Printable(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// Number spells a value for people, to four significant digits or its whole part.
func Number(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return "-"
	case size >= 1000 && size < 1e9:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
}

// Percent shows a fraction to people as a whole percentage.
func Percent(fraction float64) Shown {
	if math.IsNaN(fraction) {
		return Shown{Text: "-"}
	}
	return Shown{fraction, fmt.Sprintf("%.0f%%", 100*fraction)}
}

func textCell(cell any) string {
	switch v := cell.(type) {
	case nil:
		return "-"
	case float64:
		return Number(v)
	case time.Time:
		return v.Format("2006-01-02 15:04")
	case Shown:
		return Printable(v.Text)
	}
	return Printable(fmt.Sprint(cell))
}

func isNumeric(cell any) bool {
	switch v := cell.(type) {
	case int, int64, float64:
		return true
	case Shown:
		return isNumeric(v.Value)
	}
	return false
}

// Abbreviated spells a value for an axis that reaches to largest, with enough digits to tell it
// from a neighbour at the given distance: 1.5M, 2.0M.
func Abbreviated(value, largest, distance float64) string {
	if value == 0 {
		return "0"
	}
	if largest >= 1e21 || largest < 1e-5 {
		return strconv.FormatFloat(value, 'g', 2+int(math.Log10(largest/distance)), 64)
	}
	suffix := ""
	if largest >= 1e4 {
		thousands := int(math.Log10(largest) / 3)
		scale := math.Pow(1000, float64(thousands))
		value, distance, suffix = value/scale, distance/scale, " kMGTPE"[thousands:thousands+1]
	}
	decimals := max(int(math.Ceil(-math.Log10(distance)-1e-9)), 0)
	return strconv.FormatFloat(value, 'f', decimals, 64) + suffix
}
