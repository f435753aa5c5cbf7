package main

import (
	"context"
	"encoding/xml"
	"image/color"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// plotFrames returns what would be drawn on a page.
func plotFrames(t *testing.T, path string, args ...string) []picture.Frame {
	t.Helper()
	var job plotJob
	cmd := job.command()
	cmd.SetContext(t.Context())
	require.NoError(t, cmd.ParseFlags(append([]string{"-o", "unused.png"}, args...)))
	require.NoError(t, job.takeArguments(cmd, append([]string{path}, cmd.Flags().Args()...)))
	frames, err := job.read(cmd)
	require.NoError(t, err)
	return frames
}

func plotFrame(t *testing.T, path string, args ...string) picture.Frame {
	t.Helper()
	frames := plotFrames(t, path, args...)
	require.Len(t, frames, 1)
	return frames[0]
}

func svgTexts(t *testing.T, args ...string) []string {
	t.Helper()
	var svg struct {
		Texts  []string `xml:"g>text"`
		Turned []string `xml:"g>g>text"`
	}
	require.NoError(t, xml.NewDecoder(plotFile(t, "u.svg", args...)).Decode(&svg))
	return slices.Concat(svg.Texts, svg.Turned)
}

func TestPlotShowsEverySpikeOfAMillionPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, 1e6)
	for i := range values {
		values[i] = random.Float64()
	}
	spikes := []int{0, 250_001, 600_007, 999_999}
	for _, i := range spikes {
		values[i] = 10
	}
	path := toPlot(t, 1, func(s plotStep) { putToPlot(s, "u", values, engine.Shape(len(values))) })

	img := plotPNG(t, path)
	isInk := func(x int) bool {
		r, _, b, _ := img.At(x, img.Bounds().Dy()/3).RGBA()
		return b > r+0x1000
	}
	var found []float64
	for x := 1; x < img.Bounds().Dx(); x++ {
		if isInk(x) && !isInk(x-1) {
			found = append(found, float64(x))
		}
	}
	require.Len(t, found, len(spikes))
	for i, at := range spikes {
		assert.InDelta(t, found[0]+float64(at)/1e6*(found[3]-found[0]), found[i], 2)
	}

	about, err := plotFile(t, "u.svg", path).Stat()
	require.NoError(t, err)
	assert.Less(t, about.Size(), int64(200<<10))
}

func TestPlotHistogram(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	path := toPlot(t, 3, func(s plotStep) {
		putToPlot(s, "real", []float64{0, 1, 1, 3, 4, nan, inf, -inf}, engine.Shape(2, 4))
		putToPlot(s, "dice", []int8{-1, 2, 2, 3}, engine.Shape(4))
		putToPlot(s, "wide", []float32{-1, 1, 5, 20, 1000}, engine.Shape(5))
		putToPlot(s, "sparse", []float64{7}, engine.Shape(1e6, 1e6), engine.Block(selection.All(1, 1)))
		putToPlot(s, "value", []int32{int32(s.n / 2)})
		putToPlot(s, "moving", []float64{float64(s.n), float64(s.n + 1)}, engine.Shape(2))
	})
	for args, want := range map[string]struct {
		edges, counts []float64
		notes         string
	}{
		"real --bins 4":                 {[]float64{0, 1, 2, 3, 4}, []float64{1, 2, 0, 2}, "5 values; left out: 1 NaN or unwritten, 2 infinite"},
		"real --bins 2 --max 2 --box 0": {[]float64{0, 1, 2}, []float64{1, 2}, "3 values; left out: 1 beyond the limits"},
		"dice":                          {[]float64{-1.5, -0.5, 0.5, 1.5, 2.5, 3.5}, []float64{1, 0, 0, 2, 1}, "4 values"},
		"dice --bins 4":                 {[]float64{-1.5, 0.5, 2.5, 4.5}, []float64{1, 2, 1}, "4 values"},
		"wide --bins 3 --log":           {[]float64{1, 10, 100, 1000}, []float64{2, 1, 1}, "4 values; left out: 1 zero or less"},
		"sparse":                        {[]float64{6.93, 7.07}, []float64{1}, "1 value; left out: 999999999999 NaN or unwritten"},
		"value":                         {[]float64{-0.5, 0.5, 1.5}, []float64{2, 1}, "3 values"},
	} {
		f := plotFrame(t, path, append(strings.Fields(args), "--histogram")...)
		assert.InDeltaSlice(t, want.edges, f.Curves[0].X, 1e-9, args)
		assert.Equal(t, want.counts, f.Curves[0].Y, args)
		assert.Equal(t, want.notes, strings.Join(f.Notes, "; "), args)
	}
	frames := plotFrames(t, path, "moving", "--histogram", "--bins", "4", "-o", "unused.gif")
	assert.Equal(t, []float64{1, 1, 0, 0}, frames[0].Curves[0].Y)
	assert.Equal(t, []float64{0, 0, 1, 1}, frames[2].Curves[0].Y)
	assert.Regexp(t, `\n2 ┤ {15,}█+\n`, plotText(t, path, "dice", "--histogram", "--size", "40x12"))
}

