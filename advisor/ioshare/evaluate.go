package ioshare

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"prism/advisor/internal/folds"
	"prism/advisor/internal/sheet"
	"prism/internal/output"
)

const (
	configurationFolds = 10
	// maxFolds is the most labels that are left out one by one; more share folds.
	maxFolds     = 20
	maxProfilers = 10
)

// Score is the outcome of one test. Errors are mean absolute ones, in percentage points.
type Score struct {
	TrainedOn, TestedOn string
	// HeldOut says what the test runs did not share with the training runs.
	HeldOut string
	// Refused counts the test runs of workloads that training lacked, which are not among Runs.
	Runs, Refused int
	Error         float64
	// BaselineError is that of always answering the workload's mean.
	BaselineError float64
	// Bias is the mean of predicted less measured, and Correlation is Pearson's.
	Bias, Correlation float64
	// Coverage is the fraction of runs within their range, and Extrapolated the fraction flagged.
	Coverage, Extrapolated float64
}

// EvaluateOptions chooses the tests.
type EvaluateOptions struct {
	// TrainProfiler and TestProfiler are each every profiler in turn if left empty.
	TrainProfiler, TestProfiler string
	// Splits names label columns whose values are held out in turn. With none, configurations are.
	Splits []string
}

// Evaluate trains on one profiler's runs and tests on another's, or on its own, always with a fresh
// model for each fold. Between two profilers it also tests with nothing held out, which shows how far
// they disagree on the same configurations.
func Evaluate(ctx context.Context, runs []Run, opts EvaluateOptions) ([]Score, error) {
	runs = WithShare(runs)
	trainers, err := chooseProfilers(runs, opts.TrainProfiler)
	if err != nil {
		return nil, err
	}
	testers, err := chooseProfilers(runs, opts.TestProfiler)
	if err != nil {
		return nil, err
	}
	runs = withSharedSettings(runs, slices.Concat(trainers, testers))
	splits := opts.Splits
	if len(splits) == 0 {
		splits = []string{""}
	}
	var scores []Score
	for _, trainer := range trainers {
		for _, split := range splits {
			heldOut, groups, count := "configuration", folds.Group(runs, Run.configKey), configurationFolds
			if split != "" {
				heldOut, groups, count = split, folds.Group(runs, func(r Run) string { return r.Labels[split] }), maxFolds
			}
			if len(groups) < 2 {
				return nil, fmt.Errorf("all runs have the same %s, so none can be held out", heldOut)
			}
			t := newTest(trainer, testers, heldOut)
			for train, held := range folds.Split(groups, count) {
				if err := t.run(ctx, train, held); err != nil {
					return nil, err
				}
			}
			scores = append(scores, t.scores()...)
		}
		if others := slices.DeleteFunc(slices.Clone(testers), func(p string) bool { return p == trainer }); len(others) > 0 {
			t := newTest(trainer, others, "nothing")
			if err := t.run(ctx, runs, runs); err != nil {
				return nil, err
			}
			scores = append(scores, t.scores()...)
		}
	}
	return scores, nil
}

// OfOneProfiler returns the runs that have a share from the named profiler, which may be left out if
// there is only one. Profilers mean different things by the share, so a model learns from one.
func OfOneProfiler(runs []Run, name string) ([]Run, error) {
	runs = WithShare(runs)
	profilers, err := chooseProfilers(runs, name)
	if err != nil {
		return nil, err
	}
	if len(profilers) > 1 {
		return nil, fmt.Errorf("the runs come from the profilers %.200q, whose shares differ in meaning; choose one with --profiler", profilers)
	}
	return measuredBy(runs, profilers[0]), nil
}

func measuredBy(runs []Run, profiler string) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return r.Profiler != profiler })
}

func chooseProfilers(runs []Run, wanted string) ([]string, error) {
	if len(runs) == 0 {
		return nil, errNoShare
	}
	var all []string
	for _, group := range folds.Group(runs, func(r Run) string { return r.Profiler }) {
		all = append(all, group[0].Profiler)
	}
	if len(all) > maxProfilers {
		return nil, fmt.Errorf("the profiler column has more than %d different names", maxProfilers)
	}
	if wanted == "" {
		return all, nil
	}
	if !slices.Contains(all, sheet.Word(wanted)) {
		return nil, fmt.Errorf("no run with a share is from the profiler %.40q; the table has %.200q", wanted, all)
	}
	return []string{sheet.Word(wanted)}, nil
}

