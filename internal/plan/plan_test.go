package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"prism/forecaster"
	"prism/forecaster/backtest"
	"prism/forecaster/grid"
	"prism/promql"
)

func TestAChartLeavesOutAPastThatIsTooCoarseForItsHighs(t *testing.T) {
	const minuteMs, dayMs = 60_000, 86_400_000
	const originMs = 20_000*dayMs + 30*minuteMs
	// A burst from 01:00 to 03:00 falls between readings that are four hours apart.
	var record grid.Record
	read := func(fromMs, toMs, everyMs int64) {
		for timeMs := grid.Ceil(fromMs, everyMs); timeMs < toMs; timeMs += everyMs {
			value := 40.0
			if hour := timeMs % dayMs / (60 * minuteMs); hour == 1 || hour == 2 {
				value = 60
			}
			record = append(record, grid.Reading{TimeMs: timeMs, Value: value})
		}
	}
	read(originMs-100*dayMs, originMs-28*dayMs, 240*minuteMs)
	read(originMs-28*dayMs, originMs-30*minuteMs, 5*minuteMs)
	read(originMs-30*minuteMs, originMs+1, minuteMs/4)
	forecast, err := backtest.NewRecorded(record, grid.NewWindow(0, 0), 0).Forecast(forecaster.Shipped(), originMs)
	require.NoError(t, err)
	terms, err := ParseTerms(func(string) string { return "" }, 30*24*time.Hour, time.UTC, nil)
	require.NoError(t, err)

	chart := terms.Make("pool", promql.Outlook{OriginMs: originMs, Record: record, Forecast: forecast}, Capacities{}).Chart
	require.Equal(t, slices.Repeat([]float64{60}, 28), chart.PastValues())
}
