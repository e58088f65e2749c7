package history

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPackedIsLossless(f *testing.F) {
	for _, values := range [][]float64{{}, {0.1, 0.1}, {1, 2, 100}, {-1, 0, 1e18, 1e-9, 4294967295, math.NaN(), math.Inf(-1)}} {
		seed, err := binary.Append(nil, binary.LittleEndian, values)
		require.NoError(f, err)
		f.Add(seed)
		f.Add(slices.Repeat(seed, 50))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values := make([]float64, len(data)/8)
		_, err := binary.Decode(data, binary.LittleEndian, values)
		require.NoError(t, err)

		p := packed(nil).add(values[:len(values)/3]).add(values[len(values)/3:])
		count, ok := p.count()
		require.True(t, ok)
		require.EqualValues(t, len(values), count)
		unpacked, err := binary.Append([]byte{}, binary.LittleEndian, p.appendTo(nil))
		require.NoError(t, err)
		require.Equal(t, string(data[:8*len(values)]), string(unpacked))
	})
}
