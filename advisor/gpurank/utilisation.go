package gpurank

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"prism/advisor"
	"prism/advisor/boost"
	"prism/advisor/gpurank/catalogue"
	"prism/advisor/internal/folds"
)

// utilisationModel predicts mean GPU utilisation, in percent, with boosted trees.
type utilisationModel struct {
	// Overhead is the slope of log idleness on [lightness], and the trees learn the rest.
	Overhead float64      `json:"overhead"`
	Trees    *boost.Model `json:"trees"`
	// Peers are the workloads that the trees learned from.
	Peers []Workload `json:"peers"`
	// Trust weighs a new workload's description against the median of its peers. Utilisation hangs on
	// the input pipeline, which a description does not show, so cross-validation sets it.
	Trust float64 `json:"trust"`
	// Offsets holds the corrections from users' measurements, by workload.
	Offsets map[string]float64 `json:"offsets,omitempty"`
	// The margins come from cross-validation over GPUs and over workloads.
	KnownMargin float64 `json:"known_workload_margin"`
	NewMargin   float64 `json:"new_workload_margin"`
}

const (
	innerFolds = 10
	// minKin is the fewest workloads of one family whose median is not at the mercy of an odd one.
	minKin = 3
	// overheadPenalty holds the slope near zero unless some workloads are light.
	overheadPenalty = 0.1
	// With no readings at all, the range spans nearly everything.
	blindUtilisation, blindMargin = 80, 60
	// ceiling lies a little above 100%, so that a fully busy GPU has a logarithm of its idleness.
	ceiling = 103
)

var (
	utilisationOptions = boost.Options{Trees: 200, Depth: 4, Rate: 0.05, L2: 1, MinChildWeight: 5, FeatureShare: 0.5}
	trustChoices       = []float64{0, 0.25, 0.5, 0.75, 1}
)

// The trees learn log idleness, since most runs sit just under 100% and a few far below.
func logIdleness(utilisation float64) float64     { return math.Log(ceiling - utilisation) }
func fromLogIdleness(logIdleness float64) float64 { return ceiling - math.Exp(logIdleness) }

// lightness is large for samples of little work, where a fixed cost on the host leaves the GPU waiting.
func lightness(w Workload) float64 { return 1 / max(w.GFLOPs, lightestGFLOPs) }

func utilisationFeatures(s Setup) []float64 {
	g, w := s.GPU, s.Workload
	return []float64{
		float64(s.Count), g.MemoryGB, g.BandwidthGBs, s.peakTFLOPS(), s.rooflineSeconds(), g.Year,
		indicator(g.Link == catalogue.NVLink), indicator(g.Link == catalogue.ViaHost), indicator(s.Precision != FP32),
		w.ParametersMillions, w.GFLOPs, indicator(w.Family == "rnn"), indicator(w.Family == "transformer"),
	}
}

func withUtilisation(measurements []Measurement) []Measurement {
	return slices.DeleteFunc(slices.Clone(measurements), func(one Measurement) bool { return math.IsNaN(one.Utilisation) })
}

func fitUtilisation(measurements []Measurement) (utilisationModel, error) {
	readings := withUtilisation(measurements)
	u, err := trainUtilisation(readings)
	if err != nil {
		return u, err
	}
	if _, u.KnownMargin, err = crossValidateUtilisation(readings, ByGPU); err != nil {
		return u, err
	}
	u.Trust, u.NewMargin, err = crossValidateUtilisation(readings, ByWorkload)
	return u, err
}

func trainUtilisation(readings []Measurement) (u utilisationModel, err error) {
	if len(readings) == 0 {
		u.Trees = &boost.Model{Features: len(utilisationFeatures(Setup{})), Base: logIdleness(blindUtilisation)}
		return u, nil
	}
	var x [][]float64
	var light, y []float64
	for _, one := range readings {
		x, y = append(x, utilisationFeatures(one.Setup)), append(y, logIdleness(one.Utilisation))
		light = append(light, lightness(one.Workload))
		if !slices.Contains(u.Peers, one.Workload) {
			u.Peers = append(u.Peers, one.Workload)
		}
	}
	if len(u.Peers) >= minKin {
		u.Overhead = max(stat.Covariance(light, y, nil)/(stat.Variance(light, nil)+overheadPenalty), 0)
	}
	floats.AddScaled(y, -u.Overhead, light)
	u.Trees, err = boost.Train(x, y, utilisationOptions)
	return u, err
}

// crossValidateUtilisation returns the trust with the least held-out error, and the margin that goes with it.
func crossValidateUtilisation(readings []Measurement, split Split) (trust, margin float64, err error) {
	misses := map[float64][]float64{}
	for train, held := range folds.Split(folds.Group(readings, split.group), innerFolds) {
		u, err := trainUtilisation(train)
		if err != nil {
			return 0, 0, err
		}
		for _, u.Trust = range trustChoices {
			for _, one := range held {
				misses[u.Trust] = append(misses[u.Trust], math.Abs(u.predict(one.Setup)-one.Utilisation))
			}
		}
	}
	if len(misses) == 0 {
		return 0, blindMargin, nil
	}
	trust = slices.MinFunc(trustChoices, func(a, b float64) int { return cmp.Compare(floats.Sum(misses[a]), floats.Sum(misses[b])) })
	return trust, boost.Quantile(misses[trust], advisor.Coverage), nil
}

func (u utilisationModel) predict(s Setup) float64 {
	idleness := u.Trees.Predict(utilisationFeatures(s))
	if peers := u.standIns(s.Workload); len(peers) > 0 {
		var ofPeers []float64
		for _, peer := range peers {
			standIn := s
			standIn.Workload = peer
			ofPeers = append(ofPeers, u.Trees.Predict(utilisationFeatures(standIn)))
		}
		idleness = u.Trust*idleness + (1-u.Trust)*boost.Median(ofPeers)
	}
	return fromLogIdleness(idleness+u.Overhead*lightness(s.Workload)) + u.Offsets[s.Workload.Name]
}

// standIns returns the workloads that a new one is compared with, and none for one that the trees know.
func (u utilisationModel) standIns(w Workload) []Workload {
	if slices.ContainsFunc(u.Peers, func(peer Workload) bool { return peer.Name == w.Name }) {
		return nil
	}
	kin := slices.DeleteFunc(slices.Clone(u.Peers), func(peer Workload) bool { return peer.Family != w.Family })
	if len(kin) >= minKin {
		return kin
	}
	return u.Peers
}

// utilisation is a prediction moved by offset points, with its range.
func (m *Model) utilisation(s Setup, offset float64) advisor.Estimate {
	u := m.Utilisation
	margin := u.KnownMargin
	if _, corrected := u.Offsets[s.Workload.Name]; !corrected && u.standIns(s.Workload) != nil {
		margin = u.NewMargin
	}
	return advisor.Percentage(u.predict(s)+offset, margin)
}

func (u utilisationModel) extend(measurements []Measurement) utilisationModel {
	offsets := map[string]float64{}
	maps.Copy(offsets, u.Offsets)
	for _, group := range folds.Group(withUtilisation(measurements), ByWorkload.group) {
		offsets[group[0].Workload.Name] += medianOf(group, func(one Measurement) float64 {
			return one.Utilisation - u.predict(one.Setup)
		})
	}
	u.Offsets = offsets
	return u
}

func (u utilisationModel) validate() error {
	if err := u.Trees.Validate(len(utilisationFeatures(Setup{}))); err != nil {
		return fmt.Errorf("damaged model: %w", err)
	}
	return nil
}
