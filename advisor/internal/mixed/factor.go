package mixed

import (
	"encoding/binary"
	"math"

	"gonum.org/v1/gonum/floats"
)

// factor is one factor over all training rows. Rows repeat few distinct vectors, so their dot
// products are tabled once.
type factor struct {
	names   []string    // of the features
	vectors [][]entry   // the distinct vectors
	ofRow   []int       // each row's vector
	dots    [][]float64 // between the distinct vectors
}

type entry struct {
	feature int
	value   float64
}

func newFactor(rows []Row, index int) *factor {
	f := &factor{}
	features, vectors := map[string]int{}, map[string]int{}
	for _, row := range rows {
		var vector []entry
		var key []byte
		for _, feature := range row[index] {
			if _, seen := features[feature.Name]; !seen {
				features[feature.Name] = len(f.names)
				f.names = append(f.names, feature.Name)
			}
			vector = append(vector, entry{features[feature.Name], feature.Value})
			key = binary.AppendUvarint(key, uint64(features[feature.Name]))
			key = binary.BigEndian.AppendUint64(key, math.Float64bits(feature.Value))
		}
		if _, seen := vectors[string(key)]; !seen {
			vectors[string(key)] = len(f.vectors)
			f.vectors = append(f.vectors, vector)
		}
		f.ofRow = append(f.ofRow, vectors[string(key)])
	}
	dense := make([]float64, len(f.names))
	for _, vector := range f.vectors {
		clear(dense)
		for _, e := range vector {
			dense[e.feature] = e.value
		}
		dots := make([]float64, len(f.vectors))
		for i, other := range f.vectors {
			for _, e := range other {
				dots[i] += dense[e.feature] * e.value
			}
		}
		f.dots = append(f.dots, dots)
	}
	return f
}

// project multiplies a term's transposed design by the columns of values, which has one slice per row.
// The result is indexed by left feature times the number of right features plus right feature,
// and is nil where no row has the pair.
func project(left, right *factor, values [][]float64) [][]float64 {
	sums := make([][]float64, len(left.names)*len(right.names))
	for row, value := range values {
		for _, l := range left.vectors[left.ofRow[row]] {
			for _, r := range right.vectors[right.ofRow[row]] {
				at := l.feature*len(right.names) + r.feature
				if sums[at] == nil {
					sums[at] = make([]float64, len(value))
				}
				floats.AddScaled(sums[at], l.value*r.value, value)
			}
		}
	}
	return sums
}
