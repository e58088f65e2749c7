// Package catalogue knows what can be rented: GPU specifications, and instances with dated prices.
package catalogue

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"prism/advisor/internal/sheet"
	"prism/internal/table"
)

// Link is how the GPUs of one machine reach each other.
type Link string

// The kinds of link. GeForce cards lack peer-to-peer transfers, and go through host memory.
const (
	NVLink  Link = "nvlink"
	PCIe    Link = "pcie"
	ViaHost Link = "host"
)

// GPU is a model's data sheet. TFLOPS are dense peaks, and zero where the GPU lacks the mode.
type GPU struct {
	Name         string  `json:"name"`
	Architecture string  `json:"architecture"`
	Chip         string  `json:"chip"`
	Year         float64 `json:"year"`
	Link         Link    `json:"link"`
	Watts        float64 `json:"tdp_w"`
	MemoryGB     float64 `json:"memory_gb"`
	BandwidthGBs float64 `json:"bandwidth_gbs"`
	FP32         float64 `json:"fp32_tflops"`
	TF32         float64 `json:"tf32_tflops"`
	// FP16 is the tensor cores' rate with FP32 accumulation.
	FP16 float64 `json:"fp16_tensor_tflops"`
}

// GPUs is a list of data sheets. Of two that fit a name equally well, the earlier is meant.
type GPUs []GPU

// Find returns the GPU that a catalogue, a person or DCGM means by name: "A100", "a100 80gb" or
// "NVIDIA A100-SXM4-80GB". The hint, such as an instance's name, settles what the name leaves open.
func (gpus GPUs) Find(name, hint string) (GPU, bool) {
	key := table.Key(name)
	if i := slices.IndexFunc(gpus, func(g GPU) bool { return table.Key(g.Name) == key }); i >= 0 {
		return gpus[i], true
	}
	wanted, hinted := parseName(name), parseName(hint)
	var best GPU
	bestScore := -1
	for _, gpu := range gpus {
		has := parseName(gpu.Name)
		if has.model != wanted.model || conflict(wanted.form, has.form) || conflict(wanted.memory, has.memory) {
			continue
		}
		score := 0
		if hinted.memory != "" && hinted.memory == has.memory {
			score += 2
		}
		if hinted.form != "" && hinted.form == has.form {
			score++
		}
		if score > bestScore {
			best, bestScore = gpu, score
		}
	}
	return best, bestScore >= 0
}

func conflict(a, b string) bool { return a != "" && b != "" && a != b }

// nameParts is a GPU's name taken apart: a100, sxm, 80.
type nameParts struct{ model, form, memory string }

var (
	memoryPattern = regexp.MustCompile(`(\d+) ?gi?b?\b`)
	formPattern   = regexp.MustCompile(`(sxm|pcie)\d?|hbm3e?`)
	fillerPattern = regexp.MustCompile(`nvidia|tesla|geforce|quadro|generation|tensor core|gpu|mega|rtx|gtx`)
)

func parseName(name string) nameParts {
	var parts nameParts
	name = strings.ReplaceAll(strings.ToLower(name), "_", " ")
	if match := memoryPattern.FindStringSubmatch(name); match != nil && strings.Contains(match[0], "b") {
		parts.memory = match[1]
		name = strings.Replace(name, match[0], "", 1)
	}
	if strings.Contains(name, "gh200") {
		parts.memory = "" // Its names state the memory of its CPU.
	}
	if match := formPattern.FindStringSubmatch(name); match != nil {
		parts.form = "sxm" // The driver calls the SXM H100 "H100 80GB HBM3".
		if match[1] == "pcie" {
			parts.form = "pcie"
		}
	}
	parts.model = table.Key(fillerPattern.ReplaceAllString(formPattern.ReplaceAllString(name, ""), ""))
	return parts
}

// With adds data sheets, which replace any of the same name.
func (gpus GPUs) With(more GPUs) GPUs {
	merged := slices.Clone(gpus)
	for _, gpu := range more {
		if i := slices.IndexFunc(merged, func(g GPU) bool { return table.Key(g.Name) == table.Key(gpu.Name) }); i >= 0 {
			gpu.Name = merged[i].Name
			merged[i] = gpu
		} else {
			merged = append(merged, gpu)
		}
	}
	return merged
}

const maxGPUs = 1000

// ReadGPUs reads a table of data sheets.
func ReadGPUs(src io.Reader) (GPUs, error) {
	var (
		tflops       = map[string]float64{"tflops": 1}
		name         = sheet.Needed("gpu", "name", "model")
		architecture = sheet.Named("architecture")
		chip         = sheet.Named("chip")
		link         = sheet.Named("link")
		year         = sheet.Needed("year")
		watts        = sheet.Needed("tdp_w", "tdp", "watts").In(map[string]float64{"w": 1})
		memory       = sheet.Needed("memory_gb", "memory").In(sheet.Gigabytes)
		bandwidth    = sheet.Needed("bandwidth_gbs", "bandwidth").In(map[string]float64{"gb/s": 1, "tb/s": 1000})
		fp32         = sheet.Needed("fp32_tflops").In(tflops)
		tf32         = sheet.Named("tf32_tflops").In(tflops)
		fp16         = sheet.Needed("fp16_tensor_tflops", "fp16_tflops").In(tflops)
	)
	s, err := sheet.Open(src, name, architecture, chip, link, year, watts, memory, bandwidth, fp32, tf32, fp16)
	if err != nil {
		return nil, err
	}
	var gpus GPUs
	for s.Scan() {
		gpu := GPU{
			Name:         s.Name(name),
			Architecture: table.Key(s.Text(architecture)),
			Chip:         s.Text(chip),
			Link:         Link(table.Key(s.Text(link))),
			Year:         s.Value(year, 2010, 2050),
			Watts:        s.Value(watts, 10, 1e4),
			MemoryGB:     s.Value(memory, 1, 4096),
			BandwidthGBs: s.Value(bandwidth, 20, 1e5),
			FP32:         s.Value(fp32, 0.5, 1e4),
			TF32:         s.Or(tf32, 0, 1e5, 0),
			FP16:         s.Or(fp16, 0, 1e5, 0),
		}
		switch gpu.Link {
		case NVLink, PCIe, ViaHost:
		case "":
			gpu.Link = usualLink(gpu.Name)
		default:
			s.Fail(link, "%.40q is not %s, %s or %s", gpu.Link, NVLink, PCIe, ViaHost)
		}
		if gpus = append(gpus, gpu); len(gpus) > maxGPUs {
			s.Fail(name, "more than %d GPUs", maxGPUs)
		}
	}
	if s.Err() == nil && len(gpus) == 0 {
		return nil, errors.New("the table lists no GPU")
	}
	return gpus, s.Err()
}

var geForcePattern = regexp.MustCompile(`geforce|^[gr]tx\d0[5-9]0`)

func usualLink(name string) Link {
	if known, ok := KnownGPUs().Find(name, ""); ok {
		return known.Link
	}
	if parseName(name).form == "sxm" {
		return NVLink
	}
	if geForcePattern.MatchString(table.Key(name)) {
		return ViaHost
	}
	return PCIe
}