// withSharedSettings keeps the profilers' runs, without the settings that any of them never records.
// Two profilers' runs of one configuration are then alike, and are held out together.
func withSharedSettings(runs []Run, profilers []string) []Run {
	recorded := map[[2]string]bool{}
	for _, run := range runs {
		for name, value := range run.Config {
			if value != nil {
				recorded[[2]string{run.Profiler, name}] = true
			}
		}
	}
	var kept []Run
	for _, run := range runs {
		if slices.Contains(profilers, run.Profiler) {
			run.Config = maps.Clone(run.Config)
			maps.DeleteFunc(run.Config, func(name string, _ *Value) bool {
				return slices.ContainsFunc(profilers, func(profiler string) bool { return !recorded[[2]string{profiler, name}] })
			})
			kept = append(kept, run)
		}
	}
	return kept
}

type test struct {
	trainer, heldOut string
	testers          []string
	outcomes         map[string][]outcome // by tester
	refused          map[string]int
}

type outcome struct {
	Prediction
	measured, baseline float64
}

func newTest(trainer string, testers []string, heldOut string) *test {
	return &test{trainer: trainer, testers: testers, heldOut: heldOut, outcomes: map[string][]outcome{}, refused: map[string]int{}}
}

func (t *test) run(ctx context.Context, train, held []Run) error {
	train = measuredBy(train, t.trainer)
	model, err := Train(ctx, train)
	if err != nil {
		return fmt.Errorf("training on %q with %s held out: %w", t.trainer, t.heldOut, err)
	}
	shares := map[string][]float64{}
	for _, run := range train {
		shares[run.Workload] = append(shares[run.Workload], run.SharePct)
	}
	means := map[string]float64{}
	for workload, values := range shares {
		means[workload] = stat.Mean(values, nil)
	}
	for _, run := range held {
		if p, err := model.Predict(run, true); err != nil {
			t.refused[run.Profiler]++
		} else {
			t.outcomes[run.Profiler] = append(t.outcomes[run.Profiler], outcome{p, run.SharePct, means[p.Workload]})
		}
	}
	return nil
}

func (t *test) scores() []Score {
	var scores []Score
	for _, tester := range t.testers {
		s := Score{TrainedOn: t.trainer, TestedOn: tester, HeldOut: t.heldOut, Runs: len(t.outcomes[tester]), Refused: t.refused[tester]}
		var predicted, measured []float64
		for _, o := range t.outcomes[tester] {
			predicted, measured = append(predicted, o.SharePct.Value), append(measured, o.measured)
			s.Error += math.Abs(o.SharePct.Value - o.measured)
			s.BaselineError += math.Abs(o.baseline - o.measured)
			s.Bias += o.SharePct.Value - o.measured
			if o.SharePct.Holds(o.measured) {
				s.Coverage++
			}
			if o.Extrapolated {
				s.Extrapolated++
			}
		}
		for _, sum := range []*float64{&s.Error, &s.BaselineError, &s.Bias, &s.Coverage, &s.Extrapolated} {
			*sum /= float64(s.Runs)
		}
		s.Correlation = stat.Correlation(predicted, measured, nil)
		scores = append(scores, s)
	}
	return scores
}

// ScoreTable lays scores out, one test to a row.
func ScoreTable(scores []Score) output.Table {
	var rows [][]any
	for _, s := range scores {
		rows = append(rows, []any{settingCell(s.TrainedOn), settingCell(s.TestedOn), s.HeldOut, s.Runs, s.Refused, s.Error, s.BaselineError,
			s.Bias, s.Correlation, output.Percent(s.Coverage), output.Percent(s.Extrapolated)})
	}
	return output.NewTable([]string{"trained_on", "tested_on", "held_out", "runs", "refused", "error_points", "workload_mean_error",
		"bias", "correlation", "in_range", "extrapolated"}, rows)
}
