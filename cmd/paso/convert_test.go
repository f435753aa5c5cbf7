package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

// eachDataset runs a test on every BP5 dataset of ADIOS2 2.9 or later.
func eachDataset(t *testing.T, test func(t *testing.T, in string)) {
	paths, err := filepath.Glob(testenv.Fixture("2.*/bp5_*.bp"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, in := range paths {
		if release := filepath.Base(filepath.Dir(in)); !strings.HasPrefix(release, "2.8.") {
			t.Run(release+"/"+filepath.Base(in), func(t *testing.T) {
				t.Parallel()
				test(t, in)
			})
		}
	}
}

func converted(t *testing.T, in string) (out string) {
	t.Helper()
	out = filepath.Join(t.TempDir(), "out.bp")
	require.Equal(t, result{}, paso(t.Context(), "convert", in, out))
	return out
}

func TestConvertAddsChecksumsAndKeepsOrder(t *testing.T) {
	eachDataset(t, func(t *testing.T, in string) {
		before, err := engine.DeclareIO("in").Verify(t.Context(), in)
		require.NoError(t, err)
		after, err := engine.DeclareIO("out").Verify(t.Context(), converted(t, in))
		require.NoError(t, err)
		before.Dataset.Release, before.Unchecked = after.Dataset.Release, nil
		assert.Equal(t, before, after)
	})
}

// charStatistics matches the min and max of a block of chars, which ADIOS2 does not compute.
var charStatistics = regexp.MustCompile(`(?m)^( +block 0: \[0:1, 0:2\]) = [^0-9(] / .$`)

func listOptions(in string) []string {
	switch filepath.Base(in) {
	case "bp5_nostats.bp", "bp5_zfp.bp": // the copy gains statistics, or gets those of the stored values
		return []string{"-a", "-D", "-d"}
	case "bp5_flatten.bp": // in the flat view, stock's values for overlapping blocks change from run to run
		return []string{"-la", "-D", "-d", "--ignore_flatten"}
	case "bp5_blosc.bp": // Blosc 1, which this ADIOS2 cannot decompress
		return []string{"-la", "-D"}
	}
	return []string{"-la", "-D", "-d"}
}

func TestStockSeesTheSameAfterConvert(t *testing.T) {
	bpls := filepath.Join(testenv.ADIOS2(t), "bin", "bpls")
	compare := func(t *testing.T, in string) {
		list := func(path string) string {
			// With more threads, stock reads overlapping blocks in any order.
			printed, err := exec.CommandContext(t.Context(), bpls, append(listOptions(in), "-P", "Threads=1", path)...).CombinedOutput()
			require.NoError(t, err, "%s: %s", path, printed)
			return charStatistics.ReplaceAllString(string(printed), "$1")
		}
		assert.Equal(t, list(in), list(converted(t, in)))
	}
	eachDataset(t, compare)
}

// snapshot returns the names below a directory, with the contents of its plain files.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		files[path] = string(data)
		return err
	}))
	return files
}

func TestConvertNeverWritesToItsInput(t *testing.T) {
	in := dataset(t, "u")
	t.Chdir(filepath.Dir(in))
	require.NoError(t, os.Mkdir("run.bp/sub", 0o755))
	require.NoError(t, os.CopyFS("old.bp.replacing", os.DirFS(in)))
	require.NoError(t, os.CopyFS("old.bp.replacing-0123456789ab", os.DirFS(in)))
	if os.Symlink("run.bp", "link") != nil || os.Symlink("run.bp/sub", "sublink") != nil {
		testenv.Missing(t, "symbolic links")
	}
	before := snapshot(t, ".")
	for _, pair := range [][2]string{
		{"run.bp", "run.bp"}, {"run.bp", in}, {"run.bp", "./run.bp/"}, {"run.bp", "link"}, {"link", "run.bp"},
		{"run.bp", "run.bp/copy.bp"}, {"run.bp", "link/new/copy.bp"}, {"run.bp", "sublink/copy.bp"},
		{"run.bp", "run.bp/data.0"}, {"old.bp.replacing", "old.bp"}, {"old.bp.replacing", "old.bp/"},
		{"old.bp.replacing-0123456789ab", "old.bp"},
	} {
		got := paso(t.Context(), "convert", pair[0], pair[1])
		assert.Equal(t, exitUnusable, got.status, pair)
		assert.Contains(t, got.stderr, "choose another name", pair)
		require.Equal(t, before, snapshot(t, "."), pair)
	}
	assert.Equal(t, result{}, paso(t.Context(), "convert", "run.bp", "run.bp2/"))
	verifyJSON(t, "run.bp2", exitGood)

	t.Chdir(filepath.Join(filepath.Dir(in), "sublink"))
	assert.Contains(t, paso(t.Context(), "convert", in, "../copy.bp").stderr, "choose another name")
	verifyJSON(t, "../../run.bp2", exitGood)
}

func TestFailedConvertLeavesOutAsItWas(t *testing.T) {
	in, old := dataset(t, "u"), dataset(t, "v")
	dir := filepath.Dir(old)
	before := snapshot(t, dir)
	flip(t, in, "u", 2)
	for _, out := range []string{old, filepath.Join(dir, "new.bp")} {
		got := paso(t.Context(), "convert", "--overwrite", in, out)
		assert.Equal(t, exitDamaged, got.status)
		assert.Contains(t, got.stderr, `step 2, variable "u"`)
		assert.Equal(t, exitUnusable, paso(t.Context(), "convert", in+".absent", out).status)
		assert.Equal(t, before, snapshot(t, dir))
	}
}

func TestConvertInterruptedHalfwayLeavesOutAsItWas(t *testing.T) {
	old := dataset(t, "v")
	before := snapshot(t, filepath.Dir(old))
	r, err := engine.DeclareIO("in").Open(t.Context(), dataset(t, "u"), engine.ReadRandomAccess)
	require.NoError(t, err)
	for stopAt := range 4 {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := copyTo(ctx, endpoint{path: old, engine: "BP5"}, r, engine.OnProgress(func(p engine.Progress) {
			if p.Steps == stopAt {
				cancel()
			}
		}))
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, before, snapshot(t, filepath.Dir(old)), stopAt)
	}
	require.NoError(t, r.Close(t.Context()))
}

func TestConvertUnfinishedOverOld(t *testing.T) {
	in, out := filepath.Join(t.TempDir(), "live.bp"), dataset(t, "old")
	begin(t, in, engine.Write, "u")
	got := paso(t.Context(), "convert", "--overwrite", in, out)
	assert.Equal(t, exitGood, got.status)
	assert.Regexp(t, "live.bp is unfinished.*copied 3 steps", got.stderr)
	assert.False(t, verifyJSON(t, out, exitGood).Unfinished)
	last, _, err := engine.Load[byte](t.Context(), out, "u", engine.AtStep(2))
	require.NoError(t, err)
	assert.Equal(t, cells("u", 2), last)
}

func TestConvertKeepsStepsThatAreShownAsOne(t *testing.T) {
	in := filepath.Join(t.TempDir(), "flat.bp")
	w, err := engine.DeclareIO("flat", engine.FlattenSteps(true)).Open(t.Context(), in, engine.Write)
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.BeginStep(t.Context()), w.EndStep(t.Context()), w.Close(t.Context())))
	require.NoError(t, begin(t, in, engine.Append, "u").Close(t.Context()))
	report, err := engine.DeclareIO("out").Verify(t.Context(), converted(t, in))
	require.NoError(t, err)
	assert.True(t, report.Dataset.Flatten)
	assert.Equal(t, 4, report.Steps)
}
