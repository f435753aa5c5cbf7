package main

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/cmd/paso/internal/export"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func builtPaso(t *testing.T) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "paso")
	bindingtest.Output(t, exec.CommandContext(t.Context(), "go", "build", "-o", program, "."))
	return program
}

func TestZarrAgreesWithItsReadersAndTheXarrayBackend(t *testing.T) {
	testenv.OpenPMD(t)
	python := bindingtest.PythonWithPaso(t, testenv.Python(t))
	pytest := exec.CommandContext(t.Context(), python.Program("python"), "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
		"--basetemp", t.TempDir(), testenv.Root("cmd", "paso", "testdata", "test_zarr.py"))
	pytest.Env = append(os.Environ(), "PASO_COMMAND="+builtPaso(t))
	output, err := pytest.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// filesOf returns the content of each file and folder in a store, by its path there.
func filesOf(t *testing.T, store string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for path, content := range snapshot(t, store) {
		files[filepath.ToSlash(strings.TrimPrefix(path, store))] = content
	}
	return files
}

type zarrNode struct {
	Shape      []int
	Dimensions []string `json:"dimension_names"`
	Attributes map[string]json.RawMessage
}

// nodesOf returns the consolidated metadata of a store.
func nodesOf(t *testing.T, store string) map[string]zarrNode {
	t.Helper()
	var root struct {
		Consolidated struct{ Metadata map[string]zarrNode } `json:"consolidated_metadata"`
	}
	require.NoError(t, json.Unmarshal(contentOf(t, filepath.Join(store, "zarr.json")), &root))
	return root.Consolidated.Metadata
}

func TestZarrHasTheKeptForm(t *testing.T) {
	in := writtenSteps(t, 2, func(s stepWriter, n int) {
		putCells(s, "g/u", slices.Repeat([]float64{float64(n) + 0.5}, 400*500), engine.Shape(400, 500))
		putCells(s, "note", []string{"é"})
		require.NoError(t, engine.DefineAttribute(s.io, "g/u/time", float64(n)))
	})
	got, want := filesOf(t, exported(t, in, ".zarr")), filesOf(t, filepath.Join("testdata", "kept.zarr"))
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	for path, content := range want {
		if strings.HasSuffix(path, ".json") { // another release of zstd may make other frames
			assert.JSONEq(t, content, got[path], path)
		}
	}
}

func TestZarrRefusesByNameAndLeavesOutAsItWas(t *testing.T) {
	long := strings.Repeat("deep/", 200) + "x"
	in := writtenSteps(t, 2, func(s stepWriter, n int) {
		putCells(s, "grows", counting(0, n+1), engine.Shape(n+1))
		putCells(s, "holes", []int8{1}, engine.Shape(2), engine.Block(selection.All(1)))
		putCells(s, "precise", []variable.Float80{{}})
		putCells(s, "vast", []float64{1}, engine.Shape(1<<30, 1<<29), engine.Block(selection.All(1, 1)))
		putCells(s, long, []int8{1})
		for block := range 2 {
			putCells(s, "ragged", counting(0, block+1), engine.LocalArray(block+1))
		}
		for range n + 1 {
			putCells(s, "more", counting(0, 2), engine.LocalArray(2))
		}
	})
	out := filepath.Join(filepath.Dir(in), "out.zarr")
	for _, flags := range []string{"grows --steps 1", "grows --box -1", "ragged --block 1", "ragged,more --box :1 --steps 1:", "holes --fill 0"} {
		require.Equal(t, result{}, paso(t.Context(), append([]string{"export", in, "-o", out}, strings.Fields(flags)...)...), flags)
	}
	before := snapshot(t, filepath.Dir(in))
	for flags, want := range map[string]string{
		"grows":            `"grows" changes its shape from [1] to [2] in step 1`,
		"holes":            `"holes" has cells that no block covers in step 0`,
		"holes --fill nan": "--fill nan does not suit its type",
		"precise":          `"precise" has long doubles`,
		"vast":             `"vast" has shape [1073741824 536870912]`,
		"deep/*":           `group "deep/deep/`,
		"ragged":           `"ragged" has blocks of unequal shapes: its first is [1], and one in step 0 is [2]`,
		"ragged --block 2": `"ragged" has no block 2`,
		"more":             `"more" changes from 1 to 2 blocks in step 1`,
		"grows --box 1":    "does not lie within 0:1",
		"grws":             `has no variable "grws"`,
		"--table grows":    "--table needs Arrow",
		"--engine SST":     "record the stream",
	} {
		got := paso(t.Context(), append([]string{"export", in, "-o", out}, strings.Fields(flags)...)...)
		assert.Equal(t, exitUnusable, got.status, flags)
		assert.Contains(t, got.stderr, want, flags)
		assert.Equal(t, before, snapshot(t, filepath.Dir(in)), flags)
	}
}

func TestZarrOfDamageOrAnInterruptionLeavesTheOldStore(t *testing.T) {
	in := dataset(t, "u")
	out := exported(t, in, ".zarr", "--steps", ":2")
	before := snapshot(t, filepath.Dir(out))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	server := webtest.Serve(t, filepath.Dir(in))
	server.SetFaults(func(_ int, request *http.Request) webtest.Fault {
		if strings.HasSuffix(request.URL.Path, "data.0") {
			interrupt()
		}
		return webtest.Fault{}
	})
	assert.Equal(t, exitInterrupted, paso(ctx, "export", server.URL+"/run.bp", "-o", out).status)
	assert.Equal(t, before, snapshot(t, filepath.Dir(out)))

	flip(t, in, "u", 2)
	assert.Equal(t, exitDamaged, paso(t.Context(), "export", in, "-o", out).status)
	assert.Equal(t, before, snapshot(t, filepath.Dir(out)))
}

func TestZarrReplacesOnlyAStore(t *testing.T) {
	in := dataset(t, "u", "v")
	t.Chdir(filepath.Dir(in))
	exportTo := func(out string, flags ...string) result {
		return paso(t.Context(), append([]string{"export", "run.bp", "-o", out}, flags...)...)
	}
	mine := func(path string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte("mine"), 0o644))
	}
	require.Equal(t, result{}, exportTo("a.ZARR/"))
	require.NoError(t, os.CopyFS("a.ZARR.replacing-0123456789ab", os.DirFS("a.ZARR"))) // as a killed export leaves it
	mine("a.ZARR/notes/README")
	require.Equal(t, result{}, exportTo("a.ZARR", "v"))
	assert.NoDirExists(t, "a.ZARR/u")
	assert.NoDirExists(t, "a.ZARR.replacing-0123456789ab")
	assert.FileExists(t, "a.ZARR/notes/README")

	mine("a.ZARR/v/README")
	mine("file.zarr")
	mine("folder.zarr/c/0")
	mine("other.zarr/zarr.json")
	require.NoError(t, os.CopyFS("input.zarr", os.DirFS(in)))
	before := snapshot(t, ".")
	for out, want := range map[string]string{
		"a.ZARR":        "README is not known to be part of the Zarr store",
		"file.zarr":     "is not a folder",
		"folder.zarr":   "is not a store of Zarr",
		"other.zarr":    "is not a store of Zarr",
		"run.bp/a.zarr": "lies inside it",
		"s3://b/a.zarr": "URL",
	} {
		assert.Contains(t, exportTo(out).stderr, want, out)
	}
	assert.Contains(t, paso(t.Context(), "export", "input.zarr", "-o", "input.zarr/").stderr, "is the input")
	assert.Equal(t, before, snapshot(t, "."))
}

