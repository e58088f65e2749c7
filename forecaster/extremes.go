package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/clean"
	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// direction says whether a window's highest or lowest value is wanted. Lows are the highs of the
// series turned upside down, and are stored that way.
type direction int

const (
	upwards direction = iota
	downwards
)

func (d direction) sign() float32 { return 1 - 2*float32(d) }

// windowSizes counts the window lengths whose past peaks are kept: 1, 2, 4, … blocks.
const windowSizes = 8

// extremes is what a history says of peaks in one direction.
type extremes struct {
	// blocks holds the peak of each of the latest blocks.
	blocks []float32
	// peaks holds the quantiles of past windows' peaks by window size, and rises those of how far
	// they lay above the level before the window.
	peaks, rises [windowSizes]gate.Row
	highest      float32
	// memoryless is set if a block's peak says nothing of the next one's, or of that a day later.
	memoryless bool
	excess     float32
}

const peakDays = 14

func findExtremes(x *clean.Series, d direction) extremes {
	n, sign := len(x.Medians), d.sign()
	peaks := x.Floats(n)
	simd.Mix(peaks, sign, [2][]float32{x.Highs, x.Lows}[d], 0, peaks)
	e := extremes{
		blocks:  slices.Clone(vec.Last(peaks, peakDays*max(x.BlocksPerDay(), 12))),
		highest: slices.Max(peaks), excess: x.Excess[d],
	}
	if day := x.BlocksPerDay(); len(e.blocks) >= 3*day && day > 2 {
		// Several lags stand for blocks that are unrelated, as one alone is often far off by chance.
		var unrelated float32
		for _, lag := range [...]int{day / 3, day / 2, day - day/3, day + day/2} {
			unrelated += vec.Movement(e.blocks, lag) / 4
		}
		e.memoryless = unrelated < 1.35*min(vec.Movement(e.blocks, 1), vec.Movement(e.blocks, day))
	}
	windows := x.Columns(min(n, 112), 2*windowSizes)
	for size := range windowSizes {
		// peaks[i] is now the peak of the window of up to 1<<size blocks that starts at block i.
		covered := min(len(peaks), max(7*x.BlocksPerDay(), windows.Rows, 10<<size))
		for r := range windows.Rows {
			i := len(peaks) - 1 - r*covered/windows.Rows
			row := windows.Row(r)
			row[size], row[windowSizes+size] = peaks[i], peaks[i]-sign*x.Medians[max(i-1, 0)]
		}
		if length := 1 << size; length < len(peaks)/2 {
			simd.Max(peaks[:len(peaks)-length], peaks, peaks[length:])
			peaks = peaks[:len(peaks)-length]
		}
	}
	windows.Sort()
	row := x.Floats(windows.Width)
	for j, level := range gate.Levels {
		windows.Quantile(row, level)
		for size := range windowSizes {
			e.peaks[size][j], e.rises[size][j] = row[size], row[windowSizes+size]
		}
	}
	return e
}

// forWindow interpolates past peaks and rises for a window of so many blocks.
func (e *extremes) forWindow(blocks float32) (peaks, rises gate.Row) {
	size := vec.Clamp(vec.Log2(blocks), 0, windowSizes-1)
	below := min(int(size), windowSizes-2)
	past := size - float32(below)
	simd.Mix(peaks[:], 1-past, e.peaks[below][:], past, e.peaks[below+1][:])
	simd.Mix(rises[:], 1-past, e.rises[below][:], past, e.rises[below+1][:])
	return peaks, rises
}
