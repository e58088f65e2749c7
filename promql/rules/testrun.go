package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/labels"
	stockql "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"

	"prism/promql"
)

// Tester runs test files in promtool's format.
type Tester struct {
	// NewEngine returns an engine whose history is the given series, and a function that releases it.
	NewEngine func(storage.Queryable) (*promql.Engine, func(), error)
	// Selected picks test groups by their name.
	Selected func(name string) bool
}

// Run returns an error for each expectation that does not hold, or for what kept the file from running.
func (t Tester) Run(ctx context.Context, name string) []error {
	file, err := readTestFile(name)
	if err != nil {
		return []error{err}
	}
	var failures []error
	for i, group := range file.Tests {
		if !t.Selected(group.Name) {
			continue
		}
		run := &testRun{file: file, testGroup: group, store: newStore()}
		if err := run.run(ctx, t); err != nil {
			run.failures = append(run.failures, err)
		}
		for _, err := range run.failures {
			failures = append(failures, fmt.Errorf("%s: %w", cmp.Or(group.Name, fmt.Sprintf("test %d", i+1)), err))
		}
	}
	return failures
}

// testRun is the state of one test group.
type testRun struct {
	testGroup
	file     *testFile
	store    *store
	engine   *promql.Engine
	groups   []*rules.Group
	failures []error
}

func (r *testRun) run(ctx context.Context, t Tester) error {
	engine, release, err := t.NewEngine(r.store)
	if err != nil {
		return err
	}
	defer release()
	r.engine = engine
	if err := r.loadSeries(); err != nil {
		return err
	}
	var last model.Duration
	for _, test := range r.AlertTests {
		last = max(last, test.EvalTime)
	}
	for _, test := range r.QueryTests {
		last = max(last, test.EvalTime)
	}
	interval := r.file.EvaluationInterval
	queries := &prefetcher{engine: engine, series: r.store, step: time.Duration(interval), last: r.Start.plus(last)}
	if err := r.loadRules(queries); err != nil {
		return err
	}

	for at := model.Duration(0); at <= last; at += interval {
		if err := r.evaluate(ctx, at); err != nil {
			return err
		}
		for _, test := range r.AlertTests {
			if at <= test.EvalTime && test.EvalTime < at+interval {
				r.note(r.checkAlerts(test), "alert %s at %s", test.Alertname, test.EvalTime)
			}
		}
	}
	for _, test := range r.QueryTests {
		r.note(r.checkQuery(ctx, test), "%s at %s", test.Expr, test.EvalTime)
	}
	return nil
}

func (r *testRun) note(err error, format string, args ...any) {
	if err != nil {
		r.failures = append(r.failures, fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err))
	}
}

func (r *testRun) loadSeries() error {
	interval := cmp.Or(r.Interval, r.file.EvaluationInterval)
	for _, input := range r.InputSeries {
		lset, values, err := r.engine.Parser().ParseSeriesDesc(input.Series + " " + input.Values)
		if err != nil {
			return fmt.Errorf("input series %s: %w", input.Series, err)
		}
		var samples []stockql.Sample
		for i, v := range values {
			if !v.Omitted {
				samples = append(samples, stockql.Sample{Metric: lset, T: r.Start.plus(model.Duration(i) * interval).UnixMilli(), F: v.Value, H: v.Histogram})
			}
		}
		r.store.add(samples...)
	}
	return nil
}

func (r *testRun) loadRules(queries *prefetcher) error {
	files := &loader{parser: r.engine.Parser(), logger: promslog.NewNopLogger()}
	var err error
	if files.files, err = files.read(r.file.RuleFiles); err != nil {
		return err
	}
	externalURL, err := url.Parse(r.ExternalURL)
	if err != nil {
		return fmt.Errorf("external_url: %w", err)
	}
	manager := rules.NewManager(&rules.ManagerOptions{
		QueryFunc: queries.query, NotifyFunc: func(context.Context, string, ...*rules.Alert) {},
		AppendableV2: r.store, GroupLoader: files, ExternalURL: externalURL,
	})
	loaded, errs := manager.LoadGroups(queries.step, labels.FromMap(r.ExternalLabels), r.ExternalURL, nil, false, files.names()...)
	if errs != nil {
		return errors.Join(errs...)
	}
	r.groups = inFileOrder(files, loaded)
	slices.SortStableFunc(r.groups, func(a, b *rules.Group) int {
		return cmp.Compare(slices.Index(r.file.GroupEvalOrder, a.Name()), slices.Index(r.file.GroupEvalOrder, b.Name()))
	})
	for _, group := range r.groups {
		for _, rule := range group.AlertingRules() {
			rule.SetRestored(true) // Only then does it write ALERTS.
		}
	}
	return queries.choose(r.groups)
}

func (r *testRun) evaluate(ctx context.Context, at model.Duration) error {
	for _, group := range r.groups {
		group.Eval(ctx, r.Start.plus(at))
		for _, rule := range group.Rules() {
			if err := rule.LastError(); err != nil {
				return fmt.Errorf("rule %s at %s: %w", rule.Name(), at, err)
			}
		}
	}
	return ctx.Err()
}
