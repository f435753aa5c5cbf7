package main

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func different(lines ...string) result { return result{exitNo, strings.Join(lines, "\n") + "\n", ""} }

func TestDiffOfWhatStockWroteAndItsCopy(t *testing.T) {
	eachDataset(t, func(t *testing.T, in string) {
		assert.Equal(t, result{}, paso(t.Context(), "diff", in, converted(t, in)))
	})
}

func TestDiffIgnoresAggregationAndFormat(t *testing.T) {
	folder := testenv.Fixture("2.12.1")
	for a, b := range map[string]string{"bp5_agg1": "bp5_agg4", "bp3_types": "bp5_types", "bp4_zfp": "bp5_zfp"} {
		assert.Equal(t, result{}, paso(t.Context(), "diff", filepath.Join(folder, a+".bp"), filepath.Join(folder, b+".bp")), a)
	}
	// BP4 has no cells for the ranks that gave no local value.
	assert.Equal(t, different(`variable "lv_odd": different shape, in 2 steps from 0 to 1: A has [2], B has [4]`),
		paso(t.Context(), "diff", filepath.Join(folder, "bp4_local.bp"), filepath.Join(folder, "bp5_local.bp")))
}

func TestDiffIgnoresBlocksAndAxisOrder(t *testing.T) {
	whole := oneStep(t, func(io *engine.IO, w *engine.Engine) error {
		return putNew(io, w, "u", []int16{1, 2, 3, 4, 5, 6}, engine.Shape(2, 3))
	})
	parts := oneStep(t, func(io *engine.IO, w *engine.Engine) error {
		u, err := engine.DefineVariable[int16](io, "u", engine.Shape(3, 2))
		return errors.Join(err, u.Put(w, []int16{1, 2, 0, 4, 5, 0}), u.Put(w, []int16{3, 6}, engine.In(selection.Box{Start: []int{2, 0}, Count: []int{1, 2}})))
	}, engine.ColumnMajor())
	assert.Equal(t, result{}, paso(t.Context(), "diff", whole, parts))
}

func TestDiffTolerances(t *testing.T) {
	nan, inf, negativeZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	long := func(text string, padding byte) string {
		var b bound
		require.NoError(t, b.Set(text))
		x := nearestFloat80(b.value)
		x[15] = padding
		return lineOf(t, x)
	}
	for i, c := range []struct{ a, b, same, differ string }{
		{lineOf(t, nan, inf, 0, 1), lineOf(t, -nan, inf, negativeZero, 1.5), "--atol=0.5", "--atol=0.49"},
		{lineOf[float32](t, 100), lineOf[float32](t, 99), "--rtol=0.01", "--rtol=0.009"},
		{lineOf(t, nan), lineOf(t, 1.0), "", "--atol=1e308"},
		{lineOf(t, inf), lineOf(t, 1.0), "", "--rtol=9"},
		{lineOf[uint64](t, math.MaxUint64), lineOf[uint64](t, math.MaxUint64-1), "--atol=1", "--atol=0.9"},
		{lineOf[int64](t, math.MinInt64), lineOf[int64](t, math.MaxInt64), "--rtol=2", "--rtol=1.9"},
		{lineOf[int8](t, -1), lineOf[int8](t, 1), "--atol=2", "--atol=1"},
		{lineOf[complex64](t, 0), lineOf[complex64](t, 3+4i), "--atol=5", "--atol=4.9"},
		{lineOf(t, complex(nan, 1), 1), lineOf(t, complex(nan, 1), 1+1i), "--atol=1", "--atol=0.9"},
		{long("1", 0), long("1.000000000000000001", 0), "--rtol=2e-18", "--rtol=5e-19"},
		{long("1", 0), long("1", 7), "--atol=0", ""},
	} {
		if c.same != "" {
			assert.Equal(t, result{}, paso(t.Context(), "diff", c.same, c.a, c.b), i)
		}
		if c.differ != "" {
			assert.Equal(t, result{status: exitNo}, paso(t.Context(), "diff", "--quiet", c.differ, c.b, c.a), i)
		}
	}
}

