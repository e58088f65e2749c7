// Package gpurank predicts how fast a deep-learning workload trains on each cloud instance, and ranks
// the instances on cost and utilisation, after GPURank (IEEE BigData 2024).
package gpurank

import (
	"fmt"
	"slices"
	"strings"

	"prism/internal/table"
)

// Families lists the kinds of network that the model tells apart.
var Families = []string{"cnn", "rnn", "transformer"}

// Workload describes a training job. A sample is whatever its throughput counts: an image, a token.
type Workload struct {
	Name               string  `json:"name"`
	Family             string  `json:"family"`
	Task               string  `json:"task,omitempty"`
	ParametersMillions float64 `json:"parameters_millions"`
	// GFLOPs is the work of one sample's forward and backward pass.
	GFLOPs          float64 `json:"gflops_per_sample"`
	SamplesPerEpoch float64 `json:"samples_per_epoch"`
	Unit            string  `json:"unit"`
}

// The bounds of a description, far beyond any real job.
const (
	minParametersMillions, maxParametersMillions = 1e-3, 1e8
	minGFLOPs, maxGFLOPs                         = 1e-6, 1e10
	maxSamples                                   = 1e16
	minThroughput, maxThroughput                 = 1e-9, 1e13
)

func (w Workload) isValid() bool {
	return slices.Contains(Families, w.Family) &&
		w.ParametersMillions >= minParametersMillions && w.ParametersMillions <= maxParametersMillions &&
		w.GFLOPs >= minGFLOPs && w.GFLOPs <= maxGFLOPs &&
		w.SamplesPerEpoch >= 0 && w.SamplesPerEpoch <= maxSamples
}

// findWorkload ignores case and punctuation.
func findWorkload(workloads []Workload, name string) (Workload, bool) {
	key := table.Key(name)
	i := slices.IndexFunc(workloads, func(w Workload) bool { return table.Key(w.Name) == key })
	if i < 0 {
		return Workload{}, false
	}
	return workloads[i], true
}

func workloadNames(workloads []Workload) string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.Name)
	}
	return strings.Join(names, ", ")
}

// Precision is the number format of training.
type Precision string

// BF16 runs as fast as FP16, but only on GPUs from Ampere on. FP32 uses TF32 where the GPU has it.
const (
	FP32 Precision = "fp32"
	FP16 Precision = "fp16"
	BF16 Precision = "bf16"
)

func parsePrecision(text string) (Precision, error) {
	switch table.Key(text) {
	case "fp32", "float32", "tf32", "single", "32":
		return FP32, nil
	case "fp16", "float16", "half", "amp", "mixed", "16":
		return FP16, nil
	case "bf16", "bfloat16":
		return BF16, nil
	}
	return "", fmt.Errorf("%.40q is not fp32, fp16 or bf16", text)
}

// speedClass merges the precisions that the model does not tell apart.
func (p Precision) speedClass() Precision {
	if p == BF16 {
		return FP16
	}
	return p
}
