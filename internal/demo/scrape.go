package demo

import (
	"context"
	"fmt"
	"sort"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"prism/internal/listed"
)

const (
	scrapeInterval = 2 * time.Second
	scrapesKept    = int(2 * time.Hour / scrapeInterval)
)

// Scrape adds prism's own metrics to the cluster as job="prism", until the context ends.
// They are the only real ones, and feed the health dashboard.
func (c *Cluster) Scrape(ctx context.Context, gatherer prometheus.Gatherer) error {
	ticker := time.NewTicker(scrapeInterval)
	defer ticker.Stop()
	for {
		if err := c.scraped.add(gatherer, c.now().UnixMilli()); err != nil {
			return fmt.Errorf("scraping prism's own metrics: %w", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

type scrapes struct {
	mutex  sync.Mutex
	series map[model.Fingerprint]recorded
}

// recorded is only ever appended to, so a copy stays valid outside the lock.
type recorded struct {
	labels  labels.Labels
	samples []model.SamplePair
}

func (s *scrapes) add(gatherer prometheus.Gatherer, nowMs int64) error {
	families, err := gatherer.Gather()
	if err != nil {
		return err
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families...)
	if err != nil {
		return err
	}
	samples = append(samples, &model.Sample{Metric: model.Metric{"__name__": "up"}, Value: 1})

	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.series == nil {
		s.series = map[model.Fingerprint]recorded{}
	}
	for _, sample := range samples {
		key := sample.Metric.Fingerprint()
		series, known := s.series[key]
		if !known {
			builder := labels.NewBuilder(labels.FromStrings("job", "prism", "instance", "demo"))
			for name, value := range sample.Metric {
				builder.Set(string(name), string(value))
			}
			series.labels = builder.Labels()
		} else if int64(series.samples[len(series.samples)-1].Timestamp) >= nowMs {
			continue // The clock was set back.
		}
		kept := series.samples[max(len(series.samples)-scrapesKept, 0):]
		series.samples = append(kept, model.SamplePair{Timestamp: model.Time(nowMs), Value: sample.Value})
		s.series[key] = series
	}
	return nil
}

func (s *scrapes) find(minMs, maxMs int64, matchers []*labels.Matcher) (found []storage.Series) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, series := range s.series {
		if !labels.Selector(matchers).Matches(series.labels) {
			continue
		}
		all := series.samples
		from := sort.Search(len(all), func(i int) bool { return int64(all[i].Timestamp) >= minMs })
		to := sort.Search(len(all), func(i int) bool { return int64(all[i].Timestamp) > maxMs })
		if from < to {
			found = append(found, recorded{series.labels, all[from:to]})
		}
	}
	return found
}

func (r recorded) Labels() labels.Labels { return r.labels }

func (r recorded) Iterator(chunkenc.Iterator) chunkenc.Iterator {
	return listed.Floats(len(r.samples),
		func(i int) int64 { return int64(r.samples[i].Timestamp) },
		func(i int) float64 { return float64(r.samples[i].Value) })
}
