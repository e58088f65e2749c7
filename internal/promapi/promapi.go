// Package promapi serves any storage through Prometheus's own engine and HTTP API, in process.
package promapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/grafana/regexp"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/common/route"
	"github.com/prometheus/prometheus/config"
	"github.com/prometheus/prometheus/model/exemplar"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"
	v1 "github.com/prometheus/prometheus/web/api/v1"
)

// Options are the few settings that callers vary. Zero values mean Prometheus's defaults.
type Options struct {
	ExternalLabels labels.Labels
	// MaxSamples is --query.max-samples.
	MaxSamples int
	// MaxFrameBytes is --storage.remote.read-max-bytes-in-frame.
	MaxFrameBytes int
	// Parser replaces the stock parser.
	Parser parser.Parser
	// Rules gives the rule and alert lists, which are otherwise empty.
	Rules func(context.Context) v1.RulesRetriever
}

const (
	defaultMaxSamples = 50_000_000
	readConcurrency   = 10
	queryTimeout      = 2 * time.Minute
	lookback          = 5 * time.Minute
	version           = "3.16.0"
)

// Handler answers queries, metadata lookups and remote reads under /api/v1. A storage that cannot
// give chunks has its samples encoded for each read, and must sort its series when asked to.
func Handler(queryable storage.Queryable, opts Options) http.Handler {
	chunked, ok := queryable.(storage.SampleAndChunkQueryable)
	if !ok {
		chunked = encodingQueryable{queryable}
	}
	cfg := config.DefaultConfig
	cfg.GlobalConfig.ExternalLabels = opts.ExternalLabels
	if opts.Parser == nil {
		opts.Parser = parser.NewParser(parser.Options{})
	}
	if opts.Rules == nil {
		opts.Rules = func(context.Context) v1.RulesRetriever { return nothing{} }
	}
	engine := promql.NewEngine(promql.EngineOpts{
		MaxSamples:               cmp.Or(opts.MaxSamples, defaultMaxSamples),
		Timeout:                  queryTimeout,
		LookbackDelta:            lookback,
		NoStepSubqueryIntervalFn: func(int64) int64 { return time.Minute.Milliseconds() },
		EnableAtModifier:         true,
		EnableNegativeOffset:     true,
		Parser:                   opts.Parser,
	})

	api := v1.NewAPI(
		engine, chunked, nil, nothing{},
		nil, nil, nil, // Scrape pools, targets and Alertmanagers.
		func() config.Config { return cfg }, map[string]string{}, v1.GlobalURLOptions{},
		func(ready http.HandlerFunc) http.HandlerFunc { return ready },
		nil, "", false, false, 0, // The admin and search APIs.
		promslog.NewNopLogger(), opts.Rules,
		defaultMaxSamples, readConcurrency, cmp.Or(opts.MaxFrameBytes, 1<<20),
		false, regexp.MustCompile(".*"), nil, &v1.PrometheusVersion{Version: version},
		nil, nil, nil, nil, nil, // Notifications, metrics and statistics.
		false, nil, false, false, false, // Remote write and OTLP.
		lookback, false, false, nil, nil, v1.OpenAPIOptions{}, opts.Parser, false, queryTimeout,
	)
	router := route.New().WithPrefix("/api/v1")
	api.Register(router)

	mux := http.NewServeMux()
	for _, path := range []string{
		"query", "query_range", "query_exemplars", "format_query", "parse_query", "labels", "label/",
		"series", "read", "rules", "alerts", "status/config", "status/flags", "status/buildinfo",
	} {
		mux.Handle("/api/v1/"+path, router)
	}
	// Metadata comes from scrape targets, and there are none.
	mux.HandleFunc("/api/v1/metadata", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"status":"success","data":{}}`))
	})
	return mux
}

// nothing stands for a server's exemplars and rules.
type nothing struct{}

func (n nothing) ExemplarQuerier(context.Context) (storage.ExemplarQuerier, error) { return n, nil }

func (nothing) Select(int64, int64, ...[]*labels.Matcher) ([]exemplar.QueryResult, error) {
	return []exemplar.QueryResult{}, nil
}

func (nothing) RuleGroups() []*rules.Group { return nil }

func (nothing) AlertingRules() []*rules.AlertingRule { return nil }

type encodingQueryable struct{ storage.Queryable }

func (e encodingQueryable) ChunkQuerier(mint, maxt int64) (storage.ChunkQuerier, error) {
	querier, err := e.Querier(mint, maxt)
	return encodingQuerier{querier}, err
}

type encodingQuerier struct{ storage.Querier }

func (e encodingQuerier) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.ChunkSeriesSet {
	return storage.NewSeriesSetToChunkSet(e.Querier.Select(ctx, sorted, hints, matchers...))
}
