package picture

import (
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot/palette/moreland"
)

// Limits has the ends of a scale. One that is NaN follows the values.
type Limits struct {
	Min, Max float64
	Log      bool
}

// A scale places values between its ends, which are equal for a constant, and NaN if there is no value.
type scale struct {
	min, max float64
	log      bool
}

func scaleOf(frames []Frame, limits Limits) scale {
	s := scale{math.Inf(1), math.Inf(-1), limits.Log}
	for _, f := range frames {
		for _, v := range f.Values {
			if s.counts(v) {
				s.min, s.max = min(s.min, v), max(s.max, v)
			}
		}
	}
	if !math.IsNaN(limits.Min) {
		s.min, s.max = limits.Min, max(s.max, limits.Min)
	}
	if !math.IsNaN(limits.Max) {
		s.min, s.max = min(s.min, limits.Max), limits.Max
	}
	if s.min > s.max {
		s.min, s.max = math.NaN(), math.NaN()
	}
	return s
}

// counts reports whether the scale can be stretched to hold v.
func (s scale) counts(v float64) bool {
	return !math.IsNaN(v) && !math.IsInf(v, 0) && (v > 0 || !s.log)
}

// fraction is 0 at the lower end of the scale and 1 at the upper.
func (s scale) fraction(v float64) float64 {
	low, high := s.min, s.max
	switch {
	case math.IsInf(v, 0):
		return v
	case low == high && v == low:
		return 0.5
	case s.log && high/low > 1+1e-9: // nearer ends may have one logarithm, and the scale is as good as linear
		v, low, high = math.Log2(v), math.Log2(low), math.Log2(high)
	case math.IsInf(high-low, 0):
		v, low, high = v/2, low/2, high/2
	}
	return (v - low) / (high - low)
}

// level returns the index of a value's colour.
func (s scale) level(v float64) uint8 {
	if math.IsNaN(v) || s.log && v <= 0 {
		return noValue
	}
	return uint8(min(max(s.fraction(v)*levels, 0), levels-1))
}

// The palette has the levels of the scale, then the neutral colour, then what a GIF needs for the edges of text and lines.
const (
	levels  = 224
	noValue = levels
)

var lineColour = rgb(0x2c5f9e)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

var colours = sync.OnceValue(func() color.Palette {
	// The hues of viridis, spaced so that lightness grows evenly with the value.
	var hues []color.Color
	for _, hex := range []uint32{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725} {
		hues = append(hues, rgb(hex))
	}
	ramp, err := moreland.NewLuminance(hues)
	if err != nil {
		panic(err) // only if the hues above do not get lighter
	}
	var palette color.Palette
	for _, c := range ramp.Palette(levels).Colors() {
		palette = append(palette, color.RGBAModel.Convert(c))
	}
	palette = append(palette, rgb(0xc8c8c8))
	const shades = 14
	for _, ink := range []color.RGBA{rgb(0), lineColour} {
		for i := range shades + 1 {
			thin := func(c uint8) uint8 { return c + uint8(int(0xff-c)*i/shades) }
			palette = append(palette, color.RGBA{thin(ink.R), thin(ink.G), thin(ink.B), 0xff})
		}
	}
	return palette
})
