package seriesfile

import (
	"math"
	"os"

	"prism/forecaster/backtest"
)

// ReadRecords reads a file with the default options, and returns each series that has readings,
// whole and at its own step.
func ReadRecords(path string) (records []backtest.Record, err error) {
	src, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	file, err := ReadNamed(src, path, Options{})
	if err != nil {
		return nil, err
	}
	for _, series := range file.Series {
		if series = series.Until(math.MaxInt64); len(series.Values) > 0 {
			history, tail, _ := series.Grid(series.StepMs(), math.MaxInt64)
			records = append(records, backtest.Join(history, tail).Trimmed())
		}
	}
	return records, nil
}
