package gpurank

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"prism/advisor/gpurank/catalogue"
	"prism/internal/seriesfile"
	"prism/internal/table"
)

// Parameter is an input of a recommendation. The command's flags and the API's fields share these.
type Parameter struct {
	Name       string   `json:"name"`
	Help       string   `json:"help"`
	Default    string   `json:"default,omitempty"`
	Choices    []string `json:"choices,omitempty"`
	Repeatable bool     `json:"repeatable,omitempty"`
	Switch     bool     `json:"switch,omitempty"`
}

// The orders in which instances can be ranked.
const (
	byBalance     = "balanced"
	byCost        = "cost"
	byTime        = "time"
	byUtilisation = "utilisation"
)

// Parameters lists what [Adviser.ParseRequest] reads.
var Parameters = []Parameter{
	{Name: "workload", Help: "A measured workload, such as resnet50; or describe yours with family, parameters, gflops and samples."},
	{Name: "family", Help: "The kind of network.", Choices: Families},
	{Name: "parameters", Help: "Trainable parameters, such as 110M or 7B."},
	{Name: "gflops", Help: "GFLOPs to train on one sample: three times a forward pass."},
	{Name: "samples", Help: "Samples in an epoch, such as 1.2M."},
	{Name: "precision", Help: "The number format; fp16 includes mixed precision.", Default: "fp16", Choices: []string{"fp16", "bf16", "fp32"}},
	{Name: "batch", Help: "Batch size per GPU. Unset, the largest that fits each GPU."},
	{Name: "memory", Help: "GB that the job needs on each GPU, in place of prism's estimate."},
	{Name: "sharded", Help: "Weights and optimiser state are split over the GPUs, as by FSDP or ZeRO-3.", Switch: true},
	{Name: "epochs", Help: "Epochs in the run.", Default: "1"},
	{Name: "io-share", Help: "Share of the run that waits for storage, such as 20%. It lengthens the epoch."},
	{Name: "cloud", Help: "Only this cloud. Repeatable.", Repeatable: true},
	{Name: "budget", Help: "Most that the run may cost, in US dollars."},
	{Name: "deadline", Help: "Longest that the run may take, such as 12h or 3d."},
	{
		Name: "rank-by", Help: "The order; balanced is cost with a penalty for idle GPUs.",
		Default: byBalance, Choices: []string{byBalance, byCost, byTime, byUtilisation},
	},
	{Name: "top", Help: "How many instances to show; 0 for all.", Default: "10"},
	{Name: "calibrate.instance", Help: "The instance of a measured run."},
	{Name: "calibrate.gpu", Help: "The GPU of a measured run, if it is not a listed instance."},
	{Name: "calibrate.gpu-count", Help: "How many of that GPU the run used; 1 if unset."},
	{Name: "calibrate.throughput", Help: "The run's samples per second, over all its GPUs."},
	{Name: "calibrate.epoch-time", Help: "The run's time per epoch, such as 14m30s, in place of its throughput."},
	{Name: "calibrate.utilisation", Help: "The run's mean GPU utilisation, such as 85%."},
	{Name: "calibrate.dcgm", Help: `Read the run from the upstream: the labels of its GPUs in DCGM, such as {exported_pod="train-0"}.`},
	{Name: "calibrate.throughput-query", Help: "PromQL for that run's samples per second. Its series are summed."},
	{Name: "calibrate.window", Help: "How far back to read that run.", Default: "30m"},
	{Name: "calibrate.end", Help: "The time, in UTC unless it says otherwise, at which that window ends; now if unset."},
}

// Request is a question to the adviser. Zero means unset throughout.
type Request struct {
	Workload  Workload
	Precision Precision
	Batch     int
	MemoryGB  float64
	Sharded   bool
	Epochs    float64
	// IOShare is a fraction below one.
	IOShare   float64
	Clouds    []string
	BudgetUSD float64
	Deadline  time.Duration
	RankBy    string
	Top       int
	Run       *Run
	// Observation asks the caller to fill in Run from the upstream.
	Observation *Observation
}

// Observation says where the upstream's metrics show a run.
type Observation struct {
	Selector, ThroughputQuery string
	Window                    time.Duration
	End                       time.Time
}

// Run is the measured run that calibrates a recommendation.
type Run struct {
	GPU        catalogue.GPU
	Count      int
	Throughput float64
	// Utilisation is in percent, or zero if it was not measured.
	Utilisation float64
}

