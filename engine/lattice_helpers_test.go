package engine_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

// latPayload is what expected.json says of one payload.
type latPayload struct {
	Datatype   string
	Precision  int
	Offset     int `json:"payload_offset"`
	Bytes      int `json:"payload_bytes"`
	Checksums  map[string]struct{ Recomputed string }
	Norm2      struct{ Recomputed float64 }
	FirstReals []float64 `json:"first_reals"`
}

// latSample is what it says of a file that another code wrote.
type latSample struct {
	latPayload
	name, path                string
	Format, Generator, Layout string
	ByteOrder                 string `json:"byte_order"`
	Dims                      []int
	Rows                      int
	Fields                    []latPayload
	Plaquette                 struct{ Recomputed float64 }
	LinkTrace                 struct{ Recomputed float64 } `json:"link_trace"`
	More                      struct {
		ProbeSite [4]int        `json:"probe_site_xyzt"`
		Probes    [4][2]float64 `json:"probe_row0_col1_by_mu"`
		TwoRows   string        `json:"two_row_sha256"`
		Site0     []string      `json:"site0_first_words_hex"`
		Serial    []string      `json:"serial_first_words_hex"`
	} `json:"recomputed_only"`
}

func latSamples(t *testing.T) (samples []latSample) {
	index := testenv.Shared(t, "data", "lattice", "expected.json")
	var expected struct{ Files map[string]latSample }
	require.NoError(t, json.Unmarshal(latBytes(t, index), &expected))
	for _, name := range slices.Sorted(maps.Keys(expected.Files)) {
		s := expected.Files[name]
		s.name, s.path = filepath.Base(name), filepath.Join(filepath.Dir(index), name)
		samples = append(samples, s)
	}
	require.NotEmpty(t, samples)
	return samples
}

