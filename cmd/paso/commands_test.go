package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

func TestNoCommandWritesToFilesThatItsInputKeepsElsewhere(t *testing.T) {
	in, old := dataset(t, "T"), testenv.Fixture("2.12.1/bp3_basic.bp")
	t.Chdir(filepath.Dir(in))
	index, err := os.ReadFile(old)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("bp3_basic.bp", index, 0o644))
	require.NoError(t, os.CopyFS("bp3_basic.bp.dir", os.DirFS(old+".dir")))
	require.NoError(t, os.CopyFS("moved.bp", os.DirFS(in)))
	require.NoError(t, os.Rename("moved.bp/data.0", "data.csv"))
	require.NoError(t, os.Mkdir("view.bp", 0o755))
	require.NoError(t, os.Mkdir("run.bp/sub", 0o755))
	links := map[string]string{
		"bp3.png": "bp3_basic.bp.dir/bp3_basic.bp.0", "moved.bp/data.0": "../data.csv", "sublink": "run.bp/sub", "run.bp/sub/x.csv": "../data.0",
	}
	for _, name := range []string{"data.0", "md.0", "md.idx", "mmd.0"} {
		links["view.bp/"+name] = "../run.bp/" + name
	}
	for link, target := range links {
		if os.Symlink(target, link) != nil {
			testenv.Missing(t, "symbolic links")
		}
	}
	before := snapshot(t, ".")
	for _, args := range [][]string{
		{"convert", "bp3_basic.bp", "bp3_basic.bp.dir"},
		{"convert", "view.bp", "run.bp", "--steps", "0"},
		{"plot", "bp3_basic.bp", "T", "-o", "bp3.png"},
		{"export", "bp3_basic.bp", "--var", "T", "-o", "bp3_basic.bp.dir/T.npy"},
		{"export", "moved.bp", "-o", "data.csv"},
		{"export", "run.bp", "-o", "sublink/../sub/x.csv"},
	} {
		got := paso(t.Context(), args...)
		assert.Equal(t, exitUnusable, got.status, args)
		assert.Contains(t, got.stderr, "choose another name", args)
		require.Equal(t, before, snapshot(t, "."), args)
	}
	assert.Equal(t, result{}, paso(t.Context(), "convert", "bp3_basic.bp", "new.bp"))
	assert.Equal(t, result{}, paso(t.Context(), "export", "moved.bp", "-o", "new.csv"))
}

func TestEveryCommandSaysThatItsInputIsUnfinished(t *testing.T) {
	t.Chdir(t.TempDir())
	begin(t, "run.bp", engine.Write, "u")
	for _, args := range [][]string{
		{"convert", "run.bp", "copy.bp"}, {"export", "run.bp", "-o", "u.csv"}, {"plot", "run.bp"},
		{"find", "run.bp", "u"}, {"diff", "copy.bp", "run.bp"},
	} {
		got := paso(t.Context(), args...)
		assert.Equal(t, exitGood, got.status, args)
		assert.Contains(t, got.stderr, "run.bp is unfinished", args)
	}
	assert.Equal(t, result{}, paso(t.Context(), "diff", "--quiet", "copy.bp", "run.bp"))
}

func TestOnlyStarAndQuestionMarkAreSpecialInAName(t *testing.T) {
	assert.False(t, matches("v[0]", "v0"))
	assert.True(t, matches("v[0]*", "v[0]/x"))
	assert.True(t, matches(`\rho_?`, `\rho_e`))
	assert.True(t, matches("*]", "fields/v[0]"))
}

func TestDiffOfNoStepsIsNotTheSame(t *testing.T) {
	got := paso(t.Context(), "diff", "--steps", "3:", dataset(t, "u"), dataset(t, "v"))
	assert.Equal(t, result{exitUnusable, "", "paso: --steps 3: chooses no step, so nothing was compared\n"}, got)
}

func TestOlderFormatsAreTheSameAfterConvert(t *testing.T) {
	paths, err := filepath.Glob(testenv.Fixture("2.*/bp[34]_*.bp"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, in := range paths {
		assert.Equal(t, result{}, paso(t.Context(), "diff", in, converted(t, in)), in)
	}
}

func TestAFailureIsOneMessageInTheCommandsOwnTerms(t *testing.T) {
	in, shapes := dataset(t, "u"), testenv.Fixture("2.12.1/bp4_shapes.bp")
	for want, args := range map[string][]string{
		"does not lie within 0:3": {"diff", "--steps", "9", in, in},
		"--min must be a finite":  {"plot", in, "--min", "nan", "--size", "1"},
		"no block covers":         {"export", shapes, "--var", "holes", "-o", filepath.Join(t.TempDir(), "holes.npy")},
	} {
		got := paso(t.Context(), args...)
		assert.Equal(t, exitUnusable, got.status, args)
		assert.Contains(t, got.stderr, want)
		assert.NotRegexp(t, `\\n|engine\.`, got.stderr)
	}
}
