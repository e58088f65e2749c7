package gpurank

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"prism/advisor/boost"
	"prism/advisor/internal/folds"
	"prism/advisor/internal/mixed"
)

const (
	// revisions of the terms' scales; they have settled by then.
	revisions = 5
	// maxSetups bounds a fit, whose time grows with the cube of the distinct setups, to a few minutes.
	maxSetups = 6000
	// maxKinds bounds the distinct workloads, and the distinct GPUs, of a fit.
	maxKinds = 200
	// minSetups is the fewest from which a model can start afresh.
	minSetups = 20
)

// Fit learns a model from the measurements alone.
func Fit(ctx context.Context, measurements []Measurement) (*Model, error) {
	measurements, err := mergeRepeats(measurements)
	if err != nil {
		return nil, err
	}
	if len(measurements) < minSetups {
		return nil, fmt.Errorf("%d distinct setups are too few to start afresh, which takes %d; extend an existing model instead",
			len(measurements), minSetups)
	}
	m := &Model{Generations: map[string]string{}}
	for _, one := range measurements {
		if !m.knows(one.Workload) {
			m.JobLandmarks = append(m.JobLandmarks, jobPoint(one.Workload))
		}
		if !slices.Contains(m.GPUs, one.GPU.Name) {
			m.GPULandmarks = append(m.GPULandmarks, gpuPoint(one.GPU))
		}
		m.enrol(one.Setup)
		m.Generations[one.GPU.Architecture] = max(m.Generations[one.GPU.Architecture], one.Suite)
	}
	m.prepare()

	rows, slowness := m.trainingSet(measurements)
	if m.Speed, err = mixed.Fit(ctx, m.terms, rows, slowness, revisions); err != nil {
		return nil, err
	}
	for _, t := range terms {
		if t.reach == incidental {
			delete(m.Speed.Weights, t.name)
		}
	}
	centreLevelsOnMedian(m.Speed)
	m.GBPerBatchItem = fitBatchMemory(nil, measurements)
	m.Utilisation, err = fitUtilisation(measurements)
	return m, err
}

// centreLevelsOnMedian gives a new workload the efficiency of the median known one, not of the mean,
// because a few workloads use a GPU far worse than the rest. Known workloads are unaffected.
func centreLevelsOnMedian(speed *mixed.Model) {
	constant := numbered(1)[0].Name
	levels := speed.Weights[levelTerm][constant]
	median := boost.Median(slices.Collect(maps.Values(levels)))
	for name := range levels {
		speed.Add(levelTerm, constant, name, -median)
	}
	speed.Add(baselineTerm, constant, constant, median/baselineConstant)
}

// Extend returns the model corrected by more measurements, of which one is enough. They move what is
// particular to their workloads and GPUs, and leave the general laws alone.
func (m *Model) Extend(ctx context.Context, measurements []Measurement) (*Model, error) {
	measurements = slices.Clone(measurements)
	for i := range measurements {
		measurements[i].Suite = "" // They are to count for the machines that get recommended.
	}
	measurements, err := mergeRepeats(measurements)
	if err != nil {
		return nil, err
	}
	extended := *m
	extended.Workloads, extended.GPUs = slices.Clone(m.Workloads), slices.Clone(m.GPUs)
	rows, residuals := m.trainingSet(measurements)
	for i, one := range measurements {
		predicted, _ := m.Speed.Predict(m.terms, rows[i])
		residuals[i] -= predicted
		extended.enrol(one.Setup)
	}
	var free []mixed.Term
	for i, t := range m.terms {
		if terms[i].reach != general {
			t.Scale = m.Speed.Scales[t.Name]
			free = append(free, t)
		}
	}
	correction, err := mixed.Fit(ctx, free, rows, residuals, 0)
	if err != nil {
		return nil, err
	}
	extended.Speed = m.Speed.Plus(correction)
	extended.GBPerBatchItem = fitBatchMemory(m.GBPerBatchItem, measurements)
	extended.Utilisation = m.Utilisation.extend(measurements)
	return &extended, nil
}

func (m *Model) enrol(s Setup) {
	if i := slices.IndexFunc(m.Workloads, func(w Workload) bool { return w.Name == s.Workload.Name }); i >= 0 {
		m.Workloads[i] = s.Workload // The weights will fit this description, if it is a new one.
	} else {
		m.Workloads = append(m.Workloads, s.Workload)
	}
	if !slices.Contains(m.GPUs, s.GPU.Name) {
		m.GPUs = append(m.GPUs, s.GPU.Name)
	}
}

func (m *Model) trainingSet(measurements []Measurement) (rows []mixed.Row, logSlowness []float64) {
	for _, one := range measurements {
		rows = append(rows, m.row(one.Setup, one.GPU.MemoryGB))
		logSlowness = append(logSlowness, one.logSlowness(one.Throughput))
	}
	return rows, logSlowness
}

// mergeRepeats leaves one measurement for each setup, with the medians of its repeats.
func mergeRepeats(measurements []Measurement) ([]Measurement, error) {
	var merged []Measurement
	workloads, gpus := map[string]bool{}, map[string]bool{}
	for _, repeats := range folds.Group(measurements, func(one Measurement) Setup { return one.Setup }) {
		merged = append(merged, Measurement{
			Setup:       repeats[0].Setup,
			Throughput:  medianOf(repeats, func(one Measurement) float64 { return one.Throughput }),
			Utilisation: medianOf(repeats, func(one Measurement) float64 { return one.Utilisation }),
			Batch:       medianOf(repeats, func(one Measurement) float64 { return one.Batch }),
			PeakGB:      medianOf(repeats, func(one Measurement) float64 { return one.PeakGB }),
		})
		workloads[repeats[0].Workload.Name], gpus[repeats[0].GPU.Name] = true, true
	}
	if len(merged) == 0 {
		return nil, errors.New("there are no measurements")
	}
	if len(merged) > maxSetups || len(workloads) > maxKinds || len(gpus) > maxKinds {
		return nil, fmt.Errorf("%d distinct setups of %d workloads and %d GPUs; one fit takes up to %d setups, and %d of each kind",
			len(merged), len(workloads), len(gpus), maxSetups, maxKinds)
	}
	return merged, nil
}
