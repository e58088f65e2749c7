package forecaster_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"prism/forecaster"
)

func shippedFile(t testing.TB) []byte {
	var file bytes.Buffer
	require.NoError(t, forecaster.Shipped().Write(&file))
	return file.Bytes()
}

func TestAModelSurvivesItsFile(t *testing.T) {
	model, err := forecaster.ReadModel(bytes.NewReader(shippedFile(t)))
	require.NoError(t, err)
	require.Equal(t, forecaster.Shipped(), model)
}

func TestABadModelFileNamesTheCause(t *testing.T) {
	good := shippedFile(t)
	changed := func(at int) []byte {
		file := slices.Clone(good)
		file[at]++
		return file
	}
	for _, c := range []struct {
		file  []byte
		cause string
	}{
		{nil, "not a prism model file"},
		{[]byte("time,value\n"), "not a prism model file"},
		{changed(len("prism model\n")), "format version 2, and this prism reads version 1"},
		{changed(len(good) / 2), "damaged"},
		{good[:len(good)/2], "cut short"},
		{append(slices.Clone(good), make([]byte, 16<<20)...), "over the limit of 16 MiB"},
	} {
		_, err := forecaster.ReadModel(bytes.NewReader(c.file))
		require.ErrorContains(t, err, c.cause)
	}
}

// FuzzReadModel overwrites part of a good file and mends its checksum, which would otherwise stop every input.
func FuzzReadModel(f *testing.F) {
	good := shippedFile(f)
	f.Add(uint32(0), []byte{})
	f.Add(uint32(32), []byte{0, 0, 0, 0})
	f.Add(uint32(36), []byte{0xf0, 0xff, 0xff, 0xff})
	f.Add(uint32(5000), []byte{0, 0, 0xc0, 0x7f})
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		file := slices.Clone(good[:len(good)-4])
		copy(file[int(at)%len(file):], patch)
		file = binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file))
		model, err := forecaster.ReadModel(bytes.NewReader(file))
		if err != nil {
			return
		}
		var written bytes.Buffer
		require.NoError(t, model.Write(&written))
		require.Len(t, written.Bytes(), len(file))
	})
}
