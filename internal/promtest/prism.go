package promtest

import (
	"net/http"
	"slices"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

// StartPrism runs `prism serve` from a binary, in front of an upstream.
func StartPrism(t testing.TB, binary, address, upstreamURL string, flags ...string) *Program {
	args := append([]string{"serve", "--web.listen-address=" + address, "--upstream.url=" + upstreamURL}, flags...)
	return Start(t, address, binary, args...)
}

// Metric sums one of a prism's own counters or gauges, over the series that have all the label values.
func (p *Program) Metric(t testing.TB, name string, labelValues ...string) float64 {
	resp, err := http.Get(p.URL + "/prism/metrics")
	require.NoError(t, err)
	defer resp.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(resp.Body)
	require.NoError(t, err)

	var sum float64
	for _, metric := range families[name].GetMetric() {
		lacks := func(value string) bool {
			return !slices.ContainsFunc(metric.GetLabel(), func(l *dto.LabelPair) bool { return l.GetValue() == value })
		}
		if !slices.ContainsFunc(labelValues, lacks) {
			sum += metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
		}
	}
	return sum
}
