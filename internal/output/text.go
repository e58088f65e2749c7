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
