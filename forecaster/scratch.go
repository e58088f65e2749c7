package forecaster

import (
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"

	"prism/forecaster/internal/simd"
)

// scratch hands out working memory that lasts until its release.
type scratch struct {
	free     []float32
	used     int
	readings []float64

	fft           *fourier.FFT
	wave          []float64
	signal, noise []complex128
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func newScratch() *scratch { return scratchPool.Get().(*scratch) }

func (s *scratch) release() {
	s.used = 0
	scratchPool.Put(s)
}

// floats returns n zeros.
func (s *scratch) floats(n int) []float32 {
	if s.used+n > len(s.free) {
		s.free, s.used = make([]float32, 2*len(s.free)+n), 0
	}
	x := s.free[s.used : s.used+n : s.used+n]
	s.used += n
	clear(x)
	return x
}

func (s *scratch) clone(x []float32) []float32 {
	c := s.floats(len(x))
	copy(c, x)
	return c
}

// columns is a matrix whose columns can all be sorted at once.
type columns struct {
	data                []float32
	rows, width, stride int
}

func (s *scratch) columns(rows, width int) columns {
	stride := simd.Pad(width)
	return columns{s.floats(rows * stride), rows, width, stride}
}

func (c columns) row(r int) []float32 { return c.data[r*c.stride:][:c.width] }

func (c columns) sort() columns {
	simd.SortColumns(c.data, c.stride)
	return c
}

// quantile sets dst to a quantile of each sorted column.
func (c columns) quantile(dst []float32, level float64) []float32 {
	rank := level * float64(c.rows-1)
	below := int(rank)
	past := float32(rank - float64(below))
	simd.Mix(dst, 1-past, c.row(below), past, c.row(min(below+1, c.rows-1)))
	return dst
}
