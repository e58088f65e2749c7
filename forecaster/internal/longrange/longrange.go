// Package longrange forecasts weeks and months ahead from a series' daily means: its level along a
// line, times its year, its month, its week and its day.
package longrange

import (
	"math"
	"unsafe"

	"prism/forecaster/gate"
	"prism/forecaster/internal/days"
)

const (
	// fewestDays is the least history that the model says anything about.
	fewestDays = 56
	slotMs     = 5 * 60_000
	// Errors that are measured on the fitted past are smaller than those to come by these factors.
	levelBand, noiseBand = 1.3, 1.1
)

// Row holds a value for each of gate.Levels.
type Row [len(gate.Levels)]float64

// Model is the immutable digest of a long history.
type Model struct {
	shift float64
	// last is the history's last whole day, from whose middle leads count.
	last            int
	rhythm          rhythm
	year            course
	lines           [len(knotDays)]line
	errors, ofMeans [len(knotDays)]float64
	// noise holds the quantiles of how far readings lie from their week's path, in units of noiseUnit.
	noise Row
	// rises holds the findRises of highs and of lows.
	rises [2][]float64
	// departure is the surprise of the last hours.
	departure float64
	// odds is the logarithm of the model's weight over the gate's.
	odds           float64
	ceiling        ceiling
	readingsPerDay int
}

// noiseUnit is the size of the noise where the rhythm stands at a factor. Part of it is there even at night.
func noiseUnit(factor float64) float64 { return 1 + 0.7*(factor-1) }

// surprise is how far a shifted reading lies from the line for a month ahead, in units of noiseUnit.
func (m *Model) surprise(at days.Moment, v float64) float64 {
	const monthKnot = 3
	level, factor := m.lines[monthKnot].at(m.lead(at))*math.Exp(m.year.at(at.Day-m.last)), m.rhythm.at(at)
	return (v - level*factor) / (max(level, m.shift) * noiseUnit(factor))
}

func (m *Model) lead(at days.Moment) float64 {
	return float64(at.Day-m.last) + at.Past - m.rhythm.middle
}

func along(lines *[len(knotDays)]line, lead float64) float64 {
	k, past := knotsAround(lead)
	return (1-past)*lines[k].at(lead) + past*lines[k+1].at(lead)
}

// Calm is 1 while the series is where the model expects it, and falls to 0 after a change that only
// the gate has followed. One reading must lie much farther out than the last hours.
func (m *Model) Calm(now days.Moment, present float64) float64 {
	usual := (m.noise[gate.Q95]-m.noise[gate.Top-gate.Q95])/2 + 2*m.errors[2]
	far := max(math.Abs(m.departure), math.Abs(m.surprise(now, present+m.shift))/4) / usual
	return 1 - days.Ramp(far, 2, 4)
}

// Weight is the model's share of the forecast so many days ahead, beside the gate's.
func (m *Model) Weight(aheadDays float64) float64 {
	// The gate knows more of the next hours, but of a daily series there are none.
	half := 2 * (1.1 - 1/float64(m.readingsPerDay))
	ramp := aheadDays * aheadDays / (aheadDays*aheadDays + half*half)
	// The gate's record reaches only a quarter of a year, and says ever less beyond that.
	return ramp / (1 + math.Exp(-m.odds)/(1+aheadDays*aheadDays/(120*120)))
}

// Edge is 0 unless the model's record is as good as the gate's, and 1 if it is better. A nil model has none.
func (m *Model) Edge() float64 {
	if m == nil {
		return 0
	}
	return days.Ramp(m.odds, 1.2, 1.5)
}

// Parts splits the median into sums.
type Parts struct{ Level, Trend, Daily, Weekly, Monthly, Yearly float64 }

// Parts explains the median at a moment.
func (m *Model) Parts(at days.Moment) Parts {
	level, now := along(&m.lines, m.lead(at)), m.lines[0].level
	season := level * m.season(at)
	month := season * m.rhythm.month.factor(at.Day)
	day := month * m.rhythm.weekday[days.Weekday(at.Day)]
	return Parts{now - m.shift, level - now, season*m.rhythm.at(at) - day, day - month, month - season, season - level}
}

func (m *Model) season(at days.Moment) float64 {
	if m.year == nil {
		return 1
	}
	day, past := math.Modf(m.lead(at) + yearDays)
	return math.Exp((1-past)*m.year.at(int(day)) + past*m.year.at(int(day)+1))
}

// errorShape holds the quantiles of the level's error, in units of its mean size: a logistic distribution.
var errorShape = func() (shape Row) {
	for j, level := range gate.Levels {
		shape[j] = math.Log(level/(1-level)) / (2 * math.Ln2)
	}
	return shape
}()

// Quantiles sets the row to the forecast for a moment, with the rhythm's mean over a span around it.
func (m *Model) Quantiles(row *Row, at days.Moment, spanMs int64) {
	lead, season, factor := m.lead(at), m.season(at), m.rhythm.around(at, spanMs)
	k, past := knotsAround(lead)
	level, levelError := along(&m.lines, lead), levelBand*((1-past)*m.errors[k]+past*m.errors[k+1])
	size := season * max(level, m.lines[0].level)
	unit := season * max(level, m.shift) * noiseUnit(factor)
	median := level*season*factor + unit*m.noise[gate.Median] - m.shift
	for j := range row {
		noise, drift := noiseBand*unit*(m.noise[j]-m.noise[gate.Median]), levelError*errorShape[j]
		if drift < 0 {
			// A level falls by shares, and so ever more slowly.
			drift /= 1 - drift
		}
		drift *= size * factor
		row[j] = median + math.Copysign(math.Sqrt(noise*noise+drift*drift), errorShape[j])
	}
}

// Lasting is the share of the band that stays in the band of the mean over so many days.
func (m *Model) Lasting(windowDays float64) float64 {
	reach := func(errors *[len(knotDays)]float64, lead float64) float64 {
		k, past := knotsAround(lead)
		return levelBand * errorShape[gate.Q90] * ((1-past)*errors[k] + past*errors[k+1])
	}
	noise := noiseBand * (m.noise[gate.Q90] - m.noise[gate.Q10]) / 2
	return min(reach(&m.ofMeans, windowDays)/math.Hypot(noise, reach(&m.errors, windowDays/2)), 1)
}

// Bytes is the memory that the model holds.
func (m *Model) Bytes() int {
	if m == nil {
		return 0
	}
	return int(unsafe.Sizeof(*m)) + 8*(len(m.year)+len(m.rhythm.month)+len(m.rises[0])+len(m.rises[1])) + 4*len(m.rhythm.factors)
}
