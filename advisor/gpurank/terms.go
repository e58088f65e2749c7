package gpurank

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"prism/advisor/gpurank/catalogue"
	"prism/advisor/internal/mixed"
)

// Setup is a workload on a machine.
type Setup struct {
	Workload  Workload
	Precision Precision
	GPU       catalogue.GPU
	Count     int
	// Suite names the benchmark campaign of a measurement: its software and its machines.
	// It is empty for a machine yet to be rented, and for users' own measurements.
	Suite string
}

// The factors of a setup. Those of the machine come first, then those of the job.
const (
	always    = iota
	roofline  // the baseline: a constant, the precision and the roofline time
	dataSheet // logarithms of the specifications
	smallCard // grows as memory shrinks, and with it the batch
	crowding  // the same, alone and with more GPUs; scaled by the model's size
	scaling   // the ways in which more GPUs lose efficiency
	hostLink  // the part of that which is peculiar to GeForce cards
	whichGPU
	likeGPU
	kernels // an architecture with a software generation: which tuned kernels exist
	software
	softwareScaling
	machineScaling // one benchmark machine's own interconnect
	machine

	half
	whichPrecision
	logSize
	size
	family
	whichJob
	whichJobPrecision
	likeJob
	likeJobPrecision
	factorCount
)

const (
	baselineTerm = "baseline"
	levelTerm    = "job"
	// usualScale starts every term but the broad ones: effects of about 10%.
	usualScale = 0.1
	// baselineConstant is large, so that the prior hardly pulls on the overall level.
	baselineConstant = 3
)

// term is a product of two factors whose weights are learned.
type term struct {
	name        string
	left, right int
	reach       reach
}

// reach says whom a term's weights concern.
type reach int

const (
	// general terms carry over to all workloads and GPUs.
	general reach = iota
	// particular terms belong to one workload or GPU. Only these move when users add measurements.
	particular
	// incidental terms absorb the quirks of one workload on one benchmark machine, and are not shipped.
	incidental
)

// terms add up to the logarithm of one GPU's seconds per TFLOP of training work.
var terms = []term{
	{baselineTerm, roofline, always, general},
	{"specs", dataSheet, always, general},
	{"specs*half", dataSheet, half, general},
	{"crowding*size", crowding, size, general},
	{"scaling", scaling, always, general},
	{"software", software, always, general},
	{"software scaling", softwareScaling, always, general},
	{"like gpu", likeGPU, always, general},
	{"like gpu*half", likeGPU, half, general},
	{"specs*family", dataSheet, family, general},
	{"scaling*family", scaling, family, general},

	{"like job*half", likeJob, half, general},
	{"specs*like job", dataSheet, likeJob, general},
	{"specs*like job,precision", dataSheet, likeJobPrecision, general},
	{"small card*like job", smallCard, likeJob, general},
	{"scaling*like job", scaling, likeJob, general},
	{"host link*like job", hostLink, likeJob, general},
	{"software*like job,precision", software, likeJobPrecision, general},
	{"software scaling*like job", softwareScaling, likeJob, general},
	{"kernels*like job,precision", kernels, likeJobPrecision, general},
	{"like gpu*like job,precision", likeGPU, likeJobPrecision, general},
	{"gpu*like job", whichGPU, likeJob, general},
	{"gpu*like job,precision", whichGPU, likeJobPrecision, general},
	{"gpu*log size", whichGPU, logSize, general},
	{"machine scaling*size", machineScaling, size, general},
	{"machine scaling*like job", machineScaling, likeJob, general},

	{levelTerm, always, whichJob, particular},
	{"job,precision", always, whichJobPrecision, particular},
	{"specs*job", dataSheet, whichJob, particular},
	{"small card*job", smallCard, whichJob, particular},
	{"scaling*job", scaling, whichJob, particular},
	{"host link*job", hostLink, whichJob, particular},
	{"software*job,precision", software, whichJobPrecision, particular},
	{"kernels*job,precision", kernels, whichJobPrecision, particular},
	{"gpu", whichGPU, always, particular},
	{"gpu*precision", whichGPU, whichPrecision, particular},
	{"gpu*job", whichGPU, whichJob, particular},

	{"machine scaling*job", machineScaling, whichJob, incidental},
	{"machine*job,precision", machine, whichJobPrecision, incidental},
}

// startingTerms gives the terms the scales from which fitting starts.
func startingTerms() []mixed.Term {
	broad := map[string]float64{baselineTerm: 1, levelTerm: 0.5}
	var started []mixed.Term
	for _, t := range terms {
		started = append(started, mixed.Term{Name: t.name, Left: t.left, Right: t.right, Scale: max(broad[t.name], usualScale)})
	}
	return started
}

// flopsPerByte is the arithmetic intensity at which the roofline weighs compute and memory traffic equally.
const flopsPerByte = 100