func TestDiffFindsTheFirstAndTheLargestAcrossSlabs(t *testing.T) {
	values := make([]float64, slabBytes/8+10)
	a, last := lineOf(t, values...), len(values)-1
	values[3], values[4], values[last] = 1, 2, -5
	b := lineOf(t, values...)
	assert.Equal(t, different(`variable "u": 3 values different, in step 0`,
		"  first    step 0, cell [3]: A has 0, B has 1, 1 apart",
		"  largest  step 0, cell [524297]: A has 0, B has -5, 5 apart"), paso(t.Context(), "diff", a, b))
	assert.JSONEq(t, `{"a":`+strconv.Quote(a)+`,"b":`+strconv.Quote(b)+`,"same":false,"steps":1,"differences":[{"what":"values","name":"u","steps":1,"first_step":0,"last_step":0,"cells":1,
		"first":{"step":0,"position":[4],"a":0,"b":2,"difference":2},"largest":{"step":0,"position":[4],"a":0,"b":2,"difference":2}}]}`,
		paso(t.Context(), "diff", "--json", "--box=2:99:2", a, b).stdout)
}

func TestDiffListsEveryKindOfDifference(t *testing.T) {
	const vast = 1 << 50
	at := func(start int) engine.Definition {
		return engine.Block(selection.Box{Start: []int{start}, Count: []int{2}})
	}
	a := oneStep(t, func(io *engine.IO, w *engine.Engine) error {
		return errors.Join(putNew(io, w, "\x1b[2J", []int32{1}), putNew(io, w, "kind", []int32{1}),
			putNew(io, w, "local", []int32{1, 2}, engine.LocalArray(2)), putNew(io, w, "shape", []int32{1}, engine.Shape(1)),
			putNew(io, w, "sparse", []int32{1, 2}, engine.Shape(vast), at(7)), putNew(io, w, "text", []string{"on\n"}),
			engine.DefineAttributeArray(io, "local/range", []float64{1, 2}), engine.DefineAttribute(io, "unit", "K"))
	})
	b := oneStep(t, func(io *engine.IO, w *engine.Engine) error {
		return errors.Join(putNew(io, w, "kind", []int64{1}), putNew(io, w, "local", []int32{1, 3}, engine.LocalArray(2)),
			putNew(io, w, "local", []int32{1}, engine.LocalArray(1)), putNew(io, w, "shape", []int32{1, 2}, engine.Shape(2)),
			putNew(io, w, "sparse", []int32{2, 0}, engine.Shape(vast), at(8)), putNew(io, w, "text", []string{"off"}),
			engine.DefineAttributeArray(io, "local/range", []float64{1, 4}))
	})
	local := []string{
		`variable "local": different blocks, in step 0: A has 1, B has 2`,
		`variable "local": 1 value different, in step 0`,
		`  first    step 0, block 0, cell [1]: A has 2, B has 3, 1 apart`,
	}
	const attribute = `attribute "local/range": different, in step 0: A has 2 at [1], B has 4 at [1]`
	assert.Equal(t, different(slices.Concat([]string{
		`variable "\x1b[2J": only in A, in step 0`,
		`variable "kind": different type, in step 0: A has global value of int32, B has global value of int64`,
	}, local, []string{
		`variable "shape": different shape, in step 0: A has [1], B has [2]`,
		`variable "sparse": 1 cell only in A, in step 0`, `  first    step 0, cell [7]`,
		`variable "sparse": 1 cell only in B, in step 0`, `  first    step 0, cell [9]`,
		`variable "text": 1 value different, in step 0`, `  first    step 0: A has "on\n", B has "off"`,
		attribute, `attribute "unit": only in A, in step 0`,
	})...), paso(t.Context(), "diff", a, b))
	assert.Equal(t, different(append(local, attribute)...), paso(t.Context(), "diff", "--var=loc*", a, b))
	assert.Equal(t, different(local...), paso(t.Context(), "diff", "--var=local", "--ignore-attributes", a, b))
}

