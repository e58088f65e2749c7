package forecaster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
	"prism/internal/numbers"
)

// A model file is little-endian: the magic text, a uint32 version, the Value and the Peak network,
// and a CRC-32 of all before it. A network is a networkHeader and then its centres, gains and
// parameters as float32. The version changes whenever a feature or a primitive changes its meaning.
const (
	modelMagic    = "prism model\n"
	modelVersion  = 1
	maxModelBytes = 16 << 20
	maxHidden     = 4
	maxWidth      = 1024
)

type networkHeader struct {
	Features, Primitives, Trends, Spreads uint32
	// Hidden holds the widths of the hidden layers, and then zeros.
	Hidden [maxHidden]uint32
}

// Write saves the model's networks.
func (m *Model) Write(w io.Writer) error {
	fields := []any{[]byte(modelMagic), uint32(modelVersion)}
	for _, n := range []*gate.Network{m.Value, m.Peak} {
		l := n.Layout
		header := networkHeader{Features: uint32(l.Features), Primitives: uint32(l.Primitives), Trends: uint32(l.Trends), Spreads: uint32(l.Spreads)}
		for i, width := range n.Hidden {
			header.Hidden[i] = uint32(width)
		}
		fields = append(fields, header, n.Centres, n.Gains, n.Parameters)
	}
	var file []byte
	for _, field := range fields {
		var err error
		if file, err = binary.Append(file, binary.LittleEndian, field); err != nil {
			return err
		}
	}
	_, err := w.Write(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file)))
	return err
}

var errDamagedModel = errors.New("the model file is damaged or cut short; write it again with `prism train`")

// ReadModel loads a model file.
func ReadModel(r io.Reader) (*Model, error) {
	file, err := io.ReadAll(io.LimitReader(r, maxModelBytes+1))
	if err != nil {
		return nil, err
	}
	body, isModel := bytes.CutPrefix(file, []byte(modelMagic))
	switch {
	case !isModel:
		return nil, errors.New("not a prism model file; `prism train` writes those")
	case len(file) > maxModelBytes:
		return nil, fmt.Errorf("the model file is over the limit of %d MiB", maxModelBytes>>20)
	case len(body) < 8:
		return nil, errDamagedModel
	}
	if version := binary.LittleEndian.Uint32(body); version != modelVersion {
		return nil, fmt.Errorf("the model file has format version %d, and this prism reads version %d; use the prism that wrote it, or run `prism train` again", version, modelVersion)
	}
	if crc32.ChecksumIEEE(file[:len(file)-4]) != binary.LittleEndian.Uint32(last(file, 4)) {
		return nil, errDamagedModel
	}
	networks := bytes.NewReader(body[4 : len(body)-4])
	valueLayout, peakLayout := Layouts()
	value, peak := readNetwork(networks, valueLayout), readNetwork(networks, peakLayout)
	if value == nil || peak == nil || networks.Len() > 0 {
		return nil, errDamagedModel
	}
	return NewModel(value, peak), nil
}

// readNetwork returns nil unless a sound network of this layout comes next.
func readNetwork(r io.Reader, layout gate.Layout) *gate.Network {
	var h networkHeader
	if binary.Read(r, binary.LittleEndian, &h) != nil {
		return nil
	}
	n := &gate.Network{Layout: gate.Layout{Features: int(h.Features), Primitives: int(h.Primitives), Trends: int(h.Trends), Spreads: int(h.Spreads)}}
	for _, width := range h.Hidden {
		if width%simd.Lanes != 0 || width > maxWidth {
			return nil
		}
		if width > 0 {
			n.Hidden = append(n.Hidden, int(width))
		}
	}
	if n.Layout != layout {
		return nil
	}
	n.Centres, n.Gains, n.Parameters = make([]float32, layout.Features), make([]float32, layout.Features), make([]float32, n.ParameterCount())
	for _, floats := range [][]float32{n.Centres, n.Gains, n.Parameters} {
		if binary.Read(r, binary.LittleEndian, floats) != nil || slices.ContainsFunc(floats, func(v float32) bool { return !numbers.IsFinite(float64(v)) }) {
			return nil
		}
	}
	return n
}
