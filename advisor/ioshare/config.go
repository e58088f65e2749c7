package ioshare

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// number is NaN for a setting that is absent, unset or a word.
func (c Config) number(name string) float64 {
	if value := c[name]; value != nil && value.Text == "" {
		return value.Number
	}
	return math.NaN()
}

// derivations gives the loads on storage that follow from DLIO's settings. Trees cannot multiply.
var derivations = map[string]func(c Config) float64{
	"accelerators_per_host": func(c Config) float64 { return c.number("accelerators") / c.number("hosts") },
	"demand_mib_s":          demandMiBs,
	"demand_per_host_mib_s": func(c Config) float64 { return demandMiBs(c) / c.number("hosts") },
	"dataset_gib": func(c Config) float64 {
		return c.number("files") * c.number("samples_per_file") * c.number("sample_bytes") / (1 << 30)
	},
	"readers_per_cpu": func(c Config) float64 {
		return c.number("accelerators") / c.number("hosts") * c.number("read_threads") / c.number("host_cpus")
	},
	"accelerators_per_cpu": func(c Config) float64 {
		return c.number("accelerators") / c.number("hosts") / c.number("host_cpus")
	},
}

// demandMiBs is the rate at which the accelerators would read if they never waited.
func demandMiBs(c Config) float64 {
	return c.number("accelerators") * c.number("batch_size") * c.number("sample_bytes") / c.number("compute_time_s") / (1 << 20)
}

// withDerived returns a copy with each derived setting that can be worked out.
func (c Config) withDerived() Config {
	full := Config{}
	maps.Copy(full, c)
	for name, derive := range derivations {
		if value := derive(c); math.Abs(value) <= maxMagnitude {
			full[name] = &Value{Number: value}
		}
	}
	return full
}

// configKey is equal for the repeats of one configuration.
func (r Run) configKey() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q", r.Workload)
	for _, name := range slices.Sorted(maps.Keys(r.Config)) {
		if value := r.Config[name]; value != nil {
			fmt.Fprintf(&key, " %s=%q", name, value)
		}
	}
	return key.String()
}
