package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var (
	prismQuery = regexp.MustCompile(`prism_\w+\([^)]|\w*\{[^}]*\bprism="`)
	// A signature, or a query with a part left out, is not meant to run.
	sketchedQuery = regexp.MustCompile(`…| \[,|, (window|limit)\b`)
	anyMetric     = regexp.MustCompile(`\b(x|v|used|avail)\b`)
	// An alert's condition need not hold in the demo, but what it compares must have series.
	finalCondition = regexp.MustCompile(` [<>]=? [\w.]+\s*$`)
)

// queries lists a page's PromQL.
func (p page) queries(t *testing.T) []string {
	var queries []string
	for _, span := range p.spans {
		if prismQuery.MatchString(span) && !sketchedQuery.MatchString(span) {
			queries = append(queries, span)
		}
	}
	for _, block := range p.blocks {
		switch block.language {
		case "promql":
			queries = append(queries, block.code)
		case "yaml":
			var document yaml.Node
			require.NoError(t, yaml.Unmarshal([]byte(block.code), &document), block.code)
			queries = append(queries, ruleExpressions(&document)...)
		}
	}
	return queries
}

func ruleExpressions(node *yaml.Node) []string {
	var found []string
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "expr" {
			found = append(found, child.Value)
		}
		found = append(found, ruleExpressions(child)...)
	}
	return found
}

func TestManualQueries(t *testing.T) {
	t.Parallel()
	demo := newEndpoint(t, runDemo(t))
	asked := 0
	for _, p := range readManual(t) {
		t.Run(p.path, func(t *testing.T) {
			for _, shown := range p.queries(t) {
				query := anyMetric.ReplaceAllString(shown, "gpus_allocated")
				require.Regexp(t, `^200 `, demo.query(query), shown)
				if !strings.Contains(query, "histogram_") { // The demo has no histograms.
					require.Contains(t, demo.query(finalCondition.ReplaceAllString(query, "")), `"value":`, shown)
				}
				asked++
			}
		})
	}
	t.Logf("%d queries", asked)
	require.NotZero(t, asked)
}
