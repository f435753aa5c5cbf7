package picture

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The parts of a legend, in em.
const (
	legendGap    = 0.8
	legendSample = 1.4
	legendIndent = legendGap + legendSample + 0.4
	legendRow    = 1.4
)

func (p *Plot) drawCurves(s sheet, f Frame, room image.Point) vg.Rectangle {
	values := p.heightTicks(8)
	left := vg.Length(widest(values, s.width)) + besideTicks*s.em
	names, legendWidth := p.legend(s)
	room.X -= int(left + max(2*s.em, legendWidth))
	box := rectangle(left, below*s.em, room)
	for _, t := range values {
		y := inBox(box, point{0, t.at}).Y
		s.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 0xdb}, Width: 1}, box.Min.X, y, box.Max.X, y)
	}
	for i, c := range f.Curves {
		switch f.Kind {
		case Bars:
			p.drawBars(s, box, c, curveColours[i])
		case Dots:
			p.drawDots(s, box, c, curveColours[i])
		default:
			p.drawLine(s, box, c, curveColours[i])
		}
	}
	for i, name := range names {
		y := box.Max.Y - (vg.Length(i)+0.5)*legendRow*s.em
		sample := []vg.Point{{X: box.Max.X + legendGap*s.em, Y: y}, {X: box.Max.X + (legendGap+legendSample)*s.em, Y: y}}
		if p.sample.Kind == Dots {
			s.brush.dot(sample[0].Add(sample[1]).Scale(0.5), s.em/4, curveColours[i], 1)
		} else {
			s.brush.stroke([][]vg.Point{sample}, s.em/6, curveColours[i])
		}
		s.FillText(s.style(text.XLeft, text.YCenter), vg.Point{X: box.Max.X + legendIndent*s.em, Y: y + 0.1*s.em}, name)
	}
	s.outline(box)
	s.upright(box, box.Min.X, -1, values, f.Quantity)
	return box
}

// legend returns the names of several curves, and the room that they take beside the box, where they hide nothing.
func (p *Plot) legend(s sheet) (names []string, width vg.Length) {
	if len(p.sample.Curves) < 2 {
		return nil, 0
	}
	for _, c := range p.sample.Curves {
		name := label(c.Name, func(name string) bool { return s.width(name) <= float64(s.Max.X)/4 })
		names = append(names, name)
		width = max(width, vg.Length(s.width(name))+(legendIndent+legendGap)*s.em)
	}
	return names, width
}

func inBox(box vg.Rectangle, at point) vg.Point {
	return vg.Point{X: box.Min.X + vg.Length(at.x)*box.Size().X, Y: box.Min.Y + vg.Length(at.y)*box.Size().Y}
}

func allInBox(box vg.Rectangle, points []point) []vg.Point {
	placed := make([]vg.Point, len(points))
	for i, at := range points {
		placed[i] = inBox(box, at)
	}
	return placed
}

func (p *Plot) drawLine(s sheet, box vg.Rectangle, c Curve, ink color.RGBA) {
	const fewPoints, noisy = 50, 40
	columns := int(box.Size().X)
	width, radius := s.em/9, s.em/5
	runs := p.runs(c, columns)
	if travel(runs) > noisy { // a broad pen would blot out the detail
		width = max(s.em/18, 1)
	}
	if len(c.Y) > columns {
		radius = max(s.em/12, 1)
	}
	var lines [][]vg.Point
	for _, run := range runs {
		// A run within one column may be too short for a line to show.
		isSpeck := math.Abs(run[len(run)-1].x-run[0].x)*float64(columns) < 1 && len(run) < roles
		for _, at := range run {
			if at.isInside() && (isSpeck || len(c.Y) <= fewPoints) {
				s.brush.dot(inBox(box, at), radius, ink, 1)
			}
		}
		for _, part := range clipped(run) {
			lines = append(lines, allInBox(box, part))
		}
	}
	s.brush.stroke(lines, width, ink)
}

// drawDots makes them smaller and fainter as they get more, so that a crowd still shows where it is thickest.
func (p *Plot) drawDots(s sheet, box vg.Rectangle, c Curve, ink color.RGBA) {
	crowd := min(max(math.Log10(float64(len(c.Y))/100)/2, 0), 1)
	radius := max(s.em*vg.Length(0.18-0.1*crowd), 1)
	for _, at := range p.scattered(c) {
		s.brush.dot(inBox(box, at), radius, ink, 0.9-0.4*crowd)
	}
}

func (p *Plot) drawBars(s sheet, box vg.Rectangle, c Curve, ink color.RGBA) {
	outline := allInBox(box, p.staircase(c))
	for i, count := range c.Y {
		if count > 0 {
			corner := vg.Point{X: outline[2*i+1].X, Y: box.Min.Y}
			s.brush.fill(vg.Rectangle{Min: corner, Max: outline[2*i+2]}, ink, 0.28)
		}
	}
	s.brush.stroke([][]vg.Point{outline}, max(s.em/14, 1), ink)
}
