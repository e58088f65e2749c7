package rules

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	stockql "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"

	"prism/internal/history"
	"prism/promql"
)

// alertMetrics are the series that Prometheus's alerting rules write.
var alertMetrics = []string{"ALERTS", "ALERTS_FOR_STATE"}

// Recorded is the series that a ruler writes. It is a promql.Served, and shows them only to callers
// who can read what they were computed from.
type Recorded struct {
	store    *store
	upstream storage.Queryable
	rules    atomic.Pointer[ruleSet]
	// failing holds the error of each recordingRule whose last evaluation failed.
	failing sync.Map
}

// ruleSet is what Recorded knows of the rules that are loaded.
type ruleSet struct {
	outputs map[string]bool
	access  *access
}

type recordingRule struct{ name, query string }

// NewRecorded returns an empty set. The upstream decides who may see it.
func NewRecorded(upstream storage.Queryable) *Recorded {
	r := &Recorded{store: newStore(), upstream: upstream}
	r.rules.Store(&ruleSet{access: newAccess(upstream, nil)})
	return r
}

// follow adapts to newly loaded rules.
func (r *Recorded) follow(groups []*rules.Group, engine *promql.Engine) error {
	outputs := outputsOf(groups)
	inputs := map[string]promql.Input{}
	current := map[recordingRule]bool{}
	for _, group := range groups {
		for _, rule := range group.Rules() {
			query := rule.Query().String()
			current[recordingRule{rule.Name(), query}] = true
			read, err := engine.Inputs(query)
			if err != nil {
				return err
			}
			for _, input := range read {
				if !outputs[input.MetricName()] {
					inputs[history.Request{Matchers: input}.Query()] = input
				}
			}
		}
	}
	r.rules.Store(&ruleSet{outputs: outputs, access: newAccess(r.upstream, inputs)})
	for rule := range r.failing.Range {
		if !current[rule.(recordingRule)] {
			r.failing.Delete(rule)
		}
	}
	return nil
}

// outputsOf names the metrics that the groups write.
func outputsOf(groups []*rules.Group) map[string]bool {
	outputs := map[string]bool{}
	for _, group := range groups {
		for _, rule := range group.Rules() {
			if _, ok := rule.(*rules.RecordingRule); ok {
				outputs[rule.Name()] = true
				continue
			}
			for _, name := range alertMetrics {
				outputs[name] = true
			}
		}
	}
	return outputs
}

// Serves implements promql.Served.
func (r *Recorded) Serves(metricName string) bool { return r.rules.Load().outputs[metricName] }

// Visible reports whether the context's caller may see the ruler's series, rules and alerts.
// It fails if the upstream refuses that caller.
func (r *Recorded) Visible(ctx context.Context) (bool, error) {
	return r.rules.Load().access.allows(ctx)
}

// Querier implements promql.Served.
func (r *Recorded) Querier(minMs, maxMs int64) (storage.Querier, error) {
	stored, err := r.store.Querier(minMs, maxMs)
	return selectFunc(func(ctx context.Context, hints *storage.SelectHints, matchers []*labels.Matcher) storage.SeriesSet {
		if ctx.Value(rulerKey{}) == nil {
			if visible, err := r.Visible(ctx); err != nil {
				return storage.ErrSeriesSet(err)
			} else if !visible {
				return storage.EmptySeriesSet()
			}
		} else if err := r.failureOf(promql.Input(matchers).MetricName()); err != nil {
			// Going on with a series that has stopped would resolve the alerts that rest on it.
			return storage.ErrSeriesSet(err)
		}
		return stored.Select(ctx, true, hints, matchers...)
	}).querier(), err
}

// rulerKey marks the context of the ruler's own queries.
type rulerKey struct{}

// noteOutcome keeps track of the recording rules that fail. The context is that of a rule's query.
func (r *Recorded) noteOutcome(ctx context.Context, err error) {
	detail := rules.FromOriginContext(ctx)
	if rule := (recordingRule{detail.Name, detail.Query}); err != nil && detail.Kind == rules.KindRecording {
		r.failing.Store(rule, err)
	} else {
		r.failing.Delete(rule)
	}
}

func (r *Recorded) failureOf(metricName string) error {
	for rule, err := range r.failing.Range {
		if rule.(recordingRule).name == metricName {
			return fmt.Errorf("the rule that records %s is failing: %w", metricName, err.(error))
		}
	}
	return nil
}

// Latest is the present value of each series that matches any of the selectors, sorted, or of all
// recorded series if there are no selectors. It does not check the caller.
func (r *Recorded) Latest(selectors [][]*labels.Matcher) stockql.Vector {
	nowMs := time.Now().UnixMilli()
	var latest stockql.Vector
	for _, series := range r.store.find(nowMs-history.LookbackMs, nowMs, nil) {
		wanted := slices.ContainsFunc(selectors, func(s []*labels.Matcher) bool { return labels.Selector(s).Matches(series.Metric) })
		if len(selectors) == 0 {
			wanted = !slices.Contains(alertMetrics, series.Metric.Get("__name__"))
		}
		if count := len(series.Floats); wanted && count > 0 && !value.IsStaleNaN(series.Floats[count-1].F) {
			latest = append(latest, stockql.Sample{Metric: series.Metric, T: series.Floats[count-1].T, F: series.Floats[count-1].F})
		}
	}
	return latest
}
