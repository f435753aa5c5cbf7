package picture

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"strings"
	"time"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// frameTime is how long an animation shows each frame.
const frameTime = 100 * time.Millisecond

// A raster takes images pixel for pixel, where vgimg would interpolate them.
type raster struct{ *vgimg.Canvas }

func (r raster) pixels() *image.RGBA { return r.Image().(*image.RGBA) }

func (r raster) DrawImage(box vg.Rectangle, img image.Image) {
	corner := image.Pt(int(box.Min.X), r.Image().Bounds().Dy()-int(box.Max.Y))
	draw.Draw(r.Image(), img.Bounds().Add(corner), img, image.Point{}, draw.Src)
}

func (p *Plot) render(g Page, f Frame) *image.RGBA {
	canvas := vgimg.NewWith(vgimg.UseWH(vg.Length(g.X), vg.Length(g.Y)), vgimg.UseDPI(int(vg.Inch)))
	p.draw(raster{canvas}, g, f)
	return raster{canvas}.pixels()
}

// PNG writes the first frame.
func (p *Plot) PNG(w io.Writer, g Page) error { return png.Encode(w, p.render(g, p.frames[0])) }

// mendSVG corrects the type that vgsvg gives its PNGs, names fonts of the same widths for machines
// that lack ours, and keeps sharp corners from overshooting their values.
// No label can match, since quotes and < in them are escaped.
var mendSVG = strings.NewReplacer(
	`<svg `, `<svg stroke-linejoin="round" `,
	`"data:image/jpg;`, `"data:image/png;`,
	`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,DejaVu Sans Condensed,sans-serif;`,
)

// SVG writes the first frame. A map's cells are an image in it.
func (p *Plot) SVG(w io.Writer, g Page) error {
	canvas := vgsvg.New(vg.Length(g.X), vg.Length(g.Y))
	p.draw(canvas, g, p.frames[0])
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	_, err := mendSVG.WriteString(w, svg.String())
	return err
}

// GIF writes all frames as a loop, and reports how many it has drawn. It holds a byte for each pixel of each.
func (p *Plot) GIF(ctx context.Context, w io.Writer, g Page, report func(frames int)) error {
	loop := gif.GIF{Config: image.Config{ColorModel: p.palette, Width: g.X, Height: g.Y}}
	nearest := map[color.RGBA]uint8{}
	for i, f := range p.frames {
		if err := ctx.Err(); err != nil {
			return err
		}
		loop.Image = append(loop.Image, paletted(p.render(g, f), p.palette, nearest))
		loop.Delay = append(loop.Delay, int(frameTime/(10*time.Millisecond)))
		report(i + 1)
	}
	return gif.EncodeAll(w, &loop)
}

// paletted remembers each colour's index, for which draw.Draw would search at every pixel.
func paletted(img *image.RGBA, palette color.Palette, nearest map[color.RGBA]uint8) *image.Paletted {
	out := image.NewPaletted(img.Rect, palette)
	var last color.RGBA
	var index uint8
	for i := range out.Pix {
		if c := (color.RGBA{img.Pix[4*i], img.Pix[4*i+1], img.Pix[4*i+2], 0xff}); c != last {
			var known bool
			if index, known = nearest[c]; !known {
				index = uint8(out.Palette.Index(c))
				nearest[c] = index
			}
			last = c
		}
		out.Pix[i] = index
	}
	return out
}