func TestALinkAsOutputIsFollowedOrRefusedAtOnce(t *testing.T) {
	in := dataset(t, "u")
	t.Chdir(t.TempDir())
	for link, command := range map[string][]string{"a.zarr": {"export", in, "-o", "a.zarr"}, "a.bp": {"convert", in, "a.bp"}} {
		target := link + ".elsewhere"
		require.NoError(t, os.Symlink(target, link))
		assert.Contains(t, paso(t.Context(), command...).stderr, "is a link to "+target+", which does not exist")
		require.NoError(t, os.Mkdir(target, 0o755))
		require.Equal(t, result{}, paso(t.Context(), command...))
	}
	assert.FileExists(t, "a.zarr.elsewhere/u/zarr.json")
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Len(t, left, 4)
}

func TestZarrOfAWideArrayTakesFewRequests(t *testing.T) {
	const rows, columns = 256, 1 << 16
	in := writtenSteps(t, 1, func(s stepWriter, _ int) {
		putCells(s, "u", make([]float32, rows*columns), engine.Shape(rows, columns))
	})
	server := webtest.Serve(t, filepath.Dir(in))
	exported(t, server.URL+"/run.bp", ".zarr")
	assert.Less(t, len(server.Take().Requests), rows/2)
}

func TestASecondExportToOneStoreIsRefused(t *testing.T) {
	in := dataset(t, "u")
	out := in + ".zarr"
	err := engine.ReplaceFolder(t.Context(), out, zarrStore, func(draft string) error {
		assert.Equal(t, exitUnusable, paso(t.Context(), "export", in, "-o", out).status)
		assert.DirExists(t, draft)
		return io.EOF
	})
	require.ErrorIs(t, err, io.EOF)
	assert.NoDirExists(t, out)
}

