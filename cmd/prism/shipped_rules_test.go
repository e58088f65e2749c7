package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShippedRules(t *testing.T) {
	t.Parallel()
	passes := func(command, pattern string) {
		files, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, files)
		stdout, stderr, status := commandOutput(t, "", append([]string{command, "rules"}, files...)...)
		require.Zero(t, status, stdout+stderr)
	}
	passes("check", "../../deploy/*/*.rules.yml")
	passes("test", "../../deploy/*/*.test.yml")

	// The spelling for a stock Prometheus must pass the same tests.
	stock, err := filepath.Abs("../../deploy/prometheus/forecasts.rules.yml")
	require.NoError(t, err)
	folder := t.TempDir()
	for _, name := range []string{"gpu", "disks"} {
		tests, err := os.ReadFile("../../deploy/rules/" + name + ".test.yml")
		require.NoError(t, err)
		respelled := strings.Replace(string(tests), "- "+name+".rules.yml", "- "+stock, 1)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".yml"), []byte(respelled), 0o600))
	}
	passes("test", folder+"/*.yml")
}
