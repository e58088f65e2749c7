package output

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func render(t *testing.T, format string, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, NewTable([]string{"name", "value"}, rows).Write(&out, format))
	return out.String()
}

func TestTextStaysText(t *testing.T) {
	rows := [][]any{{"=1+1", -1234.56}, {"\x1b[2J", math.NaN()}, {"表", Percent(0.5)}}
	require.Equal(t, "name     value\n=1+1     -1235\n\\x1b[2J      -\n表         50%\n", render(t, "table", rows...))
	require.Equal(t, "name,value\n'=1+1,-1234.56\n\\x1b[2J,\n表,0.5\n", render(t, "csv", rows...))
	require.JSONEq(t, `[{"name":"=1+1","value":-1234.56},{"name":"\u001b[2J","value":null},{"name":"表","value":0.5}]`,
		render(t, "json", rows...))
}

func TestEmptyTable(t *testing.T) {
	require.JSONEq(t, "[]", render(t, "json"))
	require.Equal(t, "name,value\n", render(t, "csv"))
}
