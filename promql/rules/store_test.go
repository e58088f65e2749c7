package rules

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/prometheus/prometheus/model/labels"
	stockql "github.com/prometheus/prometheus/promql"
	"github.com/stretchr/testify/require"
)

func TestStoreKeepsExactlyWhatIsRecent(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(1, 2)), newStore()
	var all []stockql.Sample
	for nowMs := int64(1); nowMs < 500; nowMs++ {
		lset := labels.FromStrings("__name__", "m"+strconv.Itoa(rng.IntN(2)), "i", strconv.FormatInt(nowMs/50+rng.Int64N(2), 10))
		sample := stockql.Sample{Metric: lset, T: nowMs, F: rng.Float64()}
		all = append(all, sample)
		s.add(sample, stockql.Sample{Metric: lset, T: nowMs, F: -1})
		s.forgetBefore(nowMs - 60)

		fromMs, toMs := nowMs-rng.Int64N(100), nowMs-rng.Int64N(20)
		want, got := map[int64]float64{}, map[int64]float64{}
		for _, sample := range all {
			if sample.Metric.Get("__name__") == "m0" && sample.T >= max(fromMs, nowMs-60) && sample.T <= toMs {
				want[sample.T] = sample.F
			}
		}
		for _, series := range s.find(fromMs, toMs, []*labels.Matcher{labels.MustNewMatcher(labels.MatchEqual, "__name__", "m0")}) {
			for _, point := range series.Floats {
				got[point.T] = point.F
			}
		}
		require.Equal(t, want, got)
		require.LessOrEqual(t, len(s.series["m0"]), 4)
	}
}

func FuzzTestFile(f *testing.F) {
	f.Add("tests: [{start_timestamp: 2024-01-01T00:00:00Z, input_series: [{series: x, values: 1x3}]}]")
	f.Add("evaluation_interval: 0s\nrule_files: [a.yml]\ntests: [{start_timestamp: 1e300, alert_rule_test: [{eval_time: 1m}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		name := filepath.Join(t.TempDir(), "test.yml")
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		if file, err := readTestFile(name); err == nil {
			require.Positive(t, file.EvaluationInterval)
			require.NotEmpty(t, file.Tests)
		}
	})
}