func TestZarrNamesAreNoPaths(t *testing.T) {
	names := map[string]string{
		"../up": "_../up", "/abs/x": "abs/x", "a//b": "a/b", `b\c`: "b_c", "zarr.json": "zarr.json_", "__x": "x__x", "_": "_", "\x01": "x__",
		"c": "c", "/c": "_c", "T": "T", "t": "t", "T/u": "T_/u", "step": "step_", strings.Repeat("n", 300): strings.Repeat("n", 230),
	}
	in := writtenSteps(t, 1, func(s stepWriter, _ int) {
		for name := range names {
			putCells(s, name, make([]int8, len(name)), engine.Shape(len(name)))
		}
	})
	out := filepath.Join(t.TempDir(), "out.zarr")
	got := paso(t.Context(), "export", in, "-o", out)
	require.Equal(t, exitGood, got.status, got.stderr)
	assert.Contains(t, got.stderr, `variable "__x" is named "x__x" in the store`)
	assert.Contains(t, got.stderr, `"T" and "t" differ only in letter case`)
	nodes := nodesOf(t, out)
	for name, path := range names {
		assert.Equal(t, []int{1, len(name)}, nodes[path].Shape, name)
	}
	beside, err := os.ReadDir(filepath.Dir(out))
	require.NoError(t, err)
	assert.Len(t, beside, 1)
}

func TestZarrListsAnAttributeThatChanges(t *testing.T) {
	in := writtenSteps(t, 3, func(s stepWriter, n int) {
		putCells(s, "u", []int8{1})
		require.NoError(t, engine.DefineAttribute(s.io, "u/unit", "K"))
		require.NoError(t, engine.DefineAttributeArray(s.io, "u/long", counting(n, 100)))
		if n > 0 {
			require.NoError(t, engine.DefineAttribute(s.io, "u/time", n*10))
		}
	})
	out := in + ".zarr"
	assert.Contains(t, paso(t.Context(), "export", in, "-o", out).stderr, `"u/long" changes by step, but is long`)
	attributes := nodesOf(t, out)["u"].Attributes
	assert.ElementsMatch(t, []string{"unit", "long", "time", "time.by_step"}, slices.Collect(maps.Keys(attributes)))
	assert.JSONEq(t, "[null, 10, 20]", string(attributes["time.by_step"]))
	attributes = nodesOf(t, exported(t, in, ".zarr", "--attribute", "*/long", "--omit-attribute", "u/time"))["u"].Attributes
	assert.ElementsMatch(t, []string{"unit", "long", "long.by_step", "time"}, slices.Collect(maps.Keys(attributes)))
}

