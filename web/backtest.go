package web

import (
	"net/http"

	"github.com/prometheus/prometheus/model/labels"

	"prism/forecaster/backtest"
	"prism/internal/numbers"
	"prism/promql"
)

type backtestEntry struct {
	Metric  labels.Labels    `json:"metric"`
	Origins int              `json:"origins"`
	Bursts  int              `json:"bursts"`
	Outcome backtest.Outcome `json:"outcome,omitempty"`
	Verdict string           `json:"verdict"`
	Scores  []score          `json:"scores"`
}

// score has null for a figure that does not apply.
type score struct {
	Method         string   `json:"method"`
	Error          *float64 `json:"error"`
	Pinball        *float64 `json:"pinball"`
	Coverage       *float64 `json:"coverage"`
	BurstRecall    *float64 `json:"burst_recall"`
	BurstPrecision *float64 `json:"burst_precision"`
}

func (s *server) backtest(r *http.Request) (reply, error) {
	return inspect(s, r, s.Engine.Backtest, newBacktestEntry)
}

func newBacktestEntry(b promql.Backtest) backtestEntry {
	if b.Origins == 0 {
		return backtestEntry{Metric: b.Labels, Verdict: backtest.ErrTooShort.Error(), Scores: []score{}}
	}
	entry := backtestEntry{Metric: b.Labels, Origins: b.Origins, Bursts: b.Bursts, Outcome: b.Outcome(), Verdict: b.Verdict()}
	for _, s := range b.Scores {
		entry.Scores = append(entry.Scores, score{
			Method: s.Method, Error: ifFinite(s.Error), Pinball: ifFinite(s.Pinball),
			Coverage: ifFinite(s.Coverage), BurstRecall: ifFinite(s.BurstRecall), BurstPrecision: ifFinite(s.BurstPrecision),
		})
	}
	return entry
}

func ifFinite(v float64) *float64 {
	if !numbers.IsFinite(v) {
		return nil
	}
	return &v
}
