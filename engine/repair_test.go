package engine_test

import (
	"bytes"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/vfstest"
)

// repairable writes steps with an array and an attribute "time". Step 1 also brings "units", and the last "done".
func repairable(t *testing.T, steps int) (*vfstest.FS, *engine.IO) {
	t.Helper()
	files, ctx := vfstest.New(), t.Context()
	io := engine.DeclareIO("sim", engine.OnFS(files))
	u := valueOrPanic(engine.DefineVariable[int64](io, "u", engine.Shape(2)))
	w := valueOrPanic(io.Open(ctx, "/in.bp", engine.Write))
	for n := range steps {
		require.NoError(t, w.BeginStep(ctx))
		require.NoError(t, engine.DefineAttribute(io, "time", int64(n)))
		if name := map[int]string{1: "units", steps - 1: "done"}[n]; name != "" {
			require.NoError(t, engine.DefineAttribute(io, name, "value of "+name))
		}
		require.NoError(t, u.Put(w, []int64{int64(n), 7}))
		require.NoError(t, w.EndStep(ctx))
	}
	require.NoError(t, w.Close(ctx))
	return files, engine.DeclareIO("rescue", engine.OnFS(files))
}

func repairEdit(t *testing.T, files *vfstest.FS, name string, edit func([]byte)) {
	t.Helper()
	data := valueOrPanic(files.ReadFile("/in.bp/" + name))
	edit(data)
	require.NoError(t, files.WriteFile("/in.bp/"+name, data))
}

func repairedAs(report engine.RepairReport) (numbers []int) {
	for _, step := range report.Steps {
		numbers = append(numbers, step.New)
	}
	return numbers
}

func TestRepairKeepsAttributesOfDroppedSteps(t *testing.T) {
	files, io := repairable(t, 4)
	repairEdit(t, files, "data.0", func(b []byte) { b[len(b)/4]++; b[len(b)/4*3]++ })
	report, err := io.Repair(t.Context(), "/in.bp", "/out.bp")
	require.NoError(t, err)
	require.Equal(t, []int{0, -1, 1, -1}, repairedAs(report))
	got := valueOrPanic(play.Read(t.Context(), io, "/out.bp", engine.Read))
	assert.Len(t, got.Attributes(0), 1)
	last := got.Attributes(1)
	require.Len(t, last, 3)
	assert.Equal(t, []string{"done", "time", "units"}, []string{last[0].Name, last[1].Name, last[2].Name})
	assert.EqualValues(t, 2, last[1].Data[0], "the step keeps its own time")
	assert.False(t, report.Steps[1].LostAttributes)
	assert.True(t, report.Steps[3].LostAttributes)
}

func TestRepairOfDamagedAttributes(t *testing.T) {
	files, io := repairable(t, 3)
	repairEdit(t, files, "md.0", func(b []byte) { b[bytes.Index(b, []byte("value of units"))]++ })
	for want, option := range map[[3]int]engine.TaskOption{{0, -1, 1}: {}, {0, 1, 2}: engine.KeepPartialSteps()} {
		report, err := io.Repair(t.Context(), "/in.bp", "/out.bp", option)
		require.NoError(t, err)
		assert.Equal(t, want[:], repairedAs(report))
		assert.True(t, report.Steps[1].LostAttributes)
		got := valueOrPanic(play.Read(t.Context(), io, "/out.bp", engine.Read))
		assert.Len(t, got.Attributes(want[2]), 2)
	}
}

func TestRepairReadsInLinearTime(t *testing.T) {
	read := func(steps int) int64 {
		files, io := repairable(t, steps)
		require.NoError(t, files.Remove("/in.bp/md.idx"))
		repairEdit(t, files, "md.0", func(b []byte) {
			for at := 0; at+600 < len(b); at += 4000 {
				clear(b[at : at+600])
			}
		})
		report, err := io.Repair(t.Context(), "/in.bp", "/out.bp")
		require.NoError(t, err)
		require.InDelta(t, steps, len(report.Steps), 3)
		require.Greater(t, report.Steps[len(report.Steps)/2].New+report.Steps[len(report.Steps)/2+4].New, steps/4)
		return files.BytesRead()
	}
	assert.Less(t, read(8000), 5*read(2000))
}

func TestRepairOnlyReadsItsInput(t *testing.T) {
	files, io := repairable(t, 3)
	require.NoError(t, files.Remove("/in.bp/md.idx"))
	_, err := io.Open(t.Context(), "/in.bp", engine.Read)
	require.ErrorContains(t, err, "paso repair")
	for _, out := range []string{"/in.bp", "/x/../in.bp/"} {
		_, err := io.Repair(t.Context(), "/in.bp", out)
		require.ErrorIs(t, err, engine.ErrInvalid)
	}
	_, err = io.Repair(t.Context(), "/in.bp", "/out.bp", engine.OnlySteps(0, 1, 1))
	require.ErrorIs(t, err, engine.ErrInvalid)

	files.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpWrite {
			return syscall.ENOSPC
		}
		return nil
	})
	_, err = io.Repair(t.Context(), "/in.bp", "/out.bp")
	require.ErrorIs(t, err, syscall.ENOSPC)
	_, err = files.ReadDir("/out.bp")
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, []string{"data.0", "md.0", "mmd.0"}, valueOrPanic(files.ReadDir("/in.bp")))
	assert.Zero(t, files.OpenFiles())
}
