//go:build install

package release

import (
	"io/fs"
	"math"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

const unitFile = "/lib/systemd/system/prism.service"

// TestInstalled tries each way to install prism, outside the checkout and in front of the installed
// Prometheus. `make check-install` builds dist/ and runs it.
func TestInstalled(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	t.Chdir("/")
	prometheus := startPrometheusWithHistory(t)
	tryBinary := func(t *testing.T, binary string) {
		requireForecast(t, promtest.StartPrism(t, binary, promtest.FreeAddress(t), prometheus.URL))
	}

	t.Run("Debian package", func(t *testing.T) {
		deb := onlyFile(t, checkout+"/dist/prism_*_amd64.deb")
		installUntilCleanup(t, deb)
		require.Empty(t, run(t, "systemd-analyze", "verify", unitFile))
		requireNotices(t, "/usr/share/doc/prism/third-party", run(t, "dpkg-query", "--listfiles", "prism"))
		completed := run(t, "bash", "-c", `. /usr/share/bash-completion/completions/prism
			COMP_WORDS=(prism fore) COMP_CWORD=1; _prism_bash_autocomplete; echo "${COMPREPLY[*]}"`)
		require.Equal(t, "forecast\n", completed)

		// The administrator's settings must outlive an upgrade.
		address := promtest.FreeAddress(t)
		run(t, asRoot("sed", "-i", "s|http://localhost:9090|"+prometheus.URL+"|; s|127.0.0.1:9097|"+address+"|", "/etc/default/prism")...)
		run(t, asRoot("dpkg", "--install", deb)...)
		require.Contains(t, run(t, "cat", "/etc/default/prism"), prometheus.URL+" --web.listen-address="+address)
		requireForecast(t, startAsTheUnitWould(t, address))
	})

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		run(t, "tar", "--extract", "--strip-components=1", "--directory", dir, "--file", onlyFile(t, checkout+"/dist/prism_*_linux_amd64.tar.gz"))
		requireNotices(t, dir+"/third-party", run(t, "find", dir))
		require.Regexp(t, `^prism \d+\.\d+\.\d+`, run(t, dir+"/prism", "--version"))
		tryBinary(t, dir+"/prism")
	})

	t.Run("clone", func(t *testing.T) {
		clone, bin := t.TempDir(), t.TempDir()
		run(t, "git", "clone", "--quiet", "file://"+checkout, clone)
		run(t, "env", "GOBIN="+bin, "go", "-C", clone, "install", "./cmd/prism")
		run(t, "make", "-C", clone, "build")
		require.NoError(t, os.Rename(clone+"/prism", bin+"/prism-by-make"))
		require.NoError(t, os.RemoveAll(clone))
		tryBinary(t, bin+"/prism")
		tryBinary(t, bin+"/prism-by-make")
	})
}

func dailyLoad(timeMs int64) float64 {
	return 100 + 50*math.Sin(2*math.Pi*float64(timeMs)/float64(24*time.Hour.Milliseconds()))
}

func startPrometheusWithHistory(t *testing.T) *promtest.Program {
	now := time.Now()
	history := promtest.New(t, promapi.Options{})
	history.Add(labels.FromStrings("__name__", "load"), now.AddDate(0, 0, -14).UnixMilli(), now.Add(time.Minute).UnixMilli(), 60_000, dailyLoad)
	prometheus := promtest.StartPrometheus(t, t.TempDir())
	history.CopyTo(prometheus)
	return prometheus
}

// requireForecast asks for the coming day, which must follow the daily wave.
func requireForecast(t *testing.T, prism *promtest.Program) {
	client, err := api.NewClient(api.Config{Address: prism.URL})
	require.NoError(t, err)
	start := time.Now().Add(time.Hour)
	result, _, _, err := v1.NewAPI(client).QueryRange(t.Context(), "prism_forecast(load)", v1.Range{Start: start, End: start.Add(23 * time.Hour), Step: time.Hour})
	require.NoError(t, err)
	matrix := result.(model.Matrix)
	require.Len(t, matrix, 1)
	require.Len(t, matrix[0].Values, 24)
	for _, point := range matrix[0].Values {
		require.InDelta(t, dailyLoad(int64(point.Timestamp)), float64(point.Value), 10)
	}
	prism.Await(t, "/prism/")
}

func requireNotices(t *testing.T, folder, listing string) {
	for _, name := range []string{"go/LICENSE", "github.com/prometheus/prometheus/NOTICE", "npm-packages.txt"} {
		require.True(t, strings.Contains(listing, folder+"/"+name), "%s is missing", name)
	}
}

func installUntilCleanup(t *testing.T, deb string) {
	require.Error(t, exec.Command("dpkg", "--status", "prism").Run(), "prism is installed here, and this test would remove it")
	_, noUser := user.Lookup("prism")
	t.Cleanup(func() {
		run(t, asRoot("dpkg", "--purge", "prism")...)
		if noUser != nil {
			run(t, asRoot("deluser", "--system", "prism")...)
		}
		for _, path := range []string{"/usr/bin/prism", "/etc/default/prism", "/etc/systemd/system/multi-user.target.wants/prism.service"} {
			_, err := os.Lstat(path)
			require.ErrorIs(t, err, fs.ErrNotExist, path)
		}
	})
	run(t, asRoot("dpkg", "--install", deb)...)
}

// startAsTheUnitWould runs the unit's command with its user and environment, so that no systemd need
// be running. Where one is, the upgrade has started the service already.
func startAsTheUnitWould(t *testing.T, address string) *promtest.Program {
	if exec.Command("systemctl", "is-active", "prism").Run() == nil {
		service := &promtest.Program{Address: address, URL: "http://" + address}
		service.Await(t, "/-/ready")
		return service
	}
	options, err := unit.DeserializeOptions(strings.NewReader(run(t, "cat", unitFile)))
	require.NoError(t, err)
	setting := map[string]string{}
	for _, option := range options {
		setting[option.Name] = option.Value
	}
	command := asRoot("setpriv", "--reuid", setting["User"], "--regid", setting["User"], "--clear-groups", "--no-new-privs", "--reset-env",
		"sh", "-c", ". "+setting["EnvironmentFile"]+"; exec "+setting["ExecStart"])
	return promtest.Start(t, address, command[0], command[1:]...)
}

func asRoot(command ...string) []string {
	if os.Geteuid() == 0 {
		return command
	}
	return append([]string{"sudo"}, command...)
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	require.NoError(t, err, "%s: %s", command, output)
	return string(output)
}

func onlyFile(t *testing.T, pattern string) string {
	files, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.Len(t, files, 1, pattern)
	return files[0]
}
