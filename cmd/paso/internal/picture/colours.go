package picture

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/palette/moreland"
)

// Colours chooses those of a heat map.
type Colours int

const (
	// ByValues is Diverging if the scale reaches well to both sides of zero, and else Sequential.
	ByValues Colours = iota
	Sequential
	Diverging
)

// A map's palette has the levels of the scale, then the neutral colour, then what a GIF needs for the edges of text.
const (
	levels  = 224
	noValue = levels
)

// MaxCurves is how many colours can be told apart.
const MaxCurves = 12

var curveColours = [MaxCurves]color.RGBA{
	rgb(0x2c5f9e), rgb(0xe07b00), rgb(0x1a9a6c), rgb(0xc62f3e), rgb(0x8a5cc2), rgb(0x7a4b2a),
	rgb(0xe377c2), rgb(0x35b6d9), rgb(0xa8a800), rgb(0x222222), rgb(0x8c8c8c), rgb(0x0b5d1e),
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

func (p *Plot) chooseColours(scales Scales) {
	const viridisGrey, darkGrey, white, black = 0xc8c8c8, 0x8c8c8c, 0xffffff, 0
	if !p.sample.isMap() {
		p.palette = tints(rgb(black))
		for _, ink := range curveColours {
			p.palette = append(p.palette, tints(ink)...)
		}
		return
	}
	// A density that dips below zero by a rounding error should keep all its colours.
	const leastShare = 0.1
	low, high := p.scale.min, p.scale.max
	bothSigns := low < 0 && high > 0 && min(-low, high) >= leastShare*max(-low, high)
	p.diverging = p.sample.Kind == Map && !p.scale.log && (scales.Colours == Diverging || scales.Colours == ByValues && bothSigns)
	if p.diverging {
		if math.IsNaN(scales.Values.Min) && math.IsNaN(scales.Values.Max) {
			p.scale.max = max(-low, high)
			p.scale.min = 0 - p.scale.max // which is not -0
		}
		reds := ramp(levels/2, 0x67001f, 0xb2182b, 0xd6604d, 0xf4a582, 0xf7f7f7)
		slices.Reverse(reds)
		p.palette = slices.Concat(ramp(levels/2, 0x053061, 0x2166ac, 0x4393c3, 0x92c5de, 0xf7f7f7), reds)
		p.palette = append(p.palette, rgb(darkGrey))
	} else {
		p.palette = ramp(levels, 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725)
		p.palette = append(p.palette, rgb(viridisGrey))
	}
	if p.sample.Kind == Density {
		p.palette[noValue] = rgb(white)
	}
	p.palette = append(p.palette, tints(rgb(black))...)
}

// ramp returns n colours through some hues, spaced so that lightness grows evenly.
func ramp(n int, hexes ...uint32) (palette color.Palette) {
	var hues []color.Color
	for _, hex := range hexes {
		hues = append(hues, rgb(hex))
	}
	even, err := moreland.NewLuminance(hues)
	if err != nil {
		panic(err) // only if the hues do not get lighter
	}
	for _, c := range even.Palette(n).Colors() {
		palette = append(palette, color.RGBAModel.Convert(c))
	}
	return palette
}

// tints returns the steps from an ink to white.
func tints(ink color.RGBA) (palette color.Palette) {
	const steps = 18
	for i := range steps + 1 {
		thin := func(c uint8) uint8 { return c + uint8(int(0xff-c)*i/steps) }
		palette = append(palette, color.RGBA{thin(ink.R), thin(ink.G), thin(ink.B), 0xff})
	}
	return palette
}

// level returns the index of a value's colour.
func (p *Plot) level(v float64) uint8 {
	if math.IsNaN(v) || p.scale.log && v <= 0 {
		return noValue
	}
	s := p.scale
	if p.diverging {
		s.max = max(-s.min, s.max)
		s.min = -s.max
	}
	return uint8(min(max(s.fraction(v)*levels, 0), levels-1))
}
