//go:build integration

package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

var soakFor = flag.Duration("soak", 25*time.Second, "How long TestSoak keeps up its load.")

const (
	soakClients = 6
	soakPace    = 250 * time.Millisecond
	soakPhase   = time.Second
	// The queries' own clock runs through this much history, so that hours turn and series come and go.
	soakReplay = 12 * time.Hour
	// Ingestion lags by soakLag for the first half of the run. The replayed clock stays behind that.
	soakLag = 7 * time.Minute
	// soakTenant stays for the whole run, and first asks while the long-term store is away.
	soakTenant = "lasting"
	// soakRecovery is how long a lost past may show after its return.
	soakRecovery = 2 * time.Minute
)

const soakRules = `groups: [{name: g, rules: [
  {record: peak, expr: "prism_peak(steady[2d], 1h)"},
  {alert: OfASelector, for: 2s, expr: "prism_peak(steady[2d], 1h) > 5"},
  {alert: OfAnExpression, for: 2s, expr: "prism_forecast(sum(steady)[2d:], 1h) > 5"}]}]`

// soakRequests are filled in with the replayed time T, an hour before it, an hour after, and the
// last whole hour, which a frontend leaves as it is in a query that passes through.
var soakRequests = []string{
	`/api/v1/query?time=T&query=sum(x)`,
	`/api/v1/query_range?start=WHOLE&end=T&step=60&query=x`,
	`/api/v1/query?time=T&query=prism_forecast(x[2d], 1h, 0.1, 0.9)`,
	`/api/v1/query?time=T&query=prism_peak(sum(x)[2d:5m], 2h)`,
	`/api/v1/query?time=T&query=x - prism_forecast(x[2d] offset 1h)`,
	`/api/v1/query?time=T&query=prism_burst_probability(x[2d], 2h, scalar(max(x)))`,
	`/api/v1/query?time=T&query=x{prism="time_until_above", prism_window="6h", prism_threshold="11", prism_history="1d"}`,
	`/api/v1/query_range?start=BEFORE&end=T&step=600&query=prism_forecast(x[1d], 1h)`,
	`/api/v1/query_range?start=BEFORE&end=AFTER&step=300&query=prism_forecast(x[2d] @ T)`,
	`/api/v1/query_range?start=BEFORE&end=T&step=450&query=prism_peak(max by (i) (x * 2)[1d:], 1h)`,
	`/prism/api/v1/explain?time=T&query=x[2d]`,
}

// soakOfThePast is what soakTenant asks.
const soakOfThePast = `/api/v1/query?time=T&query=prism_forecast(x[3d], 6h, 0.9)`

// soak is a load on a prism whose upstream is faulty.
type soak struct {
	started time.Time
	// oracle has the same data from a healthy upstream, and reads it in full for every query.
	prism, oracle *promtest.Program
	right, failed []atomic.Int64
	// recovered counts the right answers to soakTenant once they are due.
	recovered atomic.Int64
}

