package release

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
	"github.com/paso/paso/variable/operator"
)

// sample describes a dataset in testdata.
type sample struct {
	path string
	// ranks has, for each step, how many wrote it. Where that changes, a new writer appended.
	ranks   []int
	content content
	// both are options of writers and readers, and writing those of writers alone.
	both, writing []engine.Option
	engine        string
	// unchecked is set if the data has no checksums, and unfinished if the writer never closed it.
	unchecked, unfinished bool
	// abandoned is set, with unfinished, if the writer gave up.
	abandoned bool
	// marks are bytes that a file must have, to show that the sample holds what it is meant to.
	marks map[string]string
}

var (
	field    = array("u", []int{6, 100}, ramp) // more than one chunk of checksums
	gauge    = array("gauge", latticeShape, links)
	gaugeSU2 = array("gauge", latticeShape, linksSU2)

	latticeShape = []int{4, 2, 2, 2}
)

func options(o ...engine.Option) []engine.Option { return o }

var samples = []sample{
	{path: "v1/types.bp", ranks: []int{1, 1}, content: everyType},
	{path: "v1/ranks.bp", ranks: []int{3, 3, 3}, content: all(kinds, field), marks: map[string]string{"data.2": ""}},
	{path: "v1/shared-file.bp", ranks: []int{3}, content: all(kinds, flush, field), writing: options(engine.DataFiles(2))},
	{path: "v1/appended.bp", ranks: []int{1, 1, 2}, content: all(kinds, field, attributes("u", ramp))},
	{path: "v1/unfinished.bp", ranks: []int{1, 1}, content: field, unfinished: true, marks: map[string]string{"md.idx": "pasoLOCK"}},
	{path: "v1/column-major.bp", ranks: []int{1, 1}, content: array("u", []int{2, 3, 4}, ramp), both: options(engine.ColumnMajor())},
	{path: "v1/no-checksums.bp", ranks: []int{1, 1}, content: field, writing: options(engine.Checksums(false), engine.Statistics(false)), unchecked: true},
	{
		// Only large plain blocks are spread, and start on a page, so this one is kept in an archive.
		path: "v1/spread.bp.zip", ranks: []int{1}, writing: options(engine.SpreadFiles(2)), marks: map[string]string{"data.1": "\x40"},
		content: all(array("small", []int{3}, ramp), array("u", []int{2048, 128}, sawtooth)),
	},
	{path: "v1/lossless.bp", ranks: []int{1}, marks: map[string]string{"data.0": "RawSize"}, content: all(
		compressed("zstd", operator.Zstd(), "blosc", 1024),
		compressed("bitshuffle", operator.Zstd().With("doshuffle", "BLOSC_BITSHUFFLE"), "blosc", 4),
		compressed("lz4", operator.LZ4(), "blosc", 4),
		compressed("zlib", operator.Operator{Name: "zlib"}, "blosc", 4),
		compressed("bzip2", operator.Bzip2(), "bzip2", 900),
		compressed("none", operator.None(), "null", 1),
		compressed("plugin", registered("runs", runs{}), "plugin", 1),
	)},
	{path: "v1/zfp.bp", ranks: []int{1}, marks: map[string]string{"data.0": "pasoZFP1"}, content: all(
		lossy("accuracy", operator.ZFPAccuracy(0.01), 260, 0.01, "b6d28f705613c821"),
		lossy("rate", operator.ZFPRate(2), 4, 0.01, "17683abf49b3423e"),
		lossy("precision", operator.ZFPPrecision(12), 4, 0.01, "6f9a4f18634bff27"),
	)},
	{path: "v1/lattice.bp", ranks: []int{1}, content: all(gauge, everySite)},
	{path: "v1/gauge.nersc", ranks: []int{1}, content: gauge, writing: options(engine.LatticeRows(2))},
	{path: "v1/gauge.ildg", ranks: []int{2}, content: gauge, writing: options(engine.LatticePrecision(32))},
	{path: "v1/gauge.milc", ranks: []int{1}, content: gauge, writing: options(engine.LatticePrecision(32))},
	{path: "v2/attributes.nersc", ranks: []int{1}, content: all(gauge, attributes("beta", ramp), attributes("phase", twisted))},
	{path: "v2/attributes.ildg", ranks: []int{2}, content: all(gauge, attributes("beta", ramp), attributes("seed", integer[uint64]))},
	{
		path: "v2/little.nersc", ranks: []int{1}, content: gauge,
		writing: options(engine.LatticePrecision(32), engine.LatticeByteOrder(binary.LittleEndian)),
	},
	{path: "v2/grid-order.scidac", ranks: []int{1}, content: gauge, writing: options(engine.LatticeRecordOrder(engine.GridOrder))},
	{path: "v2/su2.nersc", ranks: []int{1}, content: gaugeSU2, writing: options(engine.LatticeRows(1))},
	{path: "v2/su2.ildg", ranks: []int{1}, content: gaugeSU2},
	{path: "v2/su2.scidac", ranks: []int{1}, content: gaugeSU2},
	{path: "v1/gauge.openqcd", ranks: []int{1}, content: gauge, unchecked: true},
	{path: "v1/fields.scidac", ranks: []int{1}, writing: options(engine.LatticePrecision(32)), content: all(gauge, array("psi", latticeShape, spinor))},
	{
		path: "v1/field.raw", ranks: []int{1}, content: array("phi", latticeShape, vector), engine: "Raw", unchecked: true,
		both: options(engine.RawField("phi", lattice.Codec[lattice.ColourVector](lattice.IEEE64).Encoding(), latticeShape...)),
	},
	{path: "v2/stand-ins.bp", ranks: []int{3, 3, 3, 2, 2}, content: takingTurns},
	{path: "v2/abandoned.bp", ranks: []int{1, 1}, content: field, unfinished: true, abandoned: true, marks: map[string]string{"md.idx": "QUIT"}},
}

