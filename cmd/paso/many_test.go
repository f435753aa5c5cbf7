package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable"
)

// pieces writes a dataset for each number into a new working folder. Its steps have that number and the next as "n".
func pieces(t *testing.T, numbers ...int) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, number := range numbers {
		path := writtenSteps(t, 2, func(s stepWriter, step int) {
			putCells(s, "n", []int32{int32(number + step)})
			require.NoError(t, engine.DefineAttribute(s.io, "piece", int32(number)))
		})
		require.NoError(t, os.Rename(path, fmt.Sprintf("out_%d.bp", number)))
	}
}

func csvOf(t *testing.T, in string, flags ...string) string {
	t.Helper()
	text, err := os.ReadFile(exported(t, in, ".csv", flags...))
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), `"`, "")
}

func TestConvertJoinsInTheOrderGiven(t *testing.T) {
	pieces(t, 9, 10, 1)
	require.Equal(t, result{}, paso(t.Context(), "convert", "out_*.bp", "all.bp"))
	const all = "step,n,piece\n0,1,1\n1,2,1\n2,9,9\n3,10,9\n4,10,10\n5,11,10\n"
	assert.Equal(t, all, csvOf(t, "all.bp"))
	assert.Equal(t, all, csvOf(t, "out_*.bp"))
	assert.Equal(t, exitGood, paso(t.Context(), "diff", "out_*.bp", "all.bp").status)

	require.Equal(t, result{}, paso(t.Context(), "convert", "--steps", "1::2", "out_10.bp", "out_?.bp", "part.bp"))
	assert.Equal(t, "step,n,piece\n0,11,10\n1,2,1\n2,10,9\n", csvOf(t, "part.bp"))

	got := paso(t.Context(), "convert", "--var", "n", "out_1.bp", "out_10.bp", "out_9.bp", "shell.bp")
	assert.Equal(t, exitGood, got.status)
	assert.Contains(t, got.stderr, "out_10.bp is joined before out_9.bp")
}

func TestConvertLosesNoInput(t *testing.T) {
	pieces(t, 1, 2, 3)
	before := csvOf(t, "out_*.bp")
	for args, words := range map[string]string{
		"out_1.bp out_2.bp out_3.bp":             "--overwrite",
		"out_1.bp out_2.bp":                      "--overwrite",
		"--overwrite out_1.bp out_2.bp out_2.bp": "is the input",
		"--overwrite out_*.bp out_3.bp":          "is the input",
		"out_*.bp out_all.bp":                    "would become part of the input",
		"out_1.bp out_[23].b*":                   "pattern",
		"out_1.bp none.bp all.bp":                "none.bp: no such dataset",
	} {
		got := paso(t.Context(), append([]string{"convert"}, strings.Fields(args)...)...)
		assert.Equal(t, exitUnusable, got.status, args)
		assert.Contains(t, got.stderr, words, args)
	}
	assert.Equal(t, before, csvOf(t, "out_*.bp"))
	require.Equal(t, result{}, paso(t.Context(), "convert", "--overwrite", "out_1.bp", "out_2.bp", "out_3.bp"))
	assert.Equal(t, csvOf(t, "out_[12].bp"), csvOf(t, "out_3.bp"))
}

