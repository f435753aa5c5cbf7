package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
)

const pyarrowImports = "import csv, json, sys, numpy as np, pyarrow as pa\n" +
	"from numpy.testing import assert_array_equal\n" +
	"def same(got, want): assert_array_equal(got, want, strict=True)\n" +
	"def arrow(path): t = pa.ipc.open_file(path).read_all(); t.validate(full=True); return t\n" +
	"def tensors(column): return column.combine_chunks().to_numpy_ndarray()\n"

// withPyArrow runs a script, which fails the test by raising.
func withPyArrow(t *testing.T, script string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), testenv.PyArrow(t), append([]string{"-c", pyarrowImports + script}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// exported returns the path of a new export that had nothing to say.
func exported(t *testing.T, in, extension string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out"+extension)
	require.Equal(t, result{}, paso(t.Context(), append([]string{"export", in, "-o", out}, flags...)...))
	return out
}

// A stepWriter puts variables that it defines on the spot.
type stepWriter struct {
	t  *testing.T
	io *engine.IO
	w  *engine.Engine
}

func putCells[T any](s stepWriter, name string, data []T, definitions ...engine.Definition) {
	s.io.RemoveVariable(name)
	v, err := engine.DefineVariable[T](s.io, name, definitions...)
	require.NoError(s.t, err)
	require.NoError(s.t, v.Put(s.w, data))
}

func (s stepWriter) step(fill func()) {
	require.NoError(s.t, s.w.BeginStep(s.t.Context()))
	fill()
	require.NoError(s.t, s.w.EndStep(s.t.Context()))
}

func writtenSteps(t *testing.T, steps int, fill func(s stepWriter, step int)) string {
	t.Helper()
	path, io := filepath.Join(t.TempDir(), "run.bp"), engine.DeclareIO("test")
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	s := stepWriter{t, io, w}
	for n := range steps {
		s.step(func() { fill(s, n) })
	}
	require.NoError(t, w.Close(t.Context()))
	return path
}

func counting(first, n int) []float64 {
	data := make([]float64, n)
	for i := range data {
		data[i] = float64(first + i)
	}
	return data
}

func TestExportOfEachVariableAgreesWithStock(t *testing.T) {
	python, dir := testenv.PyArrow(t), t.TempDir()
	var args, refused []string
	for _, fixture := range []string{"types", "shapes", "local", "colmajor", "attrs", "append"} {
		stem := testenv.Fixture("2.12.1/bp5_" + fixture)
		for _, v := range summaries(t, stem+".bp") {
			if v.Name == "lv_odd" { // the .json has its two values, and not the writers that they belong to
				continue
			}
			for _, kind := range []string{"var.arrow", "var.npy", "var.csv", "table.arrow", "table.npy", "table.csv"} {
				layout, _, _ := strings.Cut(kind, ".")
				out := filepath.Join(dir, fmt.Sprint(len(args), kind))
				if got := paso(t.Context(), "export", stem+".bp", "--"+layout, v.Name, "--fill=7", "--omit-attribute=*", "-o", out); got.status == exitGood {
					args = append(args, stem+".json", v.Name, layout, out)
				} else {
					assert.Contains(t, got.stderr, fmt.Sprintf("variable %q", v.Name))
					assert.NoFileExists(t, out)
					refused = append(refused, v.Name+" "+kind)
				}
			}
		}
	}
	assert.ElementsMatch(t, []string{
		"a_f80 var.arrow", "a_f80 table.arrow", "s_f80 var.arrow", "s_f80 table.arrow",
		"s_str var.npy", "s_str table.npy", "s_empty var.npy", "s_empty table.npy", "lstr var.npy", "lstr table.npy",
		"grow var.arrow", "grow var.npy", "joined var.arrow", "joined var.npy", "field var.arrow", "field var.npy",
		"la var.arrow", "la var.npy",
	}, refused)
	output, err := exec.CommandContext(t.Context(), python, append([]string{"testdata/check_exports.py"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, fmt.Sprintln(len(args)/4), string(output))
}

func TestExportStructsFromStock(t *testing.T) {
	in := testenv.Fixture("2.12.1/bp5_struct.bp")
	assert.Equal(t, `"step","i0","after","p.id","p.pos[0]","p.pos[1]","p.pos[2]","p.mass"
0,0,7.0,1,1.0,2.0,3.0,0.5
0,1,8.0,2,4.0,5.0,6.0,1.5
`, string(contentOf(t, exported(t, in, ".CSV"))))
	withPyArrow(t, `
pos = np.float32([[1, 2, 3], [4, 5, 6]])
same(tensors(arrow(sys.argv[1])["p.pos"]), pos[None])
assert arrow(sys.argv[2]).to_pylist()[1] == {"step": 0, "p.id": 2, "p.pos": [4, 5, 6], "p.mass": 1.5}
p = np.load(sys.argv[3])
same(p["p.pos"], pos[None]); same(p["p.mass"], np.array([[.5, 1.5]]))
`, exported(t, in, ".Feather"), exported(t, in, ".ipc", "--table=p"), exported(t, in, ".npy", "-v", "p"))
}

func TestExportLatticeFile(t *testing.T) {
	in := sample(t, cpsSample)
	withPyArrow(t, `
u, want = np.load(sys.argv[1]), json.load(open(sys.argv[3]))["files"][sys.argv[4]]["link_trace"]["recomputed"]
assert u.shape == (8, 4, 4, 4, 4, 3, 3, 2), u.shape
assert abs(np.einsum("...ii", u.view(complex)[..., 0]).real.mean() / 3 - want) < 1e-12
same(tensors(arrow(sys.argv[2])["gauge"])[0], u[..., :2, :, :])
`, exported(t, in, ".npy", "--steps=0", "--param=LatticeRows=3"), exported(t, in, ".arrow"), sample(t, "expected.json"), cpsSample)
}

func TestExportSelectsAsNumPyDoes(t *testing.T) {
	const size = 3 * 500 * 900 // more than a slab
	in := writtenSteps(t, 3, func(s stepWriter, n int) {
		putCells(s, "u", counting(n*size, size), engine.Shape(3, 500, 900))
		putCells(s, "step", []int32{int32(10 * n)})
	})
	withPyArrow(t, `
u = np.arange(3. * 3 * 500 * 900).reshape(3, 3, 500, 900)
same(np.load(sys.argv[1]), u[::2])
same(np.load(sys.argv[2]), u[-1, 1:, 7, 5:-5:7])
t = arrow(sys.argv[3])
same(tensors(t["u"]), u[1:])
assert t.select(["_step", "step"]).to_pydict() == {"_step": [1, 2], "step": [10, 20]}
step, i, k, ten, value = np.loadtxt(sys.argv[4], int, delimiter=",", skiprows=1, converters=float).T
same(value, u[:, :, 499, 1::300].ravel().astype(int)); same(value, u[step, i, 499, k].astype(int)); same(ten, 10 * step)
same(tensors(arrow(sys.argv[5])["u"]), u[:, :, 2:4].reshape(9, 2, 900))
`, exported(t, in, ".npy", "-v", "u", "-s", "::2"), exported(t, in, ".npy", "--omit=s*", "-s", "-1", "-b", "1:,7,5:-5:7"),
		exported(t, in, ".arrow", "-s", "1:"), exported(t, in, ".csv", "-b", ":,-1,1::300"), exported(t, in, ".arrow", "--table=u", "-b", ":,2:4"))
}

func TestExportParticles(t *testing.T) {
	lengths := []int{2, 0, 300_000, 1} // one step has several slabs
	in := writtenSteps(t, len(lengths), func(s stepWriter, n int) {
		putCells(s, "time", []float32{float32(n) / 2})
		putCells(s, "v", counting(n, 3*lengths[n]), engine.JoinedArray(0, lengths[n], 3))
		putCells(s, "across", counting(n, 2*lengths[n]), engine.JoinedArray(1, 2, lengths[n]))
		if n < 3 {
			putCells(s, "id", counting(7, lengths[n]), engine.Shape(lengths[n]))
		}
	})
	withPyArrow(t, `
lengths, t, a = [2, 0, 300000, 1], arrow(sys.argv[1]), np.load(sys.argv[2])
assert t.column_names == ["step", "v", "time", "id", "across"]
step = np.repeat(np.arange(4), lengths)
v = np.concatenate([np.arange(n, n + 3. * k).reshape(k, 3) for n, k in enumerate(lengths)])
same(t["step"].to_numpy(), step); same(t["time"].to_numpy(), np.float32(step / 2)); same(tensors(t["v"]), v)
same(tensors(t["across"]), np.concatenate([np.arange(n, n + 2. * k).reshape(2, k).T for n, k in enumerate(lengths)]))
assert t["id"].to_pylist() == [7, 8, *range(7, 300007), None]
same(a["step"], step); same(a["v"], v)
`, exported(t, in, ".arrow", "--table=v,time,id,across"), exported(t, in, ".npy", "--table=v,time"))

	assert.Equal(t, "\"step\",\"id\",\"v[0]\",\"v[1]\",\"v[2]\"\n0,7.0,0.0,1.0,2.0\n3,,3.0,4.0,5.0\n",
		string(contentOf(t, exported(t, in, ".csv", "--table=id,v", "-s", "::3", "-b", "0"))))
	got := paso(t.Context(), "export", in, "--table=id,v", "-o", in+".npy")
	assert.Contains(t, got.stderr, `variable "id" is not in step 3`)
}

func TestExportLocalArraysByBlock(t *testing.T) {
	in := testenv.Fixture("2.12.1/bp5_local.bp")
	assert.Equal(t, "\"step\",\"block\",\"gv\",\"la\"\n1,0,100,100.0\n1,1,100,110.0\n1,2,100,120.0\n1,3,100,900.0\n1,4,100,130.0\n",
		string(contentOf(t, exported(t, in, ".csv", "--table=gv,la", "-s", "1", "-b", ":1"))))
	assert.Equal(t, "\"step\",\"i0\",\"la\"\n0,0,900.0\n0,1,901.0\n", string(contentOf(t, exported(t, in, ".csv", "-v", "la", "-s", "0", "--block=3"))))
}

func TestExportBatchesTinyStepsWithNulls(t *testing.T) {
	in := writtenSteps(t, 2000, func(s stepWriter, n int) {
		if n%3 == 1 {
			putCells(s, "u", counting(n, 100), engine.Shape(100))
			putCells(s, "phase", []string{fmt.Sprint("p", n)})
		}
	})
	withPyArrow(t, `
assert pa.ipc.open_file(sys.argv[1]).num_record_batches == 2
assert arrow(sys.argv[1]).to_pylist() == [
    dict(step=n, phase=f"p{n}", u=list(range(n, n + 100))) if n % 3 == 1 else dict(step=n, phase=None, u=None) for n in range(2000)]
assert arrow(sys.argv[2]).num_rows == 0
`, exported(t, in, ".arrow"), exported(t, in, ".arrow", "-s", "0:0"))
	assert.Contains(t, paso(t.Context(), "export", in, "-v", "u", "-o", in+".npy").stderr, "leaves out 1333 of the 2000 steps")
}

func TestExportedFloatsComeBackFromCSV(t *testing.T) {
	doubles := []float64{math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, math.MaxFloat64, 0.1, 1e21, 1 << 53}
	for random := rand.New(rand.NewPCG(1, 2)); len(doubles) < 2000; {
		doubles = append(doubles, math.Float64frombits(random.Uint64()), random.NormFloat64())
	}
	singles := make([]float32, len(doubles))
	for i, x := range doubles {
		singles[i] = float32(x)
	}
	in := writtenSteps(t, 1, func(s stepWriter, _ int) {
		putCells(s, "d", doubles, engine.Shape(len(doubles)))
		putCells(s, "s", singles, engine.Shape(len(singles)))
	})
	withPyArrow(t, `
want = np.load(sys.argv[2])
got = np.loadtxt(sys.argv[1], want.dtype, delimiter=",", skiprows=1)
same(got["d"], want["d"]); same(got["s"], want["s"])
assert np.signbit(got["d"][0]) and got["d"][4] == 5e-324
`, exported(t, in, ".csv", "--table=d,s"), exported(t, in, ".npy", "--table=d,s"))
}

func TestExportKeepsTextAsText(t *testing.T) {
	texts := []string{"=1+1", " @SUM(A1)", "-2", "a,\"b\"\n\x1b[2J", "", "caf\xe9", "é"}
	in := writtenSteps(t, len(texts), func(s stepWriter, n int) {
		putCells(s, "+s", texts[n:n+1])
		putCells(s, "x')\"é", []int8{-1}, engine.Shape(1))
		require.NoError(t, engine.DefineAttribute(s.io, "x')\"é/ARROW:extension:name", "other"))
		require.NoError(t, engine.DefineAttribute(s.io, "x')\"é/unit", "K"))
		require.NoError(t, engine.DefineAttributeArray(s.io, "pandas", []float64{math.Inf(-1), 2}))
	})
	assert.Equal(t, `"step","'+s"
0,"'=1+1"
1,"' @SUM(A1)"
2,"'-2"
3,"a,""b""\n\x1b[2J"
4,""
5,"caf\xe9"
6,"é"
`, string(contentOf(t, exported(t, in, ".csv", "-v", "+s"))))
	withPyArrow(t, `
t, name = arrow(sys.argv[1]), "x')\"\xe9"
assert t["+s"].to_pylist() == ["=1+1", " @SUM(A1)", "-2", 'a,"b"\n\x1b[2J', "", "caf\\xe9", "\xe9"]
assert t.field(name).type == pa.fixed_shape_tensor(pa.int8(), [1]) and t.field(name).metadata[b"unit"] == b"K"
assert json.loads(t.schema.metadata[b"attribute:pandas"]) == [-np.inf, 2]
assert np.load(sys.argv[2]).dtype.names == ("step", name)
`, exported(t, in, ".arrow"), exported(t, in, ".npy", `--table="x')""é"`))
}

func TestExportRefusesByNameAndLeavesOutAsItWas(t *testing.T) {
	in := writtenSteps(t, 2, func(s stepWriter, n int) {
		putCells(s, "huge", []int8{1}, engine.Shape(2, 1<<30), engine.Block(selection.All(1, 1)))
		putCells(s, "holes", []int8{1}, engine.Shape(2), engine.Block(selection.All(1)))
		putCells(s, "three", counting(0, 3), engine.Shape(3))
		putCells(s, "z", []complex64{1})
		putCells(s, "z.re", []float32{1})
		putCells(s, "\x1b[2J", counting(0, n+1), engine.Shape(n+1))
	})
	for flags, want := range map[string]string{
		".arrow -v huge":            `"huge" has shape [2 1073741824], and an Arrow tensor holds less than 2^31 numbers (use .npy`,
		".csv --table huge":         `"huge" has shape [1073741824] in each row`,
		".npy -v holes":             "--fill",
		".npy -v holes --fill nan":  "--fill nan does not suit its type",
		".npy -v holes --fill x":    "is not a number",
		".npy":                      "name one with --var",
		".csv -v holes -v three":    `"three" has shape [3] in step 0, and "holes" has [2]`,
		".csv -v z*":                `two columns would be named "z.re"`,
		".arrow --omit huge":        `"\x1b[2J" changes its shape from [1] to [2] in step 1 (use --table`,
		".arrow --omit hgue":        `has no variable "hgue"`,
		".arrow --table three,nope": `has no variable "nope"`,
		".arrow --table three -v z": "--table names the variables itself",
		".arrow -v three --block 0": "--block is for local arrays",
		".arrow -v three --box 2:4": "does not lie within 0:3",
		".arrow -v three --steps 2": "has 2 steps",
		".parquet":                  "-o needs a name",
		".bp/inside.arrow -v three": "choose another name",
	} {
		args := strings.Fields(flags)
		out := strings.TrimSuffix(in, ".bp") + args[0]
		require.NoError(t, os.WriteFile(out, []byte("old"), 0o644))
		before := snapshot(t, filepath.Dir(in))
		got := paso(t.Context(), append([]string{"export", in, "-o", out}, args[1:]...)...)
		assert.Equal(t, exitUnusable, got.status, flags)
		assert.Contains(t, got.stderr, want, flags)
		assert.Equal(t, before, snapshot(t, filepath.Dir(in)), flags)
	}
}