// peakTFLOPS is the best rate that the GPU offers at the setup's precision.
func (s Setup) peakTFLOPS() float64 {
	if s.Precision == FP32 {
		return max(s.GPU.FP32, s.GPU.TF32)
	}
	return max(s.GPU.FP32, s.GPU.FP16)
}

// rooflineSeconds is the time that a TFLOP of work would take if only compute and bandwidth counted.
func (s Setup) rooflineSeconds() float64 {
	return 1/s.peakTFLOPS() + 1000/(flopsPerByte*s.GPU.BandwidthGBs)
}

// gpuPoint places a GPU so that a distance of one is about two standard deviations of the market.
func gpuPoint(g catalogue.GPU) []float64 {
	return []float64{
		math.Log(g.FP32) / 1.2, math.Log(1+g.TF32) / 4.2, math.Log(10+g.FP16) / 1.9,
		math.Log(g.BandwidthGBs) / 1.5, math.Log(g.MemoryGB) / 1.5, math.Log(g.Watts) / 0.9, (g.Year - 2020) / 3.4,
	}
}

// Sizes beyond these count as these, so that no trend is extrapolated far past the public benchmarks.
const (
	smallestMillions, largestMillions = 20, 400
	lightestGFLOPs, heaviestGFLOPs    = 0.1, 1500
	smallestCardGB                    = 8
)

func (w Workload) boundedMillions() float64 {
	return min(max(w.ParametersMillions, smallestMillions), largestMillions)
}

func jobPoint(w Workload) []float64 {
	point := []float64{math.Log(w.boundedMillions()) / 1.5, math.Log(min(max(w.GFLOPs, lightestGFLOPs), heaviestGFLOPs)) / 4}
	for _, name := range Families {
		point = append(point, indicator(w.Family == name))
	}
	return point
}

// row describes a setup to the mixed model. usedGB is the memory that the job fills on each GPU.
func (m *Model) row(s Setup, usedGB float64) mixed.Row {
	row := make(mixed.Row, factorCount)
	g, precision := s.GPU, string(s.Precision.speedClass())
	isHalf := indicator(s.Precision != FP32) - 0.5
	roof := math.Log(s.rooflineSeconds() / 0.02)
	usedGB = max(usedGB, smallestCardGB)
	cramped := 16 / usedGB
	count := float64(s.Count)
	more := math.Log(count) / 2
	moreViaHost := more * indicator(g.Link == catalogue.ViaHost)
	generation := s.Suite
	if generation == "" {
		generation = m.generationFor(g)
	}

	row[always] = numbered(1)
	row[roofline] = numbered(baselineConstant, isHalf, roof)
	row[dataSheet] = numbered(roof, math.Log(s.peakTFLOPS()/100), math.Log(g.FP32/30), math.Log(g.BandwidthGBs/1000),
		math.Log(usedGB/32), math.Log(g.Watts/300), (g.Year-2020)/3, cramped-0.5)
	row[smallCard] = numbered(cramped - 0.5)
	row[crowding] = numbered(cramped, cramped*2*more)
	row[scaling] = numbered((count-1)/count, more, more*indicator(g.Link == catalogue.NVLink), moreViaHost,
		more*cramped, more*math.Log(s.peakTFLOPS()/100))
	row[hostLink] = numbered(2 * moreViaHost)
	row[whichGPU] = named(1, g.Name)
	row[likeGPU] = m.likeGPU.Factor(gpuPoint(g))
	row[kernels] = named(1, g.Architecture, generation)
	row[software] = named(1, generation)
	row[softwareScaling] = named(2*more, generation)
	row[machineScaling] = named(2*more, g.Name, s.Suite)
	row[machine] = named(1, g.Name, s.Suite)

	row[half] = numbered(isHalf)
	row[whichPrecision] = named(1, precision)
	row[logSize] = numbered(math.Log(s.Workload.boundedMillions() / 100))
	row[size] = numbered(s.Workload.boundedMillions() / 200)
	row[family] = named(1, s.Workload.Family)
	row[whichJob] = named(1, s.Workload.Name)
	row[whichJobPrecision] = named(1, s.Workload.Name, precision)
	row[likeJob] = m.likeJob.Factor(jobPoint(s.Workload))
	row[likeJobPrecision] = slices.Clone(row[likeJob])
	for i := range row[likeJobPrecision] {
		row[likeJobPrecision][i].Name += "/" + precision
	}
	return row
}

// numbered makes a factor whose features are named by position. Their order is part of the model file's version.
func numbered(values ...float64) []mixed.Feature {
	var factor []mixed.Feature
	for i, value := range values {
		if value != 0 {
			factor = append(factor, mixed.Feature{Name: strconv.Itoa(i), Value: value})
		}
	}
	return factor
}

func named(value float64, parts ...string) []mixed.Feature {
	if value == 0 {
		return nil
	}
	return []mixed.Feature{{Name: strings.Join(parts, "/"), Value: value}}
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