func latEachSample(t *testing.T, test func(t *testing.T, s latSample)) {
	for _, s := range latSamples(t) {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func latSampleNamed(t *testing.T, name string) latSample {
	samples := latSamples(t)
	i := slices.IndexFunc(samples, func(s latSample) bool { return s.name == name })
	require.GreaterOrEqual(t, i, 0, name)
	return samples[i]
}

func latBytes(t *testing.T, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	require.NoError(t, err)
	return b
}

func (s latSample) order() binary.ByteOrder {
	if s.ByteOrder == "little" || s.Layout == "old" {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

func latGaugeCodec(bits, rows int) variable.Codec[lattice.Gauge] {
	if rows == 2 {
		return lattice.TwoRows[lattice.Gauge](lattice.Precision(bits))
	}
	return lattice.Codec[lattice.Gauge](lattice.Precision(bits))
}

// io returns an IO that reads and writes such a file. Only raw binary needs telling what it is.
func (s latSample) io(options ...engine.Option) *engine.IO {
	if s.Format != "grid-raw" {
		return engine.DeclareIO("lattice", options...)
	}
	field := engine.RawField("gauge", latGaugeCodec(s.Precision, s.Rows).Encoding(), apiReversed(s.Dims)...)
	return latRawIO(append(slices.Clip(options), field, engine.LatticeByteOrder(s.order()))...)
}

func latRawIO(options ...engine.Option) *engine.IO {
	io := engine.DeclareIO("raw", options...)
	_ = io.SetEngine("Raw") // a refusal is also Open's error
	return io
}

// latPart is one rank's place in a process grid. Ranks beyond the grid have no block.
type latPart struct {
	grid []int // of the slowest axes
	rank int
}

func (p latPart) box(shape []int) selection.Box {
	box, rest := selection.All(shape...), p.rank
	for axis, n := range p.grid[:min(len(p.grid), len(shape))] {
		box.Start[axis] = rest % n * shape[axis] / n
		box.Count[axis] = (rest%n+1)*shape[axis]/n - box.Start[axis]
		rest /= n
	}
	if rest > 0 {
		box.Count[0] = 0
	}
	return box
}

// latMove gets a rank's box of a variable as elements of type T, and puts it as it was stored.
func latMove[T any](ctx context.Context, r, w *engine.Engine, io *engine.IO, info variable.Info, part latPart) error {
	shape := info.Shape
	var definitions []engine.Definition
	for _, codec := range variable.CodecsOf[T]() {
		e := codec.Encoding()
		if axes := len(info.Shape) - len(e.Shape); e.Type == info.Type && slices.Equal(e.Shape, info.Shape[axes:]) {
			shape, definitions = info.Shape[:axes], []engine.Definition{engine.StoredAs(codec)}
		}
	}
	box := part.box(shape)
	if definitions == nil { // plain numbers, whose last axis is a site's
		part.grid = part.grid[:min(len(part.grid), len(shape)-1)]
		box = part.box(shape)
	}
	from, err := engine.InquireVariable[T](r, info.Name)
	if err != nil || box.Size() == 0 {
		return err
	}
	to, err := engine.DefineVariable[T](io, info.Name, append(definitions, engine.Shape(shape...))...)
	if err != nil {
		return err
	}
	sites, err := from.Read(ctx, r, engine.In(box))
	return errors.Join(err, to.Put(w, sites, engine.In(box)))
}

var latMovers = map[string]func(context.Context, *engine.Engine, *engine.Engine, *engine.IO, variable.Info, latPart) error{
	"": latMove[float32], "lattice.Gauge": latMove[lattice.Gauge], "lattice.Complex": latMove[lattice.Complex],
	"lattice.ColourVector": latMove[lattice.ColourVector], "lattice.Spinor": latMove[lattice.Spinor], "lattice.Propagator": latMove[lattice.Propagator],
	"lattice.Sitmo": latMove[lattice.Sitmo], "lattice.Ranlux48": latMove[lattice.Ranlux48], "lattice.MT19937": latMove[lattice.MT19937],
}

// latKind returns what a variable's elements are, or "" for plain numbers.
func latKind(r *engine.Engine, name string) string {
	kind, _ := engine.InquireAttribute[string](r, name+"/paso.type")
	return kind
}

func latCarry(r *engine.Engine, io *engine.IO) error {
	attributes, err := r.Attributes()
	for _, a := range attributes {
		switch {
		case strings.HasSuffix(a.Name, "/paso.type"):
		case a.Type == variable.String:
			err = errors.Join(err, engine.DefineAttributeArray(io, a.Name, a.Strings))
		case a.Type == variable.Uint8:
			err = errors.Join(err, engine.DefineAttributeArray(io, a.Name, a.Data))
		}
	}
	return err
}

// latRewrite is one rank's part in copying a file, box by box, with its attributes.
func latRewrite(ctx context.Context, reader *engine.IO, from string, writer *engine.IO, to string, part latPart) (err error) {
	r, err := reader.Open(ctx, from, engine.ReadRandomAccess)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	w, err := writer.Open(ctx, to, engine.Write)
	if err != nil {
		return err
	}
	return apiSteps(ctx, w, 1, func(w *engine.Engine, _ int) error {
		infos, err := r.Variables()
		for _, info := range infos {
			move := latMovers[latKind(r, info.Name)]
			if move == nil {
				return fmt.Errorf("%s has elements of type %s", info.Name, latKind(r, info.Name))
			}
			err = errors.Join(err, move(ctx, r, w, writer, info, part))
		}
		return errors.Join(err, latCarry(r, writer))
	})
}

func (s latSample) rewrite(ctx context.Context, dir string, part latPart, options ...engine.Option) error {
	return latRewrite(ctx, s.io(options...), s.path, s.io(options...), filepath.Join(dir, s.name), part)
}

// latShape is that of latField. Its extents differ, so that axes cannot be mixed up unseen.
var latShape = []int{6, 2, 4, 8}

// latField returns links that differ with seed, site and direction. They are in SU(3), and exact in float32.
func latField(seed int, box selection.Box) []lattice.Gauge {
	sites := make([]lattice.Gauge, box.Size())
	for i := range sites {
		n := seed
		for axis, rest := 3, i; axis >= 0; axis-- {
			n, rest = 31*n+box.Start[axis]+rest%box.Count[axis], rest/box.Count[axis]
		}
		for mu := range 4 {
			h, phase := (n*4+mu)*7919%1009, [4]complex128{1, 1i, -1, -1i}
			for row, turn := range []int{h % 4, h / 4 % 4, (8 - h%4 - h/4%4) % 4} {
				sites[i][mu][row][(row+h/16)%3] = phase[turn]
			}
		}
	}
	return sites
}

// latRounding asks for 32 bits where a format has no more.
func latRounding(path string) []engine.Option {
	if filepath.Ext(path) == ".milc" {
		return []engine.Option{engine.LatticePrecision(32)}
	}
	return nil
}

// latBegin opens a writer, and puts a rank's part of latField.
func latBegin(ctx context.Context, io *engine.IO, path string, mode engine.Mode, seed int, part latPart) (*engine.Engine, error) {
	u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(latShape...))
	if err != nil {
		return nil, err
	}
	w, err := io.Open(ctx, path, mode, latRounding(path)...)
	if err != nil {
		return nil, err
	}
	box := part.box(latShape)
	return w, errors.Join(w.BeginStep(ctx), u.Put(w, latField(seed, box), engine.In(box)))
}

func latWrite(ctx context.Context, io *engine.IO, path string, mode engine.Mode, seed int, part latPart) error {
	w, err := latBegin(ctx, io, path, mode, seed, part)
	if err != nil {
		return err
	}
	return errors.Join(w.EndStep(ctx), w.Close(ctx))
}

// latExtensions are those of the formats that hold a gauge field and say so.
var latExtensions = []string{".nersc", ".ildg", ".scidac", ".milc", ".openqcd"}

// latOld returns a file, alone in its folder, that has latField of seed 1.
func latOld(t *testing.T, extension string) string {
	path := filepath.Join(t.TempDir(), "u"+extension)
	require.NoError(t, latWrite(t.Context(), engine.DeclareIO("old"), path, engine.Write, 1, latPart{}))
	return path
}

// latHas demands a sound file with latField, and nothing else in its folder.
func latHas(t *testing.T, path string, seed int) {
	t.Helper()
	sites, shape, err := engine.Load[lattice.Gauge](t.Context(), path, "gauge")
	require.NoError(t, err)
	require.Equal(t, latShape, shape)
	require.True(t, slices.Equal(latField(seed, selection.All(latShape...)), sites), "it is not field %d", seed)
	latAlone(t, path)
}

func latAlone(t *testing.T, path string) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	require.NoError(t, err)
	require.Equal(t, []string{path}, names)
}