func TestSoak(t *testing.T) {
	s := &soak{right: make([]atomic.Int64, len(soakRequests)), failed: make([]atomic.Int64, len(soakRequests))}
	prom := soakData(t)
	upstream := startFaultyUpstream(t, prom.Storage)
	upstream.newestMs.Store(time.Now().Add(-soakLag).UnixMilli())
	upstream.storeAway.Store(true)
	alertmanager := startAlertmanager(t)
	s.oracle = promtest.StartPrism(t, "prism", promtest.FreeAddress(t), prom.URL, "--cache.max-age=1ms")
	s.prism = promtest.StartPrism(t, "prism", promtest.FreeAddress(t), "http://"+upstream.address,
		"--upstream.timeout=1s", "--cache.max-size=16MiB", "--cache.max-age=4m", "--rules.evaluation-interval=1s",
		"--rules.file="+tempFileWith(t, soakRules), "--alertmanager.url="+alertmanager.URL)
	require.Eventually(t, func() bool { return len(activeAlerts(t, alertmanager)) == 2 }, time.Minute, 100*time.Millisecond)
	idleGoroutines := s.prism.Metric(t, "go_goroutines")

	s.started = time.Now()
	_, err := s.compare(soakOfThePast, s.started, soakTenant)
	require.ErrorContains(t, err, ", not", "the lost past must matter")
	upstream.storeAway.Store(false)
	returned := time.Now()
	running, stop := context.WithTimeout(t.Context(), *soakFor)
	defer stop()
	load, running := errgroup.WithContext(running)
	for seed := range uint64(soakClients) {
		load.Go(func() error { return s.client(running, rand.New(rand.NewPCG(seed, 0))) })
	}
	load.Go(func() error { return s.lastingClient(running, returned.Add(soakRecovery)) })
	var residentMiB []float64
	restarts := 0
	for phase := 0; running.Err() == nil; phase++ {
		upstream.frontend.Store(phase%5 == 4)
		if time.Since(s.started) > *soakFor/2 {
			upstream.newestMs.Store(math.MaxInt64)
		}
		if turn := phase % (len(faults) + 2); turn < len(faults) {
			upstream.fault.Store(&faults[turn])
		} else if upstream.fault.Store(nil); turn == len(faults) {
			upstream.crash()
			time.Sleep(soakPhase / 2)
			upstream.start()
			restarts++
		}
		time.Sleep(soakPhase)
		// The rules fail often here, and after two minutes the ruler may rightly say so.
		firing := slices.DeleteFunc(activeAlerts(t, alertmanager), func(name string) bool { return name == "PrismRuleEvaluationFailing" })
		require.ElementsMatch(t, []string{"OfASelector", "OfAnExpression"}, firing, "in phase %d", phase)
		residentMiB = append(residentMiB, s.prism.Metric(t, "process_resident_memory_bytes")/(1<<20))
	}
	require.NoError(t, load.Wait())
	s.report(t, upstream.faulty.Load(), restarts, residentMiB)

	upstream.fault.Store(nil)
	upstream.frontend.Store(false)
	time.Sleep(2 * soakPhase) // Reads that were under way end at --upstream.timeout.
	for i := range soakRequests {
		answered, err := s.compare(soakRequests[i], s.replayed(), "0")
		require.NoError(t, err)
		require.True(t, answered, "%s has not recovered", soakRequests[i])
	}
	newEndpoint(t, s.prism.URL).await("/api/v1/query?query=peak", `"7"]`)
	require.Zero(t, s.prism.Metric(t, "prism_panics_total"))
	require.Eventually(t, func() bool { return s.prism.Metric(t, "prism_query_memory_bytes") == 0 }, 10*time.Second, 50*time.Millisecond)
	require.Less(t, s.prism.Metric(t, "go_goroutines"), idleGoroutines+8*soakClients, "only kept connections may add goroutines")
}

func soakData(t *testing.T) *promtest.Prometheus {
	const minuteMs, hourMs, dayMs = 60_000, 3_600_000, 86_400_000
	prom, nowMs := promtest.New(t, promapi.Options{}), time.Now().UnixMilli()
	for _, name := range []string{"steady", "up"} {
		prom.Add(labels.FromStrings("__name__", name), nowMs-2*dayMs, nowMs+soakFor.Milliseconds()+hourMs, minuteMs, func(int64) float64 { return 7 })
	}
	for i, life := range [][2]int64{{-3 * dayMs, 0}, {-3 * dayMs, 0}, {-3 * dayMs, -8 * hourMs}, {-dayMs, 0}, {-5 * hourMs, 0}} {
		series := labels.FromStrings("__name__", "x", "i", fmt.Sprint(i))
		prom.Add(series, nowMs+life[0], nowMs+life[1], minuteMs, func(timeMs int64) float64 {
			return 10 + math.Sin(float64(i)+2*math.Pi*float64(timeMs%dayMs)/dayMs) + float64(timeMs%7919)/1e4
		})
		prom.AddSample(series, nowMs+life[1]+minuteMs/2, promtest.Stale)
	}
	return prom
}

func (s *soak) client(running context.Context, random *rand.Rand) error {
	for pace := time.Tick(soakPace); running.Err() == nil; <-pace {
		// Callers come and go, so that histories keep being read in full and evicted.
		caller := fmt.Sprint(int(time.Since(s.started).Seconds())/3 + random.IntN(2))
		i := random.IntN(len(soakRequests))
		answered, err := s.compare(soakRequests[i], s.replayed(), caller)
		if err != nil {
			return err
		}
		if answered {
			s.right[i].Add(1)
		} else {
			s.failed[i].Add(1)
		}
	}
	return nil
}

