package forecaster

import "math"

// largestRatio is where features level off, so that all absurdly large quantities look alike.
const largestRatio = 200

// features collects the gate's inputs. Quantities in the series' units enter relative to one size
// and on a log scale, so that a series' scale and offset change nothing.
type features struct {
	values  []float32
	perUnit float32
}

func (f *features) measureBy(unit float32) { f.perUnit = 1 / unit }

// add takes pure numbers.
func (f *features) add(values ...float32) { f.values = append(f.values, values...) }

// sizes takes quantities that are not negative.
func (f *features) sizes(values ...float32) {
	for _, v := range values {
		f.values = append(f.values, log2(clamp(v*f.perUnit, 0, largestRatio)+0.02))
	}
}

// differences takes quantities of either sign.
func (f *features) differences(values ...float32) { f.from(0, values...) }

// from takes levels, as differences from a reference.
func (f *features) from(reference float32, values ...float32) {
	for _, v := range values {
		d := v - reference
		size := log2(1 + clamp(2*abs(d)*f.perUnit, 0, largestRatio))
		f.values = append(f.values, math.Float32frombits(math.Float32bits(size)|math.Float32bits(d)&(1<<31)))
	}
}
