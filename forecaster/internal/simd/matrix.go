package simd

import (
	"slices"
)

// View reads a slice as a matrix with any strides, so that a transpose costs nothing.
type View struct {
	Data                    []float32
	RowStride, ColumnStride int
}

// Rows views data as rows of the given width.
func Rows(data []float32, width int) View { return View{data, width, 1} }

// Transposed views data, which holds rows of the given width, with those rows as columns.
func Transposed(data []float32, width int) View { return View{data, 1, width} }

// MulAdd adds the product a·b to dst. Both dst and b hold rows of the given width, a multiple of
// Lanes. A row of the result does not depend, even in its rounding, on the rows beside it.
func MulAdd(dst []float32, a View, b []float32, width int) {
	rows, depth := len(dst)/width, len(b)/width
	if rows == 0 || depth == 0 {
		return
	}
	if width%Lanes != 0 || (rows-1)*a.RowStride+(depth-1)*a.ColumnStride >= len(a.Data) {
		panic("simd: matrices of the wrong shape")
	}
	if mulAddFast(dst, a, b, rows, depth, width) {
		return
	}
	for r := range rows {
		out := dst[r*width:][:width]
		for k := range depth {
			factor := a.Data[r*a.RowStride+k*a.ColumnStride]
			for c, v := range b[k*width:][:width] {
				out[c] += factor * v
			}
		}
	}
}

// MaxSortRows is the tallest matrix that SortColumns takes.
const MaxSortRows = 320

// SortColumns sorts each column of a matrix on its own. The width is a multiple of Lanes.
func SortColumns(data []float32, width int) {
	rows := len(data) / width
	if width%Lanes != 0 || rows > MaxSortRows {
		panic("simd: matrix of the wrong shape")
	}
	if rows < 2 || sortColumnsFast(data, rows, width) {
		return
	}
	column := make([]float32, rows, MaxSortRows)
	for c := range width {
		for r := range column {
			column[r] = data[r*width+c]
		}
		slices.Sort(column)
		for r, v := range column {
			data[r*width+c] = v
		}
	}
}
