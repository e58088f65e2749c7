package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"prism/advisor/boost"
	"prism/advisor/internal/folds"
	"prism/internal/table"
)

// tolerance is the largest mean gap to XGBoost's predictions, as a share of XGBoost's own error.
// Splits of equal gain may fall either way, and each one changes the trees that follow.
const tolerance = 0.1

// record is a row of the joined tables.
type record map[string]string

// number reads an empty cell as -1, as the reference runs did.
func (r record) number(column string) float64 {
	if value, err := strconv.ParseFloat(r[column], 64); err == nil {
		return value
	}
	return -1
}

func (r record) is(column, value string) float64 {
	if r[column] == value {
		return 1
	}
	return 0
}

func readRecords(folder, name string) ([]record, error) {
	file, err := os.Open(filepath.Join(folder, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := table.NewReader(file, table.Options{})
	if err != nil {
		return nil, err
	}
	var records []record
	for {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		r := record{}
		for i, column := range reader.Header {
			r[column] = row[i]
		}
		records = append(records, r)
	}
}

// readJoined adds to the rows of one table the columns of others, each matched by a key column.
func readJoined(folder, name string, keys map[string]string) ([]record, error) {
	records, err := readRecords(folder, name)
	if err != nil {
		return nil, err
	}
	for other, key := range keys {
		rows, err := readRecords(folder, other)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			i := slices.IndexFunc(rows, func(row record) bool { return row[key] == r[key] })
			if i < 0 {
				return nil, fmt.Errorf("%s has no %s %q", other, key, r[key])
			}
			maps.Copy(r, rows[i])
		}
	}
	return records, nil
}

// problem is a data set as XGBoost saw it.
type problem struct {
	features func(record) []float64
	target   func(record) float64
	// references names the column of held-out predictions for each column of folds.
	references map[string]string
}

func (p problem) compare(records []record) error {
	var failures error
	for _, fold := range slices.Sorted(maps.Keys(p.references)) {
		var gaps, ours, theirs []float64
		groups := folds.Group(records, func(r record) string { return r[fold] })
		for train, held := range folds.Split(groups, len(groups)) {
			var x [][]float64
			var y []float64
			for _, r := range train {
				x, y = append(x, p.features(r)), append(y, p.target(r))
			}
			model, err := boost.Train(x, y, boost.Reference())
			if err != nil {
				return err
			}
			for _, r := range held {
				predicted, reference := model.Predict(p.features(r)), r.number(p.references[fold])
				gaps = append(gaps, math.Abs(predicted-reference))
				ours, theirs = append(ours, math.Abs(predicted-p.target(r))), append(theirs, math.Abs(reference-p.target(r)))
			}
		}
		gap, theirError := stat.Mean(gaps, nil), stat.Mean(theirs, nil)
		fmt.Printf("%-15s mean error: prism %.4f, XGBoost %.4f; gap between them: median %.5f, mean %.5f\n",
			fold, stat.Mean(ours, nil), theirError, boost.Median(gaps), gap)
		if !(gap <= tolerance*theirError) {
			failures = errors.Join(failures, fmt.Errorf("%s: the predictions differ from XGBoost's", fold))
		}
	}
	return failures
}

func checkGPURank(folder string) error {
	records, err := readJoined(folder, "throughput.csv",
		map[string]string{"gpus.csv": "gpu", "workloads.csv": "workload", "baseline_predictions.csv": "row_id"})
	if err != nil {
		return err
	}
	return problem{
		features: func(r record) []float64 {
			ln := func(column string) float64 { return math.Log(r.number(column)) }
			tensor := map[string]string{"fp16": "fp16_tensor_tflops", "fp32": "tf32_tflops"}[r["precision"]]
			return []float64{
				ln("gpu_count"), ln("memory_gb"), ln("bandwidth_gbs"), ln("fp32_tflops"), max(ln("fp32_tflops"), ln(tensor)), ln("tdp_w"),
				r.number("year"), r.is("precision", "fp16"), r.is("suite", "v1"), r.is("suite", "v2"),
				ln("params_millions"), ln("train_gflops_per_sample"), r.is("family", "rnn"), r.is("family", "transformer"),
			}
		},
		target:     func(r record) float64 { return math.Log(r.number("throughput")) },
		references: map[string]string{"workload": "workload_xgboost", "gpu": "gpu_xgboost"},
	}.compare(records)
}

func checkIOShare(folder string) error {
	records, err := readJoined(folder, "runs.csv", map[string]string{"baseline_predictions.csv": "run_id"})
	if err != nil {
		return err
	}
	return problem{
		features: func(r record) (row []float64) {
			for _, column := range []string{
				"accelerators", "hosts", "accelerators_per_host", "host_cpus", "host_memory_gb", "files", "samples_per_file",
				"sample_bytes", "batch_size", "read_threads", "computation_threads", "prefetch_size", "transfer_size", "subfolders",
				"compute_time_s", "demand_mib_s", "demand_per_host_mib_s", "dataset_gib",
			} {
				row = append(row, r.number(column))
			}
			return row
		},
		target: func(r record) float64 { return r.number("io_share_pct") },
		references: map[string]string{
			"fold_config": "config_xgboost", "fold_submitter": "submitter_xgboost", "fold_workload": "workload_xgboost",
		},
	}.compare(records)
}
