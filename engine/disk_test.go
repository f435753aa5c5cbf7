package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/vfstest"
)

// The tests of datasets on disk write steps that one number, the mark, decides.
// A history is then a list of marks, and a step that mixes two is an error.

const diskPath = "/out/run.bp"

var diskFiles = []string{"md.idx", "md.0", "mmd.0", "data.0"}

func diskCells(mark int) []int32 {
	return []int32{int32(mark), int32(mark + 1), int32(mark + 2), int32(mark + 3)}
}

func diskRange(first, count int) (marks []int) {
	for i := range count {
		marks = append(marks, first+i)
	}
	return marks
}

func diskIO(files vfs.FS) *engine.IO { return engine.DeclareIO("disk", engine.OnFS(files)) }

type diskWriter struct {
	*engine.Engine
	ctx  context.Context
	io   *engine.IO
	u    *engine.Variable[int32]
	mark *engine.Variable[int64]
}

func diskTryOpen(t *testing.T, files vfs.FS, path string, mode engine.Mode, options ...engine.Option) (_ *diskWriter, err error) {
	w := &diskWriter{ctx: t.Context(), io: diskIO(files)}
	w.u, err = engine.DefineVariable[int32](w.io, "u", engine.Shape(4))
	require.NoError(t, err)
	w.mark, err = engine.DefineVariable[int64](w.io, "mark")
	require.NoError(t, err)
	w.Engine, err = w.io.Open(w.ctx, path, mode, options...)
	return w, err
}

// diskOpen returns a writer of diskPath that has finished the given steps.
func diskOpen(t *testing.T, files vfs.FS, mode engine.Mode, marks []int, options ...engine.Option) *diskWriter {
	t.Helper()
	w, err := diskTryOpen(t, files, diskPath, mode, options...)
	require.NoError(t, err)
	require.NoError(t, w.steps(marks...))
	return w
}

func diskWrite(t *testing.T, files vfs.FS, mode engine.Mode, marks []int, options ...engine.Option) {
	t.Helper()
	require.NoError(t, diskOpen(t, files, mode, marks, options...).Close(t.Context()))
}

func diskWith(t *testing.T, marks []int, options ...engine.Option) *vfstest.FS {
	files := vfstest.New()
	diskWrite(t, files, engine.Write, marks, options...)
	return files
}

// begin leaves a step open, with its data in the file.
func (w *diskWriter) begin(mark int) error {
	return errors.Join(w.BeginStep(w.ctx), w.u.Put(w.Engine, diskCells(mark)), w.mark.PutValue(w.Engine, int64(mark)),
		engine.DefineAttribute(w.io, "note", int64(mark)), w.PerformDataWrite(w.ctx))
}

func (w *diskWriter) steps(marks ...int) error {
	for _, mark := range marks {
		if err := errors.Join(w.begin(mark), w.EndStep(w.ctx)); err != nil {
			return err
		}
	}
	return nil
}

// diskMark reads all of the open step. Wrong data without an error fails the test.
func diskMark(t *testing.T, r *engine.Engine) (int, error) {
	t.Helper()
	u, uErr := engine.InquireVariable[int32](r, "u")
	m, mErr := engine.InquireVariable[int64](r, "mark")
	if err := errors.Join(uErr, mErr); err != nil {
		return 0, err
	}
	cells, uErr := u.Read(t.Context(), r)
	mark, mErr := m.GetValue(t.Context(), r)
	note, err := engine.InquireAttribute[int64](r, "note")
	if err := errors.Join(uErr, mErr, err); err != nil {
		return 0, err
	}
	require.Equal(t, diskCells(int(mark)), cells)
	require.Equal(t, mark, note)
	return int(mark), nil
}

// diskNext reads up to count steps that are there, or all if count is -1, until the first error.
func diskNext(t *testing.T, r *engine.Engine, count int) (marks []int, _ error) {
	t.Helper()
	for len(marks) != count {
		if err := r.BeginStepWithin(t.Context(), 0); err != nil {
			return marks, err
		}
		mark, err := diskMark(t, r)
		if err := errors.Join(err, r.EndStep(t.Context())); err != nil {
			return marks, err
		}
		marks = append(marks, mark)
	}
	return marks, nil
}

// diskExpect reads the given steps, and then the given error unless that is nil.
func diskExpect(t *testing.T, r *engine.Engine, want []int, end error) {
	t.Helper()
	count := -1
	if end == nil {
		count = len(want)
	}
	marks, err := diskNext(t, r, count)
	require.ErrorIs(t, err, end)
	require.Equal(t, want, marks)
}

func diskReader(t *testing.T, files vfs.FS, path string) *engine.Engine {
	t.Helper()
	r, err := diskIO(files).Open(t.Context(), path, engine.Read)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close(context.Background())) })
	return r
}

// diskRead returns the steps of diskPath, and the error that ended them.
func diskRead(t *testing.T, files vfs.FS) ([]int, error) {
	t.Helper()
	r, err := diskIO(files).Open(t.Context(), diskPath, engine.Read)
	if err != nil {
		return nil, err
	}
	defer func() { require.NoError(t, r.Close(t.Context())) }()
	return diskNext(t, r, -1)
}

// diskDamage returns all that Verify has against diskPath.
func diskDamage(t *testing.T, files vfs.FS) error {
	report, err := diskIO(files).Verify(t.Context(), diskPath)
	for _, damage := range report.Damage {
		err = errors.Join(err, damage.Err)
	}
	return err
}

// diskHas requires a closed and sound dataset with just these steps.
func diskHas(t *testing.T, files vfs.FS, want []int) {
	t.Helper()
	marks, err := diskRead(t, files)
	require.ErrorIs(t, err, engine.ErrEndOfStream)
	require.Equal(t, fmt.Sprint(want), fmt.Sprint(marks))
	require.NoError(t, diskDamage(t, files))
}

// diskIsAbandoned requires a sound dataset with just these steps, whose writer gave up.
func diskIsAbandoned(t *testing.T, files vfs.FS, want []int) {
	t.Helper()
	r := diskReader(t, files, diskPath)
	diskExpect(t, r, want, engine.ErrWriterDied)
	require.True(t, r.Dataset().Unfinished)
	require.True(t, r.Dataset().WriterDied)
	require.NoError(t, diskDamage(t, files))
}

func diskBytes(t *testing.T, files *vfstest.FS, name string) []byte {
	t.Helper()
	b, err := files.ReadFile(diskPath + "/" + name)
	require.NoError(t, err)
	return b
}

func diskEdit(t *testing.T, files *vfstest.FS, name string, edit func([]byte) []byte) {
	t.Helper()
	require.NoError(t, files.WriteFile(diskPath+"/"+name, edit(diskBytes(t, files, name))))
}

// diskFlip changes one byte. A negative position counts from the end.
func diskFlip(at int, bits byte) func([]byte) []byte {
	return func(b []byte) []byte {
		b[(at+len(b))%len(b)] ^= bits
		return b
	}
}

// diskStock copies a dataset that ADIOS2 wrote to diskPath.
func diskStock(t *testing.T, name string) *vfstest.FS {
	files := vfstest.New()
	for _, file := range diskFiles {
		b, err := os.ReadFile(testenv.Fixture("2.12.1/" + name + "/" + file))
		require.NoError(t, err)
		require.NoError(t, files.WriteFile(diskPath+"/"+file, b))
	}
	return files
}
