package seriesfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMoneyWithMagnitudes(t *testing.T) {
	text := "time,spend\n2026-01-01,$999\n2026-01-02,$1.05K\n2026-01-03,-$2 M\n2026-01-04,$1.5B\n"
	require.Equal(t, []float64{999, 1050, -2e6, 1.5e9}, read(t, text, Options{}).Series[0].Values)
	_, err := Read(strings.NewReader(text+"2026-01-05,€1K\n"), Options{})
	require.ErrorContains(t, err, `line 6, column "spend"`)
}

func TestNoColumnIsDroppedInSilence(t *testing.T) {
	file := func(hosts int, cell func(row int) string) string {
		text := "time,host,good,other\n"
		for row := range 100 {
			text += fmt.Sprintf("%d,h%d,%d.5,%s\n", 1_700_000_000+row/hosts*60, row%hosts, row, cell(row))
		}
		return text
	}
	for hosts := 1; hosts <= 2; hosts++ {
		for _, damage := range []string{"########", "Err:502", "1:30"} {
			warnings := read(t, file(hosts, func(int) string { return damage }), Options{}).Warnings
			require.Len(t, warnings, 1, damage)
			require.Contains(t, warnings[0], fmt.Sprintf(`column "other" is ignored, as it holds text such as %q`, damage))
		}
		_, err := Read(strings.NewReader(file(hosts, func(row int) string {
			if row < 20 {
				return "###"
			}
			return fmt.Sprint(row)
		})), Options{})
		require.ErrorContains(t, err, `line 2, column "other": "###" is not a number`)
	}
	// The warning quotes the damage, and not one of the few numbers before it.
	warnings := read(t, file(1, func(row int) string { return []string{"7", "###"}[min(row/5, 1)] }), Options{}).Warnings
	require.Contains(t, warnings[0], `such as "###"`)
	require.Empty(t, read(t, file(2, func(int) string { return "eu-west" }), Options{}).Warnings)
}

func TestJSONIsNamed(t *testing.T) {
	long := "[" + strings.Repeat(`{"time": 1700000000, "value": 1},`+"\n", 40_000) + "{}]"
	for _, text := range []string{`{"status":"success","data":{"result":[]}}`, "\ufeff[\n [1700000000, 1],\n [1700000060, 2]\n]\n", "{\"t\":1}\n{\"t\":2}\n", long} {
		_, err := Read(strings.NewReader(text), Options{})
		require.ErrorContains(t, err, "this is JSON")
	}
	for _, name := range []string{"{}", "[1]", "[W]", `{job="a"}`} {
		require.Equal(t, name, read(t, name+",time\n1,2026-01-01\n2,2026-01-02\n", Options{}).Series[0].Name)
	}
}