func TestConvertReplacesOnlyItsOwnCopyOfWhatAWildcardMayMatch(t *testing.T) {
	for _, pair := range [][2]string{
		{"cold.bp", "hot.bp"}, {"cold.bp/", "Hot.bp/"}, {"a_z.bp", "ab.bp"}, {"ab.bp", "a_z.bp"}, {"cold/out.bp", "hot/out.bp"}, {"cold", "hot"},
		{"cold/z.bp", "hot/a.bp"}, {"a/b/c.bp", "d/e/f.bp"}, {"run/z.bp", "run-b/a.bp"}, {"cold.bp", "more/hot.bp"},
	} {
		pieces(t, 1, 2)
		for i, path := range pair {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Clean(path)), 0o777))
			require.NoError(t, os.Rename(fmt.Sprintf("out_%d.bp", i+1), filepath.Clean(path)))
		}
		before := snapshot(t, ".")
		for _, flag := range []string{"--compress=zstd", "--steps=1"} {
			got := paso(t.Context(), "convert", flag, pair[0], pair[1])
			assert.Equal(t, exitUnusable, got.status, pair)
			assert.Contains(t, got.stderr, "--overwrite", pair)
		}
		assert.Equal(t, before, snapshot(t, "."))
	}

	pieces(t, 1, 2)
	require.NoError(t, os.Mkdir("small.bp", 0o777))
	for _, args := range []string{
		"--steps :1 out_1.bp small.bp", "--compress zstd out_1.bp small.bp", "out_1.bp small.bp", "out_1.bp out_2.bp small.bp", // each has all of the one before
		"--steps 1::2 out_1.bp thin.bp", "--steps 1::2 out_1.bp thin.bp",
		"out_1.bp archive.bp", "out_2.bp archive.bp", "out_[2].bp small.bp", // no shell gives these for one word
	} {
		assert.Equal(t, result{}, paso(t.Context(), append([]string{"convert"}, strings.Fields(args)...)...), args)
	}
	assert.Equal(t, csvOf(t, "out_2.bp"), csvOf(t, "small.bp"))
}

func TestConvertNamesAttributesAsItDoesVariables(t *testing.T) {
	in := writtenSteps(t, 1, func(s stepWriter, _ int) {
		putCells(s, "n", []int32{1})
		for _, name := range []string{"/a", "b", "c", "/c", "d,e", "/f/unit"} {
			require.NoError(t, engine.DefineAttribute(s.io, name, "text"))
		}
	})
	out := filepath.Join(t.TempDir(), "part.bp")
	require.Equal(t, result{}, paso(t.Context(), "convert", "--omit-attribute", "a,/b,c", "--omit-attribute", "d,e,f/*", in, out))
	r, err := engine.DeclareIO("check").Open(t.Context(), out, engine.ReadRandomAccess)
	require.NoError(t, err)
	left, err := r.Attributes()
	require.NoError(t, errors.Join(err, r.Close(t.Context())))
	assert.Equal(t, []string{"/c"}, attributeNames(left))
	assert.Contains(t, paso(t.Context(), "convert", "--omit-attribute", "a,g", in, out).stderr, `has no attribute "g"`)
}

func TestConvertNamesTheInputThatDoesNotFit(t *testing.T) {
	pieces(t, 1)
	other := writtenSteps(t, 1, func(s stepWriter, _ int) { putCells(s, "n", []float64{1}) })
	got := paso(t.Context(), "convert", "out_1.bp", other, "out_1.bp", "all.bp")
	assert.Equal(t, exitUnusable, got.status)
	assert.Contains(t, got.stderr, other+`: step 2, variable "n"`)
	assert.NoDirExists(t, "all.bp")
}

func TestVerifyGivesEachPathALine(t *testing.T) {
	good := dataset(t, "u")
	damaged := dataset(t, "u")
	flip(t, damaged, "u", 0)
	flip(t, damaged, "u", 1)
	abandoned := filepath.Join(t.TempDir(), "run.bp")
	require.NoError(t, begin(t, abandoned, engine.Write, "u").Abandon(t.Context()))
	missing := good + "2"

	got := paso(t.Context(), "verify", missing, damaged, abandoned, good)
	assert.Equal(t, exitDamaged, got.status)
	lines := strings.Split(strings.TrimSpace(got.stdout), "\n")
	require.Len(t, lines, 4)
	assert.Contains(t, lines[0], missing+": not checked: no such dataset")
	assert.Contains(t, lines[1], damaged+`: damaged in 2 places, first: step 0, variable "u"`)
	assert.Contains(t, lines[2], "; unfinished: the writer died")
	assert.Equal(t, good+": no damage found in 3 steps, 192 bytes of arrays", lines[3])

	assert.Equal(t, exitUnusable, paso(t.Context(), "verify", abandoned, missing).status)
	assert.Equal(t, exitWriterDied, paso(t.Context(), "verify", abandoned, good).status)
	assert.Equal(t, exitGood, paso(t.Context(), "verify", good, good).status)

	var oks []bool
	for line := range strings.Lines(paso(t.Context(), "verify", "--json", damaged, good).stdout) {
		var v struct{ OK bool }
		require.NoError(t, json.Unmarshal([]byte(line), &v))
		oks = append(oks, v.OK)
	}
	assert.Equal(t, []bool{false, true}, oks)
}

