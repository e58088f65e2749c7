package chart

import (
	"fmt"
	"io"
	"math"
	"strings"

	"prism/internal/numbers"
	"prism/internal/output"
)

// A braille character is a block of dots, two wide and four high.
const (
	terminalRows = 14
	dotsAcross   = 2
	dotsDown     = 4
	brailleBlank = '\u2800'
)

var dotBits = [dotsDown][dotsAcross]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

const (
	blue  = "\x1b[34m"
	red   = "\x1b[31m"
	faint = "\x1b[2m"
	reset = "\x1b[0m"
)

type cell struct {
	dots rune
	// backdrop shows where there are no dots.
	backdrop rune
	colour   string
}

type canvas struct {
	cells                  [terminalRows][]cell
	first, last, low, high float64
}

// WriteText draws the chart with characters, within the given number of columns.
func (c Chart) WriteText(w io.Writer, width int, coloured bool) error {
	var v canvas
	v.first, v.last = c.xRange()
	v.low, v.high = c.yRange()
	labels, margin := map[int]string{}, 0
	for _, tick := range valueTicks(v.low, v.high) {
		labels[v.dotY(tick.Value)/dotsDown], margin = tick.Label, max(margin, len(tick.Label))
	}
	columns := max(width-margin-2, 20)
	for row := range v.cells {
		v.cells[row] = make([]cell, columns)
	}
	v.drawBackdrop(c)
	v.drawLine(c.Past, v.first, "")
	v.drawLine(append([]float64{c.Past[len(c.Past)-1]}, c.Median...), 0, blue)

	var out strings.Builder
	fmt.Fprintln(&out, output.Printable(c.Title))
	for row, cells := range v.cells {
		axis := "│"
		if labels[row] != "" {
			axis = "┤"
		}
		fmt.Fprintf(&out, "%*s %s%s\n", margin, labels[row], axis, spell(cells, coloured))
	}
	rule, times := v.timeAxis(c, columns)
	fmt.Fprintf(&out, "%*s └%s\n%*s  %s\n", margin, "", rule, margin, "", times)
	fmt.Fprintf(&out, "%*s  ┊ %s   ░ %s\n", margin, "", c.Origin.Format("2006-01-02 15:04 MST"), c.Band)
	_, err := io.WriteString(w, out.String())
	return err
}

func (v *canvas) dotX(x float64) int {
	return int(math.Round((x - v.first) / (v.last - v.first) * float64(len(v.cells[0])*dotsAcross-1)))
}

func (v *canvas) dotY(y float64) int {
	return int(math.Round(min(max((v.high-y)/(v.high-v.low), 0), 1) * (terminalRows*dotsDown - 1)))
}

func (v *canvas) drawBackdrop(c Chart) {
	for i := range c.Median {
		for column := v.dotX(float64(i)+0.5) / dotsAcross; column <= v.dotX(min(float64(i)+1.5, v.last))/dotsAcross; column++ {
			for row := v.dotY(c.High[i]) / dotsDown; row <= v.dotY(c.Low[i])/dotsDown; row++ {
				v.cells[row][column] = cell{backdrop: '░', colour: faint + blue}
			}
		}
	}
	for row := range v.cells {
		v.cells[row][v.dotX(0)/dotsAcross] = cell{backdrop: '┊', colour: faint}
	}
	if !math.IsNaN(c.Threshold) {
		row := v.cells[v.dotY(c.Threshold)/dotsDown]
		for column := range row {
			row[column] = cell{backdrop: '╌', colour: red}
		}
	}
}

// drawLine joins values that lie one step apart, starting at x.
func (v *canvas) drawLine(values []float64, x float64, colour string) {
	for i, value := range values {
		if !numbers.IsFinite(value) {
			continue
		}
		toX, toY := v.dotX(x+float64(i)), v.dotY(value)
		fromX, fromY := toX, toY
		if i > 0 && numbers.IsFinite(values[i-1]) {
			fromX, fromY = v.dotX(x+float64(i-1)), v.dotY(values[i-1])
		}
		dots := max(toX-fromX, toY-fromY, fromY-toY, 1)
		for dot := 1; dot <= dots; dot++ {
			dotX, dotY := fromX+(toX-fromX)*dot/dots, fromY+(toY-fromY)*dot/dots
			target := &v.cells[dotY/dotsDown][dotX/dotsAcross]
			target.dots |= dotBits[dotY%dotsDown][dotX%dotsAcross]
			target.colour = colour
		}
	}
}

func spell(cells []cell, coloured bool) string {
	var out strings.Builder
	colour := ""
	for _, c := range cells {
		if coloured && c.colour != colour {
			colour = c.colour
			out.WriteString(reset + colour)
		}
		switch {
		case c.dots != 0:
			out.WriteRune(brailleBlank | c.dots)
		case c.backdrop != 0:
			out.WriteRune(c.backdrop)
		default:
			out.WriteByte(' ')
		}
	}
	if colour != "" {
		out.WriteString(reset)
	}
	return strings.TrimRight(out.String(), " ")
}

func (v *canvas) timeAxis(c Chart, columns int) (rule, times string) {
	const labelColumns = 12
	marks := []rune(strings.Repeat("─", columns))
	for _, tick := range c.timeTicks(max(columns/labelColumns, 1)) {
		column := min(max(v.dotX(tick.Value)/dotsAcross, 0), columns-1)
		marks[column] = '┬'
		if gap := column - len(tick.Label)/2 - len(times); gap >= 0 && column+len(tick.Label)/2 < columns {
			times += strings.Repeat(" ", gap) + tick.Label + " "
		}
	}
	return string(marks), strings.TrimRight(times, " ")
}
