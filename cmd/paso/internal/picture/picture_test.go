package picture

import (
	"bytes"
	"context"
	"flag"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still change it

var (
	nan, inf  = math.NaN(), math.Inf(1)
	automatic = Automatic(false)
)

func plotOf(limits Limits, frames ...Frame) *Plot {
	return New(frames, Scales{Values: limits, Across: automatic})
}

func indices(n int) Axis { return Axis{Label: "i", End: n, Stride: 1} }

func heatMap(nx int, values ...float64) Frame {
	return Frame{Kind: Map, Title: "u", Quantity: "u", X: indices(nx), Y: indices(len(values) / nx), Values: values}
}

func line(values ...float64) Frame {
	f := Frame{Title: "u", Quantity: "u", X: indices(len(values)), Curves: make([]Curve, 1)}
	for i, v := range values {
		f.Curves[0].Add(float64(i), v)
	}
	return f
}

func TestLevels(t *testing.T) {
	const top, middle = levels - 1, levels / 2
	for name, c := range map[string]struct {
		limits Limits
		values []float64
		want   []uint8
	}{
		"not finite": {automatic, []float64{-inf, 1, 2, 3, inf, nan}, []uint8{0, 0, middle, top, top, noValue}},
		"constant":   {automatic, []float64{7, 7, inf}, []uint8{middle, middle, top}},
		"nothing":    {automatic, []float64{nan, -inf}, []uint8{noValue, 0}},
		"huge":       {automatic, []float64{-math.MaxFloat64, 0, math.MaxFloat64}, []uint8{0, middle, top}},
		"tiny":       {automatic, []float64{0, 5e-324, 1e-323}, []uint8{0, middle, top}},
		"limits":     {Limits{Min: 0, Max: 4}, []float64{-9, 1, 9}, []uint8{0, levels / 4, top}},
		"all below":  {Limits{Min: 5, Max: nan}, []float64{1, 2}, []uint8{0, 0}},
		"log":        {Limits{nan, nan, true}, []float64{-1, 0, 1, 4, 16}, []uint8{noValue, noValue, 0, middle, top}},
	} {
		f := heatMap(len(c.values), c.values...)
		assert.Equal(t, c.want, plotOf(c.limits, f).heat(f, image.Pt(len(c.values), 1)).Pix, name)
	}
}

func TestColoursDifferAndGetLighter(t *testing.T) {
	seen := map[color.Color]bool{}
	palette := plotOf(automatic, heatMap(2, 0, 1)).palette
	for i, c := range palette[:noValue+1] {
		seen[c] = true
		if i >= 8 && i < levels {
			assert.Greater(t, color.GrayModel.Convert(c).(color.Gray).Y, color.GrayModel.Convert(palette[i-8]).(color.Gray).Y)
		}
	}
	assert.Len(t, seen, levels+1)
	assert.LessOrEqual(t, len(palette), 256)
}

func TestTickLabels(t *testing.T) {
	for want, s := range map[string]scale{
		"0.0 0.1 0.2 0.3 0.4":  {0, 0.45, false},
		"-1e308 0 1e308":       {-1.7e308, 1.7e308, false},
		"1e-5 1e-4 1e-3 1e-2":  {1e-5, 0.05, true},
		"0.01 0.1 1 10 100":    {0.01, 100, true},
		"1 2 5 10 20":          {1, 20, true},
		"300.01 300.02 300.03": {300.001, 300.039, false},
		"20 40 60 80":          {1e-24, 99.74, false},
		"7":                    {7, 7, false},
		"0 5e-324":             {0, 5e-324, false},
	} {
		var labels []string
		for _, tick := range s.ticks(5) {
			labels = append(labels, tick.label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
	assert.Equal(t, "20", scale{1e-24, 99.74, false}.ticks(1)[0].label)
}

// anyPlot has values of any magnitude, indices of any length, and names that are too long.
func anyPlot(t *rapid.T) *Plot {
	a := rapid.Float64().Draw(t, "a")
	b := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{a, math.Nextafter(a, 0), a * (1 - 1e-12), nan, inf})).Draw(t, "b")
	f := line(a, b)
	if rapid.Bool().Draw(t, "map") {
		f = heatMap(2, a, b, b, a)
		for _, axis := range []*Axis{&f.X, &f.Y} {
			axis.Start, axis.Stride = rapid.IntRange(0, 1e7).Draw(t, "start"), rapid.IntRange(1, 1e5).Draw(t, "stride")
			axis.End = axis.Start + 2*axis.Stride
		}
	}
	if rapid.Bool().Draw(t, "coordinates") {
		from, to := rapid.Float64Range(-1e9, 1e9).Draw(t, "from"), rapid.Float64Range(1e-3, 1e9).Draw(t, "length")
		to += from
		f.X.Ruler = Ruler{First: from, Last: to}
		f.Y.Ruler = Ruler{First: to, Last: from}
		if !f.isMap() {
			f.X = Axis{Label: "t"}
			f.Curves = []Curve{{"one", []float64{from, to}, []float64{a, b}}, {strings.Repeat("two", 30), []float64{from}, []float64{a}}}
		}
	}
	f.Title = strings.Repeat("Wide/", rapid.IntRange(1, 25).Draw(t, "name"))
	f.Quantity, f.Notes = f.Title, []string{f.Title}
	return plotOf(Automatic(rapid.Bool().Draw(t, "log")), f)
}

func TestTicksStandAtTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, before := anyPlot(t).scale, -1.0
		for _, tick := range s.ticks(8) {
			v, err := strconv.ParseFloat(tick.label, 64)
			require.NoError(t, err)
			require.Equal(t, s.fraction(v), tick.at)
			require.True(t, tick.at > before && tick.at >= 0 && tick.at <= 1, tick)
			before = tick.at
		}
	})
}

