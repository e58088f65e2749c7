package forecaster

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// Signature is a workload's fingerprint: what it repeats, how often, and what the forecast leans on.
type Signature struct {
	// Shapes is the learned dictionary of days, the most used first; empty under three days of history.
	Shapes []Shape
	// Periods holds the peaks of the spectrum, the strongest first.
	Periods []Period
	// Weights holds every primitive's share of the median, the largest first. They sum to 1.
	Weights []Weight
}

// Shape is one kind of day.
type Shape struct {
	// Values spans a day from local midnight in equal steps, in the series' own units.
	Values []float64
	// Share is the fraction of past days that this shape describes best.
	Share float64
	// DaysMs holds the midnights that those days start at.
	DaysMs []int64
}

// Period is a rhythm found in the spectrum.
type Period struct {
	LengthMs int64
	// Strength is the fraction of the detrended variance that the rhythm explains.
	Strength float64
}

// Signature explains the forecast, with weights averaged over the horizon. It takes the history
// that was fitted, which a Fit does not keep.
func (c *Forecast) Signature(h History, horizonMs int64) Signature {
	signature := Signature{Weights: c.weights(horizonMs)}
	s := newScratch()
	defer s.release()
	if x := (&Fit{model: c.fit.model}).clean(h, s); x != nil && x.scale > 0 {
		signature.Shapes, signature.Periods = x.dictionary(), x.periods(c.fit.shapes[cycle])
	}
	return signature
}

func (x *series) dictionary() []Shape {
	a := x.learnAtoms()
	shapes := make([]Shape, a.shapes.rows)
	for d, atom := range a.codes {
		midnight := -a.today - (len(a.codes)-d)*x.day
		midnight -= x.phase(midnight) - midnight
		shapes[atom].DaysMs = append(shapes[atom].DaysMs, x.timeMs(midnight))
		shapes[atom].Share += 1 / float64(len(a.codes))
	}
	for atom := range shapes {
		for _, z := range a.shapes.row(atom) {
			shapes[atom].Values = append(shapes[atom].Values, x.out(z))
		}
	}
	shapes = slices.DeleteFunc(shapes, func(s Shape) bool { return len(s.DaysMs) == 0 })
	slices.SortStableFunc(shapes, func(a, b Shape) int { return cmp.Compare(b.Share, a.Share) })
	return shapes
}

// periods measures the day, the detected cycle and the week by the power that stands out of the
// spectrum at their harmonics. A harmonic that two share goes to the shorter period.
func (x *series) periods(detected shape) []Period {
	lengths := []float64{float64(x.day), float64(7 * x.day), float64(detected.period) / phaseFractions}
	slices.Sort(lengths)
	if x.steps < fewestForTrend {
		return nil
	}
	power := periodogram(x.withoutSlope(x.z, x.overallTrend().slope))
	total := 0.0
	for _, p := range power {
		total += p
	}
	claimed := make([]bool, len(power))
	var periods []Period
	for _, length := range lengths {
		if length < 2 || 2*length > float64(x.steps) {
			continue
		}
		// A line spreads over the padding factor's worth of bins on each side.
		spacing := float64(2*len(power)-2) / length
		radius := min(int(math.Ceil(float64(2*len(power)-2)/float64(x.steps))), int(spacing/4))
		var excess float64
		for line := spacing; int(line+spacing/2)+1 < len(power)+int(spacing/2); line += spacing {
			centre := int(math.Round(line))
			aside := min(int(spacing/2), 3*radius+1)
			background := min(power[centre-aside], power[min(centre+aside, len(power)-1)]) * 2 // the mean of the smaller of two is half
			for bin := centre - radius; bin <= min(centre+radius, len(power)-1); bin++ {
				if !claimed[bin] {
					excess += power[bin] - background
					claimed[bin] = true
				}
			}
		}
		const weakest = 0.05
		if excess > weakest*total {
			periods = append(periods, Period{int64(length * float64(x.stepMs)), min(excess/total, 1)})
		}
	}
	slices.SortStableFunc(periods, func(a, b Period) int { return cmp.Compare(b.Strength, a.Strength) })
	return periods
}

// periodogram pads z, without its mean, to a power of two.
func periodogram(z []float32) []float64 {
	size := 2
	for size < len(z) {
		size *= 2
	}
	wave, level := make([]float64, size), mean(z)
	for i, v := range z {
		wave[i] = float64(v - level)
	}
	var power []float64
	for _, c := range fourier.NewFFT(size).Coefficients(nil, wave) {
		power = append(power, real(c)*real(c)+imag(c)*imag(c))
	}
	return power
}
