package decompose

import (
	"math"

	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/vec"
)

// lagCount counts the lags of a record: 1, 4, 16, … steps.
const lagCount = 7

// Record says how well the decomposition accounts for the history. Its sizes are in the series' scale.
type Record struct {
	// Noise is the typical size of what is left over. Miss is its mean, and MissLately that of the last eighth.
	Noise, Miss, MissLately float32
	// ShapeMiss is what is left over where the shapes are at work, relative to their height, and
	// ShapeMissLately the same in their latest turn.
	ShapeMiss, ShapeMissLately float32
	// Furthest is the most that is left over above the decomposition, and then below.
	Furthest [2]float32
	// Unforeseen is the share of the brief spikes, and then dips, between the grid's points that keep no schedule.
	Unforeseen [2]float32
	// Walk is the size of a step of the random walk in what is left over.
	Walk float32
	// Steps counts the points that were decomposed.
	Steps int
	// Support is how many steps the latest regime has lasted in all, and Age how many without a break.
	Support, Age int
	// SlopeDoubt is the standard error of its slope.
	SlopeDoubt float32
	// MeanRate is the move per step over the whole history, steps included, and Steadiness its size over its standard error.
	MeanRate, Steadiness float32
	// OneWay is set if the series, its resets aside, hardly ever moves back.
	OneWay bool

	// errors holds the mean change of what is left over, by lag.
	errors [lagCount]float32
}

func unknownRecord(x *clean.Series) Record {
	moves := vec.Movement(x.Z, 1) + negligible
	r := Record{Noise: moves, Miss: moves, MissLately: moves, Walk: moves, Steps: x.Steps, Support: 1, Age: 1}
	for i := range r.errors {
		r.errors[i] = moves
	}
	return r
}

func (w *work) measure(z, shapes, leftovers []float32, c *course, period float64) Record {
	n, zeros := len(z), w.Floats(len(z))
	latest, last := c.regimes[len(c.regimes)-1], &c.segments[len(c.segments)-1]
	_, distances := centreOf(w.Scratch, leftovers)
	r := Record{
		Noise: max(vec.Quantile(distances, 0.7), negligible), Walk: float32(math.Sqrt(c.noise.walk)),
		Miss: vec.MeanDistance(leftovers, zeros), MissLately: vec.MeanDistance(vec.Last(leftovers, max(n/8, 8)), zeros),
		Steps: n, Support: int(latest.pooled.n), Age: last.to - last.from,
	}
	for _, v := range leftovers {
		if v > r.Furthest[0] {
			r.Furthest[0] = v
		} else if -v > r.Furthest[1] {
			r.Furthest[1] = -v
		}
	}
	for i := range r.errors {
		r.errors[i] = vec.Movement(leftovers, min(1<<(2*i), n/2))
	}
	for latest.changed&slopeBit == 0 && latest.parent != latest {
		latest = latest.parent
	}
	steps := latest.pooled.n
	r.SlopeDoubt = float32(math.Sqrt(30*c.noise.point/(steps*steps*steps) + 1.2*c.noise.walk/steps))
	if shapes != nil {
		r.ShapeMiss = missOfShapes(vec.Last(shapes, int(6*period)), vec.Last(leftovers, int(6*period)))
		r.ShapeMissLately = missOfShapes(vec.Last(shapes, int(period)), vec.Last(leftovers, int(period)))
	}

	const stretches = 11
	at := func(stretch int) float32 {
		i := stretch * (n - 1) / stretches
		if shapes == nil {
			return z[i]
		}
		return z[i] - shapes[i]
	}
	total := at(stretches) - at(0)
	var squares float32
	for i := range stretches {
		surprise := at(i+1) - at(i) - total/stretches
		squares += surprise * surprise
	}
	r.MeanRate, r.Steadiness = total/float32(n-1), vec.Abs(total)/(vec.Sqrt(squares)+negligible)
	r.OneWay = accumulates(z, float32(math.Copysign(1, float64(total))), 10*r.Noise/stretches, 8)
	return r
}

func missOfShapes(shapes, leftovers []float32) float32 {
	var miss, squares float32
	for i, s := range shapes {
		miss, squares = miss+vec.Abs(s*leftovers[i]), squares+s*s
	}
	return miss / (squares + negligible*negligible)
}

// ErrorAt is how far the series has strayed from the decomposition over so many steps.
func (r *Record) ErrorAt(steps float32) float32 {
	place := vec.Clamp(vec.Log2(steps)/2, 0, lagCount-1)
	below := min(int(place), lagCount-2)
	return r.errors[below] + (place-float32(below))*(r.errors[below+1]-r.errors[below])
}

// Change is the start of a segment of the course.
type Change struct {
	// From and To are the segment's first and last phase.
	From, To int
	// Step is how far the mean level moved, Rate is the slope per step after it, and Height is
	// the shapes' height as a multiple of that before.
	Step, Rate, Height float32
	RateBefore         float32
	// NewRate and NewHeight say which of those changed, and Returns that the series went back to an earlier regime.
	NewRate, NewHeight, Returns bool
}

// Matters is false for a change that only trims the course.
func (c Change) Matters() bool { return c.NewRate || c.NewHeight || vec.Abs(c.Step) > 0.05 }

// Steepens is true for a change that does nothing but that.
func (c Change) Steepens() bool {
	return c.Rate*c.RateBefore > c.RateBefore*c.RateBefore && !c.NewHeight && vec.Abs(c.Step) <= 0.05
}

func (w *work) listChanges(c *course, meanOfShapes float32) (list []Change) {
	seen := map[*regime]bool{}
	for i, after := range c.regimes {
		if i > 0 && after != c.regimes[i-1] {
			s, before := &c.segments[i], c.regimes[i-1]
			t, mean := c.times[s.from], float64(meanOfShapes)
			height := func(r *regime) float64 { return 1 + r.coefficients[gain] + r.coefficients[gainSlope]*t }
			rate := func(r *regime) float64 { return r.coefficients[slope] + r.coefficients[gainSlope]*mean }
			value := func(r *regime) float64 { return r.coefficients[level] + r.coefficients[slope]*t + height(r)*mean }
			list = append(list, Change{
				From: w.phase(s.from), To: w.phase(s.to - 1),
				Step: float32(value(after) - value(before)), Rate: float32(rate(after) / c.bend.length), Height: float32(height(after) / max(height(before), 0.01)),
				RateBefore: float32(rate(before) / c.bend.length),
				NewRate:    after.coefficients[slope] != before.coefficients[slope] && (after.changed|before.changed)&slopeBit != 0 && !alike(float32(rate(after)), float32(rate(before)), 1.1),
				NewHeight:  !alike(float32(height(after)), float32(height(before)), 1.1), Returns: seen[after],
			})
		} else if i > 0 && len(list) > 0 {
			list[len(list)-1].To = w.phase(c.segments[i].to - 1)
		}
		seen[after] = true
	}
	return list
}
