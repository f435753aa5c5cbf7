package engine_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/lattice"
	"github.com/paso/paso/variable/operator"
)

// inverter is a plugin that flips every bit, and counts the blocks that it decodes.
type inverter struct{ decoded atomic.Int64 }

func (*inverter) Encode(dst, src []byte, _ operator.Block, parameters map[string]string) ([]byte, error) {
	if parameters["fail"] != "" {
		return nil, errors.New(parameters["fail"])
	}
	for _, b := range src {
		dst = append(dst, ^b)
	}
	return dst, nil
}

func (p *inverter) Decode(dst, src []byte, _ operator.Block) error {
	p.decoded.Add(1)
	for i := range dst {
		dst[i] = ^src[i]
	}
	return nil
}

var (
	inverterPlugin = new(inverter)
	operatorInvert = func() operator.Operator {
		if err := operator.Register("invert", inverterPlugin); err != nil {
			panic(err)
		}
		return operator.Operator{Name: "invert"}
	}()
	operatorsQuick = []operator.Operator{
		operator.Zstd(), operator.LZ4().With("blocksize", "1000").With("doshuffle", "BLOSC_BITSHUFFLE"), operator.None(), operatorInvert,
	}
	operatorsExact = append([]operator.Operator{{Name: "zlib"}, operator.Bzip2()}, operatorsQuick...)
	// operatorsAll keep to operatorError on operatorField.
	operatorsAll = append([]operator.Operator{operator.ZFPAccuracy(1e-3), operator.ZFPRate(32), operator.ZFPPrecision(30)}, operatorsExact...)
)

const operatorError = 1e-3

// operatorField returns values that every operator makes smaller.
func operatorField(step, n int) []float64 {
	cells := make([]float64, n)
	for i := range cells {
		cells[i] = math.Round(64*math.Sin(float64(i)/500+float64(step))) / 4
	}
	return cells
}

func operatorClose(t *testing.T, op operator.Operator, want, got []float64) {
	t.Helper()
	require.Len(t, got, len(want), op)
	for i := range want {
		if off := math.Abs(got[i] - want[i]); off != 0 && (op.Name != "zfp" || !(off <= operatorError)) {
			t.Fatalf("%v: cell %d is %v, not %v", op, i, got[i], want[i])
		}
	}
}

func TestOperatorsOnEveryEngine(t *testing.T) {
	const rows, cols = 150, 250
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		u := apiDefine[float64](t, l.io, "u", engine.Shape(rows, cols))
		l.steps(t, len(operatorsAll), func(w *engine.Engine, step int) error {
			cells := operatorField(step, rows*cols)
			defer clear(cells)
			return errors.Join(u.AddOperation(operatorsAll[step]), u.Put(w, cells))
		}, func(r *engine.Engine, step int) {
			op, want := operatorsAll[step], operatorField(step, rows*cols)
			view, err := apiInquire[float64](t, r, "u").View(t.Context(), r)
			require.NoError(t, err)
			operatorClose(t, op, want, view)
			part := selection.Box{Start: []int{77, 3}, Count: []int{1, 200}}
			operatorClose(t, op, want[77*cols+3:][:200], apiRead[float64](t, r, "u", engine.In(part)))
			assert.Equal(t, []float64{slices.Min(view), slices.Max(view)}, apiMinMax(t, apiInquire[float64](t, r, "u")))
			blocks, err := apiInquire[float64](t, r, "u").Blocks()
			require.NoError(t, err)
			assert.True(t, blocks[0].Compressed)
			assert.Equal(t, op.Name != "none" && op.Name != "invert", blocks[0].StoredSize < 8*len(want), op)
		})
	})
}

func deviceOperators(t *testing.T, space memspace.Space) {
	const rows, cols = 300, 400
	within := selection.Box{Start: []int{1, 0}, Count: []int{rows + 2, cols}}
	want := operatorField(0, within.Size())
	io, buffer := engine.DeclareIO("sim"), deviceUpload(t, space, want)
	u := apiDefine[float64](t, io, "u", engine.Shape(rows, cols))
	r := apiFile(t, io, len(operatorsAll), func(w *engine.Engine, step int) error {
		return errors.Join(u.AddOperation(operatorsAll[step]), u.PutBuffer(w, buffer, engine.InMemory(within)))
	})
	for step, op := range operatorsAll {
		out := deviceUpload(t, space, make([]float64, rows*cols))
		require.NoError(t, apiInquire[float64](t, r, "u").GetBuffer(t.Context(), r, out, engine.AtStep(step)))
		operatorClose(t, op, want[cols:][:rows*cols], deviceDownload(t, out))
		assert.Equal(t, []float64{-16, 16}, apiMinMax(t, apiInquire[float64](t, r, "u"), engine.AtStep(step)))
	}
}

