package history

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// packed is a list of floats stored without loss, so a cached history equals a fresh one bit for
// bit and a glitch costs its neighbours nothing but space. It is a run of independent groups:
//
//	count (1 byte), shift (1), width (1), base (8), then count offsets of width bytes
//
// A value's bits are base + offset<<shift. Constants take no space, whole numbers 1 to 4 bytes,
// and noise 7.
type packed []byte

const (
	groupHeader = 11
	groupValues = 96
)

// add appends to p as the built-in append does.
func (p packed) add(values []float64) packed {
	for group := range slices.Chunk(values, groupValues) {
		p = p.addGroup(group)
	}
	return p
}

func (p packed) addGroup(values []float64) packed {
	first := math.Float64bits(values[0])
	low, high, differing := first, first, uint64(0)
	for _, v := range values {
		b := math.Float64bits(v)
		low, high = min(low, b), max(high, b)
		differing |= b ^ first
	}
	shift := bits.TrailingZeros64(differing) % 64
	width := (bits.Len64((high-low)>>shift) + 7) / 8

	// Each offset is written as a whole word, whose spare bytes the next one overwrites.
	p = slices.Grow(p, groupHeader+len(values)*width+8)
	p = append(p, byte(len(values)), byte(shift), byte(width))
	p = binary.LittleEndian.AppendUint64(p, low)
	for _, v := range values {
		p = binary.LittleEndian.AppendUint64(p, (math.Float64bits(v)-low)>>shift)[:len(p)+width]
	}
	return p
}

// appendTo unpacks p onto the end of dst.
func (p packed) appendTo(dst []float64) []float64 {
	for len(p) > 0 {
		count, shift, width := int(p[0]), p[1]%64, int(p[2])
		base := binary.LittleEndian.Uint64(p[3:])
		mask := uint64(1)<<(8*width) - 1
		p = p[groupHeader:]
		for range count {
			dst = append(dst, math.Float64frombits(base+(p.word()&mask)<<shift))
			p = p[width:]
		}
	}
	return dst
}

// word reads eight bytes, or as many as are left.
func (p packed) word() uint64 {
	if len(p) >= 8 {
		return binary.LittleEndian.Uint64(p)
	}
	var padded [8]byte
	copy(padded[:], p)
	return binary.LittleEndian.Uint64(padded[:])
}

// count returns the number of values, and whether p is well formed.
func (p packed) count() (int64, bool) {
	var total int64
	for len(p) > 0 {
		if len(p) < groupHeader || p[0] == 0 || p[2] > 8 {
			return 0, false
		}
		size := groupHeader + int(p[0])*int(p[2])
		if size > len(p) {
			return 0, false
		}
		total, p = total+int64(p[0]), p[size:]
	}
	return total, true
}
