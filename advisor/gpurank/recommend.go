package gpurank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"prism/advisor"
	"prism/advisor/gpurank/catalogue"
)

// Adviser ranks a catalogue's instances with a model. It is safe for concurrent use.
type Adviser struct {
	Model     *Model
	Catalogue *catalogue.Catalogue
	// Now dates the warning about old prices.
	Now func() time.Time
}

// Result is the answer to a [Request].
type Result struct {
	Workload        Workload         `json:"workload"`
	Precision       Precision        `json:"precision"`
	Epochs          float64          `json:"epochs"`
	Recommendations []Recommendation `json:"recommendations"`
	Excluded        []Exclusion      `json:"excluded"`
	Notes           []string         `json:"notes"`
}

// Recommendation is an instance with its place and its predicted figures.
type Recommendation struct {
	Rank           int              `json:"rank"`
	Cloud          string           `json:"cloud"`
	Instance       string           `json:"instance"`
	Region         string           `json:"region"`
	GPU            string           `json:"gpu"`
	GPUCount       int              `json:"gpu_count"`
	USDPerHour     float64          `json:"usd_per_hour"`
	PriceDate      string           `json:"price_date"`
	MemoryNeededGB float64          `json:"memory_needed_gb"`
	EpochSeconds   advisor.Estimate `json:"epoch_seconds"`
	EpochCostUSD   advisor.Estimate `json:"epoch_cost_usd"`
	TotalSeconds   advisor.Estimate `json:"total_seconds"`
	TotalCostUSD   advisor.Estimate `json:"total_cost_usd"`
	UtilisationPct advisor.Estimate `json:"utilisation_pct"`
	Reason         string           `json:"reason"`

	scaling float64
}

// Exclusion is an instance that cannot do the job.
type Exclusion struct {
	Cloud    string `json:"cloud"`
	Instance string `json:"instance"`
	// Cause is memory, precision, budget or deadline.
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
}

// idlePenalty is the exponent on utilisation in the balanced order: of two instances at 95% and 85%,
// the idler must be about 2% cheaper to come first. It is small because idle time is in the cost already.
const idlePenalty = 0.2

// Recommend ranks the instances for a request from [Adviser.ParseRequest].
func (a *Adviser) Recommend(ctx context.Context, r Request) (*Result, error) {
	result := &Result{Workload: r.Workload, Precision: r.Precision, Epochs: r.Epochs,
		Recommendations: []Recommendation{}, Excluded: []Exclusion{}}
	p := newPredictor(a.Model, r)
	for _, instance := range a.Catalogue.Instances {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(r.Clouds) > 0 && !slices.Contains(r.Clouds, instance.Cloud) {
			continue
		}
		candidate := p.predict(instance)
		if !(candidate.TotalCostUSD.Low > 0 && candidate.TotalCostUSD.High < math.MaxFloat32) {
			return nil, fmt.Errorf("the model gives no usable figure for %s; check the description and the model file", instance.Name)
		}
		if cause, reason := obstacle(r, instance, candidate); cause != "" {
			result.Excluded = append(result.Excluded, Exclusion{instance.Cloud, instance.Name, cause, reason})
		} else {
			result.Recommendations = append(result.Recommendations, candidate)
		}
	}
	sortRecommendations(result.Recommendations, r.RankBy)
	if r.Top > 0 {
		result.Recommendations = result.Recommendations[:min(r.Top, len(result.Recommendations))]
	}
	for i := range result.Recommendations {
		result.Recommendations[i].Rank = i + 1
		result.Recommendations[i].Reason = a.reason(r, result.Recommendations[i], result.Recommendations[0])
	}
	result.Notes = a.notes(r, p, result)
	return result, nil
}

