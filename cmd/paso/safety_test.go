package main

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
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

func TestAWriteProtectedOutputStays(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("nothing is write-protected for root, and Windows has other permissions")
	}
	in := dataset(t, "u")
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(os.WriteFile("u.npy", []byte("mine"), 0o444), os.WriteFile("u.png", []byte("mine"), 0o444)))
	before := snapshot(t, ".")
	assert.Equal(t, exitUnusable, paso(t.Context(), "export", in, "-o", "u.npy").status)
	assert.Equal(t, exitUnusable, paso(t.Context(), "plot", in, "-o", "u.png").status)
	assert.Equal(t, before, snapshot(t, "."))
}
