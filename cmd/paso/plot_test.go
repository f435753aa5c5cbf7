package main

import (
	"encoding/xml"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

var (
	topColour     = color.RGBA{0xfd, 0xe7, 0x25, 0xff}
	bottomColour  = color.RGBA{0x44, 0x01, 0x54, 0xff}
	neutralColour = color.RGBA{0xc8, 0xc8, 0xc8, 0xff}
)

// A plotStep is an open step of a dataset to plot.
type plotStep struct {
	t  *testing.T
	io *engine.IO
	w  *engine.Engine
	n  int
}

func toPlot(t *testing.T, steps int, fill func(plotStep), options ...engine.Option) string {
	t.Helper()
	path, io := filepath.Join(t.TempDir(), "run.bp"), engine.DeclareIO("test", options...)
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	for n := range steps {
		require.NoError(t, w.BeginStep(t.Context()))
		fill(plotStep{t, io, w, n})
		require.NoError(t, w.EndStep(t.Context()))
	}
	require.NoError(t, w.Close(t.Context()))
	return path
}

func putToPlot[T any](s plotStep, name string, values []T, definitions ...engine.Definition) {
	s.io.RemoveVariable(name)
	v, err := engine.DefineVariable[T](s.io, name, definitions...)
	require.NoError(s.t, err)
	require.NoError(s.t, v.Put(s.w, values))
}

func hotCell[T any](n, at int, value T) []T {
	values := make([]T, n)
	values[at] = value
	return values
}

// plotText returns what a plot that must succeed prints.
func plotText(t *testing.T, args ...string) string {
	t.Helper()
	got := paso(t.Context(), append([]string{"plot"}, args...)...)
	require.Equal(t, exitGood, got.status, got.stderr)
	require.NotContains(t, got.stdout, "\x1b")
	return got.stdout
}

func plotFile(t *testing.T, name string, args ...string) *os.File {
	t.Helper()
	name = filepath.Join(t.TempDir(), name)
	require.Empty(t, plotText(t, append(args, "-o", name)...))
	file, err := os.Open(name)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return file
}

func plotPNG(t *testing.T, args ...string) image.Image {
	t.Helper()
	img, err := png.Decode(plotFile(t, "u.png", append(args, "--size", "400x300")...))
	require.NoError(t, err)
	return img
}

// cellColours finds the heat map in a picture, as the leftmost run of colour in the
// middle row, and returns the colour in the middle of each cell, by its row and column.
func cellColours(img image.Image, rows, columns int) map[[2]int]color.RGBA {
	at := func(x, y int) color.RGBA { return color.RGBAModel.Convert(img.At(x, y)).(color.RGBA) }
	grey := func(x, y int) bool { c := at(x, y); return c.R == c.G && c.G == c.B }
	inside := func(x, y int) bool { return !grey(x, y) || at(x, y) == neutralColour }
	left, top := 0, img.Bounds().Dy()/2
	for grey(left, top) {
		left++
	}
	right, bottom := left, top
	for inside(right, top) {
		right++
	}
	for inside(left, bottom) {
		bottom++
	}
	for inside(left, top-1) {
		top--
	}
	colours := map[[2]int]color.RGBA{}
	for i := range rows * columns {
		row, column := i/columns, i%columns
		colours[[2]int{row, column}] = at(left+(2*column+1)*(right-left)/(2*columns), bottom-1-(2*row+1)*(bottom-top)/(2*rows))
	}
	return colours
}

// assertCells checks that all cells but the given ones have the lowest colour.
func assertCells(t *testing.T, img image.Image, rows, columns int, want map[[2]int]color.RGBA) {
	t.Helper()
	got := cellColours(img, rows, columns)
	for cell, c := range got {
		if c == bottomColour {
			delete(got, cell)
		}
	}
	assert.Equal(t, want, got)
}

func TestPlotPutsTheHotCellInItsPlace(t *testing.T) {
	const at = 4*8 + 1
	shape := engine.Shape(6, 8)
	path := toPlot(t, 1, func(s plotStep) {
		putToPlot(s, "int8", hotCell[int8](48, at, 3), shape)
		putToPlot(s, "uint64", hotCell[uint64](48, at, math.MaxUint64), shape)
		putToPlot(s, "char", hotCell[variable.Character](48, at, 'a'), shape)
		putToPlot(s, "float32", hotCell[float32](48, at, 1e-44), shape)
		putToPlot(s, "float64", hotCell(48, at, math.MaxFloat64), shape)
		putToPlot(s, "long double", hotCell(48, at, variable.Float80{7: 0x80, 8: 0xff, 9: 0x3f}), shape)
		putToPlot(s, "complex64", hotCell[complex64](48, at, -2i), shape)
		putToPlot(s, "complex128", hotCell(48, at, -1e200+1e200i), shape)
		putToPlot(s, "cube", hotCell(5*48, 2*48+at, 1.0), engine.Shape(5, 6, 8))
		putToPlot(s, "vectors", hotCell(48*3, at*3+1, 1.0), engine.Shape(6, 8, 3))
		putToPlot(s, "local", hotCell(48, at, 1.0), engine.LocalArray(6, 8))
	})
	want := map[[2]int]color.RGBA{{4, 1}: topColour}
	for _, name := range []string{"int8", "uint64", "char", "float32", "float64", "long double", "complex64", "complex128", "cube", "vectors", "local"} {
		t.Run(name, func(t *testing.T) { assertCells(t, plotPNG(t, path, name), 6, 8, want) })
	}
	assertCells(t, plotPNG(t, path, "cube", "--box", "2,2:,1::2"), 4, 4, map[[2]int]color.RGBA{{2, 0}: topColour})
	assert.Contains(t, plotText(t, path, "cube"), "cube[2, :, :], step 0\nmiddle slice of axis 0\n")
	assert.Contains(t, plotText(t, path, "complex64"), "|complex64|")

	fortran := toPlot(t, 1, func(s plotStep) { putToPlot(s, "u", hotCell(48, at, 1.0), engine.Shape(8, 6)) }, engine.ColumnMajor())
	assertCells(t, plotPNG(t, fortran), 6, 8, want)
	assert.Contains(t, plotText(t, fortran), "index on axis 1 (the writer's axis 0)")
}

func TestPlotLeavesMissingCellsOutOfTheScale(t *testing.T) {
	path := toPlot(t, 1, func(s plotStep) {
		values := []float64{5, math.NaN(), 5, math.Inf(-1), 6, math.Inf(1)}
		putToPlot(s, "u", values, engine.Shape(3, 3), engine.Block(selection.All(3, 2)))
	})
	assertCells(t, plotPNG(t, path), 3, 3, map[[2]int]color.RGBA{
		{0, 1}: neutralColour, {2, 0}: topColour, {2, 1}: topColour,
		{0, 2}: neutralColour, {1, 2}: neutralColour, {2, 2}: neutralColour,
	})
}

func TestPlotAnimationHasOneScaleAndFixedAxes(t *testing.T) {
	path := toPlot(t, 3, func(s plotStep) {
		columns := min(3+s.n, 4)
		putToPlot(s, "u", hotCell(3*columns, 0, []float64{0.1, 100, 0.2}[s.n]), engine.Shape(3, columns))
	})
	loop, err := gif.DecodeAll(plotFile(t, "u.gif", path))
	require.NoError(t, err)
	require.Len(t, loop.Image, 3)
	assertCells(t, loop.Image[0], 3, 4, map[[2]int]color.RGBA{{0, 3}: neutralColour, {1, 3}: neutralColour, {2, 3}: neutralColour})
	assertCells(t, loop.Image[1], 3, 4, map[[2]int]color.RGBA{{0, 0}: topColour})
	assertCells(t, loop.Image[2], 3, 4, map[[2]int]color.RGBA{})
	assertCells(t, plotPNG(t, path), 3, 4, map[[2]int]color.RGBA{{0, 0}: topColour})
	assertCells(t, plotPNG(t, path, "--max", "100"), 3, 4, map[[2]int]color.RGBA{})
}

func TestPlotThinsWhatIsTooLarge(t *testing.T) {
	long := toPlot(t, 2*maxFrames+1, func(s plotStep) { putToPlot(s, "u", []int32{0, int32(s.n)}, engine.Shape(2)) })
	got := paso(t.Context(), "plot", long, "--steps", ":", "--size", "30x10")
	assert.Equal(t, 334, strings.Count(got.stdout, "u, step"))
	assert.Contains(t, got.stdout, "u, step 999\n")
	assert.Contains(t, got.stderr, "1 in 3 of the 1001 steps")

	// Eight terabytes, of which one cell is written.
	huge := toPlot(t, 1, func(s plotStep) {
		putToPlot(s, "u", []float64{42}, engine.Shape(1e6, 1e6), engine.Block(selection.All(1, 1)))
	})
	assert.Regexp(t, `(?s)stride \d{5}, \d{5}; blank: NaN or unwritten.*╴42\n`, plotText(t, huge))
}

func TestPlotSeries(t *testing.T) {
	path := toPlot(t, 5, func(s plotStep) {
		if s.n%2 == 0 {
			putToPlot(s, "energy", []float64{float64(s.n)})
			require.NoError(t, engine.DefineAttribute(s.io, "energy/units", "J"))
		}
		putToPlot(s, "one", []float64{float64(s.n)}, engine.Shape(1, 1))
		n := []int{2, 2, 0, 1, 2}[s.n]
		putToPlot(s, "list", []int16{1, 9}[:n], engine.Shape(n))
	})
	energy := plotText(t, path, "energy", "--size", "30x10")
	assert.Equal(t, `energy
energy (J)
4 ┤                ▄▄▄▄▀▀▀▀
2 ┤         ▄▄▄▄█▀▀▀
0 ┤  ▄▄▄▄▀▀▀▀
  └──┬────┬─────┬────┬────┬──
     0    1     2    3    4
              step
`, energy)
	assert.Regexp(t, `^one\[0, 0\]\n(.*\n)+ +step\n$`, plotText(t, path, "one"))
	assert.Regexp(t, `^list\[1\]\ngaps: .*\nlist\n( +│\n)+9 ┤ +[▀▄]{10,} {20,}[▀▄]\n`, plotText(t, path, "list", "--box", "1"))
	assert.Contains(t, plotText(t, path, "list", "--steps", ":"), "list, step 2\nno cells\n")
}

func TestPlotKeepsNamesAsText(t *testing.T) {
	path := toPlot(t, 1, func(s plotStep) {
		const name = "<b>&\x1b[2J\n\xff\uffff"
		putToPlot(s, name, []float64{1, 2, 3, 4}, engine.Shape(2, 2))
		require.NoError(t, engine.DefineAttribute(s.io, name+"/unit", "</text>\a"))
	})
	const label = `<b>&\x1b[2J\n\xff\uffff (</text>\a)`
	assert.Contains(t, plotText(t, path), label)
	var svg struct {
		Texts  []string `xml:"g>g>text"`
		Images []struct {
			Link string `xml:"href,attr"`
		} `xml:"g>image"`
	}
	require.NoError(t, xml.NewDecoder(plotFile(t, "u.svg", path)).Decode(&svg))
	assert.Contains(t, svg.Texts, label)
	require.Len(t, svg.Images, 2)
	assert.True(t, strings.HasPrefix(svg.Images[0].Link, "data:image/png;base64,iVBOR"))
}

func TestPlotRefusals(t *testing.T) {
	path := toPlot(t, 2, func(s plotStep) {
		putToPlot(s, "u", []float64{1, 2}, engine.Shape(2))
		putToPlot(s, "none", []float64{}, engine.Shape(0, 2))
		putToPlot(s, "note", []string{"hello"})
	})
	out := filepath.Join(t.TempDir(), "u.png")
	for args, want := range map[string]string{
		"":                  `name one of "none", "u"`,
		"v":                 `no variable "v"; the nearest is "u"`,
		"note":              "only numbers",
		"none":              "no cells",
		"u --steps :":       "write a .gif",
		"u --steps 1:1":     "no step",
		"u --steps 2":       "has 2 steps",
		"u --box 2":         "has shape [2]",
		"u --box 0,0":       "2 slices",
		"u --block 1":       "local arrays",
		"u --min 1 --max 1": "less than --max",
		"u --min 0 --log":   "above 0",
		"u --max inf":       "finite",
		"u --size 9999x300": "to 4096x4096",
		"u -o u.jpg":        ".png, .svg or .gif",
	} {
		got := paso(t.Context(), append([]string{"plot", path, "-o", out}, strings.Fields(args)...)...)
		assert.Equal(t, exitUnusable, got.status, args)
		assert.Contains(t, got.stderr, want, args)
	}
	left, err := os.ReadDir(filepath.Dir(out))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestPlotDoesNotDrawDamage(t *testing.T) {
	path := dataset(t, "u")
	flip(t, path, "u", 2)
	got := paso(t.Context(), "plot", path)
	assert.Equal(t, exitDamaged, got.status)
	assert.Empty(t, got.stdout)
	assert.Contains(t, plotText(t, path, "--steps", "1"), "u, step 1")
}

func TestPlotAStream(t *testing.T) {
	path := toPlot(t, 4, func(s plotStep) {
		if s.n > 0 {
			putToPlot(s, "u", hotCell(6, s.n, 1.0), engine.Shape(2, 3))
		}
	})
	for _, args := range [][]string{{}, {"--steps", "1::2"}, {"u", "--box", "0,2"}} {
		live, sent := filepath.Join(t.TempDir(), "live"), make(chan result)
		go func() {
			sent <- paso(t.Context(), "convert", "--to-engine", "SST", "--to-param", "NetworkInterface=127.0.0.1", path, live)
		}()
		assert.Equal(t, plotText(t, append([]string{path}, args...)...), plotText(t, append([]string{live, "--engine", "SST"}, args...)...))
		assert.Equal(t, exitGood, (<-sent).status)
	}
}
