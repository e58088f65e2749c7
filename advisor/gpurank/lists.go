package gpurank

import (
	"fmt"
	"io"
	"math"
	"slices"

	"prism/advisor/internal/folds"
	"prism/advisor/internal/sheet"
)

// Candidate is an entry of a list to be ranked: a priced instance, joined to a measurement by its ID.
type Candidate struct {
	List, Market, Cloud, Instance, MeasurementID string
	USDPerHour                                   float64
}

// ReadCandidates reads a table of lists.
func ReadCandidates(src io.Reader) ([]Candidate, error) {
	var (
		list, market    = sheet.Needed("list_id"), sheet.Named("market")
		cloud, instance = sheet.Needed("cloud"), sheet.Needed("instance")
		price, id       = sheet.Needed("usd_per_hour"), sheet.Needed("row_id")
	)
	s, err := sheet.Open(src, list, market, cloud, instance, price, id)
	if err != nil {
		return nil, err
	}
	var candidates []Candidate
	for s.Scan() {
		candidates = append(candidates, Candidate{
			List: s.Name(list), Market: s.Text(market), Cloud: s.Name(cloud), Instance: s.Name(instance),
			MeasurementID: s.Name(id), USDPerHour: s.Value(price, 1e-6, 1e5),
		})
	}
	return candidates, s.Err()
}

// RankingScore is the mean quality of an order over lists, judged by true cost alone.
type RankingScore struct {
	RankBy string
	// Market is empty for all lists together.
	Market string
	Lists  int
	// NDCG is at depth five, with the list's lowest cost over an instance's cost as relevance.
	NDCG float64
	// Regret is what the first pick costs beyond the best, as a fraction. Hits counts lists with none.
	Regret float64
	Hits   int
}

func scoreLists(candidates []Candidate, byID map[string]heldOut) ([]RankingScore, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	for _, c := range candidates {
		if _, found := byID[c.MeasurementID]; !found {
			return nil, fmt.Errorf("list %.60q names row_id %.40q, which no measurement has", c.List, c.MeasurementID)
		}
	}
	scores := []RankingScore{scoreOrder(candidates, byID, byBalance), scoreOrder(candidates, byID, byCost)}
	if markets := folds.Group(candidates, func(c Candidate) string { return c.Market }); len(markets) > 1 {
		for _, market := range markets {
			score := scoreOrder(market, byID, byCost)
			score.Market = market[0].Market
			scores = append(scores, score)
		}
	}
	return scores, nil
}

func scoreOrder(candidates []Candidate, byID map[string]heldOut, rankBy string) RankingScore {
	lists := folds.Group(candidates, func(c Candidate) string { return c.List })
	score := RankingScore{RankBy: rankBy, Lists: len(lists)}
	for _, list := range lists {
		costs := trueCostsAsRanked(list, byID, rankBy)
		regret := costs[0]/slices.Min(costs) - 1
		score.NDCG += discountedGain(costs) / discountedGain(slices.Sorted(slices.Values(costs))) / float64(len(lists))
		score.Regret += regret / float64(len(lists))
		score.Hits += int(indicator(regret == 0))
	}
	return score
}

func trueCostsAsRanked(list []Candidate, byID map[string]heldOut, rankBy string) []float64 {
	var ranked []Recommendation
	for i, c := range list {
		p := byID[c.MeasurementID]
		// Rank carries the position in the list through the sort.
		ranked = append(ranked, Recommendation{
			Rank: i, Cloud: c.Cloud, Instance: c.Instance, EpochCostUSD: p.seconds.Times(c.USDPerHour), UtilisationPct: p.utilisation,
		})
	}
	sortRecommendations(ranked, rankBy)
	var costs []float64
	for _, r := range ranked {
		costs = append(costs, list[r.Rank].USDPerHour/byID[list[r.Rank].MeasurementID].Throughput)
	}
	return costs
}

// discountedGain leaves out the relevance's numerator, which cancels in the ratio.
func discountedGain(costs []float64) float64 {
	const depth = 5
	gain := 0.0
	for i, cost := range costs[:min(depth, len(costs))] {
		gain += 1 / cost / math.Log2(float64(i+2))
	}
	return gain
}
