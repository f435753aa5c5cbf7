// Package picture draws heat maps and lines: as PNG, SVG or GIF, or as text for a terminal.
package picture

import (
	"image"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/internal/text"
)

// An Axis has a sample at every Stride-th index from Start up to, but not including, End.
type Axis struct {
	Label              string
	Start, End, Stride int
}

// Len returns the number of samples.
func (a Axis) Len() int { return (a.End - a.Start + a.Stride - 1) / a.Stride }

// A Frame is one heat map, or one line. Its texts may come straight from a dataset.
type Frame struct {
	Title    string
	Notes    []string
	Quantity string
	// A line has the zero Y, and the ascending place of each value in At.
	X, Y Axis
	At   []int
	// Values has a map's rows one after the other, from the bottom. NaN stands for no value.
	Values []float64
}

func (f Frame) isMap() bool { return f.Y.Stride > 0 }

// A Plot is one frame, or several that share their scale and their axes.
type Plot struct {
	frames []Frame
	scale  scale
	x, y   span
}

// New returns the plot of one or more frames.
func New(frames []Frame, limits Limits) *Plot {
	p := &Plot{frames: frames, scale: scaleOf(frames, limits)}
	for _, f := range frames {
		p.x, p.y = p.x.with(f.X), p.y.with(f.Y)
	}
	p.x.end, p.y.end = max(p.x.end, p.x.start+1), max(p.y.end, p.y.start+1)
	return p
}

// A span is the indices that an axis shows. Each has a cell's width, and its tick is in the middle.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func (s span) with(a Axis) span {
	switch {
	case a.End <= a.Start:
		return s
	case s.len() == 0:
		return span{a.Start, a.End}
	}
	return span{min(s.start, a.Start), max(s.end, a.End)}
}

func (s span) fraction(index int) float64 { return (float64(index-s.start) + 0.5) / float64(s.len()) }

// samples returns which of an axis's samples each of n pixels shows, or -1 for none.
func (s span) samples(a Axis, n int) []int {
	samples := make([]int, n)
	for pixel := range samples {
		index := s.start + int((float64(pixel)+0.5)/float64(n)*float64(s.len()))
		samples[pixel] = -1
		if index >= a.Start && index < a.End {
			samples[pixel] = (index - a.Start) / a.Stride
		}
	}
	return samples
}

// fit returns how much of a room a map of nx by ny cells takes. Cells are square, unless that would leave a thin strip.
func fit(room image.Point, nx, ny int) image.Point {
	if ratio := float64(nx) / float64(ny); ratio >= 1.0/3 && ratio <= 4 {
		room.X = min(room.X, int(math.Round(float64(room.Y)*ratio)))
		room.Y = min(room.Y, int(math.Round(float64(room.X)/ratio)))
	}
	return image.Pt(max(room.X, 1), max(room.Y, 1))
}

// heat paints a map's cells.
func (p *Plot) heat(f Frame, size image.Point) *image.Paletted {
	img := image.NewPaletted(image.Rectangle{Max: size}, colours())
	columns := p.x.samples(f.X, size.X)
	width := f.X.Len()
	for y, row := range p.y.samples(f.Y, size.Y) {
		pixels := img.Pix[(size.Y-1-y)*img.Stride:]
		for x, column := range columns {
			pixels[x] = noValue
			if row >= 0 && column >= 0 {
				pixels[x] = p.scale.level(f.Values[row*width+column])
			}
		}
	}
	return img
}

// bar paints the colour bar.
func (p *Plot) bar(size image.Point) *image.Paletted {
	img := image.NewPaletted(image.Rectangle{Max: size}, colours())
	for i := range img.Pix {
		if p.scale.min < p.scale.max {
			img.Pix[i] = uint8((size.Y - 1 - i/size.X) * (levels - 1) / max(size.Y-1, 1))
		} else {
			img.Pix[i] = p.scale.level(p.scale.min)
		}
	}
	return img
}

// A point is a place in a plot's box, from 0 to 1 inside it.
type point struct{ x, y float64 }

// inset keeps a line's extremes clear of its box.
func inset(fraction float64) float64 { return 0.03 + 0.94*fraction }

// runs returns the stretches of a line between its gaps. Of the points in one of
// n columns it keeps the first, the last and the extremes, so that no spike is lost.
func (p *Plot) runs(f Frame, n int) (runs [][]point) {
	var run []point
	column, from := -1, 0
	for i, v := range f.Values {
		if !p.scale.counts(v) {
			if len(run) > 0 {
				runs = append(runs, run)
				run = nil
				column = -1
			}
			continue
		}
		const far = 1e6
		next := point{p.x.fraction(f.At[i]), inset(min(max(p.scale.fraction(v), -far), far))}
		if c := int(next.x * float64(n)); c != column {
			column, from = c, len(run)
		}
		run = append(run, next)
		if len(run)-from > 4 {
			a, b, c := run[from+1].y, run[from+2].y, run[from+3].y
			run[from+1].y, run[from+2].y = min(a, b, c), max(a, b, c)
			run = append(run[:from+3], next)
		}
	}
	if len(run) > 0 {
		runs = append(runs, run)
	}
	return runs
}

// notes returns the line under the title, which also explains the cells that the scale does not.
func (p *Plot) notes(f Frame, neutral string) string {
	notes := slices.Clone(f.Notes)
	if !f.isMap() {
		neutral = "gaps"
	}
	if slices.ContainsFunc(f.Values, math.IsNaN) {
		notes = append(notes, neutral+": NaN or unwritten")
	}
	if p.scale.log && slices.ContainsFunc(f.Values, func(v float64) bool { return v <= 0 }) {
		notes = append(notes, neutral+": 0 or less")
	}
	if slices.ContainsFunc(f.Values, func(v float64) bool { return math.IsInf(v, 0) }) {
		if f.isMap() {
			neutral = "ends of the scale"
		}
		notes = append(notes, neutral+": infinite")
	}
	return strings.Join(notes, "; ")
}

// notXML has the two characters that XML forbids and text.Safe lets through.
var notXML = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

// label makes s harmless, and cuts out its middle until it fits.
func label(s string, fits func(string) bool) string {
	const longest = 400
	runes := []rune(notXML.Replace(text.Safe(s)))
	if len(runes) <= longest && fits(string(runes)) {
		return string(runes)
	}
	for n := min(len(runes), longest) / 2; n > 0; n-- {
		if s = string(runes[:n]) + "…" + string(runes[len(runes)-n:]); fits(s) {
			return s
		}
	}
	return ""
}
