package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/engine"
)

// writeRamps writes steps in which u is 10 x step + {0, 1, 2}.
func writeRamps(t *testing.T, engineName, path string, steps int) error {
	ctx, io := t.Context(), engine.DeclareIO("test", engine.NetworkInterface("127.0.0.1"), engine.OpenTimeout(time.Minute))
	u, err := engine.DefineVariable[int32](io, "u", engine.Shape(3))
	if steps > 0 { // an attribute alone would make a step
		err = errors.Join(err, engine.DefineAttribute(io, "unit", "K"))
	}
	if err := errors.Join(err, io.SetEngine(engineName)); err != nil {
		return err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	for step := range int32(steps) {
		err = errors.Join(err, w.BeginStep(ctx), u.Put(w, []int32{10 * step, 10*step + 1, 10*step + 2}), w.EndStep(ctx))
	}
	return errors.Join(err, w.Close(ctx))
}

// liveStream returns the name of a stream whose writer waits for its reader, and must end well.
func liveStream(t *testing.T, steps int) string {
	name := filepath.Join(t.TempDir(), "live")
	var writer errgroup.Group
	writer.Go(func() error { return writeRamps(t, "SST", name, steps) })
	t.Cleanup(func() {
		if err := writer.Wait(); !errors.Is(err, t.Context().Err()) {
			assert.NoError(t, err)
		}
	})
	require.Eventually(t, func() bool { _, err := os.Stat(name + ".sst"); return err == nil }, time.Minute, time.Millisecond)
	return name
}

func TestStreamIsListedLikeAFile(t *testing.T) {
	for flags, steps := range map[string]int{"-t": 3, "-tlad": 3, "-tdD": 3, "-tlad --json": 3, "-a": 1, "-lad": 1, "-lD": 1} {
		t.Run(flags, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "run.bp")
			require.NoError(t, writeRamps(t, "BP5", file, steps))
			want := succeeds(t, append(strings.Fields(flags), file)...)
			assert.Equal(t, want, succeeds(t, append(strings.Fields(flags), "-E", "sst", liveStream(t, 3))...))
		})
	}
}

func TestStreamIsFoundByItsContactFile(t *testing.T) {
	const want = `{"step":0,"variables":[{"name":"u","type":"int32","kind":"global array","steps":1,"shape":[3],"min":0,"max":2}]}` + "\n"
	assert.Equal(t, want, succeeds(t, "-l", "--json", liveStream(t, 2)))
	assert.Equal(t, want, succeeds(t, "-l", "--json", "--timeout=60", liveStream(t, 2)+".sst"))
}

func TestDatasetComesBeforeAContactFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	require.NoError(t, writeRamps(t, "BP5", path, 2))
	require.NoError(t, os.WriteFile(path+".sst", nil, 0o600))
	assert.Contains(t, succeeds(t, path), "2*{3}")
}

func TestStreamWithNothingToList(t *testing.T) {
	stale := filepath.Join(t.TempDir(), "stale")
	require.NoError(t, os.WriteFile(stale+".sst", nil, 0o600))
	for want, args := range map[string][]string{
		"before a step came": {liveStream(t, 0)},
		"stale.sst":          {"--timeout=0.05", stale},
		"no writer":          {"-E", "SST", "-P", "OpenTimeoutSecs=0.05", stale + "-not"},
	} {
		got := bpls(t, args...)
		assert.Equal(t, exitNotFound, got.status, args)
		assert.Contains(t, got.stderr, want)
	}
}
