package gpurank

import (
	"cmp"
	"fmt"

	"prism/advisor"
	"prism/internal/output"
)

// Table lays the ranking out for a format: ranges in brackets for people, in columns of their own for CSV.
func (r *Result) Table(format string) output.Table {
	if format == "table" {
		return r.tableForPeople()
	}
	columns := []string{"rank", "cloud", "instance", "region", "gpu", "gpu_count", "usd_per_hour", "price_date", "memory_needed_gb"}
	for _, name := range []string{"epoch_seconds", "epoch_cost_usd", "total_seconds", "total_cost_usd", "utilisation_pct"} {
		columns = append(columns, name, name+"_low", name+"_high")
	}
	var rows [][]any
	for _, c := range r.Recommendations {
		row := []any{c.Rank, c.Cloud, c.Instance, c.Region, c.GPU, c.GPUCount, c.USDPerHour, c.PriceDate, c.MemoryNeededGB}
		for _, e := range []advisor.Estimate{c.EpochSeconds, c.EpochCostUSD, c.TotalSeconds, c.TotalCostUSD, c.UtilisationPct} {
			row = append(row, e.Value, e.Low, e.High)
		}
		rows = append(rows, append(row, c.Reason))
	}
	return output.NewTable(append(columns, "reason"), rows)
}

func (r *Result) tableForPeople() output.Table {
	columns := []string{"#", "instance", "GPUs", "price/h", "as of", "epoch time", "epoch cost", "utilisation"}
	if r.Epochs != 1 {
		columns = append(columns, "run time", "run cost")
	}
	var rows [][]any
	for _, c := range r.Recommendations {
		row := []any{
			c.Rank, c.Cloud + "/" + c.Instance, fmt.Sprintf("%dx %s", c.GPUCount, c.GPU),
			formatDollars(c.USDPerHour), cmp.Or(c.PriceDate, "undated"),
			c.EpochSeconds.Format(formatSeconds), c.EpochCostUSD.Format(formatDollars), c.UtilisationPct.Format(formatPercent),
		}
		if r.Epochs != 1 {
			row = append(row, c.TotalSeconds.Format(formatSeconds), c.TotalCostUSD.Format(formatDollars))
		}
		rows = append(rows, append(row, c.Reason))
	}
	return output.NewTable(append(columns, "why"), rows)
}

func formatSeconds(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	value, unit := seconds, "s"
	switch {
	case seconds >= 3*day:
		value, unit = seconds/day, "d"
	case seconds >= 100*minute:
		value, unit = seconds/hour, "h"
	case seconds >= 100:
		value, unit = seconds/minute, "m"
	}
	if value >= 10 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return fmt.Sprintf("%.2g%s", value, unit)
}

func formatDollars(amount float64) string {
	switch {
	case amount >= 1000:
		return fmt.Sprintf("$%.0f", amount)
	case amount >= 0.1:
		return fmt.Sprintf("$%.2f", amount)
	}
	return fmt.Sprintf("$%.2g", amount)
}

func formatPercent(percent float64) string { return fmt.Sprintf("%.0f%%", percent) }
