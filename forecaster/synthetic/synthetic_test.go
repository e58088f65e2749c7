package synthetic

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSharesOfAllKindsSumToOne(t *testing.T) {
	var total float64
	for _, kind := range kinds {
		total += kind.share
	}
	require.InDelta(t, 1, total, 1e-9)
}

func TestSeriesAreSoundAndFollowTheirSeed(t *testing.T) {
	for seed := range uint64(1500) {
		stepMs, n := []int64{1000, 300_000, 3_600_000, 86_400_000}[seed%4], 1+int(seed*7%900)
		series, again := Generate(rand.New(rand.NewPCG(seed, 0)), stepMs, n), Generate(rand.New(rand.NewPCG(seed, 0)), stepMs, n)
		require.Len(t, series.Values, n)
		for i, v := range series.Values {
			if math.IsInf(v, 0) || math.Float64bits(v) != math.Float64bits(again.Values[i]) {
				t.Fatalf("seed %d gave %v and then %v at point %d", seed, v, again.Values[i], i)
			}
		}
		for _, at := range series.Events {
			require.Less(t, at, n)
		}
	}
}
