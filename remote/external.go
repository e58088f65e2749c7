package remote

import (
	"fmt"
	"regexp"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"
	promremote "github.com/prometheus/prometheus/storage/remote"

	"prism/internal/history"
)

// maxExternalLabels bounds the queries of one read, which double with each label.
const maxExternalLabels = 6

// readPlan is a remote read whose replies can be rid of the upstream's external labels.
//
// A reply does not say whether cluster="a" was added or is stored with the series, as it is after
// federation or relabelling. Regex matchers see stored labels only, so the selector is asked once
// for each combination of external labels that are stored. Usually only the first finds anything.
type readPlan struct {
	queries []*prompb.Query
	// added holds, for each query, the labels that its series do not store.
	added []labels.Labels
}

func planRead(matchers []*labels.Matcher, span history.Span, external labels.Labels) (readPlan, error) {
	if external.Len() > maxExternalLabels {
		return readPlan{}, fmt.Errorf("remote read cannot remove more than %d external labels; set --upstream.history=auto", maxExternalLabels)
	}
	selector, err := promremote.ToLabelMatchers(matchers)
	if err != nil {
		return readPlan{}, err
	}
	for _, m := range selector {
		// The upstream would turn this into "has no such label", which its query API does not.
		if m.Type == prompb.LabelMatcher_EQ && m.Value != "" && m.Value == external.Get(m.Name) {
			m.Type, m.Value = prompb.LabelMatcher_RE, regexp.QuoteMeta(m.Value)
		}
	}

	var plan readPlan
	for stored := range 1 << external.Len() {
		query := &prompb.Query{StartTimestampMs: span.FromMs + 1, EndTimestampMs: span.ToMs}
		query.Matchers = append(query.Matchers, selector...)
		var added []string
		external.Range(func(l labels.Label) {
			matcher := &prompb.LabelMatcher{Type: prompb.LabelMatcher_RE, Name: l.Name, Value: regexp.QuoteMeta(l.Value)}
			if stored&1 == 0 {
				matcher.Type = prompb.LabelMatcher_NRE
				added = append(added, l.Name, l.Value)
			}
			query.Matchers = append(query.Matchers, matcher)
			stored >>= 1
		})
		plan.queries = append(plan.queries, query)
		plan.added = append(plan.added, labels.FromStrings(added...))
	}
	return plan, nil
}

// storedLabels returns the labels of a series in the reply to one query, as the query API shows them.
func (p readPlan) storedLabels(builder *labels.ScratchBuilder, query int64, replied []prompb.Label) (labels.Labels, error) {
	if query < 0 || query >= int64(len(p.added)) {
		return labels.EmptyLabels(), fmt.Errorf("it answers query %d of %d", query, len(p.added))
	}
	builder.Reset()
	for _, l := range replied {
		if max(len(l.Name), len(l.Value)) > history.MaxLabelBytes {
			return labels.EmptyLabels(), errLongLabel
		}
		if l.Value != p.added[query].Get(l.Name) {
			builder.Add(l.Name, l.Value)
		}
	}
	builder.Sort()
	return builder.Labels(), nil
}