// lastingClient asks about the present, which must never be empty, and about the past that it first lacked.
func (s *soak) lastingClient(running context.Context, recovered time.Time) error {
	for pace := time.Tick(soakPhase); running.Err() == nil; <-pace {
		for _, query := range []string{"prism_forecast(steady[2d],1h)", "prism_forecast(sum(steady)[2d:],1h)"} {
			got, _, _ := soakGet(s.prism.URL+"/api/v1/query?query="+url.QueryEscape(query), soakTenant)
			if got["status"] == "success" && !strings.Contains(fmt.Sprint(got["data"]), " 7]") {
				return fmt.Errorf("%s gave %v", query, got)
			}
		}
		due := time.Now().After(recovered)
		if answered, err := s.compare(soakOfThePast, s.started, soakTenant); due && err != nil {
			return err
		} else if due && answered {
			s.recovered.Add(1)
		}
	}
	return nil
}

func (s *soak) replayed() time.Time {
	progress := min(time.Since(s.started).Seconds()/soakFor.Seconds(), 1)
	return s.started.Add(-time.Duration((1 - progress) * float64(soakReplay)))
}

// compare reports whether prism answered a request. Any answer but the oracle's is an error.
func (s *soak) compare(request string, clock time.Time, caller string) (answered bool, _ error) {
	at := clock.Add(-2 * soakLag).Unix()
	target := strings.NewReplacer("WHOLE", fmt.Sprint(at/3600*3600), "BEFORE", fmt.Sprint(at-3600), "AFTER", fmt.Sprint(at+3600), "T", fmt.Sprint(at)).Replace(request)
	path, query, _ := strings.Cut(target, "query=")

	got, status, err := soakGet(s.prism.URL+path+"query="+url.QueryEscape(query), caller)
	if got["status"] != "success" {
		// What passes through is the upstream's own nonsense, but prism's failures must name a cause.
		if strings.Contains(target, "prism") && (err != nil || got["error"] == nil || status == http.StatusInternalServerError) {
			return false, fmt.Errorf("%s failed with %d %v (%v)", target, status, got, err) //nolint:errorlint // It may be nil.
		}
		return false, nil
	}
	want, _, err := soakGet(s.oracle.URL+path+"query="+url.QueryEscape(query), "")
	if err == nil && !reflect.DeepEqual(got, want) {
		err = fmt.Errorf("%s gave\n%v, not\n%v", target, got, want)
	}
	return true, err
}

func soakGet(address, caller string) (reply map[string]any, status int, _ error) {
	patience := 30 * time.Second
	if !strings.Contains(address, "prism") {
		patience = 2 * time.Second // Pass-through waits as long as its client does.
	}
	req, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, err
	}
	req.Header.Set("X-Scope-OrgID", caller)
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		return nil, 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, resp.StatusCode, err
}

func (s *soak) report(t *testing.T, faulty int64, restarts int, residentMiB []float64) {
	var right, failed int64
	for i, request := range soakRequests {
		require.Positive(t, s.right[i].Load(), "%s never succeeded", request)
		right, failed = right+s.right[i].Load(), failed+s.failed[i].Load()
	}
	require.Positive(t, failed)
	if *soakFor >= soakRecovery+20*time.Second {
		require.Positive(t, s.recovered.Load())
		t.Logf("%d right answers from a history that was first read without its past", s.recovered.Load())
	}
	var peaks []float64
	for fifth := range slices.Chunk(residentMiB, (len(residentMiB)+4)/5) {
		peaks = append(peaks, slices.Max(fifth))
	}
	t.Logf("%d right answers and %d failures, with %d faulty replies and %d restarts; peak resident MiB by fifths: %.0f",
		right, failed, faulty, restarts, peaks)
	// A shorter run ends before the cache is full and the heap has settled.
	if *soakFor >= 5*time.Minute {
		require.Less(t, peaks[len(peaks)-1], 1.2*peaks[1], "memory grows")
	}
}