func TestOperatorsOnEmptyTinyAndRandomBlocks(t *testing.T) {
	sizes := []int{0, 1, 2, 9, 1000}
	for _, op := range operatorsAll {
		io := engine.DeclareIO("sim")
		x := apiDefine[float64](t, io, "x", engine.JoinedArray(0, 0), engine.Compressed(op))
		r := apiFile(t, io, 1, func(w *engine.Engine, _ int) (err error) {
			for _, n := range sizes {
				cells := append([]float64(nil), deviceNoise[float64](1, n)...)
				if n > 0 {
					cells[0] = math.NaN() // which ZFP cannot take
				}
				err = errors.Join(err, x.Put(w, cells, engine.In(selection.All(n))))
			}
			return err
		})
		blocks, err := apiInquire[float64](t, r, "x").Blocks()
		require.NoError(t, err)
		for i, n := range sizes {
			got := apiRead[float64](t, r, "x", engine.BlockID(i))
			require.Len(t, got, n)
			if n > 0 {
				assert.True(t, math.IsNaN(got[0]), op)
				deviceSame(t, deviceNoise[float64](1, n)[1:], got[1:], op)
			}
			if op.Name != "invert" {
				assert.LessOrEqual(t, blocks[i].StoredSize, 8*n+12, op)
			}
		}
	}
}

func TestSitesThatStraddleSegments(t *testing.T) {
	want := codecLinks[lattice.Link](1, 40_000)
	for _, op := range operatorsQuick {
		io := engine.DeclareIO("sim")
		u := apiDefine[lattice.Link](t, io, "u", engine.Shape(len(want)), engine.Compressed(op))
		r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, want) })
		codecSame(t, want, apiRead[lattice.Link](t, r, "u"), op)
		codecSame(t, want[1819:1823], apiRead[lattice.Link](t, r, "u", engine.In(apiLine(1819, 4))), op)
	}
}

func TestALargeSegmentIsDecodedOnceForAllItsSlabs(t *testing.T) {
	const slabs = 8
	for _, n := range []int{1 << 16, 1 << 21} {
		io, want := engine.DeclareIO("sim"), apiRamp(0, n)
		u := apiDefine[float64](t, io, "u", engine.Shape(n), engine.Compressed(operatorInvert))
		r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, want) })
		before := inverterPlugin.decoded.Load()
		for i := 0; i < n; i += n / slabs {
			codecSame(t, want[i:][:n/slabs], apiRead[float64](t, r, "u", engine.In(apiLine(i, n/slabs))))
		}
		assert.EqualValues(t, 1, inverterPlugin.decoded.Load()-before)
	}
}

// operatorDataset writes "u" through op and "plain" beside it, with no checksums, and has change edit the data file.
func operatorDataset(t *testing.T, op operator.Operator, n int, change func(data []byte)) *engine.Engine {
	path, io := apiPath(t), engine.DeclareIO("sim", engine.Checksums(false))
	u, plain := apiDefine[float64](t, io, "u", engine.Shape(n), engine.Compressed(op)), apiDefine[float64](t, io, "plain", engine.Shape(2))
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), 1, func(w *engine.Engine, _ int) error {
		return errors.Join(u.Put(w, operatorField(0, n)), plain.Put(w, []float64{1, 2}))
	}))
	data, err := os.ReadFile(filepath.Join(path, "data.0"))
	require.NoError(t, err)
	change(data)
	require.NoError(t, os.WriteFile(filepath.Join(path, "data.0"), data, 0o600))
	return apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
}

func TestASmallSelectionDecodesOnlyWhatItNeeds(t *testing.T) {
	const n = 1 << 20
	r := operatorDataset(t, operator.Zstd(), n, func(data []byte) { clear(data[len(data)/3 : len(data)/2]) })
	codecSame(t, operatorField(0, n)[n-5:], apiRead[float64](t, r, "u", engine.In(apiLine(n-5, 5))))
	apiRefused(t, apiSecond(apiInquire[float64](t, r, "u").Read(t.Context(), r)), engine.ErrDamaged, `"u"`, "step 0")
	report, err := engine.DeclareIO("verify").Verify(t.Context(), r.Name())
	require.NoError(t, err)
	assert.Len(t, report.Damage, 1)
}

