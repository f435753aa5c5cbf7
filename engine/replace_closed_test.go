package engine_test

import (
	"io/fs"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
)

// pinningFS has the rule of Windows: a directory does not move while a file in it is open.
type pinningFS struct {
	*vfstest.FS
	open sync.Map // of *pinningFile
}

type pinningFile struct {
	vfs.File
	files *pinningFS
	name  string
}

func (*pinningFS) MovesOpenFiles() bool { return false }

func (p *pinningFS) Open(name string, flag int) (vfs.File, error) {
	f, err := p.FS.Open(name, flag)
	if err != nil {
		return nil, err
	}
	pinning := &pinningFile{f, p, name}
	p.open.Store(pinning, true)
	return pinning, nil
}

func (f *pinningFile) Close() error {
	f.files.open.Delete(f)
	return f.File.Close()
}

func (p *pinningFS) move(do func(a, b string) error, a, b string) error {
	for f := range p.open.Range {
		if dir := filepath.Dir(f.(*pinningFile).name); dir == a || dir == b {
			return fs.ErrPermission
		}
	}
	return do(a, b)
}

func (p *pinningFS) Rename(from, to string) error { return p.move(p.FS.Rename, from, to) }
func (p *pinningFS) Exchange(a, b string) error   { return p.move(p.FS.Exchange, a, b) }

func TestReplaceWhereOnlyClosedDatasetsMove(t *testing.T) {
	for name, files := range map[string]*vfstest.FS{"old": diskWithNotes(t), "none": vfstest.New()} {
		t.Run(name, func(t *testing.T) {
			pinning := engine.OnFS(&pinningFS{FS: files})
			w := diskOpen(t, files, engine.Replace, []int{7}, pinning)
			var second error
			files.Fail(func(op vfstest.Op) error {
				if op.Kind == vfstest.OpRename || op.Kind == vfstest.OpExchange {
					_, second = diskTryOpen(t, files, diskPath, engine.Replace, pinning)
				}
				return nil
			})
			require.NoError(t, w.Close(w.ctx))
			require.ErrorIs(t, second, engine.ErrLocked)
			require.Zero(t, files.OpenFiles())
			diskHas(t, files, []int{7})
			names, err := files.ReadDir(filepath.Dir(diskPath))
			require.NoError(t, err)
			require.Len(t, names, 1)
		})
	}
}

func TestReplaceKeepsBothIfAReaderPinsTheOld(t *testing.T) {
	files := diskWithNotes(t)
	pinning := &pinningFS{FS: files}
	r := diskReader(t, pinning, diskPath)
	w := diskOpen(t, files, engine.Replace, []int{7}, engine.OnFS(pinning))
	closing := w.Close(w.ctx)
	names, err := files.ReadDir(filepath.Dir(diskPath))
	require.NoError(t, err)
	draft := filepath.Join(filepath.Dir(diskPath), names[len(names)-1])
	require.ErrorContains(t, closing, "not replaced; the new dataset is "+draft)
	diskExpect(t, r, []int{1, 2}, engine.ErrEndOfStream)
	diskExpect(t, diskReader(t, files, draft), []int{7}, engine.ErrEndOfStream)
}