func TestAttributesThatChangeAreColumns(t *testing.T) {
	in := writtenSteps(t, 3, func(s stepWriter, step int) {
		putCells(s, "a", []int32{7})
		putCells(s, "b", []int32{8})
		require.NoError(t, engine.DefineAttribute(s.io, "unit", "K"))
		require.NoError(t, engine.DefineAttribute(s.io, "a", "=named as a variable "+fmt.Sprint(step/2)))
		require.NoError(t, engine.DefineAttributeArray(s.io, "b/grows", counting(0, step+1)))
		if step > 0 {
			require.NoError(t, engine.DefineAttributeArray(s.io, "late", counting(step, 2)))
		}
	})
	assert.Equal(t, "step,a,late[0],late[1],unit\n0,7,,,K\n1,7,1.0,2.0,K\n2,7,2.0,3.0,K\n",
		csvOf(t, in, "a", "--attribute", "unit", "--omit-attribute", "a"))
	assert.Equal(t, "step,a,b,_a,b/grows\n0,7,8,'=named as a variable 0,[0.0]\n2,7,8,'=named as a variable 1,[0.0,1.0,2.0]\n",
		csvOf(t, in, "--steps", "::2"))
	assert.Contains(t, paso(t.Context(), "export", in, "--attribute", "nope", "-o", in+".csv").stderr, "nope")
	withPyArrow(t, `
import pyarrow.feather, sys
table = pyarrow.feather.read_table(sys.argv[1])
assert table["late"].to_pylist() == [None, [1, 2], [2, 3]], table
assert table["b/grows"].to_pylist()[1] == "[0.0,1.0]", table
`, exported(t, in, ".arrow"))
}

func TestThePaddingOfALongDoubleIsNoChange(t *testing.T) {
	in := writtenSteps(t, 2, func(s stepWriter, step int) {
		putCells(s, "a", []int32{7})
		one := variable.Float80{7: 0x80, 8: 0xff, 9: 0x3f, 12: byte(step)}
		require.NoError(t, engine.DefineAttribute(s.io, "same", one))
		one[8] -= byte(step)
		require.NoError(t, engine.DefineAttribute(s.io, "halved", one))
	})
	assert.True(t, strings.HasPrefix(csvOf(t, in), "step,a,halved\n"), csvOf(t, in))
}

func TestADatasetGivenForAVariableSuggestsQuotes(t *testing.T) {
	pieces(t, 1, 2)
	for _, args := range []string{"plot", "find --min 0", "export -o n.csv"} {
		got := paso(t.Context(), append(strings.Fields(args), "out_1.bp", "out_2.bp")...)
		assert.Contains(t, got.stderr, "put a pattern in quotes", args)
	}
}

// openPMDRun has openPMD-api write the iterations 0, 10 and 20 into a new working folder.
func openPMDRun(t *testing.T, encoding string) {
	t.Helper()
	t.Chdir(t.TempDir())
	withOpenPMD(t, testenv.Root("bindings", "tests", "openpmd", "series.py"), encoding, "write")
}

func withOpenPMD(t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), filepath.Join(testenv.OpenPMD(t), "bin", "python"), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestOpenPMDsEncodingsExportAlike(t *testing.T) {
	exports := func(in string) []string {
		return []string{csvOf(t, in, "*/E/x"), csvOf(t, in, "--table", "*/positionOffset/x,*/position/x")}
	}
	openPMDRun(t, "variable")
	want := exports("series.bp")
	openPMDRun(t, "file")
	assert.Equal(t, want, exports("series_*.bp"))
	require.Equal(t, result{}, paso(t.Context(), "convert", "series_*.bp", "all.bp"))
	assert.Equal(t, want, exports("all.bp"))
	withPyArrow(t, `
import pyarrow.feather, sys
field = pyarrow.feather.read_table(sys.argv[1]).field("/data/meshes/E/x")
assert field.metadata[b"unitSI"] == b"1.0", field.metadata
`, exported(t, "series_*.bp", ".arrow", "*/E/x"))
}