func TestDiffPairsSteps(t *testing.T) {
	long, short := dataset(t, "u"), lineOf(t, cells("u", 2)...)
	assert.Equal(t, different("only in B: 2 steps from 1 to 2"), paso(t.Context(), "diff", "--atol=2", short, long))
	assert.Equal(t, result{}, paso(t.Context(), "diff", "--steps=-1", long, short))
}

func TestDiffComparesStructsByField(t *testing.T) {
	a, b := testenv.Fixture("2.12.1/bp5_struct.bp"), filepath.Join(t.TempDir(), "b.bp")
	require.NoError(t, os.CopyFS(b, os.DirFS(a)))
	r, err := endpoint{engine: "File", path: a}.openReader(t.Context())
	require.NoError(t, err)
	p, err := engine.InquireBytes(r, "p")
	require.NoError(t, err)
	info, errInfo := p.Info()
	elements, err := p.Read(t.Context(), r)
	require.NoError(t, errors.Join(errInfo, err, r.Close(t.Context())))

	data := contentOf(t, filepath.Join(b, "data.0"))
	second := data[bytes.Index(data, elements)+info.Layout.Size:][:info.Layout.Size]
	flipBytes := func(in func(at int) bool) result {
		for at := range second {
			if in(at) {
				second[at] ^= 1
			}
		}
		require.NoError(t, os.WriteFile(filepath.Join(b, "data.0"), data, 0o644))
		return paso(t.Context(), "diff", a, b)
	}
	assert.Equal(t, result{}, flipBytes(func(at int) bool {
		return !slices.ContainsFunc(info.Layout.Fields, func(f variable.Field) bool { return f.Offset <= at && at < f.Offset+f.Count*f.Type.Size() })
	}), "padding")
	field := info.Layout.Fields[1]
	assert.Contains(t, flipBytes(func(at int) bool { return at == field.Offset }).stdout, `cell [1], field "`+field.Name)
}

func TestDiffOfLatticeFiles(t *testing.T) {
	ctx, milc := t.Context(), sample(t, milcSample)
	assert.Equal(t, result{}, paso(ctx, "diff", milc, convertedTo(t, milc, ".bp")))
	assert.Equal(t, result{}, paso(ctx, "diff", "--ignore-attributes", milc, convertedTo(t, milc, ".ildg")))
}

func TestDiffOfStreams(t *testing.T) {
	ctx, a, b := t.Context(), filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	first := inBackground(ctx, "convert", "--to-engine=SST", loopback, dataset(t, "u"), a)
	second := inBackground(ctx, "convert", "--to-engine=SST", loopback, dataset(t, "u", "v"), b)
	assert.Equal(t, different(`variable "v": only in B, in 3 steps from 0 to 2`), paso(ctx, "diff", "--engine=SST", a, b))
	assert.Equal(t, result{}, <-first)
	assert.Equal(t, result{}, <-second)
}

func TestDiffFails(t *testing.T) {
	good, damaged := dataset(t, "u"), dataset(t, "u")
	flip(t, damaged, "u", 1)
	for want, args := range map[string][]string{
		"checksum":        {good, damaged},
		"missing.bp":      {good, "missing.bp"},
		`no variable "v"`: {"--var=v", good, good},
		"0 or more":       {"--rtol=nan", good, good},
	} {
		got := paso(t.Context(), append([]string{"diff"}, args...)...)
		assert.Equal(t, exitUnusable, got.status, want)
		assert.Contains(t, got.stderr, want)
	}
	assert.Contains(t, paso(t.Context(), "diff", "--json", good, damaged).stdout, `"same":false`)
}

func BenchmarkDiff(b *testing.B) {
	values := slices.Repeat([]float64{1}, 8<<20)
	ones := lineOf(b, values...)
	for name, other := range map[string]string{"equal": ones, "within tolerance": lineOf(b, slices.Repeat([]float64{1.01}, len(values))...)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(8 * len(values)))
			for b.Loop() {
				require.Equal(b, result{}, paso(b.Context(), "diff", "--atol=0.1", ones, other))
			}
		})
	}
}
