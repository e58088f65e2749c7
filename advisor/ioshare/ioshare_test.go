package ioshare

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func trueShare(threads, megabytes int) float64 {
	reading := float64(megabytes) / float64(threads)
	return 100 * reading / (reading + 20)
}

// gridRuns measures a grid with two profilers, of which the second reads 3 points high and records a setting of its own.
func gridRuns(t *testing.T) []Run {
	random := rand.New(rand.NewPCG(7, 8))
	text := "workload,profiler,threads,sample_mb,colour,processes,measured_leak,io_share_pct\n"
	for threads := 1; threads <= 8; threads++ {
		for _, megabytes := range []int{4, 8, 12, 16, 24, 32} {
			share, colour := trueShare(threads, megabytes), []string{"red", "blue"}[random.IntN(2)]
			text += fmt.Sprintf("a,first,%d,%d,%s,,%[4]g,%[4]g\n", threads, megabytes, colour, share+0.2*random.NormFloat64())
			text += fmt.Sprintf("a,second,%d,%d,%s,1,%[4]g,%[4]g\n", threads, megabytes, colour, share+3)
		}
	}
	runs, err := ReadRuns(strings.NewReader(text), ReadOptions{})
	require.NoError(t, err)
	return runs
}

func predict(m *Model, extrapolate bool, settings map[string]string) (Prediction, error) {
	run, err := m.ParseRun(settings)
	if err != nil {
		return Prediction{}, err
	}
	return m.Predict(run, extrapolate)
}

func TestTrainAndPredict(t *testing.T) {
	_, err := OfOneProfiler(gridRuns(t), "")
	require.ErrorContains(t, err, "choose one with --profiler")
	runs, err := OfOneProfiler(gridRuns(t), "First")
	require.NoError(t, err)
	trained, err := Train(t.Context(), runs)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, trained.Write(&file))
	model, err := ReadModel(&file)
	require.NoError(t, err)

	require.ElementsMatch(t, []string{"threads", "sample_mb"}, []string{model.Importance[0].Setting, model.Importance[1].Setting})
	p, err := predict(model, false, map[string]string{"Threads": "2", "sample mb": "17"})
	require.NoError(t, err)
	require.InDelta(t, trueShare(2, 17), p.SharePct.Value, 3)
	require.Less(t, p.SharePct.Low, p.SharePct.Value)
	require.Equal(t, "threads", p.Influences[0].Setting)
	require.Positive(t, p.Influences[0].Points)
	require.Contains(t, p.Notes[0], "colour=")

	for _, c := range []struct{ name, value, want string }{
		{"threads", "64", "threads is 64, and the runs had 1 to 8"},
		{"colour", "green", "the runs had blue, red"},
		{"threads", "many", "not a plain number"},
		{"measured_leak", "3", "knows no setting"},
		{"workload", "b", `cannot predict "b"`},
	} {
		_, err := predict(model, false, map[string]string{c.name: c.value})
		require.ErrorContains(t, err, c.want)
	}
	p, err = predict(model, true, map[string]string{"threads": "64"})
	require.NoError(t, err)
	require.True(t, p.Extrapolated)
}

func TestEvaluateAcrossProfilers(t *testing.T) {
	scores, err := Evaluate(t.Context(), gridRuns(t), EvaluateOptions{TrainProfiler: "first"})
	require.NoError(t, err)
	require.Len(t, scores, 3)
	own, across, seen := scores[0], scores[1], scores[2]
	require.Equal(t, []string{"first", "second", "nothing"}, []string{own.TestedOn, across.TestedOn, seen.HeldOut})
	require.Less(t, own.Error, own.BaselineError/3)
	require.InDelta(t, own.Bias-3, across.Bias, 0.1, "both profilers' runs of a configuration are held out together")
	require.InDelta(t, -3, seen.Bias, 0.3)
	require.Zero(t, seen.Extrapolated)
}

