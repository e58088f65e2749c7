package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func sample(title string, offset, scale float64) Chart {
	at := func(values ...float64) []float64 {
		for i := range values {
			values[i] = offset + scale*values[i]
		}
		return values
	}
	return Chart{
		Title: title, Origin: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), Step: 6 * time.Hour,
		Past: at(0, math.NaN(), 10, 20), Low: at(20, 10), Median: at(30, 30), High: at(35, 40),
		Band: "p10 to p90", Threshold: math.NaN(),
	}
}

func TestTerminalChartHasAxesAndBand(t *testing.T) {
	var out strings.Builder
	require.NoError(t, sample("gpus\x1b[2J", 0, 1e6).WriteText(&out, 80, false))
	lines := strings.Split(out.String(), "\n")
	require.Equal(t, `gpus\x1b[2J`, lines[0])
	require.Regexp(t, `^40M ┤ +┊ +░+$`, lines[1], "only the end of the band reaches the top")
	require.Regexp(t, `^  0 ┤[⠁-⣿] +┊$`, lines[terminalRows], "only the first value lies at the bottom")
	require.Contains(t, out.String(), "Mon 2 Mar")
}

func TestAnyScaleFitsTheTerminal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 300 {
		offset, scale := random.NormFloat64()*math.Pow10(random.IntN(60)-30), math.Pow10(random.IntN(60)-30)*float64(i%3)
		var out strings.Builder
		require.NoError(t, sample("x", offset, scale).WriteText(&out, 70, false))
		labels := map[string]bool{}
		for line := range strings.Lines(out.String()) {
			require.LessOrEqual(t, utf8.RuneCountInString(line), 71)
			if label, _, ok := strings.Cut(line, "┤"); ok {
				require.False(t, labels[label], "ticks must differ:\n%s", &out)
				labels[label] = true
			}
		}
		require.GreaterOrEqual(t, len(labels), 2, out.String())
	}
}

func TestPictures(t *testing.T) {
	const title = `x{a="</text><script>&"}`
	charts := []Chart{sample(title, 0, 1), sample("flat", 5, 0)}
	var out bytes.Buffer
	require.NoError(t, WriteSVG(&out, charts))
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal(out.Bytes(), &svg))
	require.Subset(t, svg.Texts, []string{title, "flat", "40"})
	require.Contains(t, out.String(), "sans-serif")

	out.Reset()
	require.NoError(t, WritePNG(&out, charts))
	picture, err := png.Decode(&out)
	require.NoError(t, err)
	red, green, blue, _ := picture.At(1300, 180).RGBA()
	require.Equal(t, []uint8{bandBlue.R, bandBlue.G, bandBlue.B}, []uint8{uint8(red), uint8(green), uint8(blue)})
}
