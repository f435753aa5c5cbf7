package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type result struct {
	status         int
	stdout, stderr string
}

func paso(ctx context.Context, args ...string) result {
	var stdout, stderr strings.Builder
	status := run(ctx, append([]string{}, args...), &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

// cells returns the 64 bytes of a variable in a step, which can be found again in a data file.
func cells(name string, step int) []byte {
	return bytes.Repeat([]byte{'<', name[0], '0' + byte(step), '>'}, 16)
}

// begin writes three steps of the named variables, and leaves the dataset open.
func begin(t *testing.T, path string, mode engine.Mode, names ...string) *engine.Engine {
	t.Helper()
	return beginIn(t, engine.DeclareIO("test"), path, mode, names...)
}

func beginIn(t *testing.T, io *engine.IO, path string, mode engine.Mode, names ...string) *engine.Engine {
	t.Helper()
	ctx := t.Context()
	w, err := io.Open(ctx, path, mode)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.Abandon(context.Background())) })
	for step := range 3 {
		require.NoError(t, w.BeginStep(ctx))
		for _, name := range names {
			io.RemoveVariable(name)
			v, err := engine.DefineVariable[byte](io, name, engine.Shape(64))
			require.NoError(t, err)
			require.NoError(t, v.Put(w, cells(name, step)))
		}
		require.NoError(t, w.EndStep(ctx))
	}
	return w
}

// dataset returns the path of a new, finished dataset, alone in its directory.
func dataset(t *testing.T, names ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.bp")
	require.NoError(t, begin(t, path, engine.Write, names...).Close(t.Context()))
	return path
}

// flip changes one bit of a variable's data in a step.
func flip(t *testing.T, path, name string, step int) {
	t.Helper()
	overwrite(t, path, cells(name, step), 9, cells(name, step)[9]^1)
}

// overwrite finds some bytes in a dataset's data file, and sets the one at an offset in them.
func overwrite(t *testing.T, path string, find []byte, offset int, value byte) {
	t.Helper()
	file := filepath.Join(path, "data.0")
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	at := bytes.Index(data, find)
	require.GreaterOrEqual(t, at, 0)
	data[at+offset] = value
	require.NoError(t, os.WriteFile(file, data, 0o644))
}

func TestBadUsage(t *testing.T) {
	for _, args := range [][]string{
		{}, {"verfy", "x"}, {"--nope"}, {"verify"}, {"verify", "--nope", "a"}, {"convert", "a"},
	} {
		got := paso(t.Context(), args...)
		assert.Equal(t, exitUnusable, got.status, args)
		assert.Empty(t, got.stdout, args)
		assert.Contains(t, got.stderr, "--help", args)
	}
}

func TestHelpHasExamples(t *testing.T) {
	for _, cmd := range newRoot().Commands() {
		got := paso(t.Context(), cmd.Name(), "--help")
		assert.Equal(t, exitGood, got.status)
		assert.Contains(t, got.stdout, "Examples:\n  paso "+cmd.Name())
	}
}

func TestInterrupt(t *testing.T) {
	in := dataset(t, "u")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	want := result{exitInterrupted, "", "paso: interrupted\n"}
	assert.Equal(t, want, paso(ctx, "verify", in))
	assert.Equal(t, want, paso(ctx, "convert", in, in+"2"))
	assert.NoDirExists(t, in+"2")
}

func TestVersion(t *testing.T) {
	got := paso(t.Context(), "--version")
	assert.Equal(t, exitGood, got.status)
	assert.Regexp(t, `^paso version \S+\n$`, got.stdout)
}