func TestPlotParticles(t *testing.T) {
	type particle struct {
		ID int16
		X  float64
		V  [2]float32
	}
	many := make([]float64, 2*maxDots)
	for i := range many {
		many[i] = float64(min(i%4, 1))
	}
	path := toPlot(t, 1, func(s plotStep) {
		inBlocks := func(name string, define func(n int) engine.Definition, blocks ...[]float64) {
			for _, block := range blocks {
				putToPlot(s, name, block, define(len(block)))
			}
		}
		local := func(n int) engine.Definition { return engine.LocalArray(n) }
		inBlocks("x", local, []float64{3, 1}, nil, []float64{2})
		inBlocks("y", local, []float64{30, 10}, nil, []float64{20})
		inBlocks("joined", func(n int) engine.Definition { return engine.JoinedArray(0, n/2, 2) }, []float64{3, 30, 1, 10}, []float64{2, 20})
		putToPlot(s, "p", []particle{{1, 3, [2]float32{0, 30}}, {2, 1, [2]float32{0, 10}}, {3, 2, [2]float32{0, 20}}}, engine.Shape(3))
		putToPlot(s, "many", many, engine.Shape(len(many)))
	})
	for _, args := range []string{"x y --scatter", "y --against x", "joined[*] --scatter", "p.V[1] -x p.X"} {
		f := plotFrame(t, path, strings.Fields(args)...)
		assert.Equal(t, picture.Dots, f.Kind, args)
		assert.Equal(t, []float64{3, 1, 2}, f.Curves[0].X, args)
		assert.Equal(t, []float64{30, 10, 20}, f.Curves[0].Y, args)
	}
	assert.Equal(t, []float64{20}, plotFrame(t, path, "x,y", "--scatter", "--block", "2").Curves[0].Y)
	assert.Equal(t, picture.Lines, plotFrame(t, path, "p.X", "-x", "p.ID").Kind)
	assert.Equal(t, picture.Density, plotFrame(t, path, "x,y", "--density").Kind)

	crowd := plotFrame(t, path, "many", "-x", "many", "--bins", "2")
	assert.Equal(t, picture.Density, crowd.Kind)
	assert.InDeltaSlice(t, []float64{maxDots / 2, math.NaN(), math.NaN(), 3 * maxDots / 2}, crowd.Values, 0)
	assert.Equal(t, picture.Dots, plotFrame(t, path, "many", "-x", "many", "--x-max", "0.5").Kind)

	for args, want := range map[string]string{
		"p":                  `name one of "p.ID", "p.X", "p.V[0]", "p.V[1]"`,
		"x --scatter":        "need two variables",
		"x many --scatter":   "3 cells in 2 blocks",
		"y -x p.*":           "one horizontal axis",
		"y -x X":             `the nearest is "x"`,
		"x --bins 5":         "are for --histogram",
		"x --histogram -x y": "not --against",
	} {
		got := paso(t.Context(), append([]string{"plot", path}, strings.Fields(args)...)...)
		assert.Equal(t, exitUnusable, got.status, args)
		assert.Contains(t, got.stderr, want, args)
	}
}

