package mixed

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const (
	// probes is the number of random vectors that estimate traces of the inverse covariance
	// (Hutchinson 1990), at a third of the cost of inverting it.
	probes = 48
	// tails is the degrees of freedom of the Student's t noise.
	tails      = 3
	startNoise = 0.05
)

type fitter struct {
	terms     []Term
	factors   []*factor
	y         []float64
	variances []float64 // by term
	noise     float64   // the typical variance
	rowNoise  []float64 // larger for outliers
	matrix    []float64 // scratch for the covariance of the rows
}

// Fit learns the terms from rows and their outcomes y. It revises the scales and the noise the given
// number of times; with zero it keeps the terms' own. Time grows with the cube of the rows.
func Fit(ctx context.Context, terms []Term, rows []Row, y []float64, revisions int) (*Model, error) {
	f := &fitter{terms: terms, y: y, noise: startNoise * startNoise, matrix: make([]float64, len(y)*len(y))}
	for index := range rows[0] {
		f.factors = append(f.factors, newFactor(rows, index))
	}
	for _, term := range terms {
		f.variances = append(f.variances, term.Scale*term.Scale)
	}
	for range y {
		f.rowNoise = append(f.rowNoise, f.noise)
	}
	for revision := 0; ctx.Err() == nil; revision++ {
		solved, err := f.solve()
		if err != nil {
			return nil, err
		}
		if revision == revisions {
			return f.model(solved), nil
		}
		f.reviseScales(solved)
		f.reviseNoise(solved)
	}
	return nil, ctx.Err()
}

// solve returns one slice per row. With K the covariance of the rows, their first column is K⁻¹y,
// and each other column is a random vector with covariance K⁻¹.
func (f *fitter) solve() ([][]float64, error) {
	n := len(f.y)
	root, ok := lapack64.Potrf(f.covariance())
	if !ok {
		return nil, errors.New("the measurements are too extreme to fit")
	}
	whitened := blas64.Vector{N: n, Inc: 1, Data: append([]float64(nil), f.y...)}
	blas64.Trsv(blas.Trans, root, whitened)

	columns := blas64.General{Rows: n, Cols: 1 + probes, Stride: 1 + probes, Data: make([]float64, n*(1+probes))}
	random := rand.New(rand.NewPCG(1, 1))
	solved := make([][]float64, n)
	for i := range solved {
		solved[i] = columns.Data[i*columns.Stride : (i+1)*columns.Stride]
		for j := range solved[i] {
			solved[i][j] = float64(2*random.IntN(2) - 1)
		}
		solved[i][0] = whitened.Data[i]
	}
	blas64.Trsm(blas.Left, blas.NoTrans, 1, root, columns)
	return solved, nil
}

func (f *fitter) covariance() blas64.Symmetric {
	n := len(f.y)
	for i := range n {
		upper := f.matrix[i*n+i : (i+1)*n]
		clear(upper)
		upper[0] = f.rowNoise[i]
		for t, term := range f.terms {
			left, right := f.factors[term.Left], f.factors[term.Right]
			leftDots, rightDots := left.dots[left.ofRow[i]], right.dots[right.ofRow[i]]
			leftOf, rightOf, variance := left.ofRow[i:], right.ofRow[i:], f.variances[t]
			for j := range upper {
				upper[j] += variance * leftDots[leftOf[j]] * rightDots[rightOf[j]]
			}
		}
	}
	return blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: f.matrix}
}

// reviseScales sets each variance to the term's squared weights over the number of weights that the
// data determine. The starting scale counts as one more, which steadies terms with few weights.
func (f *fitter) reviseScales(solved [][]float64) {
	for t, term := range f.terms {
		variance := f.variances[t]
		squares, determined := term.Scale*term.Scale, 1.0
		for _, sums := range project(f.factors[term.Left], f.factors[term.Right], solved) {
			if sums != nil {
				squares += variance * variance * sums[0] * sums[0]
				determined += variance * probeMeanSquare(sums)
			}
		}
		f.variances[t] = squares / determined
	}
}

// reviseNoise is the expectation-maximisation step for Student's t noise.
func (f *fitter) reviseNoise(solved [][]float64) {
	surprise := 0.0
	for i, noise := range f.rowNoise {
		residual := noise * solved[i][0]
		expectedSquare := residual*residual + max(noise-noise*noise*probeMeanSquare(solved[i]), 0)
		f.rowNoise[i] = (tails*f.noise + expectedSquare) / (tails + 1)
		surprise += expectedSquare / f.rowNoise[i]
	}
	f.noise *= surprise / float64(len(f.y))
}

func probeMeanSquare(columns []float64) float64 {
	return floats.Dot(columns[1:], columns[1:]) / probes
}

func (f *fitter) model(solved [][]float64) *Model {
	model := &Model{Scales: map[string]float64{}, Noise: math.Sqrt(f.noise)}
	for t, term := range f.terms {
		model.Scales[term.Name] = math.Sqrt(f.variances[t])
		left, right := f.factors[term.Left], f.factors[term.Right]
		for at, sums := range project(left, right, solved) {
			if sums != nil {
				model.Add(term.Name, left.names[at/len(right.names)], right.names[at%len(right.names)], f.variances[t]*sums[0])
			}
		}
	}
	return model
}
