// Package mixed fits a linear mixed-effects model: a sum of terms whose weights have a Gaussian prior,
// one scale per term. The scales are learned from the training rows by maximising their evidence
// (MacKay 1992), so there is no penalty to tune, and the noise is heavy-tailed.
package mixed

import "math"

// Feature is one named input.
type Feature struct {
	Name  string
	Value float64
}

// Row holds the factors of one case. A factor is a sparse vector, such as "which GPU" or "its specifications".
type Row [][]Feature

// Term has one weight for each pair of a feature of the factor Left and one of the factor Right.
type Term struct {
	Name        string
	Left, Right int
	// Scale is the prior standard deviation of the weights, before anything is learned.
	Scale float64
}

// Model is the fitted terms.
type Model struct {
	// Scales holds each term's prior standard deviation.
	Scales map[string]float64 `json:"scales"`
	// Weights is indexed by term, left feature and right feature.
	Weights map[string]map[string]map[string]float64 `json:"weights"`
	// Noise is the typical standard deviation of a row around the sum of the terms.
	Noise float64 `json:"noise"`
}

// Unknown is the part of a prediction that training says nothing about: for each weight that no
// training row touched, how far one prior standard deviation of it would move the prediction.
type Unknown map[[3]string]float64

// Predict sums the terms for a row.
func (m *Model) Predict(terms []Term, row Row) (float64, Unknown) {
	sum, unknown := 0.0, Unknown{}
	for _, term := range terms {
		for _, left := range row[term.Left] {
			weights := m.Weights[term.Name][left.Name]
			for _, right := range row[term.Right] {
				if weight, seen := weights[right.Name]; seen {
					sum += weight * left.Value * right.Value
				} else {
					unknown[[3]string{term.Name, left.Name, right.Name}] = m.Scales[term.Name] * left.Value * right.Value
				}
			}
		}
	}
	return sum, unknown
}

// Spread is the standard deviation of a prediction less another, of which the outcome is known.
// What the two have in common cancels. With a nil other it is the prediction's own.
func (m *Model) Spread(unknown, other Unknown) float64 {
	// Whole millionths add up the same in any order, which keeps results repeatable.
	const unit = 1e-6
	var sum int64
	for key, value := range unknown {
		sum += int64((value - other[key]) * (value - other[key]) / unit)
	}
	for key, value := range other {
		if _, shared := unknown[key]; !shared {
			sum += int64(value * value / unit)
		}
	}
	return math.Sqrt(float64(sum)*unit + m.Noise*m.Noise)
}

// Plus returns a model with m's scales whose predictions are the sum of both models'.
func (m *Model) Plus(other *Model) *Model {
	sum := &Model{Scales: m.Scales, Noise: m.Noise}
	for _, model := range []*Model{m, other} {
		for term, byLeft := range model.Weights {
			for left, byRight := range byLeft {
				for right, weight := range byRight {
					sum.Add(term, left, right, weight)
				}
			}
		}
	}
	return sum
}

// Add changes one weight. Five decimals are kept, which is all that the data can support.
func (m *Model) Add(term, left, right string, amount float64) {
	if m.Weights == nil {
		m.Weights = map[string]map[string]map[string]float64{}
	}
	if m.Weights[term] == nil {
		m.Weights[term] = map[string]map[string]float64{}
	}
	if m.Weights[term][left] == nil {
		m.Weights[term][left] = map[string]float64{}
	}
	weights := m.Weights[term][left]
	weights[right] = math.Round((weights[right]+amount)*1e5) / 1e5
}