// textBoxes returns where the ink of each text may be.
func textBoxes(actions []recorder.Action) (boxes []image.Rectangle) {
	turned := false
	for _, action := range actions {
		switch a := action.(type) {
		case *recorder.Rotate:
			turned = true
		case *recorder.Pop:
			turned = false
		case *recorder.FillString:
			face := lettering().Cache().Lookup(sans, a.Size)
			low, high := a.Point.Sub(vg.Point{Y: 0.2 * a.Size}), a.Point.Add(vg.Point{X: face.Width(a.String), Y: 0.72 * a.Size})
			if turned {
				low, high = vg.Point{X: -low.Y, Y: low.X}, vg.Point{X: -high.Y, Y: high.X}
			}
			boxes = append(boxes, image.Rect(int(low.X), int(low.Y), int(high.X), int(high.Y)))
		}
	}
	return boxes
}

func TestLabelsNeitherOverlapNorLeaveThePage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, page := anyPlot(t), Page{rapid.IntRange(320, 2000).Draw(t, "width"), rapid.IntRange(240, 2000).Draw(t, "height")}
		var canvas recorder.Canvas
		p.draw(&canvas, page, p.frames[0])
		boxes := textBoxes(canvas.Actions)
		require.GreaterOrEqual(t, len(boxes), 5)
		for i, box := range boxes {
			require.True(t, box.In(image.Rectangle{Max: image.Point(page)}), "text %d at %v", i, box)
			for j, other := range boxes[:i] {
				require.False(t, box.Overlaps(other), "texts %d at %v and %d at %v", i, box, j, other)
			}
		}
	})
}

func TestTextFitsTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, terminal := anyPlot(t), Terminal{Columns: rapid.IntRange(50, 200).Draw(t, "columns"), Rows: rapid.IntRange(10, 70).Draw(t, "rows")}
		lines := p.text(terminal, p.frames[0])
		require.Less(t, len(lines), terminal.Rows)
		for _, line := range lines {
			require.Less(t, uniseg.StringWidth(line), terminal.Columns, line)
		}
	})
}

func TestALongLineKeepsItsSpikesAndGaps(t *testing.T) {
	values := make([]float64, 50_000)
	values[12_345], values[12_346], values[40_000] = 1, -1, nan
	f := line(values...)
	runs := plotOf(automatic, f).runs(f.Curves[0], 100)
	require.Len(t, runs, 2)
	assert.LessOrEqual(t, len(runs[0]), 4*81)
	for _, spike := range []float64{0, 1} {
		var at []float64
		for _, p := range runs[0] {
			if p.y == inset(spike) {
				at = append(at, p.x)
			}
		}
		assert.InDeltaSlice(t, []float64{0.02 + 0.96*0.247}, at, 0.001)
		assert.Len(t, at, 1)
	}
}

func TestTheScaleFollowsWhatTheWindowShows(t *testing.T) {
	f := line(1, 2, 3, 100)
	p := New([]Frame{f}, Scales{Values: automatic, Across: Limits{Min: nan, Max: 2}})
	assert.Equal(t, scale{min: 1, max: 3}, p.scale)
	assert.Equal(t, 1.0, p.placeX(2))
}

func TestColourAnimationRedrawsInPlace(t *testing.T) {
	p := plotOf(automatic, heatMap(2, 0, 0, 0, 0), heatMap(2, 0, 0, 0, 1))
	terminal := Terminal{Columns: 60, Rows: 11, Colour: true}
	var out bytes.Buffer
	require.NoError(t, p.Show(t.Context(), &out, terminal))
	first, second, found := strings.Cut(out.String(), "\x1b[10A")
	require.True(t, found)
	assert.Equal(t, 10, strings.Count(first, "\n"))
	const cold, hot = "\x1b[38;2;68;1;84;48;2;68;1;84m", "\x1b[38;2;253;231;37;48;2;253;231;37m"
	assert.NotContains(t, first, hot)
	assert.Contains(t, strings.Split(second, "\n")[3], cold+"▀▀▀▀"+hot+"▀▀▀▀\x1b[0m")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, p.Show(ctx, &out, terminal), context.Canceled)
}