func TestZarrOfManySmallStepsTakesFewFilesAndRequests(t *testing.T) {
	in := writtenSteps(t, 2000, func(s stepWriter, n int) { putCells(s, "u", counting(n, 200), engine.Shape(200)) })
	want := filesOf(t, exported(t, in, ".zarr"))
	assert.Len(t, want, 8) // with three folders
	server := webtest.Serve(t, filepath.Dir(in))
	assert.Equal(t, want, filesOf(t, exported(t, server.URL+"/run.bp", ".zarr")))
	assert.Less(t, len(server.Take().Requests), 100)
}

func TestZarrOfPiecesIsThatOfTheWhole(t *testing.T) {
	in := writtenSteps(t, 5, func(s stepWriter, n int) {
		for block := range 2 {
			putCells(s, "local", counting(10*n+block, 3), engine.LocalArray(3))
		}
		putCells(s, "joined", counting(n, 4), engine.JoinedArray(0, 2, 2))
	})
	t.Chdir(filepath.Dir(in))
	require.Equal(t, result{}, paso(t.Context(), "convert", "--steps", ":2", "run.bp", "piece_1.bp"))
	require.Equal(t, result{}, paso(t.Context(), "convert", "--steps", "2:", "run.bp", "piece_2.bp"))
	for _, flags := range [][]string{nil, {"--steps", "::2"}, {"--block", "1"}} {
		assert.Equal(t, filesOf(t, exported(t, in, ".zarr", flags...)), filesOf(t, exported(t, "piece_*.bp", ".zarr", flags...)))
	}
	assert.Equal(t, []string{"step", "block_2", "axis0_3"}, nodesOf(t, exported(t, in, ".zarr"))["local"].Dimensions)
}

func TestConvertPointsToExportForZarr(t *testing.T) {
	assert.Contains(t, paso(t.Context(), "convert", "it's.bp", "a.zarr").stderr, `paso export 'it'\''s.bp' -o a.zarr`)
	got := paso(t.Context(), "export", "https://me:secret@localhost/run.bp", "-o", "a.nc").stderr
	assert.Contains(t, got, `open_datatree("https://localhost/run.bp"`)
}

func TestExportTakesTheNamesThatItGivesOpenPMDsVariables(t *testing.T) {
	in := writtenSteps(t, 2, func(s stepWriter, n int) {
		require.NoError(t, engine.DefineAttribute(s.io, "/iterationEncoding", "fileBased"))
		for _, name := range []string{"x", "y"} {
			putCells(s, "/data/"+strings.Repeat("5", n+1)+"/meshes/E/"+name, []int8{int8(n)})
		}
	})
	for _, flag := range []string{"--var=/data/meshes/E/x", "--var=data/meshes/*x", "--omit=/data/meshes/E/y", "--table=/data/meshes/E/x"} {
		assert.Equal(t, "step,/data/meshes/E/x\n0,0\n1,1\n", csvOf(t, in, flag), flag)
	}
}

func TestZarrShowsProgressWithinAStep(t *testing.T) {
	in := writtenSteps(t, 1, func(s stepWriter, _ int) {
		putCells(s, "u", counting(0, 1000), engine.Shape(1000))
		putCells(s, "v", counting(0, 1000), engine.Shape(1000))
	})
	r, err := engine.DeclareIO("test").Open(t.Context(), in, engine.ReadRandomAccess)
	require.NoError(t, err)
	defer func() { require.NoError(t, r.Close(t.Context())) }()
	var all exportFlags
	var percents []int
	require.NoError(t, export.Run(t.Context(), export.Job{
		Reader:         r,
		Format:         export.Zarr,
		Folder:         t.TempDir(),
		Steps:          func(yield func(int, error) bool) { yield(0, nil) },
		Chosen:         func(string, string) bool { return true },
		CheckNames:     func([]string) error { return nil },
		Region:         all.chosen.regionOf,
		DropsAxis:      all.chosen.box.drops,
		PickAttributes: all.pickAttributes,
		Block:          -1,
		Progress:       func(p engine.Progress) { percents = append(percents, 100*p.Steps/p.TotalSteps) },
	}))
	assert.True(t, slices.Contains(percents, 49) || slices.Contains(percents, 50), percents)
	assert.Equal(t, 100, slices.Max(percents))
}
