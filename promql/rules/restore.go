package rules

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/rules"
)

const (
	// replayPoints is how many evaluations stand in for each `for` or `keep_firing_for` period.
	replayPoints = 10
	maxRetryWait = 5 * time.Second
)

// restore rebuilds the state of alerts by evaluating the rules over the recent past, which gives a
// restarted or added replica what the others have. It waits out an outage of the upstream, and
// returns false if the context ends first.
func (r *Ruler) restore(ctx context.Context) bool {
	for !r.replay(ctx) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(r.opts.Interval, maxRetryWait)):
		}
	}
	return true
}

func (r *Ruler) replay(ctx context.Context) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Alerts may rest on series that other groups record.
	groups := slices.Clone(r.RuleGroups())
	slices.SortStableFunc(groups, func(a, b *rules.Group) int { return cmp.Compare(len(a.AlertingRules()), len(b.AlertingRules())) })

	now := time.Now()
	for _, ago := range replayTimes(groups) {
		evalCtx := context.WithValue(ctx, mutedKey{}, true)
		if ago == 0 {
			evalCtx = ctx
			markUnsent(groups)
		}
		for _, group := range groups {
			if ago <= memoryOf(group) || len(group.AlertingRules()) < len(group.Rules()) {
				group.Eval(evalCtx, now.Add(-ago))
			}
		}
		if ctx.Err() != nil || upstreamIsDown(groups) {
			return false
		}
	}
	return true
}

// replayTimes lists how long ago to evaluate, the earliest first and ending with 0.
func replayTimes(groups []*rules.Group) []time.Duration {
	times := map[time.Duration]bool{0: true}
	for _, group := range groups {
		for _, rule := range group.AlertingRules() {
			for _, period := range []time.Duration{rule.HoldDuration(), rule.HoldDuration() + rule.KeepFiringFor()} {
				for ago := period; ago > 0; ago -= max(period/replayPoints, group.Interval()) {
					times[ago] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(times), func(a, b time.Duration) int { return cmp.Compare(b, a) })
}

// memoryOf is how far back the past bears on a group's alerts.
func memoryOf(group *rules.Group) time.Duration {
	var memory time.Duration
	for _, rule := range group.AlertingRules() {
		memory = max(memory, rule.HoldDuration()+rule.KeepFiringFor())
	}
	return memory
}

func markUnsent(groups []*rules.Group) {
	for _, group := range groups {
		for _, rule := range group.AlertingRules() {
			rule.ForEachActiveAlert(func(alert *rules.Alert) { alert.LastSentAt = time.Time{} })
		}
	}
}

// upstreamIsDown tells an outage from a rule that the upstream chokes on, which must not hold up the rest.
func upstreamIsDown(groups []*rules.Group) bool {
	down := false
	for _, group := range groups {
		for _, rule := range group.Rules() {
			if rule.Health() == rules.HealthGood {
				return false
			}
			down = down || isOutage(rule.LastError())
		}
	}
	return down
}