func TestOpenPMDReadsJoinedPieces(t *testing.T) {
	openPMDRun(t, "variable")
	require.Equal(t, result{}, paso(t.Context(), "convert", "--steps", ":1", "series.bp", "piece_1.bp"))
	require.Equal(t, result{}, paso(t.Context(), "convert", "--steps", "1:", "series.bp", "piece_2.bp"))
	require.Equal(t, result{}, paso(t.Context(), "convert", "piece_*.bp", "all.bp"))
	withOpenPMD(t, "-c", `
import openpmd_api as pmd
series = pmd.Series("all.bp", pmd.Access.read_linear)
found = []
for i in series.read_iterations():
    found.append((i.iteration_index, i.time, sorted(i.meshes["E"])))
assert found == [(n, n / 2, ["x", "y", "z"]) for n in (0, 10, 20)], found
`)
}

func TestOpenPMDsTimeIsAColumn(t *testing.T) {
	for encoding, in := range map[string]string{"file": "series_*.bp", "group": "series.bp", "variable": "series.bp"} {
		openPMDRun(t, encoding)
		const header = "step,/data/note,/data/snapshot,/data/time\n"
		assert.Equal(t, header+"0,iteration 0,0,0.0\n1,iteration 10,10,5.0\n2,iteration 20,20,10.0\n", csvOf(t, in, "--omit", "*"), encoding)
		assert.Equal(t, "step,/data/snapshot,/data/time\n1,10,5.0\n", csvOf(t, in, "--omit", "*", "--steps", "1"), encoding)
		withPyArrow(t, `
import pyarrow.feather, sys
table = pyarrow.feather.read_table(sys.argv[1])
assert table["/data/time"].to_pylist() == [0, 5, 10], table
`, exported(t, in, ".arrow", "--var", "*/E/x"))
	}
}

func TestOpenPMDsEncodingsPlotAlike(t *testing.T) {
	openPMDRun(t, "variable")
	plots := func(in string) [][]picture.Frame {
		return [][]picture.Frame{
			plotFrames(t, in, "*/E/x,*/E/y", "--box", "1,1", "--against", "time"),
			plotFrames(t, in, "data/meshes/E/x", "-o", "unused.gif"),
			plotFrames(t, in, "/data/*/E/x", "--box", "1"),
			plotFrames(t, in, "*/positionOffset/x", "--against", "*/position/x", "-o", "unused.gif"),
		}
	}
	want := plots("series.bp")
	assert.Equal(t, picture.Curve{Name: "E/x", X: []float64{0, 5, 10}, Y: []float64{4, 14, 24}}, want[0][0].Curves[0])
	for encoding, in := range map[string]string{"file": "series_*.bp", "group": "series.bp"} {
		openPMDRun(t, encoding)
		assert.Equal(t, want, plots(in), encoding)
		assert.Equal(t, "/data/10/meshes/E/x, step 1, t = 5 s", plotFrame(t, in, "/data/10/meshes/E/x").Title)
	}
}

func TestPlotCarriesNoAttributeIntoALaterFile(t *testing.T) {
	pieces(t, 1, 3)
	bare := writtenSteps(t, 1, func(s stepWriter, _ int) { putCells(s, "n", []int32{99}) })
	require.NoError(t, os.Rename(bare, "out_2.bp"))
	want := []picture.Curve{{Name: "n", X: []float64{1, 1, 3, 3}, Y: []float64{1, 2, 3, 4}}}
	assert.Equal(t, want, plotFrame(t, "out_*.bp", "n", "--against", "piece").Curves)
}
