package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPrismReadsHistoryThroughAnotherPrism(t *testing.T) {
	inner := startServe(t, "--upstream.url="+constantUpstream(t, 7).URL)
	outer := startServe(t, "--upstream.url="+inner.url)
	require.Contains(t, outer.query("prism_forecast(x, 1h) + x"), `"14"`)
}