func TestPlotCurvesAgainstSomething(t *testing.T) {
	path := toPlot(t, 3, func(s plotStep) {
		n := float64(s.n)
		putToPlot(s, "time", []float64{n * n})
		putToPlot(s, "/energy/field", []float64{10 + n})
		if s.n != 1 {
			putToPlot(s, "/energy/kinetic", []int32{int32(s.n)})
		}
		if s.n == 0 {
			putToPlot(s, "radius", []float64{1, 2, 8}, engine.Shape(3))
		}
		putToPlot(s, "rho", []float64{n, 5, 6}, engine.Shape(3))
		require.NoError(t, engine.DefineAttribute(s.io, "clock", -n))
	})
	assert.Equal(t, []picture.Curve{
		{Name: "field", X: []float64{0, 1, 4}, Y: []float64{10, 11, 12}},
		{Name: "kinetic", X: []float64{0, 4}, Y: []float64{0, 2}},
	}, plotFrame(t, path, "energy/*", "--against", "time").Curves)
	assert.Equal(t, []picture.Curve{{Name: "rho", X: []float64{0, -1, -2}, Y: []float64{0, 1, 2}}},
		plotFrame(t, path, "--var", "rho", "--box", "0", "-x", "clock").Curves)
	assert.Equal(t, []float64{0, 1, 4}, plotFrame(t, path, "rho", "--box", "2", "-x", "time").Curves[0].X)
	assert.Equal(t, []picture.Curve{{Name: "rho", X: []float64{1, 2, 8}, Y: []float64{1, 5, 6}}},
		plotFrame(t, path, "rho", "-x", "radius", "--steps", "1").Curves)
	assert.Subset(t, svgTexts(t, path, "energy/*", "-x", "time"), []string{"field", "kinetic", "time"})

	args := []string{"energy/*", "-x", "clock"}
	stored := plotText(t, append([]string{path}, args...)...)
	assert.Regexp(t, `(?s)\n\* field  o kinetic\n.*\*\*\*.*ooo`, stored)
	live := filepath.Join(t.TempDir(), "live")
	replay := inBackground(t.Context(), "convert", "--to-engine=SST", loopback, path, live)
	assert.Equal(t, stored, plotText(t, append([]string{live, "--engine=SST"}, args...)...))
	assert.Equal(t, result{}, <-replay)
}

func TestPlotAValueOverManyStepsWithGaps(t *testing.T) {
	want := picture.Curve{Name: "e"}
	path := toPlot(t, 2*stepsPerGet+50, func(s plotStep) {
		putToPlot(s, "other", []int8{1})
		if s.n != 0 && s.n != 7 && s.n != 9 {
			putToPlot(s, "e", []int16{int16(-s.n)})
			want.Add(float64(s.n), float64(-s.n))
		}
	})
	assert.Equal(t, []picture.Curve{want}, plotFrame(t, path, "e").Curves)
	assert.Equal(t, []float64{-6, -8, -10}, plotFrame(t, path, "e", "--steps", "6:11").Curves[0].Y)
	assert.Equal(t, []float64{-3, -6, -12}, plotFrame(t, path, "e", "--steps", ":13:3").Curves[0].Y)
}

func TestPlotDivergesAroundZero(t *testing.T) {
	path := toPlot(t, 1, func(s plotStep) { putToPlot(s, "u", []float64{-1, 0, 0, 4, 0, 1}, engine.Shape(3, 2)) })
	img := plotPNG(t, path)
	// cellColours would take the white cells for the page.
	at := func(x, y int) color.RGBA { return color.RGBAModel.Convert(img.At(x, y)).(color.RGBA) }
	below, zero, above := at(150, 240), at(230, 240), at(230, 70)
	assert.Greater(t, below.B, below.R+30)
	assert.Greater(t, above.R, above.B+30)
	assert.Greater(t, min(zero.R, zero.G, zero.B), uint8(240))
	assert.InDelta(t, color.GrayModel.Convert(below).(color.Gray).Y, color.GrayModel.Convert(above).(color.Gray).Y, 10)
	assert.Subset(t, svgTexts(t, path), []string{"-4", "4"})
	assert.Equal(t, bottomColour, cellColours(plotPNG(t, path, "--diverging=false"), 3, 2)[[2]int{0, 0}])
}

func TestPlotEndsAtOnceWhateverItIsDoing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stuck := make(chan struct{})
	defer close(stuck)
	assert.ErrorIs(t, promptly(ctx, func() error {
		interrupt()
		<-stuck
		return nil
	}), context.Canceled)

	folder := t.TempDir()
	assert.Equal(t, exitInterrupted, run(ctx, []string{"plot", dataset(t, "u"), "-o", filepath.Join(folder, "u.png")}, io.Discard, io.Discard))
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}
