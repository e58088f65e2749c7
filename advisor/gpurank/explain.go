package gpurank

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"prism/advisor/internal/folds"
	"prism/internal/output"
)

// reason says why c stands where it does, beside the first place.
func (a *Adviser) reason(r Request, c, first Recommendation) string {
	var parts []string
	if c.Rank == 1 {
		parts = append(parts, map[string]string{
			byBalance:     "lowest cost, counting idle GPUs",
			byCost:        "lowest cost",
			byTime:        "shortest epoch",
			byUtilisation: "busiest GPUs",
		}[r.RankBy])
	} else {
		parts = append(parts, fmt.Sprintf("%.2fx the speed of #1 at %.2fx its price",
			first.EpochSeconds.Value/c.EpochSeconds.Value, c.USDPerHour/first.USDPerHour))
	}
	if idler := first.UtilisationPct.Value - c.UtilisationPct.Value; idler >= 3 || idler > 0 && c.EpochCostUSD.Value < first.EpochCostUSD.Value {
		parts = append(parts, fmt.Sprintf("%.0f points idler", math.Ceil(idler)))
	}
	if c.scaling < 0.9 {
		parts = append(parts, fmt.Sprintf("scales at %.0f%%", 100*c.scaling))
	}
	if !slices.Contains(a.Model.GPUs, c.GPU) {
		parts = append(parts, "GPU never measured")
	}
	if r.BudgetUSD > 0 && c.TotalCostUSD.High > r.BudgetUSD {
		parts = append(parts, "may pass the budget")
	}
	if r.Deadline > 0 && c.TotalSeconds.High > r.Deadline.Seconds() {
		parts = append(parts, "may miss the deadline")
	}
	return strings.Join(parts, "; ")
}

// suspectRatio is how far a run may be from its prediction before a slip in units is the likelier cause.
const suspectRatio = 10

// notes says what was left out, and what limits trust in the result.
func (a *Adviser) notes(r Request, p *predictor, result *Result) []string {
	notes := append([]string{}, a.Catalogue.Notes...)
	add := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	w := r.Workload

	if len(result.Recommendations) == 0 {
		add("No instance can do the job.")
	}
	for _, group := range folds.Group(result.Excluded, func(e Exclusion) string { return e.Cause }) {
		add("Left out for %s: %s/%s (%s)%s.", group[0].Cause, group[0].Cloud, group[0].Instance, group[0].Reason, andMore(len(group)-1))
		if group[0].Cause == "memory" && len(result.Recommendations) == 0 && !r.Sharded {
			add("A smaller batch, or sharded state, needs less memory.")
		}
	}
	if r.Run != nil {
		ratio := math.Exp(p.anchor.logRatio)
		add("Calibrated on %dx %s at %s samples/s, %.3g times the predicted speed.",
			r.Run.Count, r.Run.GPU.Name, output.Number(r.Run.Throughput), ratio)
		if ratio > suspectRatio || ratio < 1.0/suspectRatio {
			add("That is far off: check that the throughput counts each %s, over all GPUs.", w.Unit)
		}
	} else if !a.Model.knows(w) {
		add("This workload was never measured, so the order is more reliable than the dollars. Calibrate with one run to narrow the ranges.")
	}
	if !a.Model.knows(w) && (w.ParametersMillions > 2*largestMillions || w.ParametersMillions < smallestMillions/2) {
		add("Its size is outside the %dM to %dM parameters that the model is made for, so the ranges may be too narrow.", smallestMillions, largestMillions)
	}
	if r.Sharded {
		add("Sharding is counted for memory only; its extra traffic between GPUs is not.")
	}
	if r.IOShare > 0 {
		add("Each epoch is %.2f times longer for the I/O share, which is taken to be the same on every instance.", 1/(1-r.IOShare))
		if r.Run != nil {
			add("That comes on top of the measured run; leave it out if the run had the same storage.")
		}
	}
	yearAgo := a.Now().AddDate(-1, 0, 0).Format(time.DateOnly)
	if slices.ContainsFunc(result.Recommendations, func(c Recommendation) bool { return c.PriceDate < yearAgo }) {
		add("Some prices are undated or over a year old. Check them, or bring your own with --recommend.catalogue.")
	}
	return notes
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d more", count)
}
