package picture

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"
)

// marks tell several curves apart where there is no colour.
var marks = [MaxCurves]string{"*", "o", "+", "x", "#", "@", "%", "=", "v", "s", "c", "z"}

func (p *Plot) curvesText(t Terminal, f Frame) []string {
	legend := p.legendText(t)
	t.Rows -= len(legend)
	rows := t.room(0).Y / 2
	values := p.heightTicks(min(rows/2, 8))
	left := int(widest(values, characters))
	size := t.room(left + 3)
	pixels := p.pixels(f, size)
	valueAt := byRow(values, rows)
	lines := append(legend, within(f.Quantity, t.Columns-1))
	for row := range rows {
		var line strings.Builder
		for x := range size.X {
			upper, lower := pixels.GrayAt(x, 2*row).Y, pixels.GrayAt(x, 2*row+1).Y
			block := string([]rune(" ▀▄█")[min(upper, 1)+2*min(lower, 1)])
			if curve := int(max(upper, lower)) - 1; curve >= 0 && len(f.Curves) > 1 {
				block = t.mark(curve, block)
			}
			line.WriteString(block)
		}
		lines = append(lines, strings.TrimRight(leftAxis(valueAt[row], left)+line.String(), " "))
	}
	return append(lines, p.lowerAxis(t, f, left, size.X)...)
}

// mark returns a block in the colour of one of several curves, or else that curve's mark.
func (t Terminal) mark(curve int, block string) string {
	if !t.Colour {
		return marks[curve]
	}
	ink := curveColours[curve]
	return fmt.Sprintf("\x1b[38;2;%d;%d;%dm%s\x1b[0m", ink.R, ink.G, ink.B, block)
}

// legendText returns the lines that name several curves, up to four on each.
func (p *Plot) legendText(t Terminal) (lines []string) {
	const mostPerLine, markAndGaps = 4, 4
	curves := p.sample.Curves
	if len(curves) < 2 {
		return nil
	}
	perLine := min(len(curves), mostPerLine)
	for i, c := range curves {
		entry := t.mark(i, "█") + " " + within(c.Name, t.Columns/perLine-markAndGaps)
		if i%perLine == 0 {
			lines = append(lines, entry)
		} else {
			lines[len(lines)-1] += "  " + entry
		}
	}
	return lines
}

// pixels returns an image that has a curve's number, from 1, along that curve.
func (p *Plot) pixels(f Frame, size image.Point) *image.Gray {
	img := image.NewGray(image.Rectangle{Max: size})
	for i, c := range f.Curves {
		for _, run := range p.strokes(f, c, size.X) {
			for j, to := range run {
				join(img, run[max(j-1, 0)], to, color.Gray{Y: uint8(i + 1)})
			}
		}
	}
	return img
}

// strokes returns a curve as lines within the box. A dot is a line of one point.
func (p *Plot) strokes(f Frame, c Curve, columns int) (lines [][]point) {
	switch f.Kind {
	case Dots:
		for _, at := range p.scattered(c) {
			lines = append(lines, []point{at})
		}
	case Bars:
		outline := p.staircase(c)
		for i, count := range c.Y {
			from, to := outline[2*i+1], outline[2*i+2]
			floor := 0.0
			if len(f.Curves) > 1 { // they would hide each other
				floor = from.y
			}
			for x := from.x; count > 0 && x <= to.x; x += 0.5 / float64(columns) {
				lines = append(lines, []point{{x, floor}, {x, from.y}})
			}
		}
	default:
		for _, run := range p.runs(c, columns) {
			lines = append(lines, clipped(run)...)
		}
	}
	return lines
}

func join(img *image.Gray, from, to point, ink color.Gray) {
	width, height := float64(img.Rect.Dx()), float64(img.Rect.Dy())
	n := 1 + 2*int(max(math.Abs(to.x-from.x)*width, math.Abs(to.y-from.y)*height))
	for i := range n + 1 {
		part := float64(i) / float64(n)
		x, y := from.x+part*(to.x-from.x), from.y+part*(to.y-from.y)
		img.SetGray(int(x*width), int(min((1-y)*height, height-1)), ink)
	}
}
