//go:build integration

package main

import (
	"context"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/config"
	"github.com/prometheus/prometheus/discovery"
	"github.com/prometheus/prometheus/discovery/targetgroup"
	"github.com/prometheus/prometheus/notifier"
	"github.com/prometheus/prometheus/promql/promqltest"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/scrape"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/storage/remote"
	"github.com/stretchr/testify/require"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

// startPrometheus3 joins the library's storage, remote read, scraping, rules and notifier as the
// server's main function does, over data's TSDB. Its targets must be static. It returns the API's URL.
func startPrometheus3(t *testing.T, data *promtest.Prometheus, configText string) string {
	logger := promslog.NewNopLogger()
	cfg, err := config.Load(configText, logger)
	require.NoError(t, err)
	var work sync.WaitGroup
	t.Cleanup(work.Wait)

	far := remote.NewStorage(logger, nil, data.Storage.StartTime, t.TempDir(), time.Second, nil, false)
	require.NoError(t, far.ApplyConfig(cfg))
	t.Cleanup(func() { require.NoError(t, far.Close()) })
	all := storage.NewFanout(logger, data.Storage, far)

	scrapes, err := scrape.NewManager(&scrape.Options{DiscoveryReloadInterval: model.Duration(100 * time.Millisecond)},
		logger, nil, nil, data.Storage, prometheus.NewRegistry())
	require.NoError(t, err)
	require.NoError(t, scrapes.ApplyConfig(cfg))
	job := cfg.ScrapeConfigs[0]
	work.Go(func() { _ = scrapes.Run(staticTargets(job.JobName, job.ServiceDiscoveryConfigs)) })
	t.Cleanup(scrapes.Stop)

	alerts := notifier.NewManager(&notifier.Options{QueueCapacity: 100}, model.UTF8Validation, logger)
	require.NoError(t, alerts.ApplyConfig(cfg))
	work.Go(func() {
		alerts.Run(staticTargets("config-0", cfg.AlertingConfig.AlertmanagerConfigs[0].ServiceDiscoveryConfigs))
	})
	t.Cleanup(alerts.Stop)

	engine := promqltest.NewTestEngine(t, false, 0, promqltest.DefaultMaxSamplesPerQuery)
	manager := rules.NewManager(&rules.ManagerOptions{
		Context: context.Background(), QueryFunc: rules.EngineQueryFunc(engine, all), NotifyFunc: rules.SendAlerts(alerts, ""),
		AppendableV2: data.Storage, Queryable: data.Storage, ExternalURL: &url.URL{}, ResendDelay: time.Minute,
	})
	global := cfg.GlobalConfig
	require.NoError(t, manager.Update(time.Duration(global.EvaluationInterval), cfg.RuleFiles, global.ExternalLabels, "", nil))
	work.Go(manager.Run)
	t.Cleanup(manager.Stop)

	return promtest.Serve(t, promapi.Handler(all, promapi.Options{ExternalLabels: global.ExternalLabels})).String()
}

func staticTargets(name string, configs discovery.Configs) <-chan map[string][]*targetgroup.Group {
	updates := make(chan map[string][]*targetgroup.Group, 1)
	updates <- map[string][]*targetgroup.Group{name: configs[0].(discovery.StaticConfig)}
	return updates
}
