// Package picture draws heat maps, lines, dots and histograms: as PNG, SVG or GIF, or as text for a terminal.
package picture

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/internal/text"
)

// An Axis has a sample at every Stride-th index from Start up to, but not including, End.
// Under curves whose X are no indices, it has only a Label.
type Axis struct {
	Label              string
	Start, End, Stride int
	// Ruler, unless it is zero, labels a map's axis instead of the indices.
	Ruler Ruler
	// Whole says that what lies along the axis are integers.
	Whole bool
}

// A Ruler has the coordinates of the outer edges of an axis's first and last cell.
type Ruler struct {
	First, Last float64
	Log         bool
}

// Len returns the number of samples.
func (a Axis) Len() int { return (a.End - a.Start + a.Stride - 1) / a.Stride }

// A Kind is a kind of picture.
type Kind int

const (
	Lines Kind = iota
	Dots
	// Bars are a histogram. A curve's X has the edges of the bins, and so one more than its Y.
	Bars
	Map
	// Density is a map of counts, with NaN for none.
	Density
)

// A Frame is one picture. Its texts may come straight from a dataset.
type Frame struct {
	Kind     Kind
	Title    string
	Notes    []string
	Quantity string
	X, Y     Axis
	// Values has a map's rows one after the other, from the bottom. NaN stands for no value.
	Values []float64
	// CellAspect is the width of a map's cell over its height. Zero stands for 1.
	CellAspect float64
	Curves     []Curve
}

func (f Frame) isMap() bool    { return f.Kind == Map || f.Kind == Density }
func (f Frame) isCounts() bool { return f.Kind == Bars || f.Kind == Density }

// Numbers returns how many a frame holds.
func (f Frame) Numbers() int {
	n := len(f.Values)
	for _, c := range f.Curves {
		n += len(c.X) + len(c.Y)
	}
	return n
}

// hasValue reports whether a test holds for any value that the scale is for.
func (f Frame) hasValue(test func(float64) bool) bool {
	inCurve := func(c Curve) bool { return slices.ContainsFunc(c.Y, test) }
	return slices.ContainsFunc(f.Values, test) || slices.ContainsFunc(f.Curves, inCurve)
}

// Scales says how numbers become places and colours.
type Scales struct {
	// Values is for a map's colours, or the height of curves. Across is for the X of curves.
	Values, Across Limits
	Colours        Colours
}

// A Plot is one frame, or several of one kind that share their scale and their axes.
type Plot struct {
	frames []Frame
	// sample is the first frame that is not empty.
	sample Frame
	scale  scale
	// diverging is set if the colours are centred on zero.
	diverging bool
	palette   color.Palette
	x, y      span
	// across is the horizontal scale of curves, if x is empty.
	across scale
	// isCropped is set if a limit is an end of that. A margin would then show what lies beyond it.
	isCropped bool
}

// New returns the plot of one or more frames.
func New(frames []Frame, scales Scales) *Plot {
	p := &Plot{frames: frames}
	p.sample = frames[max(slices.IndexFunc(frames, func(f Frame) bool { return f.Numbers() > 0 }), 0)]
	values := Extent{Log: scales.Values.Log}
	across := Extent{Log: scales.Across.Log}
	for _, f := range frames {
		p.x = p.x.with(f.X)
		p.y = p.y.with(f.Y)
		values.Add(f.Values...)
		for _, c := range f.Curves {
			for i, y := range c.Y {
				if scales.Across.Admit(c.X[i]) {
					values.Add(y)
				}
			}
			across.Add(c.X...)
		}
	}
	if p.sample.isCounts() {
		values.Add(0, 1)
	}
	if p.sample.Kind == Bars && values.Log {
		values.Add(0.5) // or a count of 1 would have no height
	}
	p.scale = values.within(scales.Values)
	p.across = across.within(scales.Across)
	if !p.sample.isMap() && !scales.Across.IsAutomatic() {
		p.x = span{}
	}
	p.isCropped = !math.IsNaN(scales.Across.Min) || !math.IsNaN(scales.Across.Max)
	p.chooseColours(scales)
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

// fit returns how much of a room a map takes. It keeps its ratio of width to height, unless that would leave a thin strip.
func fit(room image.Point, ratio float64) image.Point {
	if ratio >= 1.0/3 && ratio <= 4 {
		room.X = min(room.X, int(math.Round(float64(room.Y)*ratio)))
		room.Y = min(room.Y, int(math.Round(float64(room.X)/ratio)))
	}
	return image.Pt(max(room.X, 1), max(room.Y, 1))
}

// ratio returns a map's width over its height.
func (p *Plot) ratio() float64 {
	return cmp.Or(p.sample.CellAspect, 1) * float64(p.x.len()) / float64(p.y.len())
}

// heat paints a map's cells.
func (p *Plot) heat(f Frame, size image.Point) *image.Paletted {
	img := image.NewPaletted(image.Rectangle{Max: size}, p.palette)
	columns := p.x.samples(f.X, size.X)
	width := f.X.Len()
	for y, row := range p.y.samples(f.Y, size.Y) {
		pixels := img.Pix[(size.Y-1-y)*img.Stride:]
		for x, column := range columns {
			pixels[x] = noValue
			if row >= 0 && column >= 0 {
				pixels[x] = p.level(f.Values[row*width+column])
			}
		}
	}
	return img
}

// bar paints the colour bar.
func (p *Plot) bar(size image.Point) *image.Paletted {
	img := image.NewPaletted(image.Rectangle{Max: size}, p.palette)
	for i := range img.Pix {
		height := float64(size.Y-1-i/size.X) / float64(max(size.Y-1, 1))
		switch {
		case p.diverging:
			img.Pix[i] = p.level(p.scale.at(height))
		case p.scale.min < p.scale.max:
			img.Pix[i] = uint8(height * (levels - 1))
		default:
			img.Pix[i] = p.level(p.scale.min)
		}
	}
	return img
}

// notes returns the line under the title, which also explains the cells that the scale does not.
func (p *Plot) notes(f Frame, neutral string) string {
	notes := slices.Clone(f.Notes)
	if f.isCounts() {
		return strings.Join(notes, "; ")
	}
	if !f.isMap() {
		neutral = "gaps"
	}
	if f.hasValue(math.IsNaN) {
		notes = append(notes, neutral+": NaN or unwritten")
	}
	if p.scale.log && f.hasValue(func(v float64) bool { return v <= 0 }) {
		notes = append(notes, neutral+": 0 or less")
	}
	if f.hasValue(func(v float64) bool { return math.IsInf(v, 0) }) {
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
