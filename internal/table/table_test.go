package table

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func readPrices(text string) (prices []float64, err error) {
	r, err := NewReader(strings.NewReader(text), Options{Names: []string{"name", "unit_price"}})
	if err != nil {
		return nil, err
	}
	column := r.Column("unit_price")
	if column < 0 {
		return nil, errors.New("no price column")
	}
	for {
		if _, err := r.Next(); errors.Is(err, io.EOF) {
			return prices, nil
		} else if err != nil {
			return nil, err
		}
		price, err := r.Number(column)
		if err != nil {
			return nil, err
		}
		prices = append(prices, price)
	}
}

func TestSavedFormsAgree(t *testing.T) {
	const clean = "name,unit_price\na,1234.5\nb,-2\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":          clean,
		"BOM":            "\ufeff" + clean,
		"UTF-16":         utf16,
		"old Mac":        strings.ReplaceAll(clean, "\n", "\r"),
		"fenced":         "```csv\n" + clean + "```\n",
		"titles":         "sep=,\n# Exported: 2026-01-02\n2026 prices,\n,\nDetails,Values\n" + clean,
		"header words":   "NAME , Unit Price \na, \"1,234.5\"\n  \nb, −2\n,\n",
		"decimal comma":  "name;unit_price\r\na;1.234,5\r\nb;(2)\r\n",
		"spaces":         "name\tunit_price\t\na\t1\u00a0234,5\t\nb\t2-\t\n",
		"exponent":       "unit_price|name\n1.2345E+03|a\n-2e0|b",
		"later evidence": "name;unit_price\na;1234,5\nb;-2,000\n",
	} {
		prices, err := readPrices(text)
		require.NoError(t, err, name)
		require.Equal(t, []float64{1234.5, -2}, prices, name)
	}
}

func TestFaultsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "empty",
		"name;unit_price\na;987\nb;1.234\n":    `line 3, column "unit_price": "1.234" is ambiguous`,
		"name;unit_price\na;2.500\nb;1.234\n":  `line 2, column "unit_price": "2.500" is ambiguous`,
		"name;unit_price\na;1.5\n\nb;2,5\n":    `line 4, column "unit_price": "2,5" does not fit`,
		"name,unit_price\na,about 3\n":         `"about 3" is not a number`,
		"name,unit_price\na,3 kW\n":            "remove the unit",
		"name,unit_price\na,1\nb,1,5\nc,2\n":   "line 3 has 3 cells",
		"name,unit_price\na,1\n\"b,2\nc,3\n":   "line 3: a quote is never closed",
		"name,unit_price\na,1e999\n":           "too large",
		"PK\x03\x04\x14\x00name,unit_price\na": "save the table as CSV",
	} {
		_, err := readPrices(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestTableWithoutHeaderKeepsItsFirstRow(t *testing.T) {
	r, err := NewReader(strings.NewReader("1;2,5\n3;n/a\n"), Options{})
	require.NoError(t, err)
	require.Equal(t, []string{"", ""}, r.Header)
	require.Equal(t, [][]string{{"1", "2,5"}, {"3", "n/a"}}, r.Sample)
}

func TestNumbersRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	style := numberStyle{decimal: '.'}
	for range 20000 {
		text := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(24)-8), 'f', random.IntN(12), 64)
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		got, _, err := style.parse(text)
		require.NoError(t, err)
		require.InDelta(t, want, got, 0, text)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("title\nname;unit_price\na;1.234,5\n")
	f.Add("name,unit_price\n\"a\nb\",($1,000.5)\n")
	f.Fuzz(func(t *testing.T, text string) {
		prices, _ := readPrices(text)
		require.LessOrEqual(t, len(prices), len(text))
	})
}
