package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestConvertAPart(t *testing.T) {
	in, out := dataset(t, "a/T", "b/T", "p"), filepath.Join(t.TempDir(), "out.bp")
	got := paso(t.Context(), "convert", "--var", "*T", "--steps", "-2:", "--box", "2::4", "--compress", " ZSTD: clevel = 3", in, out)
	require.Equal(t, result{}, got)
	values, shape, err := engine.Load[byte](t.Context(), out, "b/T", engine.StepRange(0, 2))
	require.NoError(t, err)
	assert.Equal(t, []int{16}, shape)
	assert.Equal(t, "11111111111111112222222222222222", string(values))
	_, _, err = engine.Load[byte](t.Context(), out, "p")
	assert.ErrorIs(t, err, engine.ErrNotFound)
}

func TestConvertRefusesAWrongPart(t *testing.T) {
	in, dir := dataset(t, "T"), t.TempDir()
	for flag, words := range map[string]string{
		"--var=t": `no variable "t"`, "--steps=3": "has 3 steps", "--steps=1-2": "START:END", "--steps=::0": "stride",
		"--box=0:65": "shape [64]", "--box=1,2": "2 slices", "--compress=zfp": "accuracy", "--compress=sz": "SZ",
		"--compress=zstd:3": "NAME=VALUE", "--compress=zfp:accuracy=0,5": "NAME=VALUE",
	} {
		got := paso(t.Context(), "convert", flag, in, filepath.Join(dir, "out.bp"))
		assert.Equal(t, exitUnusable, got.status, flag)
		assert.Contains(t, got.stderr, words, flag)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, flag)
	}
}
