package promtest

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang/snappy"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/stretchr/testify/require"
)

const startTimeout = time.Minute

// Program is an installed server that runs until it is killed or its test ends.
type Program struct {
	// Address is the host and port that it listens on, and URL the same for HTTP.
	Address, URL string
	PID          int

	command *exec.Cmd
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// Start runs a program and waits until it listens. A program that is missing fails the test.
func Start(t testing.TB, address, name string, args ...string) *Program {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	command := exec.Command(name, args...)
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start(), "this test needs %s", name)

	program := &Program{Address: address, URL: "http://" + address, PID: command.Process.Pid, command: command}
	t.Cleanup(func() {
		program.stop(os.Interrupt)
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, text[max(len(text)-1000, 0):])
		}
	})
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, startTimeout, 20*time.Millisecond, "%s does not listen", name)
	return program
}

// Kill ends the program as a crash would.
func (p *Program) Kill() { p.stop(os.Kill) }

func (p *Program) stop(signal os.Signal) {
	// These fail only for a program that has ended already.
	_ = p.command.Process.Signal(signal)
	impatient := time.AfterFunc(5*time.Second, func() { _ = p.command.Process.Kill() })
	defer impatient.Stop()
	_ = p.command.Wait()
}

// Await waits until a path answers with 200.
func (p *Program) Await(t testing.TB, path string) {
	t.Helper()
	require.Eventually(t, func() bool {
		resp, err := http.Get(p.URL + path)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	}, startTimeout, 20*time.Millisecond, "%s is not ready", path)
}

func configFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// StartPrometheus runs the installed Prometheus over a data folder. It has an external label, and
// is ready for [Prometheus.CopyTo].
func StartPrometheus(t testing.TB, dataDir string) *Program {
	address := FreeAddress(t)
	config := configFile(t, "global: {external_labels: {site: test}}\nstorage: {tsdb: {out_of_order_time_window: 1y}}\n")
	program := Start(t, address, "prometheus", "--web.listen-address="+address, "--config.file="+config,
		"--storage.tsdb.path="+dataDir, "--storage.tsdb.min-block-duration=1y", "--storage.tsdb.max-block-duration=1y",
		"--storage.tsdb.retention.time=10y", "--web.enable-remote-write-receiver")
	program.Await(t, "/-/ready")
	return program
}

// StartVictoriaMetrics runs the installed VictoriaMetrics.
func StartVictoriaMetrics(t testing.TB) *Program {
	address := FreeAddress(t)
	program := Start(t, address, "victoria-metrics", "-httpListenAddr="+address, "-storageDataPath="+t.TempDir(), "-retentionPeriod=10y")
	program.Await(t, "/health")
	return program
}

// StartValkey runs an empty Valkey at an address.
func StartValkey(t testing.TB, address string) *Program {
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	return Start(t, address, "valkey-server", "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir())
}

// StartNginx runs nginx as a streaming proxy with kept connections, which takes its backends in turn.
func StartNginx(t testing.TB, backends ...string) *Program {
	address, dir := FreeAddress(t), t.TempDir()
	var servers, temporary strings.Builder
	for _, backend := range backends {
		fmt.Fprintf(&servers, "server %s; ", backend)
	}
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		fmt.Fprintf(&temporary, "%s_temp_path %s; ", kind, strconv.Quote(filepath.Join(dir, kind)))
	}
	config := configFile(t, fmt.Sprintf(`daemon off; pid %q; error_log stderr; worker_processes auto;
events {}
http {
  access_log off; %s
  upstream backends { %s keepalive 32; }
  server {
    listen %s; keepalive_requests 1000000;
    location / {
      proxy_pass http://backends; proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_buffering off; proxy_buffer_size 64k; proxy_buffers 4 64k; proxy_busy_buffers_size 64k;
    }
  }
}`, filepath.Join(dir, "pid"), &temporary, &servers, address))
	return Start(t, address, "nginx", "-e", "stderr", "-p", dir, "-c", config)
}

// CopyTo sends all float samples to another server by remote write.
func (p *Prometheus) CopyTo(other *Program) {
	querier, err := p.Storage.Querier(0, 1<<60)
	require.NoError(p.t, err)
	defer querier.Close()
	set := querier.Select(p.t.Context(), false, nil, labels.MustNewMatcher(labels.MatchNotEqual, "__name__", ""))
	for set.Next() {
		series := prompb.TimeSeries{Labels: prompb.FromLabels(set.At().Labels(), nil)}
		for samples := set.At().Iterator(nil); samples.Next() == chunkenc.ValFloat; {
			timeMs, v := samples.At()
			series.Samples = append(series.Samples, prompb.Sample{Timestamp: timeMs, Value: v})
		}
		message, err := (&prompb.WriteRequest{Timeseries: []prompb.TimeSeries{series}}).Marshal()
		require.NoError(p.t, err)
		resp, err := http.Post(other.URL+"/api/v1/write", "application/x-protobuf", bytes.NewReader(snappy.Encode(nil, message)))
		require.NoError(p.t, err)
		require.NoError(p.t, resp.Body.Close())
		require.Equal(p.t, http.StatusNoContent, resp.StatusCode)
	}
	require.NoError(p.t, set.Err())
}
