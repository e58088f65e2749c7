package profile

import (
	"archive/tar"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The call tree is main(load(MPI_File_read(read)), step(open)), on two locations.
const testAnchor = `<cube><attr key="Creator" value="test"/><metrics>
<metric id="4" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype>
  <metric id="2" type="EXCLUSIVE"><uniq_name>io_bytes_read</uniq_name><dtype>UINT64</dtype></metric></metric>
</metrics><program>
<region id="0"><name>main</name></region><region id="1"><name>load</name></region><region id="2"><name>step</name></region>
<region id="3"><name>MPI_File_read</name><paradigm>mpi</paradigm><role>file io</role></region>
<region id="4"><name>read</name><paradigm>io</paradigm><role>file_io</role></region>
<region id="5"><name>open</name><paradigm>io</paradigm><role>file_io metadata</role></region>
<cnode id="9" calleeId="0">
  <cnode id="8" calleeId="1"><cnode id="7" calleeId="3"><cnode id="6" calleeId="4"/></cnode></cnode>
  <cnode id="5" calleeId="2"><cnode id="4" calleeId="5"/></cnode>
</cnode></program>
<system><systemtreenode><locationgroup Id="0"><location Id="0"/><location Id="1"/></locationgroup></systemtreenode></system></cube>`

func encoded(order binary.ByteOrder, values ...any) string {
	var out bytes.Buffer
	for _, value := range values {
		_ = binary.Write(&out, order, value)
	}
	return out.String()
}

func cubeMembers(order binary.ByteOrder, compressed bool) map[string]string {
	index := func(positions ...uint32) string {
		return indexMagic + encoded(order, uint32(1), uint16(0), uint8(sparseIndex), uint32(len(positions)), positions)
	}
	// The inclusive order is main, load, step, MPI_File_read, read, open.
	times := encoded(order, []float64{60, 40, 30, 0, 20, 30, 20, 0, 15, 0, 2, 3})
	members := map[string]string{
		"anchor.xml": testAnchor,
		"4.index":    index(0, 1, 2, 3, 4, 5), "4.data": plainMagic + times,
		"2.index": index(3), "2.data": plainMagic + encoded(order, []uint64{4096, 1}),
	}
	if compressed {
		var streams bytes.Buffer
		blocks := []compressedBlock{{}}
		for part := range slices.Chunk([]byte(times), 40) {
			start := int64(streams.Len())
			w := zlib.NewWriter(&streams)
			_, _ = w.Write(part)
			_ = w.Close()
			blocks = append(blocks, compressedBlock{Offset: start, Size: int64(streams.Len()) - start})
		}
		members["anchor.xml"] = gzipped(testAnchor)
		members["4.data"] = compressedMagic + encoded(order, uint64(len(blocks)), blocks) + streams.String()
	}
	return members
}

func archive(members map[string]string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(members[name]))})
		_, _ = w.Write([]byte(members[name]))
	}
	_ = w.Close()
	return out.Bytes()
}

func readCube(file []byte) (Cube, error) { return ReadCube(bytes.NewReader(file), int64(len(file))) }

func TestCubeInEveryEncoding(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, compressed := range []bool{false, true} {
			file := archive(cubeMembers(order, compressed))
			copy(file[148:], "000000") // A wrong header checksum.
			c, err := readCube(file)
			require.NoError(t, err)
			require.Equal(t, map[string]float64{"main": 20, "load": 10, "MPI_File_read": 5, "read": 15, "step": 45, "open": 5}, c.ByRegion)
			require.InDelta(t, 0.25, c.Share(), 1e-12)
			require.InDelta(t, 4097, c.BytesRead, 0)
		}
	}
}

func TestCubeWithoutIORegionsHasNoShare(t *testing.T) {
	members := cubeMembers(binary.LittleEndian, false)
	members["anchor.xml"] = strings.ReplaceAll(testAnchor, "<role>file", "<role>other")
	c, err := readCube(archive(members))
	require.NoError(t, err)
	require.True(t, math.IsNaN(c.Share()))
}

func TestDamagedCubes(t *testing.T) {
	whole := cubeMembers(binary.LittleEndian, false)
	refused := func(name, content, want string) {
		members := maps.Clone(whole)
		if members[name] = content; content == "" {
			delete(members, name)
		}
		_, err := readCube(archive(members))
		require.ErrorContains(t, err, want)
	}
	refused("anchor.xml", "", "no anchor.xml")
	refused("anchor.xml", testAnchor[:600], "anchor.xml: XML syntax error")
	refused("anchor.xml", strings.Replace(testAnchor, `calleeId="5"`, `calleeId="77"`, 1), `region "77"`)
	refused("anchor.xml", strings.Repeat("<cnode>", maxNesting+1), "deep")
	refused("4.data", "", "lacks its index or its data")
	refused("4.data", whole["4.data"][:90], "row 6 of 6")
	refused("4.data", whole["4.data"]+"x", "more than 6 rows")
	refused("4.index", whole["4.index"][:17]+"\x00"+whole["4.index"][18:], "index kind 0")
	refused("2.index", whole["2.index"][:22]+"\x09\x00\x00\x00", "call path 9 of 6")

	_, err := readCube(archive(whole)[:520])
	require.ErrorContains(t, err, "cut short")
}

func FuzzCube(f *testing.F) {
	f.Add(archive(cubeMembers(binary.LittleEndian, false)))
	f.Add(archive(cubeMembers(binary.BigEndian, true)))
	f.Fuzz(func(t *testing.T, file []byte) {
		if c, err := readCube(file); err == nil && c.IORegions > 0 {
			require.InDelta(t, 0.5, c.Share(), 0.5)
		}
	})
}
