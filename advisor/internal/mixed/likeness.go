package mixed

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// slack keeps the factorisation stable when two landmarks coincide.
const slack = 0.01

// Likeness turns points into factors whose dot product falls off with distance as a Gaussian bell,
// so that a new point borrows the weights of the landmarks near it (the Nyström method).
type Likeness struct {
	landmarks [][]float64
	root      blas64.Triangular
}

// NewLikeness takes at least one landmark. All points must be finite and of one length.
func NewLikeness(landmarks [][]float64) *Likeness {
	n := len(landmarks)
	gram := blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: make([]float64, n*n)}
	for i := range n {
		for j := i; j < n; j++ {
			gram.Data[i*n+j] = bell(landmarks[i], landmarks[j])
		}
		gram.Data[i*n+i] += slack
	}
	root, _ := lapack64.Potrf(gram) // positive definite by construction
	return &Likeness{landmarks: landmarks, root: root}
}

// Factor returns a vector of length one. Its last feature is the point's own, and holds what the
// landmarks leave unexplained.
func (l *Likeness) Factor(point []float64) []Feature {
	values := make([]float64, len(l.landmarks))
	for i, landmark := range l.landmarks {
		values[i] = bell(point, landmark)
	}
	blas64.Trsv(blas.Trans, l.root, blas64.Vector{N: len(values), Inc: 1, Data: values})
	var factor []Feature
	for i, value := range values {
		if math.Abs(value) > 1e-3 {
			factor = append(factor, Feature{strconv.Itoa(i), value})
		}
	}
	// A landmark's remainder is only the slack.
	if own := 1 - floats.Dot(values, values); own > slack {
		factor = append(factor, Feature{fmt.Sprintf("%.2f", point), math.Sqrt(own)})
	}
	return factor
}

func bell(a, b []float64) float64 {
	distance := floats.Distance(a, b, 2)
	return math.Exp(-distance * distance / 2)
}
