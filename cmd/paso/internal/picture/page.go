package picture

import (
	"image"
	"image/color"
	"math"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The axes are laid out here and not by package plot, which links twelve fonts
// into the program, and needs a range whose width is a float64 above 0.

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

var lettering = sync.OnceValue(func() text.Handler {
	face, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return text.Plain{Fonts: font.NewCache(font.Collection{{Font: sans, Face: face}})}
})

// A Page is the size of a picture, in pixels.
type Page image.Point

// em is the height of the text, which is also the unit of the layout.
func (g Page) em() vg.Length { return vg.Length(min(float64(g.X)/46, float64(g.Y)/34)) }

// The room around a plot's box, in em.
const (
	above, below = 3.8, 3.6
	besideTicks  = 2.8 // for a turned label, on the far side of the ticks' labels
	barGap       = 0.9
	barWidth     = 0.9
	tickLength   = 0.3
)

// Cells returns how many cells a map has pixels for, given its width over its height.
func (g Page) Cells(ratio float64) image.Point {
	em := float64(g.em())
	return fit(image.Pt(g.X-int(16*em), g.Y-int((above+below)*em)-1), ratio)
}

// A sheet is a canvas with a unit of one pixel.
type sheet struct {
	draw.Canvas
	brush brush
	em    vg.Length
}

func (s sheet) style(x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: color.Black, Font: font.From(sans, s.em), XAlign: x, YAlign: y, Handler: lettering()}
}

func (s sheet) width(t string) float64 { return float64(s.style(0, 0).Width(t)) }

func (s sheet) pen() draw.LineStyle {
	return draw.LineStyle{Color: color.Black, Width: max(s.em/16, 1)}
}

// caption centres a text at a point, at a size in em or somewhat smaller, and within a length.
func (s sheet) caption(t string, x, y, size, room vg.Length, turn float64) {
	style := s.style(text.XCenter, text.YCenter)
	style.Rotation = turn
	style.Font.Size = 0.75 * size * s.em
	if t = label(t, func(t string) bool { return style.Width(t) <= room }); t != "" {
		style.Font.Size = min(size*s.em, style.Font.Size*room/style.Width(t))
		s.FillText(style, vg.Point{X: x, Y: y}, t)
	}
}

// draw lays out a frame. The box depends on the plot alone, so that it stands still in an animation.
func (p *Plot) draw(canvas vg.Canvas, g Page, f Frame) {
	s := sheet{Canvas: draw.NewCanvas(canvas, vg.Length(g.X), vg.Length(g.Y)), em: g.em()}
	s.brush = vectorBrush{s.Canvas}
	if r, ok := canvas.(raster); ok {
		s.brush = pixelBrush{r.pixels()}
	}
	s.SetColor(color.White)
	s.Fill(s.Path())
	room := image.Pt(g.X, g.Y-int((above+below)*s.em))
	var box vg.Rectangle
	if f.isMap() {
		box = p.drawMap(s, f, room)
	} else {
		box = p.drawCurves(s, f, room)
	}
	for _, t := range p.ticksAcross(f, float64(box.Size().X), s.width) {
		x := box.Min.X + vg.Length(t.at)*box.Size().X
		if vg.Length(s.width(t.label))/2 > min(x, s.Max.X-x) {
			continue
		}
		s.StrokeLine2(s.pen(), x, box.Min.Y, x, box.Min.Y-tickLength*s.em)
		s.FillText(s.style(text.XCenter, text.YCenter), vg.Point{X: x, Y: box.Min.Y - s.em}, t.label)
	}
	middle := (box.Min.X + box.Max.X) / 2
	length := 2*min(middle, s.Max.X-middle) - s.em
	s.caption(f.X.Label, middle, box.Min.Y-2.4*s.em, 1, length, 0)
	notes := p.notes(f, "grey")
	rise := 1.4 * s.em
	if notes != "" || len(p.frames) > 1 {
		rise = 2.5 * s.em
	}
	s.caption(f.Title, middle, box.Max.Y+rise, 1.2, length, 0)
	s.caption(notes, middle, box.Max.Y+1.15*s.em, 0.85, length, 0)
}

func (p *Plot) drawMap(s sheet, f Frame, room image.Point) vg.Rectangle {
	// How many ticks there is room for depends on the height, which depends a little on their labels.
	n := 8
	margin := func(labels float64) vg.Length { return vg.Length(labels) + besideTicks*s.em }
	left := func() vg.Length { return margin(p.widestRowLabel(n, s.width)) }
	beside := func() vg.Length { return left() + margin(widest(p.valueTicks(n), s.width)) + (barGap+barWidth)*s.em }
	size := fit(room.Sub(image.Pt(int(beside()), 0)), p.ratio())
	if fewer := int(vg.Length(size.Y) / (1.4 * s.em)); fewer < n {
		n = fewer
		size = fit(room.Sub(image.Pt(int(beside()), 0)), p.ratio())
	}
	rows, values := p.y.ticksOf(f.Y, n), p.valueTicks(n)
	box := rectangle(left()+(vg.Length(room.X-size.X)-beside())/2, below*s.em+vg.Length(room.Y-size.Y)/2, size)
	s.DrawImage(box, p.heat(f, size))
	s.outline(box)
	s.upright(box, box.Min.X, -1, rows, f.Y.Label)

	size.X = int(barWidth * s.em)
	bar := rectangle(box.Max.X+barGap*s.em, box.Min.Y, size)
	s.DrawImage(bar, p.bar(size))
	s.outline(bar)
	s.upright(bar, bar.Max.X, 1, values, f.Quantity)
	return box
}

// rectangle lies on whole pixels, so that no cell is blurred.
func rectangle(x, y vg.Length, size image.Point) vg.Rectangle {
	corner := vg.Point{X: vg.Length(int(x)), Y: vg.Length(int(y))}
	return vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: vg.Length(size.X), Y: vg.Length(size.Y)})}
}

// outline stays outside a box, where it hides no cell.
func (s sheet) outline(box vg.Rectangle) {
	half := vg.Point{X: s.pen().Width / 2, Y: s.pen().Width / 2}
	s.SetLineStyle(s.pen())
	s.Stroke(vg.Rectangle{Min: box.Min.Sub(half), Max: box.Max.Add(half)}.Path())
}

// upright draws a vertical axis at x, which faces left if side is -1 and right if it is 1.
func (s sheet) upright(box vg.Rectangle, x, side vg.Length, ticks []tick, name string) {
	style := s.style(text.XLeft, text.YCenter)
	if side < 0 {
		style.XAlign = text.XRight
	}
	for _, t := range ticks {
		y := box.Min.Y + vg.Length(t.at)*box.Size().Y
		s.StrokeLine2(s.pen(), x, y, x+side*tickLength*s.em, y)
		s.FillText(style, vg.Point{X: x + side*0.55*s.em, Y: y + 0.1*s.em}, t.label)
	}
	x += side * (vg.Length(widest(ticks, s.width)) + 1.6*s.em)
	s.caption(name, x, (box.Min.Y+box.Max.Y)/2, 1, box.Size().Y+s.em, math.Pi/2)
}
