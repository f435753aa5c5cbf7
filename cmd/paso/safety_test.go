package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable/operator"
)

func TestNoCommandPassesADeadWritersRunAsFinished(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, begin(t, "run.bp", engine.Write, "u").Abandon(t.Context()))
	v := verifyJSON(t, "run.bp", exitWriterDied)
	assert.True(t, v.WriterDied)
	assert.Empty(t, v.Damage)
	for _, args := range [][]string{
		{"convert", "run.bp", "copy.bp"},
		{"repair", "run.bp", "saved.bp"},
		{"export", "run.bp", "-o", "u.npy"},
		{"plot", "run.bp"},
		{"find", "run.bp", "u"},
		{"diff", "--quiet", "run.bp", "copy.bp"},
	} {
		got := paso(t.Context(), args...)
		assert.Equal(t, exitGood, got.status, args)
		assert.Contains(t, got.stderr, "run.bp is unfinished: its writer died or gave up", args)
	}
	flip(t, "run.bp", "u", 1)
	verifyJSON(t, "run.bp", exitDamaged)
}

func TestAValueBeyondTheStatedRangeIsDamage(t *testing.T) {
	for name, op := range map[string][]engine.Definition{"plain": nil, "in a frame": {engine.Compressed(operator.None())}} {
		t.Chdir(t.TempDir())
		ctx, io := t.Context(), engine.DeclareIO("test", engine.Checksums(false))
		u, err := engine.DefineVariable[byte](io, "u", append(op, engine.Shape(64))...)
		require.NoError(t, err)
		w, err := io.Open(ctx, "run.bp", engine.Write)
		require.NoError(t, err)
		require.NoError(t, errors.Join(u.Put(w, cells("u", 0)), w.Close(ctx)))
		require.NotEmpty(t, verifyJSON(t, "run.bp", exitGood).Unchecked)
		resultOf(t, exitGood, "convert", "--box", "0:1", "run.bp")

		overwrite(t, "run.bp", cells("u", 0), 9, 255)
		assert.Equal(t, "u", verifyJSON(t, "run.bp", exitDamaged).Damage[0].Variable, name)
		for _, flag := range []string{"--steps=0", "--box=8:12", "--compress=zstd", "--to-param=AsyncWrite=true"} {
			assert.Equal(t, exitDamaged, paso(ctx, "convert", flag, "run.bp", "copy.bp").status, name, flag)
			assert.NoDirExists(t, "copy.bp")
		}
		resultOf(t, exitDamaged, "repair", "--partial", "run.bp")
	}
}

func TestOutputsOfOtherFormatsAreRefused(t *testing.T) {
	in := dataset(t, "u")
	t.Chdir(t.TempDir())
	for _, out := range []string{"a.h5", "a.nc", "a.zarr", "a.npy", "s3://bucket/a.bp"} {
		assert.Equal(t, exitUnusable, paso(t.Context(), "convert", in, out).status, out)
		assert.Equal(t, exitUnusable, paso(t.Context(), "repair", in, out).status, out)
	}
	assert.Equal(t, exitUnusable, paso(t.Context(), "repair", in, "a.nersc").status)
	assert.Contains(t, paso(t.Context(), "export", in, "-o", "s3://bucket/a.npy").stderr, "URL")
	assert.Contains(t, paso(t.Context(), "plot", in, "-o", "s3://bucket/a.png").stderr, "URL")
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAFolderOfOtherFilesLosesNone(t *testing.T) {
	in := dataset(t, "u")
	for _, command := range [][]string{{"convert", in}, {"repair", in}, {"export", in, "-o"}} {
		out := filepath.Join(t.TempDir(), "results")
		if command[0] == "export" {
			out += ".csv"
		}
		require.NoError(t, os.Mkdir(out, 0o755))
		for _, name := range []string{"data.2024", "profiling.json"} {
			require.NoError(t, os.WriteFile(filepath.Join(out, name), []byte("mine"), 0o644))
		}
		before := snapshot(t, out)
		paso(t.Context(), append(command, out)...)
		assert.Subset(t, snapshot(t, out), before, command)
	}
}

// rerunner is an output that has the simulation run again once the first bytes arrive.
type rerunner struct {
	bytes.Buffer
	rerun func()
}

func (w *rerunner) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		w.rerun()
	}
	return w.Buffer.Write(p)
}

func TestExportFailsIfTheWriterRunsAgain(t *testing.T) {
	const size = 2 << 20 // of a step, which is then a batch of its own
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "run.bp")
	simulate := func(cell byte) {
		io := engine.DeclareIO("test")
		u, err := engine.DefineVariable[byte](io, "u", engine.Shape(size))
		require.NoError(t, err)
		w, err := io.Open(ctx, path, engine.Append, engine.AppendAfterSteps(1))
		require.NoError(t, err)
		for w.CurrentStep() < 4 {
			require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, bytes.Repeat([]byte{cell}, size)), w.EndStep(ctx)))
		}
		require.NoError(t, w.Close(ctx))
	}
	simulate('a')
	stdout := rerunner{rerun: func() { simulate('b') }}
	var stderr bytes.Buffer
	assert.Equal(t, exitUnusable, run(ctx, []string{"export", path, "-o", "-"}, &stdout, &stderr), stderr.String())
	assert.False(t, bytes.Contains(stdout.Bytes(), []byte("bbbbbbbb")))
}

func TestAWriteProtectedOutputStays(t *testing.T) { testenv.AsPlainUser(t, writeToProtectedOutputs) }

func writeToProtectedOutputs(t *testing.T) {
	in := dataset(t, "u")
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(os.WriteFile("u.npy", []byte("mine"), 0o444), os.WriteFile("u.png", []byte("mine"), 0o444)))
	before := snapshot(t, ".")
	assert.Equal(t, exitUnusable, paso(t.Context(), "export", in, "-o", "u.npy").status)
	assert.Equal(t, exitUnusable, paso(t.Context(), "plot", in, "-o", "u.png").status)
	assert.Equal(t, before, snapshot(t, "."))
}
