package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	maxSummaryBytes = 64 << 20
	maxConfigBytes  = 1 << 20
)

// DLIO is what a DLIO benchmark's summary.json shows.
type DLIO struct {
	Accelerators, Hosts, Epochs int
	// HostCPUs and HostMemoryGB are means over the hosts, or zero if they were not recorded.
	HostCPUs, HostMemoryGB float64
	UtilisationPct         float64
}

// Share is the fraction of training time that the emulated accelerators spent waiting.
func (d DLIO) Share() float64 { return 1 - d.UtilisationPct/100 }

// ReadDLIO reads a summary.json.
func ReadDLIO(src io.Reader) (DLIO, error) {
	var summary struct {
		Accelerators int       `json:"num_accelerators"`
		Hosts        int       `json:"num_hosts"`
		CPUs         []float64 `json:"host_cpu_count"`
		MemoryGB     []float64 `json:"host_memory_GB"`
		Metric       struct {
			ByEpoch []float64 `json:"train_au_percentage"`
			Mean    *float64  `json:"train_au_mean_percentage"`
		} `json:"metric"`
	}
	if err := json.NewDecoder(io.LimitReader(src, maxSummaryBytes)).Decode(&summary); err != nil {
		return DLIO{}, fmt.Errorf("damaged DLIO summary: %w", err)
	}
	d := DLIO{Accelerators: summary.Accelerators, Hosts: summary.Hosts, Epochs: len(summary.Metric.ByEpoch)}
	switch {
	case summary.Metric.Mean != nil:
		d.UtilisationPct = *summary.Metric.Mean
	case d.Epochs > 0:
		d.UtilisationPct = stat.Mean(summary.Metric.ByEpoch, nil)
	default:
		return DLIO{}, errors.New("the summary has no metric.train_au_mean_percentage: the run did not train, or this is not from DLIO")
	}
	if !(d.UtilisationPct >= 0 && d.UtilisationPct <= 100) {
		return DLIO{}, fmt.Errorf("the accelerator utilisation is %g%%", d.UtilisationPct)
	}
	if d.Hosts > 0 {
		// DLIO often piles several hosts into one entry, so the entries' own mean would be wrong.
		d.HostCPUs, d.HostMemoryGB = floats.Sum(summary.CPUs)/float64(d.Hosts), floats.Sum(summary.MemoryGB)/float64(d.Hosts)
	}
	return d, nil
}

// Settings holds a run's configuration by column name.
type Settings map[string]string

// dlioSettings maps the paths under DLIO's workload key to column names. DLIO 2 renamed some.
var dlioSettings = map[string]string{
	"model":                        "workload",
	"model.name":                   "workload",
	"dataset.format":               "format",
	"dataset.num_files_train":      "files",
	"dataset.num_samples_per_file": "samples_per_file",
	"dataset.record_length":        "sample_bytes",
	"dataset.record_length_bytes":  "sample_bytes",
	"dataset.num_subfolders_train": "subfolders",
	"reader.data_loader":           "data_loader",
	"reader.batch_size":            "batch_size",
	"reader.read_threads":          "read_threads",
	"reader.computation_threads":   "computation_threads",
	"reader.prefetch_size":         "prefetch_size",
	"reader.transfer_size":         "transfer_size",
	"train.computation_time":       "compute_time_s",
	"train.computation_time.mean":  "compute_time_s",
}

// ReadConfig reads DLIO's config.yaml, or a flat YAML file of names and values.
func ReadConfig(src io.Reader) (Settings, error) {
	limited := &io.LimitedReader{R: src, N: maxConfigBytes}
	var config map[string]any
	err := yaml.NewDecoder(limited).Decode(&config)
	if limited.N == 0 {
		return nil, fmt.Errorf("the configuration is larger than %d MiB", maxConfigBytes>>20)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	settings := Settings{}
	if workload, isDLIO := config["workload"].(map[string]any); isDLIO {
		for path, column := range dlioSettings {
			settings.setScalar(column, lookUp(workload, path))
		}
		return settings, nil
	}
	for name, value := range config {
		settings.setScalar(name, value)
	}
	return settings, nil
}

func lookUp(node any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		children, _ := node.(map[string]any)
		node = children[key]
	}
	return node
}

func (s Settings) setScalar(name string, value any) {
	switch value.(type) {
	case string, bool, int, int64, uint64, float64:
		s[name] = fmt.Sprint(value)
	}
}

// CommandSettings picks DLIO's overrides, such as ++workload.reader.read_threads=4, from a command line.
func CommandSettings(words []string) Settings {
	settings := Settings{}
	for _, word := range words {
		key, value, isOverride := strings.Cut(strings.TrimLeft(word, "+"), "=")
		path, underWorkload := strings.CutPrefix(key, "workload.")
		switch {
		case isOverride && key == "workload":
			// A preset is named after its model and its accelerator, as in unet3d_h100.
			settings["workload"], _, _ = strings.Cut(value, "_")
		case isOverride && underWorkload && dlioSettings[path] != "":
			settings[dlioSettings[path]] = value
		}
	}
	return settings
}