// integer uses every byte of its type, and the sign.
func integer[T ~int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](step, i int) T {
	return T(uint64(100*step+i+1) * 0x9e3779b97f4a7c15)
}

// longDouble is (1 + i/256) * 2^step.
func longDouble(step, i int) (f variable.Float80) {
	binary.LittleEndian.PutUint64(f[:], 1<<63|uint64(i)<<55)
	binary.LittleEndian.PutUint16(f[8:], uint16(16383+step))
	return f
}

func twisted(step, i int) complex128 { return complex(ramp(step, i), -float64(i)) }

var everyType = all(
	ofType("int8", variable.Int8, integer[int8]),
	ofType("int16", variable.Int16, integer[int16]),
	ofType("int32", variable.Int32, integer[int32]),
	ofType("int64", variable.Int64, integer[int64]),
	ofType("uint8", variable.Uint8, integer[uint8]),
	ofType("uint16", variable.Uint16, integer[uint16]),
	ofType("uint32", variable.Uint32, integer[uint32]),
	ofType("uint64", variable.Uint64, integer[uint64]),
	ofType("float32", variable.Float32, func(step, i int) float32 { return float32(ramp(step, i)) }),
	ofType("float64", variable.Float64, ramp),
	ofType("long double", variable.LongDouble, longDouble),
	ofType("complex64", variable.Complex64, func(step, i int) complex64 { return complex64(twisted(step, i)) }),
	ofType("complex128", variable.Complex128, twisted),
	ofType("string", variable.String, func(step, i int) string { return fmt.Sprintf("paso %d, Ø %d", step, i) }),
	ofType("bool", variable.Uint8, func(step, i int) bool { return (step+i)%3 == 0 }),
	// BP5 stores a value of type char as an int8.
	array("char/array", []int{6, 2}, integer[variable.Character]), attributes("char", integer[variable.Character]),
)