func obstacle(r Request, instance catalogue.Instance, c Recommendation) (cause, reason string) {
	switch {
	case c.MemoryNeededGB > instance.GPU.MemoryGB:
		return "memory", fmt.Sprintf("the job needs about %.1f GB on each GPU, and %s has %g", c.MemoryNeededGB, c.GPU, instance.GPU.MemoryGB)
	case r.Precision == BF16 && instance.GPU.TF32 == 0: // Both formats came with Ampere.
		return "precision", c.GPU + " has no bf16"
	case r.BudgetUSD > 0 && c.TotalCostUSD.Value > r.BudgetUSD:
		return "budget", "the run would cost about " + formatDollars(c.TotalCostUSD.Value)
	case r.Deadline > 0 && c.TotalSeconds.Value > r.Deadline.Seconds():
		return "deadline", "the run would take about " + formatSeconds(c.TotalSeconds.Value)
	}
	return "", ""
}

func sortRecommendations(candidates []Recommendation, rankBy string) {
	// Rounding lets equal costs tie, whatever the order in which they were multiplied.
	rounded := func(value float64) float64 { return math.Round(math.Log(value) * 1e9) }
	key := func(c Recommendation) float64 {
		switch rankBy {
		case byCost:
			return 0
		case byTime:
			return rounded(c.EpochSeconds.Value)
		case byUtilisation:
			return -c.UtilisationPct.Value
		}
		return rounded(c.EpochCostUSD.Value / math.Pow(max(c.UtilisationPct.Value, 1), idlePenalty))
	}
	slices.SortStableFunc(candidates, func(a, b Recommendation) int {
		return cmp.Or(
			cmp.Compare(key(a), key(b)),
			cmp.Compare(rounded(a.EpochCostUSD.Value), rounded(b.EpochCostUSD.Value)),
			cmp.Compare(a.Cloud, b.Cloud),
			cmp.Compare(a.Instance, b.Instance))
	})
}

// predictor answers one request. Many instances share a GPU model and count, so it remembers those.
type predictor struct {
	model             *Model
	request           Request
	anchor            anchor
	utilisationOffset float64
	bySetup           map[Setup]Recommendation
}

func newPredictor(m *Model, r Request) *predictor {
	p := &predictor{model: m, request: r, bySetup: map[Setup]Recommendation{}}
	if r.Run != nil {
		setup := p.setup(r.Run.GPU, r.Run.Count)
		p.anchor = anchorAt(m.speedFor(r, setup), r.Run.Throughput)
		if r.Run.Utilisation > 0 {
			p.utilisationOffset = r.Run.Utilisation - m.Utilisation.predict(setup)
		}
	}
	return p
}

func (p *predictor) setup(gpu catalogue.GPU, count int) Setup {
	return Setup{Workload: p.request.Workload, Precision: p.request.Precision, GPU: gpu, Count: count}
}

func (p *predictor) predict(instance catalogue.Instance) Recommendation {
	r, setup := p.request, p.setup(instance.GPU, instance.Count)
	c, remembered := p.bySetup[setup]
	if !remembered {
		speed, working := p.model.speedFor(r, setup), 1-r.IOShare
		c = Recommendation{
			GPU:            instance.GPU.Name,
			GPUCount:       instance.Count,
			MemoryNeededGB: p.model.neededGB(r, instance.Count),
			EpochSeconds:   p.model.secondsPerSample(speed, p.anchor).Times(r.Workload.SamplesPerEpoch / working),
			UtilisationPct: p.model.utilisation(setup, p.utilisationOffset).Times(working),
			scaling:        speed.scaling,
		}
		p.bySetup[setup] = c
	}
	c.Cloud, c.Instance, c.Region = instance.Cloud, instance.Name, instance.Region
	c.USDPerHour, c.PriceDate = instance.USDPerHour, instance.PriceDate
	c.EpochCostUSD = c.EpochSeconds.Times(instance.USDPerHour / 3600)
	c.TotalSeconds, c.TotalCostUSD = c.EpochSeconds.Times(r.Epochs), c.EpochCostUSD.Times(r.Epochs)
	return c
}
