package picture

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A brush paints what curves are made of.
type brush interface {
	stroke(lines [][]vg.Point, width vg.Length, ink color.RGBA)
	dot(at vg.Point, radius vg.Length, ink color.RGBA, opacity float64)
	fill(box vg.Rectangle, ink color.RGBA, opacity float64)
}

// A vectorBrush leaves the painting to a canvas.
type vectorBrush struct{ draw.Canvas }

func translucent(ink color.RGBA, opacity float64) color.NRGBA {
	return color.NRGBA{ink.R, ink.G, ink.B, uint8(0xff * opacity)}
}

func (b vectorBrush) stroke(lines [][]vg.Point, width vg.Length, ink color.RGBA) {
	b.StrokeLines(draw.LineStyle{Color: ink, Width: width}, lines...)
}

func (b vectorBrush) dot(at vg.Point, radius vg.Length, ink color.RGBA, opacity float64) {
	b.DrawGlyph(draw.GlyphStyle{Color: translucent(ink, opacity), Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

func (b vectorBrush) fill(box vg.Rectangle, ink color.RGBA, opacity float64) {
	b.SetColor(translucent(ink, opacity))
	b.Fill(box.Path())
}

// A pixelBrush paints into an image. vgimg's time for a path grows with the square of
// how often it crosses a row of pixels: it took 73 s for 8,000 points of noise.
type pixelBrush struct{ img *image.RGBA }

// inPixels turns a point of the page, whose y runs upwards, into one of the image.
func (b pixelBrush) inPixels(at vg.Point) point {
	return point{float64(at.X), float64(b.img.Rect.Dy()) - float64(at.Y)}
}

func (b pixelBrush) blend(pixel int, ink color.RGBA, opacity float64) {
	channels := b.img.Pix[4*pixel:]
	for i, c := range [3]uint8{ink.R, ink.G, ink.B} {
		channels[i] = uint8(float64(channels[i])*(1-opacity) + float64(c)*opacity + 0.5)
	}
}

// around calls visit for each pixel within a radius of a segment, with how much of it is covered.
func (b pixelBrush) around(from, to point, radius float64, visit func(pixel int, covered float64)) {
	size := b.img.Rect.Size()
	reach := radius + 0.5
	dx, dy := to.x-from.x, to.y-from.y
	perLength := 1 / max(dx*dx+dy*dy, 1e-12)
	lastRow := min(int(max(from.y, to.y)+reach), size.Y-1)
	for row := max(int(min(from.y, to.y)-reach), 0); row <= lastRow; row++ {
		y := float64(row) + 0.5 - from.y
		left, right := 0.0, dx // of the part of the segment that is within reach of the row
		if math.Abs(dy) > reach {
			left = dx * min(max((y-reach)/dy, 0), 1)
			right = dx * min(max((y+reach)/dy, 0), 1)
		}
		lastColumn := min(int(from.x+max(left, right)+reach), size.X-1)
		for column := max(int(from.x+min(left, right)-reach), 0); column <= lastColumn; column++ {
			x := float64(column) + 0.5 - from.x
			along := min(max((x*dx+y*dy)*perLength, 0), 1)
			offX, offY := x-along*dx, y-along*dy
			if covered := reach - math.Sqrt(offX*offX+offY*offY); covered > 0 {
				visit(row*size.X+column, min(covered, 1))
			}
		}
	}
}

func (b pixelBrush) stroke(lines [][]vg.Point, width vg.Length, ink color.RGBA) {
	// Segments overlap at their joints, and each pixel is to be painted once.
	mask := make([]uint8, len(b.img.Pix)/4)
	cover := func(pixel int, covered float64) { mask[pixel] = max(mask[pixel], uint8(0xff*covered)) }
	for _, line := range lines {
		for i := 1; i < len(line); i++ {
			b.around(b.inPixels(line[i-1]), b.inPixels(line[i]), float64(width)/2, cover)
		}
	}
	for pixel, covered := range mask {
		if covered > 0 {
			b.blend(pixel, ink, float64(covered)/0xff)
		}
	}
}

func (b pixelBrush) dot(at vg.Point, radius vg.Length, ink color.RGBA, opacity float64) {
	centre := b.inPixels(at)
	b.around(centre, centre, float64(radius), func(pixel int, covered float64) { b.blend(pixel, ink, covered*opacity) })
}

func (b pixelBrush) fill(box vg.Rectangle, ink color.RGBA, opacity float64) {
	round := func(x float64) int { return int(math.Round(x)) }
	low, high := b.inPixels(box.Min), b.inPixels(box.Max)
	pixels := image.Rect(round(low.x), round(low.y), round(high.x), round(high.y)).Intersect(b.img.Rect)
	for row := pixels.Min.Y; row < pixels.Max.Y; row++ {
		for column := pixels.Min.X; column < pixels.Max.X; column++ {
			b.blend(row*b.img.Rect.Dx()+column, ink, opacity)
		}
	}
}
