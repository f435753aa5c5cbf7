package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// A cluster's home folder often has a link to the scratch file system.
func TestStreamEndsMeetAboveALinkedWorkingDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows climbs from the link itself")
	}
	scratch := t.TempDir()
	link := filepath.Join(t.TempDir(), "job")
	require.NoError(t, os.Mkdir(filepath.Join(scratch, "job"), 0o700))
	require.NoError(t, os.Symlink(filepath.Join(scratch, "job"), link))
	t.Chdir(link)

	w := streamTCP.writer(t, "../run")
	require.FileExists(t, filepath.Join(scratch, "run.sst"))
	r := w.reader()
	w.steps(1)
	streamExpect(t, r, 0)
}

func TestStreamWriterMakesItsFolderAsThatOfAFileDoes(t *testing.T) {
	w := streamTCP.writer(t, filepath.Join(t.TempDir(), "output", "today", "run"))
	r := w.reader()
	w.steps(1)
	streamExpect(t, r, 0)
}

func TestRanksOfAWriterMayDifferInTheirOrderOfAxes(t *testing.T) {
	for _, engineName := range []string{"BP5", "SST"} {
		t.Run(engineName, func(t *testing.T) {
			path := apiPath(t)
			written := make(chan struct{})
			go func() {
				defer close(written)
				assert.NoError(t, errors.Join(ranksRun(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
					return writeRowInOwnOrder(ctx, engineName, path, rank, ranks)
				})...))
			}()
			defer func() { <-written }()

			io := engine.DeclareIO("analysis", engine.OpenTimeout(streamPatience))
			require.NoError(t, io.SetEngine(engineName))
			r := apiOpen(t, io, path, engine.Read)
			defer func() { assert.NoError(t, r.Close(t.Context())) }()
			require.NoError(t, r.BeginStep(t.Context()))
			assert.Equal(t, apiRamp(0, 6), apiRead[float64](t, r, "u"))
			require.NoError(t, r.EndStep(t.Context()))
			streamEnds(t, r)
		})
	}
}

// writeRowInOwnOrder writes one row of a 2 by 3 array. Rank 1 is column-major.
func writeRowInOwnOrder(ctx context.Context, engineName, path string, rank int, ranks engine.Option) error {
	options := streamTCP.options(ranks)
	shape := []int{2, 3}
	row := selection.Box{Start: []int{rank, 0}, Count: []int{1, 3}}
	if rank == 1 {
		options = append(options, engine.ColumnMajor())
		shape = apiReversed(shape)
		row = selection.Box{Start: apiReversed(row.Start), Count: apiReversed(row.Count)}
	}
	io := engine.DeclareIO("sim", options...)
	u, err := engine.DefineVariable[float64](io, "u", engine.Shape(shape...), engine.Block(row))
	if err := errors.Join(err, io.SetEngine(engineName)); err != nil {
		return err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	return apiSteps(ctx, w, 1, func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(3*rank, 3)) })
}
