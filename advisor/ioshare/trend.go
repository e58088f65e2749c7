package ioshare

import (
	"context"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"prism/advisor/internal/mixed"
)

// trend is a smooth second opinion beside the trees. With few runs it is the better at carrying
// a lesson from one configuration to another on the same kind of host.
type trend struct {
	Terms *mixed.Model `json:"terms"`
	// PointsPerUnit scales the terms' output.
	PointsPerUnit float64 `json:"points_per_unit"`
}

// The factors of a configuration.
const (
	always = iota
	whichWorkload
	positions   // of the numbers, from their typical values
	exactValues // of all settings
	whichHost
	factorCount
)

var trendTerms = []mixed.Term{
	{Name: "workload", Left: always, Right: whichWorkload, Scale: 0.1},
	{Name: "slopes", Left: always, Right: positions, Scale: 0.1},
	{Name: "workload*slopes", Left: whichWorkload, Right: positions, Scale: 0.1},
	{Name: "values", Left: always, Right: exactValues, Scale: 0.03},
	{Name: "workload*values", Left: whichWorkload, Right: exactValues, Scale: 0.03},
	{Name: "host", Left: always, Right: whichHost, Scale: 0.1},
	{Name: "host*workload", Left: whichHost, Right: whichWorkload, Scale: 0.1},
	{Name: "host*slopes", Left: whichHost, Right: positions, Scale: 0.1},
}

const (
	trendRevisions = 8
	// Fitting takes the cube of the configurations, and with this many the trees need no help.
	maxTrendConfigurations = 1000
)

// describesHost picks the settings that together name a kind of machine and its storage.
func describesHost(setting string) bool {
	return strings.HasPrefix(setting, "host_") || strings.HasPrefix(setting, "storage")
}

func trendRow(w *Workload, config Config) mixed.Row {
	row := make(mixed.Row, factorCount)
	var host []string
	for _, s := range w.Settings {
		value := config[s.Name]
		if value == nil {
			continue
		}
		if describesHost(s.Name) {
			host = append(host, value.String())
		}
		if !s.varies() {
			continue
		}
		if !s.Derived {
			row[exactValues] = append(row[exactValues], mixed.Feature{Name: s.Name + "=" + value.String(), Value: 1})
		}
		centre := s.Min
		if s.Typical != nil {
			centre = s.Typical.Number
		}
		// A slope is not followed beyond the training runs.
		if offset := s.position(min(max(value.Number, s.Min), s.Max)) - s.position(centre); !math.IsNaN(offset) {
			row[positions] = append(row[positions], mixed.Feature{Name: s.Name, Value: offset})
		}
	}
	row[always] = []mixed.Feature{{Value: 1}}
	row[whichWorkload] = []mixed.Feature{{Name: w.Name, Value: 1}}
	row[whichHost] = []mixed.Feature{{Name: strings.Join(host, "/"), Value: 1}}
	return row
}

func fitTrend(ctx context.Context, rows []mixed.Row, points []float64) (t trend, err error) {
	// The terms' starting scales suit outcomes that vary by about a fifth.
	t.PointsPerUnit = max(5*stat.PopStdDev(points, nil), 1e-3)
	var scaled []float64
	for _, p := range points {
		scaled = append(scaled, p/t.PointsPerUnit)
	}
	t.Terms, err = mixed.Fit(ctx, trendTerms, rows, scaled, trendRevisions)
	return t, err
}

func (t trend) predict(w *Workload, config Config) float64 {
	if t.Terms == nil {
		return 0
	}
	value, _ := t.Terms.Predict(trendTerms, trendRow(w, config))
	return value * t.PointsPerUnit
}
