package chart

import (
	"bytes"
	"image/color"
	"io"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"prism/internal/numbers"
	"prism/internal/output"
)

const (
	pictureWidth = 10 * vg.Inch
	chartHeight  = 3.2 * vg.Inch
	padding      = 0.15 * vg.Inch
)

var (
	ink       = color.NRGBA{0x33, 0x3a, 0x45, 0xff}
	grey      = color.NRGBA{0x8a, 0x92, 0x9e, 0xff}
	gridGrey  = color.NRGBA{0xe6, 0xe8, 0xec, 0xff}
	lineBlue  = color.NRGBA{0x1f, 0x66, 0xd6, 0xff}
	bandBlue  = color.NRGBA{0xc9, 0xdc, 0xf8, 0xff}
	alarmRed  = color.NRGBA{0xd6, 0x3a, 0x2f, 0xff}
	labelFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
)

// WritePNG draws the charts one above the other.
func WritePNG(w io.Writer, charts []Chart) error {
	canvas := vgimg.NewWith(vgimg.UseWH(pictureWidth, chartHeight*vg.Length(len(charts))), vgimg.UseDPI(144))
	drawAll(draw.New(canvas), charts)
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

// WriteSVG draws the charts one above the other.
func WriteSVG(w io.Writer, charts []Chart) error {
	canvas := vgsvg.New(pictureWidth, chartHeight*vg.Length(len(charts)))
	drawAll(draw.New(canvas), charts)
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// Few viewers have the font that the text was measured with, but Arial has the same widths.
	_, err := io.WriteString(w, strings.ReplaceAll(svg.String(),
		`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`))
	return err
}

func drawAll(canvas draw.Canvas, charts []Chart) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	plots := make([][]*plot.Plot, len(charts))
	for i, c := range charts {
		plots[i] = []*plot.Plot{c.plot()}
	}
	tiles := draw.Tiles{
		Rows: len(charts), Cols: 1,
		PadTop: padding, PadBottom: padding, PadLeft: padding, PadRight: 2 * padding, PadY: 2 * padding,
	}
	for i, row := range plot.Align(plots, tiles, canvas) {
		plots[i][0].Draw(row[0])
	}
}

func (c Chart) plot() *plot.Plot {
	p := plot.New()
	p.Title.Text = runewidth.Truncate(output.Printable(c.Title), 120, "…")
	p.Title.TextStyle.Font, p.Title.TextStyle.Color, p.Title.Padding = font.From(labelFont, 12), ink, 6
	p.X.Label.Text = "Median and " + c.Band + ", forecast from " + c.Origin.Format("2006-01-02 15:04 MST")
	first, last := c.xRange()
	low, high := c.yRange()
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.ConstantTicks(c.timeTicks(10)), plot.ConstantTicks(valueTicks(low, high))
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Tick.Length, axis.Padding = grey, grey, 3, 0
		axis.Tick.Label.Font, axis.Tick.Label.Color = labelFont, ink
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = labelFont, grey, 6
	}
	low, high = low-(high-low)/25, high+(high-low)/25

	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = gridGrey, gridGrey
	p.Add(grid, &plotter.Polygon{XYs: []plotter.XYs{c.bandOutline()}, Color: bandBlue})
	addLine := func(points plotter.XYs, colour color.Color, width vg.Length, dashes ...vg.Length) {
		p.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: width, Dashes: dashes}})
	}
	addLine(plotter.XYs{{X: 0, Y: low}, {X: 0, Y: high}}, grey, 0.75, 3, 3)
	if !math.IsNaN(c.Threshold) {
		addLine(plotter.XYs{{X: first, Y: c.Threshold}, {X: last, Y: c.Threshold}}, alarmRed, 1, 5, 3)
	}
	for _, run := range unbrokenRuns(c.Past, first) {
		if len(run) == 1 {
			p.Add(&plotter.Scatter{XYs: run, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 1, Shape: draw.CircleGlyph{}}})
		} else {
			addLine(run, ink, 1)
		}
	}
	addLine(c.fromOrigin(c.Median), lineBlue, 1.6)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = first, last, low, high
	return p
}

// fromOrigin starts a future line at the last actual value.
func (c Chart) fromOrigin(values []float64) (points plotter.XYs) {
	if now := c.Past[len(c.Past)-1]; numbers.IsFinite(now) {
		points = append(points, plotter.XY{X: 0, Y: now})
	}
	for i, v := range values {
		points = append(points, plotter.XY{X: float64(i + 1), Y: v})
	}
	return points
}

func (c Chart) bandOutline() plotter.XYs {
	outline, low := c.fromOrigin(c.High), c.fromOrigin(c.Low)
	for i := len(low) - 1; i >= 0; i-- {
		outline = append(outline, low[i])
	}
	return outline
}

func unbrokenRuns(values []float64, firstX float64) (runs []plotter.XYs) {
	for i, v := range values {
		if !numbers.IsFinite(v) {
			continue
		}
		if i == 0 || !numbers.IsFinite(values[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], plotter.XY{X: firstX + float64(i), Y: v})
	}
	return runs
}
