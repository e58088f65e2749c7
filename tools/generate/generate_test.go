package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/config"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	files, err := generate("../../deploy")
	require.NoError(t, err)
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("../../deploy", name))
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "%s is stale; run go run ./tools/generate", name)
	}
}

func TestStockPrometheusAcceptsItsFiles(t *testing.T) {
	logger := promslog.NewNopLogger()
	for _, name := range []string{"forecasts", "health", "gpu-demand", "error-budget"} {
		groups, errs := rulefmt.ParseFile("../../deploy/prometheus/"+name+".rules.yml", false, model.LegacyValidation, parser.NewParser(parser.Options{}), logger)
		require.Empty(t, errs, name)
		require.NotEmpty(t, groups.Groups, name)
	}
	for _, name := range []string{"remote-read", "scrape"} {
		_, err := config.LoadFile("../../deploy/prometheus/"+name+".yml", false, logger)
		require.NoError(t, err, name)
	}
}

func TestEveryRemoteReadSnippetKeepsExternalLabels(t *testing.T) {
	for _, file := range []string{
		"deploy/prometheus/remote-read.yml", "deploy/kubernetes/remote-read.patch.yml", "docs/alerting.md", "web/ui/src/pages/takeaway/files.ts",
	} {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile("../../" + file)
			require.NoError(t, err)
			entries := regexp.MustCompile(`(?m)^[ -]*url: .*/api/v1/read`).FindAll(text, -1)
			require.NotEmpty(t, entries)
			require.Len(t, regexp.MustCompile(`(?mi)^[ -]*filter_?external_?labels: false$`).FindAll(text, -1), len(entries))
		})
	}
}

func TestNoShippedQueryMatchesNamesByPattern(t *testing.T) {
	for _, pattern := range []string{"*/*.rules.yml", "grafana/dashboards/*.json", "kubernetes/*.yml"} {
		files, err := filepath.Glob("../../deploy/" + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NotRegexp(t, `__name__\s*[=!]~`, string(text), "Google's managed Prometheus refuses this in %s", file)
		}
	}
}