// links are rotated permutations with powers of i: in SU(3), and exact at any precision.
func links(step, site int) (g lattice.Gauge) {
	powers := [4]complex128{1, 1i, -1, -1i}
	for mu := range g {
		n := integer[uint64](step, 4*site+mu) >> 40
		a, b, shift := n%4, n/4%4, n/16%3
		for row, power := range [3]uint64{a, b, (8 - a - b) % 4} {
			g[mu][row][(uint64(row)+shift)%3] = powers[power]
		}
	}
	return g
}

func linksSU2(step, site int) (g lattice.GaugeSU2) {
	units := [4]lattice.LinkSU2{{{1, 0}, {0, 1}}, {{0, 1i}, {1i, 0}}, {{0, 1}, {-1, 0}}, {{1i, 0}, {0, -1i}}}
	for mu := range g {
		g[mu] = units[integer[uint64](step, 4*site+mu)>>62]
	}
	return g
}

func vector(step, i int) lattice.ColourVector {
	return lattice.ColourVector{twisted(step, 3*i), twisted(step, 3*i+1), twisted(step, 3*i+2)}
}

func spinor(step, i int) lattice.Spinor {
	return lattice.Spinor(formula[lattice.ColourVector](vector).cells(step, 4*i, 4))
}

func propagator(step, i int) (p lattice.Propagator) {
	for n := range 48 {
		p[n/12][n/3%4][n%3] = vector(step, 48*i+n)
	}
	return p
}

func words[T uint32 | uint64](step, i, n int) []T { return formula[T](integer[T]).cells(step, i*n, n) }

// everySite has each site type, since a dataset names them.
var everySite = all(
	array("two rows", []int{2}, links, engine.StoredAs(lattice.TwoRows[lattice.Gauge](lattice.IEEE32))),
	array("link", []int{2}, func(step, i int) lattice.Link { return links(step, i)[0] }),
	array("real", []int{2}, func(step, i int) lattice.Real { return lattice.Real(ramp(step, i)) }),
	array("complex", []int{2}, func(step, i int) lattice.Complex { return lattice.Complex(twisted(step, i)) }),
	array("vector", []int{2}, vector),
	array("spinor", []int{2}, spinor, engine.StoredAs(lattice.Codec[lattice.Spinor](lattice.IEEE32))),
	array("propagator", []int{1}, propagator),
	array("sitmo", []int{2}, func(step, i int) lattice.Sitmo { return lattice.Sitmo(words[uint64](step, i, 13)) }),
	array("ranlux", []int{2}, func(step, i int) lattice.Ranlux48 { return lattice.Ranlux48(words[uint64](step, i, 15)) }),
	array("twister", []int{1}, func(step, i int) lattice.MT19937 { return lattice.MT19937(words[uint32](step, i, 624)) }),
	array("pcg", []int{2}, func(step, i int) rand.PCG { return *rand.NewPCG(uint64(step+1), uint64(i+7)) }),
)

// runs is a plugin that stores each run of equal bytes as its length and the byte.
type runs struct{}

func registered(name string, plugin operator.Plugin) operator.Operator {
	if err := operator.Register(name, plugin); err != nil {
		panic(err)
	}
	return operator.Operator{Name: name}
}

func (runs) Encode(dst, src []byte, _ operator.Block, _ map[string]string) ([]byte, error) {
	for len(src) > 0 {
		n := 1
		for n < min(len(src), 255) && src[n] == src[0] {
			n++
		}
		dst, src = append(dst, byte(n), src[0]), src[n:]
	}
	return dst, nil
}

func (runs) Decode(dst, src []byte, _ operator.Block) error {
	var cells []byte
	for ; len(src) >= 2; src = src[2:] {
		cells = append(cells, bytes.Repeat(src[1:2], int(src[0]))...)
	}
	if len(cells) != len(dst) {
		return errors.New("the runs do not add up to the block")
	}
	copy(dst, cells)
	return nil
}
