package mixed

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

var testTerms = []Term{
	{Name: "slope", Left: 0, Right: 1, Scale: 1},
	{Name: "group", Left: 0, Right: 2, Scale: 0.2},
	{Name: "group*slope", Left: 1, Right: 2, Scale: 0.2},
}

func testRow(x float64, group int) Row {
	return Row{{{"", 1}}, {{"x", x}}, {{strconv.Itoa(group), 1}}}
}

func TestWithoutRevisionsItIsRidgeRegression(t *testing.T) {
	model, err := Fit(t.Context(), []Term{{Name: "slope", Left: 0, Right: 1, Scale: 0.05}},
		[]Row{testRow(1, 0), testRow(2, 0)}, []float64{3, 6}, 0)
	require.NoError(t, err)
	// The prior and the noise have one scale, so the penalty is 1: (1*3 + 2*6) / (1 + 4 + 1).
	require.InDelta(t, 2.5, model.Weights["slope"][""]["x"], 1e-5)
}

func TestLearnsScalesAndShrugsOffOutliers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []Row
	var y, levels []float64
	for group := range 40 {
		levels = append(levels, 0.6*random.NormFloat64())
		for range 8 {
			x := random.NormFloat64()
			rows, y = append(rows, testRow(x, group)), append(y, 2*x+levels[group]+0.03*random.NormFloat64())
		}
	}
	y[0] += 3
	model, err := Fit(t.Context(), testTerms, rows, y, 10)
	require.NoError(t, err)
	require.InDelta(t, 0.6, model.Scales["group"], 0.15)
	require.Less(t, model.Scales["group*slope"], 0.07, "the groups share one slope")

	known, unknown := model.Predict(testTerms, testRow(1, 0))
	require.InDelta(t, 2+levels[0], known, 0.1)
	require.Empty(t, unknown)

	_, first := model.Predict(testTerms, testRow(1, 99))
	_, second := model.Predict(testTerms, testRow(2, 99))
	require.InDelta(t, 0.6, model.Spread(first, nil), 0.15)
	require.Less(t, model.Spread(second, first), 0.1, "one outcome settles the new group's level")
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Fit(ctx, testTerms, []Row{testRow(1, 0)}, []float64{1}, 3)
	require.ErrorIs(t, err, context.Canceled)
}

func TestLikenessFollowsTheBell(t *testing.T) {
	likeness := NewLikeness([][]float64{{0}, {1}, {1}, {3}})
	dot := func(a, b float64) (sum float64) {
		for _, f := range likeness.Factor([]float64{a}) {
			for _, g := range likeness.Factor([]float64{b}) {
				if f.Name == g.Name {
					sum += f.Value * g.Value
				}
			}
		}
		return sum
	}
	for _, x := range []float64{0, 0.4, 2, 9} {
		require.InDelta(t, 1, dot(x, x), 0.02)
		require.InDelta(t, math.Exp(-(x-1)*(x-1)/2), dot(x, 1), 0.02)
	}
}
