package gpurank

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"prism/advisor/boost"
	"prism/advisor/gpurank/catalogue"
	"prism/advisor/internal/sheet"
	"prism/internal/table"
)

// Measurement is one benchmark result. Figures that were not recorded are NaN.
type Measurement struct {
	Setup
	// ID joins the measurement to candidate lists.
	ID string
	// Throughput is the whole machine's samples per second.
	Throughput float64
	// Utilisation is the mean over the run, in percent.
	Utilisation float64
	// Batch and PeakGB are per GPU.
	Batch, PeakGB float64
}

// The columns that describe a workload, in its own table or beside its measurements.
var (
	workloadField   = sheet.Needed("workload", "model", "job")
	familyField     = sheet.Named("family")
	taskField       = sheet.Named("task")
	unitField       = sheet.Named("unit")
	parametersField = sheet.Named("params_millions", "parameters_millions").In(map[string]float64{"m": 1, "b": 1000})
	gflopsField     = sheet.Named("gflops_per_sample", "train_gflops_per_sample", "gflops")
	samplesField    = sheet.Named("samples_per_epoch", "samples")
	workloadFields  = []*sheet.Field{workloadField, familyField, taskField, unitField, parametersField, gflopsField, samplesField}
)

func readWorkload(s *sheet.Sheet) Workload {
	w := Workload{
		Name:               s.Name(workloadField),
		Family:             table.Key(s.Name(familyField)),
		Task:               s.Text(taskField),
		Unit:               cmp.Or(s.Text(unitField), "sample"),
		ParametersMillions: s.Value(parametersField, minParametersMillions, maxParametersMillions),
		GFLOPs:             s.Value(gflopsField, minGFLOPs, maxGFLOPs),
		SamplesPerEpoch:    s.Or(samplesField, 1, maxSamples, 0),
	}
	if !slices.Contains(Families, w.Family) {
		s.Fail(familyField, "%.40q is not one of %v", w.Family, Families)
	}
	return w
}

// ReadWorkloads reads a table of descriptions.
func ReadWorkloads(src io.Reader) ([]Workload, error) {
	s, err := sheet.Open(src, workloadFields...)
	if err != nil {
		return nil, err
	}
	var workloads []Workload
	for s.Scan() {
		if workloads = append(workloads, readWorkload(s)); len(workloads) > maxKinds {
			s.Fail(workloadField, "more than %d workloads", maxKinds)
		}
	}
	return workloads, s.Err()
}

// ReadMeasurements reads a table of benchmark results. A workload that is not among the known ones
// must be described in its first row.
func ReadMeasurements(src io.Reader, gpus catalogue.GPUs, known []Workload) ([]Measurement, error) {
	var (
		id          = sheet.Named("row_id")
		suite       = sheet.Named("suite")
		gpu         = sheet.Needed("gpu", "gpu_model", "gpu_type")
		count       = sheet.Needed("gpu_count", "gpus", "num_gpus")
		precision   = sheet.Needed("precision")
		throughput  = sheet.Needed("throughput", "samples_per_second").In(map[string]float64{"samples/s": 1})
		utilisation = sheet.Named("gpu_util_pct", "utilisation_pct", "utilization_pct", "utilisation", "utilization").In(sheet.Percent)
		batch       = sheet.Named("batch_per_gpu", "batch")
		peak        = sheet.Named("peak_mem_mib").In(map[string]float64{"mib": 1, "gib": 1024})
	)
	s, err := sheet.Open(src, slices.Concat(workloadFields,
		[]*sheet.Field{id, suite, gpu, count, precision, throughput, utilisation, batch, peak})...)
	if err != nil {
		return nil, err
	}
	workloads := map[string]Workload{}
	for _, w := range slices.Backward(known) {
		workloads[table.Key(w.Name)] = w
	}
	foundGPUs := map[string]catalogue.GPU{}
	var measurements []Measurement
	for s.Scan() {
		one := Measurement{
			Setup:       Setup{Suite: s.Text(suite), Count: readGPUCount(s, count)},
			ID:          s.Text(id),
			Throughput:  s.Value(throughput, minThroughput, maxThroughput),
			Utilisation: s.Optional(utilisation, 0, 100),
			Batch:       s.Optional(batch, 1, 1e9),
			PeakGB:      s.Optional(peak, 0, 1e7) / 1024,
		}
		parsed, err := parsePrecision(s.Name(precision))
		if err != nil {
			s.Fail(precision, "%w", err)
		}
		one.Precision = parsed.speedClass()

		var found bool
		if one.GPU, found = foundGPUs[s.Name(gpu)]; !found {
			if one.GPU, found = gpus.Find(s.Text(gpu), ""); !found {
				s.Fail(gpu, "prism has no data sheet for %.60q; add one with --recommend.gpus", s.Text(gpu))
			}
			foundGPUs[s.Text(gpu)] = one.GPU
		}

		key := table.Key(s.Name(workloadField))
		if one.Workload, found = workloads[key]; !found {
			if s.Text(familyField) == "" {
				s.Fail(workloadField, "%.60q is new; describe it in columns family, params_millions, gflops_per_sample and samples_per_epoch",
					s.Text(workloadField))
			}
			one.Workload = readWorkload(s)
			workloads[key] = one.Workload
		}
		measurements = append(measurements, one)
	}
	if s.Err() == nil && len(measurements) == 0 {
		return nil, errors.New("the table has no measurements")
	}
	return measurements, s.Err()
}

func readGPUCount(s *sheet.Sheet, field *sheet.Field) int {
	count := s.Value(field, 1, catalogue.MaxGPUCount)
	if count != math.Trunc(count) {
		s.Fail(field, "%g is not a whole number", count)
	}
	return int(count)
}

// medianOf leaves out NaN, and is NaN if nothing else is there.
func medianOf(measurements []Measurement, figure func(Measurement) float64) float64 {
	var values []float64
	for _, one := range measurements {
		if value := figure(one); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	return boost.Median(values)
}