// ParseRequest reads [Parameters]. An empty value counts as unset.
func (a *Adviser) ParseRequest(values url.Values) (Request, error) {
	f := newForm(values)
	r := Request{
		Workload:  a.parseWorkload(f),
		Batch:     f.whole("batch", 1, 1e9),
		MemoryGB:  f.number("memory", 0.1, 1e6, gigabytes),
		Sharded:   f.isOn("sharded"),
		Epochs:    f.number("epochs", 1e-6, 1e9, nil),
		IOShare:   f.percent("io-share", 99) / 100,
		BudgetUSD: f.number("budget", 1e-6, 1e12, dollars),
		Deadline:  f.duration("deadline"),
		RankBy:    f.choice("rank-by"),
		Top:       f.whole("top", 0, 1e9),
	}
	var err error
	if r.Precision, err = parsePrecision(f.text("precision")); err != nil {
		f.fail("precision", err)
	}
	clouds := a.Catalogue.Clouds()
	for _, cloud := range f.list("cloud") {
		i := slices.IndexFunc(clouds, func(known string) bool { return table.Key(known) == table.Key(cloud) })
		if i < 0 {
			f.fail("cloud", fmt.Errorf("the catalogue has %s, and no %.40q", strings.Join(clouds, ", "), cloud))
			break
		}
		r.Clouds = append(r.Clouds, clouds[i])
	}
	r.Run = a.parseRun(f, r.Workload)
	if r.Observation = a.parseObservation(f); r.Observation != nil && r.Run != nil {
		f.fail("calibrate", errors.New("type the run in or read it from the upstream, not both"))
	}
	return r, f.err
}

func (a *Adviser) parseObservation(f *form) *Observation {
	o := &Observation{
		Selector: f.text("calibrate.dcgm"), ThroughputQuery: f.text("calibrate.throughput-query"),
		Window: f.duration("calibrate.window"), End: a.Now(),
	}
	if o.Selector == "" && o.ThroughputQuery == "" {
		return nil
	}
	if o.Selector == "" || o.ThroughputQuery == "" {
		f.fail("calibrate", errors.New("give both calibrate.dcgm and calibrate.throughput-query"))
	}
	if text := f.text("calibrate.end"); text != "" {
		var err error
		if o.End, err = seriesfile.ParseTime(text, time.UTC); err != nil {
			f.fail("calibrate.end", fmt.Errorf("%.40q %w", text, err))
		}
	}
	return o
}

func (a *Adviser) parseWorkload(f *form) Workload {
	name := f.text("workload")
	known, isKnown := findWorkload(a.Model.Workloads, name)
	w := known
	w.Family = cmp.Or(f.choice("family"), w.Family)
	w.ParametersMillions = cmp.Or(f.number("parameters", minParametersMillions*1e6, maxParametersMillions*1e6, magnitudes)/1e6, w.ParametersMillions)
	w.GFLOPs = cmp.Or(f.number("gflops", minGFLOPs, maxGFLOPs, nil), w.GFLOPs)
	if !isKnown {
		w.Name, w.Unit = cmp.Or(name, "described workload"), "sample"
	} else if w != known {
		w.Name += " (changed)" // Its measurements no longer apply.
	}
	w.SamplesPerEpoch = cmp.Or(f.number("samples", 1, maxSamples, magnitudes), w.SamplesPerEpoch)

	var missing []string
	for _, part := range []struct {
		name  string
		given bool
	}{{"family", w.Family != ""}, {"parameters", w.ParametersMillions > 0}, {"gflops", w.GFLOPs > 0}, {"samples", w.SamplesPerEpoch > 0}} {
		if !part.given {
			missing = append(missing, part.name)
		}
	}
	switch {
	case len(missing) == 4:
		f.fail("workload", fmt.Errorf("name one of %s; or describe yours with family, parameters, gflops and samples",
			workloadNames(a.Model.Workloads)))
	case len(missing) > 0:
		f.fail("workload", fmt.Errorf("the description lacks %s", strings.Join(missing, ", ")))
	}
	return w
}

func (a *Adviser) parseRun(f *form, w Workload) *Run {
	instanceName, gpuName := f.text("calibrate.instance"), f.text("calibrate.gpu")
	epochTime := f.duration("calibrate.epoch-time")
	run := Run{
		Count:       f.whole("calibrate.gpu-count", 1, catalogue.MaxGPUCount),
		Throughput:  f.number("calibrate.throughput", minThroughput, maxThroughput, magnitudes),
		Utilisation: f.percent("calibrate.utilisation", 100),
	}
	if run == (Run{}) && instanceName == "" && gpuName == "" && epochTime == 0 {
		return nil
	}
	if (run.Throughput == 0) == (epochTime == 0) {
		f.fail("calibrate", errors.New("give either calibrate.throughput or calibrate.epoch-time"))
	} else if epochTime > 0 {
		run.Throughput = w.SamplesPerEpoch / epochTime.Seconds()
	}
	switch {
	case (instanceName == "") == (gpuName == ""):
		f.fail("calibrate", errors.New("give either calibrate.instance or calibrate.gpu"))
	case instanceName != "":
		instance, err := a.Catalogue.Find(instanceName)
		if err != nil {
			f.fail("calibrate.instance", err)
		}
		run.GPU, run.Count = instance.GPU, cmp.Or(run.Count, instance.Count)
	default:
		gpu, found := a.Catalogue.GPUs.Find(gpuName, "")
		if !found {
			f.fail("calibrate.gpu", fmt.Errorf("prism has no data sheet for %.60q; add one with --recommend.gpus", gpuName))
		}
		run.GPU, run.Count = gpu, cmp.Or(run.Count, 1)
	}
	return &run
}
