package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestRepairSaysWhatItDropped(t *testing.T) {
	in, out := dataset(t, "u", "v"), filepath.Join(t.TempDir(), "out.bp")
	flip(t, in, "u", 1)
	assert.Contains(t, paso(t.Context(), "verify", in).stderr, "paso repair")
	require.NoError(t, os.Remove(filepath.Join(in, "md.idx")))
	require.NoError(t, os.Chmod(in, 0o555))
	defer func() { require.NoError(t, os.Chmod(in, 0o755)) }()

	got := paso(t.Context(), "repair", in, out)
	assert.Equal(t, exitDamaged, got.status)
	assert.Equal(t, `note: md.idx is missing, or too short for its header
lost: step 1, variable "u": block 0: data.0, byte 144: damaged: the data fails its checksum
old steps dropped: step 1
kept: old 0 as new 0
kept: old 2 as new 1
`+out+": kept 2 of 3 steps\n", got.stdout)
	assert.Equal(t, exitGood, paso(t.Context(), "verify", out).status)

	got = paso(t.Context(), "repair", "--partial", "--json", "--overwrite", in, out)
	assert.Equal(t, exitDamaged, got.status)
	var o outcome
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &o))
	assert.Equal(t, []keptRange{{stepRange{0, 2}, stepRange{0, 2}}}, o.Kept)
	assert.Equal(t, []stepRange{{1, 1}}, o.Partial)
	assert.Empty(t, o.Dropped)
}

func TestRepairReplacesOnlyItsOwnResultOfWhatAWildcardMayMatch(t *testing.T) {
	in := dataset(t, "u")
	flip(t, in, "u", 1)
	folder := filepath.Dir(in)
	other := filepath.Join(folder, "second.bp")
	require.NoError(t, os.Rename(dataset(t, "v"), other))
	before := snapshot(t, folder)
	got := paso(t.Context(), "repair", in, other)
	assert.Equal(t, exitUnusable, got.status)
	assert.Contains(t, got.stderr, "--overwrite")
	assert.Equal(t, before, snapshot(t, folder))

	first := paso(t.Context(), "repair", "--overwrite", in, other)
	assert.Contains(t, first.stdout, "kept 2 of 3 steps")
	assert.Equal(t, first, paso(t.Context(), "repair", in, other))
}

func TestRepairTakesNoLock(t *testing.T) {
	in, out := filepath.Join(t.TempDir(), "run.bp"), filepath.Join(t.TempDir(), "out.bp")
	begin(t, in, engine.Write, "u")
	assert.Equal(t, result{exitGood, "kept: old 0-2 as new 0-2\n" + out + ": kept 3 of 3 steps\n", ""}, paso(t.Context(), "repair", in, out))
	assert.Equal(t, exitGood, paso(t.Context(), "diff", in, out).status)
}

func TestRepairThatWritesNothing(t *testing.T) {
	in, out := dataset(t, "u"), filepath.Join(t.TempDir(), "out.bp")
	require.NoError(t, os.Remove(filepath.Join(in, "data.0")))
	for want, args := range map[string][]string{
		"no step is left": {in, out},
		"is the input":    {in, in},
		"inside it":       {in, filepath.Join(in, "out.bp")},
		"no such":         {in + "x", out},
		"plain file":      {filepath.Join(in, "mmd.0"), out},
	} {
		got := paso(t.Context(), append([]string{"repair"}, args...)...)
		assert.Equal(t, exitUnusable, got.status, want)
		assert.Contains(t, got.stderr, want)
		assert.NoDirExists(t, out)
	}
}
