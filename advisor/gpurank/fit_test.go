package gpurank

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"prism/advisor/gpurank/catalogue"
)

// madeUpBenchmarks follow a law that the model does not have built in, with prices that keep the race close.
func madeUpBenchmarks() (measurements []Measurement, lists []Candidate) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 6 {
		w := Workload{Name: fmt.Sprint("job", i), Family: Families[i%3], ParametersMillions: 30 + 60*float64(i), GFLOPs: 5 * float64(i+1)}
		efficiency := math.Exp(0.5 * random.NormFloat64())
		for j, name := range []string{"T4", "V100", "A10", "A100", "A100-80GB", "L40S", "H100", "RTX3090"} {
			gpu, _ := catalogue.KnownGPUs().Find(name, "")
			for _, count := range []int{1, 4} {
				law := math.Sqrt(gpu.BandwidthGBs*gpu.FP16) * math.Pow(float64(count), 0.9)
				one := Measurement{
					Setup: Setup{Workload: w, Precision: FP16, GPU: gpu, Count: count}, ID: fmt.Sprint(len(measurements)),
					Throughput:  efficiency * law / w.GFLOPs * math.Exp(0.02*random.NormFloat64()),
					Utilisation: 98 - 5*float64(count), Batch: math.NaN(), PeakGB: math.NaN(),
				}
				measurements = append(measurements, one)
				lists = append(lists, Candidate{List: w.Name, Instance: one.ID, MeasurementID: one.ID, USDPerHour: law * float64(4+(i+j)%8)})
			}
		}
	}
	return measurements, lists
}

func TestEvaluationOnAKnownLaw(t *testing.T) {
	measurements, lists := madeUpBenchmarks()
	e, err := Evaluate(t.Context(), measurements, lists, ByWorkload, func() {})
	require.NoError(t, err)
	require.Greater(t, e.CostError, 0.15, "a hidden workload's efficiency cannot be known")
	require.Less(t, e.CalibratedCostError, 0.05)
	require.Less(t, e.UtilisationError, 1.0)
	require.Greater(t, e.Rankings[1].NDCG, 0.99)

	e, err = Evaluate(t.Context(), measurements, nil, ByChip, func() {})
	require.NoError(t, err)
	require.Less(t, e.CostError, 0.1)

	_, err = Evaluate(t.Context(), measurements, []Candidate{{List: "l", MeasurementID: "none"}}, ByWorkload, func() {})
	require.ErrorContains(t, err, "which no measurement has")
}

func TestScoresOfAWrongOrder(t *testing.T) {
	byID := map[string]heldOut{}
	var list []Candidate
	for i, throughput := range []float64{1, 2} { // The first is predicted cheaper, and costs twice as much.
		p := heldOut{Measurement: Measurement{Throughput: throughput}}
		p.seconds.Value = float64(i + 1)
		byID[fmt.Sprint(i)] = p
		list = append(list, Candidate{MeasurementID: fmt.Sprint(i), USDPerHour: 1})
	}
	score := scoreOrder(list, byID, byCost)
	require.InDelta(t, (0.5+1/math.Log2(3))/(1+0.5/math.Log2(3)), score.NDCG, 1e-12)
	require.InDelta(t, 1, score.Regret, 1e-12)
	require.Zero(t, score.Hits)
}

const ownMeasurements = `workload,gpu,gpus,precision,throughput,utilisation,family,params_millions,gflops,samples
ours,A100,1,amp,100,60%,cnn,50,80,360000
ours,A100,1,amp,100,60%,,,,
ours,NVIDIA H100,8,bf16,1200,,,,,
`

func TestExtendLearnsOwnWorkloadAndKeepsTheRest(t *testing.T) {
	shipped := testAdviser(t)
	before := shipped.ask(t, "workload=resnet50")
	measurements, err := ReadMeasurements(strings.NewReader(ownMeasurements), catalogue.KnownGPUs(), shipped.Model.Workloads)
	require.NoError(t, err)
	model, err := shipped.Model.Extend(t.Context(), measurements)
	require.NoError(t, err)

	var file bytes.Buffer
	require.NoError(t, model.Write(&file))
	extended := testAdviser(t)
	extended.Model, err = ReadModel(&file)
	require.NoError(t, err)

	ours := extended.ask(t, "workload=ours")
	require.InEpsilon(t, 3600, ours.of(t, "a2-highgpu-1g").EpochSeconds.Value, 0.03)
	require.InEpsilon(t, 300, ours.of(t, "p5.48xlarge").EpochSeconds.Value, 0.03)
	require.InDelta(t, 60, ours.of(t, "a2-highgpu-1g").UtilisationPct.Value, 0.01)
	require.InEpsilon(t, before.of(t, "p5.4xlarge").EpochSeconds.Value,
		extended.ask(t, "workload=resnet50").of(t, "p5.4xlarge").EpochSeconds.Value, 0.05)
	require.Equal(t, before, shipped.ask(t, "workload=resnet50"))

	_, err = Fit(t.Context(), measurements)
	require.ErrorContains(t, err, "2 distinct setups are too few")
}

func TestFaultyMeasurements(t *testing.T) {
	const header = "workload,gpu,gpu_count,precision,throughput\n"
	for row, want := range map[string]string{
		"":                  "no measurements",
		"new,T4,1,fp16,5":   `"new" is new; describe it`,
		"ssd,T5,1,fp16,5":   `no data sheet for "T5"`,
		"ssd,T4,1.5,fp16,5": "not a whole number",
		"ssd,T4,1,fp16,0":   "not between",
		"ssd,T4,1,fp16,":    `line 2, column "throughput": a number is needed`,
	} {
		_, err := ReadMeasurements(strings.NewReader(header+row), catalogue.KnownGPUs(), testAdviser(t).Model.Workloads)
		require.ErrorContains(t, err, want, row)
	}
}

func TestFaultyModelFiles(t *testing.T) {
	for text, want := range map[string]string{
		string(shippedModel[:500]):                                "cut short",
		`{"kind":"prism ioshare model","version":1}`:              "its kind is",
		`{"kind":"prism recommend model","version":9}`:            "has version 9",
		`{"kind":"prism recommend model","version":1,"model":{}}`: "damaged model",
	} {
		_, err := ReadModel(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func FuzzReaders(f *testing.F) {
	f.Add(ownMeasurements)
	f.Add("list_id,cloud,instance,usd_per_hour,row_id\na,b,c,1,1\n")
	f.Add(`{"kind":"prism recommend model","version":1,"model":{"speed":{},"gpu_landmarks":[[0,0,0,0,0,0,0]],
		"job_landmarks":[[0,0,0,0,0]],"utilisation":{"trees":{"features":13}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ReadCandidates(strings.NewReader(text))
		_, _ = ReadWorkloads(strings.NewReader(text))
		if model, err := ReadModel(strings.NewReader(text)); err == nil {
			model.speed(Setup{GPU: catalogue.KnownGPUs()[0], Count: 2}, 10)
		}
		if measurements, err := ReadMeasurements(strings.NewReader(text), catalogue.KnownGPUs(), nil); err == nil {
			for _, one := range measurements {
				require.True(t, one.Workload.isValid() && one.Throughput > 0 && one.Count > 0)
			}
		}
	})
}