func TestRepeatsDoNotLeakIntoTheirOwnTest(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	text := "knob,io_share_pct\n"
	for knob := range 30 {
		text += strings.Repeat(fmt.Sprintf("%d,%g\n", knob, 50*random.Float64()), 3)
	}
	runs, err := ReadRuns(strings.NewReader(text), ReadOptions{})
	require.NoError(t, err)
	scores, err := Evaluate(t.Context(), runs, EvaluateOptions{})
	require.NoError(t, err)
	require.Greater(t, scores[0].Error, 0.8*scores[0].BaselineError, "pure noise cannot be predicted")
}

func TestShippedModel(t *testing.T) {
	model, err := Shipped()
	require.NoError(t, err)
	for _, w := range model.Workloads {
		p, err := predict(model, false, map[string]string{"workload": w.Name, "accelerator": "A100"})
		require.NoError(t, err)
		require.InDelta(t, w.MedianPct, p.SharePct.Value, 4)
		require.Contains(t, p.Notes, model.Caveat)
	}
	p, err := predict(model, false, map[string]string{"workload": "unet3d", "accelerator": "a100"})
	require.NoError(t, err)
	require.Contains(t, p.Notes[0], "compute_time_s=0.636", "an accelerator brings its own time per batch")

	_, err = predict(model, false, map[string]string{"workload": "unet3d", "accelerators": "400", "hosts": "1"})
	require.ErrorIs(t, err, ErrOutside, "each is within its range, but no host had so many")
}

const savedRuns = "Storage tests\r\n\r\nRun;Workload;Read Threads;Transfer size;Notes;I/O share\r\n;;;B;;[%]\r\nr1;ＵNet3D.;4;1 MiB;slow day;12,5%\r\nr2;unet3d;;4096;;\r\n"

func TestRunsAsASpreadsheetSavesThem(t *testing.T) {
	runs, err := ReadRuns(strings.NewReader(savedRuns), ReadOptions{})
	require.NoError(t, err)
	require.Equal(t, Run{
		Name: "r1", Workload: "unet3d", SharePct: 12.5, Labels: map[string]string{},
		Config: Config{"read_threads": {Number: 4}, "transfer_size": {Number: 1 << 20}},
	}, runs[0])
	require.Equal(t, Config{"read_threads": nil, "transfer_size": {Number: 4096}}, runs[1].Config)
}

func TestFaultyRuns(t *testing.T) {
	for text, want := range map[string]string{
		"a,io_share_pct\n":                 "no runs",
		"a,io_share_pct\n1,120\n":          "120 is not between 0 and 100",
		"a,io_share\n1,0.2\n2,0.4\n":       "fractions or percentages",
		"a,io_share_pct\n1,2\n2,2\nx,2\n":  `line 4, column "a"`,
		"a,io_share_pct\nms,%\n1,2\n2,2\n": `line 2, column`,
		"a,A,io_share_pct\n1,2,3\n":        "two columns",
		"a,share\n1,2\n":                   "no run has a share",
		"a,io_share_pct\n1,2\n1,3\n2,3\n":  "2 distinct configurations",
	} {
		runs, err := ReadRuns(strings.NewReader(text), ReadOptions{})
		if err == nil {
			_, err = Train(t.Context(), runs)
		}
		require.ErrorContains(t, err, want, text)
	}
}

func FuzzReaders(f *testing.F) {
	f.Add(savedRuns)
	f.Add("a,b,io_share_pct\n1,x,2\n2,y,3\n3,x,5\n0,,1\n-5,y,9\n")
	f.Add(`{"kind":"prism ioshare model","version":1,"model":{"workloads":[{"name":"a","settings":[{"name":"s","typical":2}]}],
		"features":[{"setting":"s","relative":true}],"trees":{"features":1}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if model, err := ReadModel(strings.NewReader(text)); err == nil {
			_, _ = predict(model, true, nil)
		}
		runs, err := ReadRuns(strings.NewReader(text), ReadOptions{})
		if err != nil || len(runs) > 20 {
			return
		}
		if model, err := Train(t.Context(), runs); err == nil {
			p, err := model.Predict(WithShare(runs)[0], true)
			require.NoError(t, err)
			require.InDelta(t, 50, p.SharePct.Value, 50)
		}
	})
}