func TestAMissingOperatorIsNamed(t *testing.T) {
	for code, name := range map[byte]string{6: "SZ", 3: "MGARD", 42: "ProDM", 45: "CAESAR", 99: "code 99"} {
		r := operatorDataset(t, operator.Bzip2(), 1000, func(data []byte) { data[0] = code })
		apiRefused(t, apiSecond(apiInquire[float64](t, r, "u").Read(t.Context(), r)), errors.ErrUnsupported, name, `"u"`)
		assert.Equal(t, []float64{1, 2}, apiRead[float64](t, r, "plain"))
	}
	r := operatorDataset(t, operatorInvert, 10, func(data []byte) { data[bytes.Index(data, []byte("invert"))] = 'a' })
	apiRefused(t, apiSecond(apiInquire[float64](t, r, "u").Read(t.Context(), r)), errors.ErrUnsupported, "anvert")
}

func TestAFrameThatClaimsAHugeSize(t *testing.T) {
	r := operatorDataset(t, operator.Zstd(), 1000, func(data []byte) { binary.LittleEndian.PutUint64(data[4:], 1<<50) })
	apiRefused(t, apiSecond(apiInquire[float64](t, r, "u").Read(t.Context(), r)), engine.ErrDamaged, `"u"`, "1125899906842624")
}

func TestOperatorMistakes(t *testing.T) {
	define := func(definitions ...engine.Definition) error {
		return apiSecond(engine.DefineVariable[int8](engine.DeclareIO("sim"), "v", definitions...))
	}
	apiRefused(t, define(engine.Compressed(operator.Zstd())), engine.ErrInvalid, "global value")
	apiRefused(t, define(engine.Shape(4), engine.Compressed(operator.Zstd().With("level", "3"))), engine.ErrInvalid, "level", "clevel")
	apiRefused(t, define(engine.Shape(4), engine.Compressed(operator.Operator{Name: "sz"})), errors.ErrUnsupported, "SZ")
	assert.ErrorContains(t, define(engine.Shape(4), engine.Compressed(operator.ZFPRate(8))), "ZFP")

	io := engine.DeclareIO("sim")
	require.Error(t, io.AddOperation("v", operator.Operator{Name: "zsdt"}))
	apiRefused(t, apiSecond(io.Open(t.Context(), apiPath(t), engine.Write)), engine.ErrInvalid, "zsdt")
}

func TestAFailedOperatorCostsOnlyItsStep(t *testing.T) {
	io, path := engine.DeclareIO("sim"), apiPath(t)
	u := apiDefine[float64](t, io, "u", engine.Shape(2), engine.Compressed(operatorInvert.With("fail", "out of luck")))
	w := apiOpen(t, io, path, engine.Write)
	require.NoError(t, w.BeginStep(t.Context()))
	assert.ErrorContains(t, u.Put(w, []float64{1, 2}), "out of luck")
	require.Error(t, w.EndStep(t.Context()))
	require.NoError(t, errors.Join(u.AddOperation(operator.None()), w.BeginStep(t.Context()), u.Put(w, []float64{3, 4}), w.EndStep(t.Context())))
	assert.Equal(t, []float64{3, 4}, apiRead[float64](t, apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess), "u"))
}

func TestSpansAreCompressedAtEndStep(t *testing.T) {
	const n = 10_000
	io := engine.DeclareIO("sim")
	require.NoError(t, io.AddOperation("u", operator.Zstd()))
	u := apiDefine[float64](t, io, "u", engine.Shape(n), engine.Compressed(operator.None()))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		span, err := u.Span(w)
		copy(span, operatorField(0, n))
		return err
	})
	codecSame(t, operatorField(0, n), apiRead[float64](t, r, "u"))
	blocks, err := apiInquire[float64](t, r, "u").Blocks()
	require.NoError(t, err)
	assert.Less(t, blocks[0].StoredSize, n)
}

func TestFindDoesNotGoByALossyBlocksStatistics(t *testing.T) {
	io, cells := engine.DeclareIO("sim"), slices.Repeat([]float64{0.3}, 1000)
	u := apiDefine[float64](t, io, "u", engine.Shape(len(cells)), engine.Compressed(operator.ZFPAccuracy(0.1)))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, cells) })
	stored, found := apiRead[float64](t, r, "u")[0], 0
	require.NotEqual(t, 0.3, stored)
	for _, err := range apiInquire[float64](t, r, "u").Find(t.Context(), r, stored, stored) {
		require.NoError(t, err)
		found++
	}
	assert.Equal(t, len(cells), found)
}

func TestALatticeFileTakesNoOperator(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[lattice.Link](t, io, "gauge", engine.Shape(2, 2, 2, 2, 4), engine.Compressed(operator.Zstd()))
	w := apiOpen(t, io, filepath.Join(t.TempDir(), "cfg.nersc"), engine.Write)
	apiRefused(t, u.Put(w, codecLinks[lattice.Link](1, 64)), engine.ErrInvalid, "cannot be compressed")
}
