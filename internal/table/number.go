package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ErrNotNumber marks a cell that holds text.
var ErrNotNumber = errors.New("is not a number")

// Number reads a cell of the current row. An empty cell, n/a, null and the like give NaN.
func (r *Reader) Number(column int) (float64, error) {
	value, unit, err := r.Quantity(column)
	if err == nil && unit != "" {
		return 0, r.Errorf(column, "%.40q %w; remove the unit", r.row[column], ErrNotNumber)
	}
	return value, err
}

// Quantity is Number for a cell that may carry a unit, such as "350 W", "12%" or "$3.06".
func (r *Reader) Quantity(column int) (value float64, unit string, err error) {
	value, unit, err = r.numbers.parse(r.row[column])
	if err != nil {
		return 0, "", r.Errorf(column, "%.40q %w", r.row[column], err)
	}
	return value, unit, nil
}

// IsNumber reports whether a cell is spelled like a number, with or without a unit.
func IsNumber(cell string) bool {
	_, ok := splitNumber(cell)
	return ok
}

// IsMissing reports whether a cell is empty or says that it has no value.
func IsMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "-", "--", "–", "—", "na", "n/a", "nan", "null", "nil", "none", "undefined", "no data", `\n`,
		"[n/a]", "[not supported]",
		"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!":
		return true
	}
	return false
}

// numberStyle is a file's way of writing numbers. One decimal mark holds for the whole file.
type numberStyle struct {
	// decimal is 0 until a number such as 0,5 or 1,234.5 has shown it.
	decimal byte
	// assumed is the decimal mark for numbers such as 1.234 meanwhile, or 0 to refuse them.
	assumed byte
	hint    string
}

func findNumberStyle(sample [][]string, separator rune, opts Options) numberStyle {
	style := numberStyle{decimal: opts.Decimal, hint: opts.DecimalHint}
	marks, whole := map[int]byte{}, map[int]bool{}
	for _, row := range sample {
		for column, cell := range row {
			if style.decimal != 0 {
				return style
			}
			number, ok := splitNumber(cell)
			if !ok {
				continue
			}
			mark, certain := decimalMark(number.digits)
			switch {
			case certain && number.isValid(mark):
				style.decimal = mark
			case mark == 0:
				whole[column] = true
			case !certain:
				marks[column] = mark
			}
		}
	}
	// Without such a number, the separator's convention holds. Those who use semicolons write 1,234
	// for a fraction, and the others 1.234; but not if the same column has a bare 987 too.
	style.assumed = '.'
	if separator == ';' {
		style.assumed = ','
	}
	for column, mark := range marks {
		if separator != ',' && (mark != style.assumed || whole[column]) {
			style.assumed = 0
		}
	}
	if separator != ',' && len(marks) == 0 {
		style.assumed = 0
	}
	return style
}

func (s *numberStyle) parse(cell string) (float64, string, error) {
	if value, ok := parsePlain(cell, cmp.Or(s.decimal, s.assumed)); ok {
		return value, "", nil
	}
	if IsMissing(cell) {
		return math.NaN(), "", nil
	}
	number, ok := splitNumber(cell)
	if !ok {
		return parseInfinity(cell)
	}
	mark, certain := decimalMark(number.digits)
	if s.decimal == 0 && certain && number.isValid(mark) {
		s.decimal = mark
	}
	decimal := cmp.Or(s.decimal, s.assumed)
	if decimal == 0 && mark != 0 && !certain {
		return 0, "", fmt.Errorf("is ambiguous: %q may mark decimals or thousands; %s",
			mark, cmp.Or(s.hint, "write numbers as 1234 or 1234.5"))
	}
	decimal = cmp.Or(decimal, '.')
	value, err := number.value(decimal)
	return value, number.unit, err
}

// parsePlain is the fast path for -123.45. Up to 15 digits, one division rounds correctly.
func parsePlain(cell string, decimal byte) (float64, bool) {
	digits := strings.TrimPrefix(cell, "-")
	if digits == "" {
		return math.NaN(), cell == ""
	}
	var mantissa int64
	divisor := 1.0
	for i := range len(digits) {
		switch c := digits[i]; {
		case i >= 15 || c == 'e' || c == 'E':
			value, err := strconv.ParseFloat(cell, 64)
			return value, err == nil && decimal == '.' && !strings.Contains(cell, "_")
		case isDigit(c):
			mantissa = mantissa*10 + int64(c-'0')
		case c == decimal && c != 0 && divisor == 1 && i < len(digits)-1:
			divisor = math.Pow10(len(digits) - 1 - i)
		default:
			return 0, false
		}
	}
	if len(digits) < len(cell) {
		mantissa = -mantissa
	}
	return float64(mantissa) / divisor, true
}

func parseInfinity(cell string) (float64, string, error) {
	value, err := strconv.ParseFloat(strings.Replace(cell, "∞", "inf", 1), 64)
	if err != nil || !math.IsInf(value, 0) {
		return 0, "", ErrNotNumber
	}
	return value, "", nil
}

// spelledNumber is a cell taken apart.
type spelledNumber struct {
	negative               bool
	digits, exponent, unit string
}

var numberPattern = regexp.MustCompile(
	`^([+-]?)(\p{Sc}?) ?(-?)([.,]?\d(?:[\d.,' ]*\d)?\.?)([eE][+-]?\d+)?(-?) ?([\pL\p{Sc}%°][\pL/%° ]*)?$`)

var withoutTypography = strings.NewReplacer("−", "-", "’", "'")

func splitNumber(cell string) (spelledNumber, bool) {
	cell = withoutTypography.Replace(norm.NFKC.String(cell))
	bracketed := strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")")
	if bracketed {
		cell = cell[1 : len(cell)-1]
	}
	part := numberPattern.FindStringSubmatch(cell)
	if part == nil {
		return spelledNumber{}, false
	}
	number := spelledNumber{
		negative: bracketed || strings.Contains(part[1]+part[3]+part[6], "-"),
		digits:   part[4],
		exponent: part[5],
		unit:     part[2] + part[7],
	}
	return number, number.isValid('.') || number.isValid(',')
}

// decimalMark tells which mark the digits use for decimals. It is uncertain for 1.234 and 1,234,
// and 0 where they have neither.
func decimalMark(digits string) (mark byte, certain bool) {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return 0, false
	}
	mark = digits[last]
	if strings.IndexByte(digits, mark) < last {
		return '.' + ',' - mark, true
	}
	couldGroup := last >= 1 && last <= 3 && len(digits)-last == 4 && digits[0] != '0'
	return mark, !couldGroup
}

// Groups of two are the Indian 12,34,567.
var wholePattern = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})$`)

func (n spelledNumber) isValid(decimal byte) bool {
	whole, fraction, _ := strings.Cut(n.digits, string(decimal))
	return wholePattern.MatchString(whole) && !strings.ContainsAny(fraction, ".,' ")
}

var withoutGroups = strings.NewReplacer(".", "", ",", "", "'", "", " ", "")

func (n spelledNumber) value(decimal byte) (float64, error) {
	if !n.isValid(decimal) {
		return 0, fmt.Errorf("does not fit the other numbers, whose decimal mark is %q", decimal)
	}
	whole, fraction, _ := strings.Cut(n.digits, string(decimal))
	value, err := strconv.ParseFloat(withoutGroups.Replace(whole)+"."+fraction+n.exponent, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	if n.negative {
		value = -value
	}
	return value, nil
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
