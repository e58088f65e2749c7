package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"prism/internal/demo"
)

func TestDemoAnswersTheQueriesThatItSuggests(t *testing.T) {
	prism := newEndpoint(t, runDemo(t))
	for _, query := range demo.Queries {
		require.Regexp(t, `^200 .*"value":`, prism.query(query.Expr), query.Expr)
	}
	now := time.Now().Unix()
	future := fmt.Sprintf("/api/v1/query_range?query=prism_forecast(sum(gpus_allocated))&step=1h&start=%d&end=%d", now, now+6*3600)
	require.Contains(t, prism.ask("GET", future), fmt.Sprintf(`[%d,"`, now+6*3600))
	require.Contains(t, prism.ask("GET", "/api/v1/metadata"), "gpus_allocated")
}
