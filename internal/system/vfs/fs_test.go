package vfs_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// place is an empty directory of a file system.
type place struct {
	vfs.FS
	t   *testing.T
	dir string
}

// onBoth runs a test on the real file system and on its model.
func onBoth(t *testing.T, test func(t *testing.T, p place)) {
	t.Run("os", func(t *testing.T) { test(t, place{vfs.OS, t, t.TempDir()}) })
	t.Run("memory", func(t *testing.T) { test(t, place{vfstest.New(), t, "/"}) })
}

func (p place) path(name string) string { return filepath.Join(p.dir, name) }

func (p place) open(name string, flag int) vfs.File {
	f, err := p.Open(p.path(name), flag)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = f.Close() }) // the test may have closed it
	return f
}

func (p place) write(name, text string) {
	require.NoError(p.t, p.MkdirAll(filepath.Dir(p.path(name))))
	f := p.open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	_, err := f.WriteAt([]byte(text), 0)
	require.NoError(p.t, err)
	require.NoError(p.t, f.Close())
}

func (p place) read(name string) string {
	f := p.open(name, os.O_RDONLY)
	data, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<30))
	require.NoError(p.t, err)
	require.NoError(p.t, f.Close())
	return string(data)
}

func (p place) list(name string) []string {
	names, err := p.ReadDir(p.path(name))
	require.NoError(p.t, err)
	return names
}

func failure[T any](_ T, err error) error { return err }

func TestContents(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("f", "abcdef")
		f := p.open("f", os.O_RDWR)
		f.Reserve(0, 1<<20)
		require.NoError(t, f.Truncate(2))
		require.NoError(t, failure(f.WriteAt([]byte("xy"), 4)))
		require.NoError(t, failure(f.WriteAt(nil, 100)))
		f.Reserve(6, 1<<20)
		require.NoError(t, f.Sync())
		size, err := f.Size()
		require.NoError(t, err)
		require.EqualValues(t, 6, size)
		require.Equal(t, "ab\x00\x00xy", p.read("f"))

		for offset, want := range map[int64]int{4: 2, 6: 0, 1 << 40: 0} {
			n, err := f.ReadAt(make([]byte, 3), offset)
			require.Equal(t, io.EOF, err)
			require.Equal(t, want, n)
		}
		require.NoError(t, failure(f.ReadAt(make([]byte, 3), 3)))
	})
}

func TestMisuse(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("d/f", "text")
		err := failure(p.Open(p.path("missing"), os.O_RDONLY))
		require.ErrorIs(t, err, fs.ErrNotExist)
		require.ErrorContains(t, err, "missing")
		require.ErrorIs(t, failure(p.Open(p.path("no/f"), os.O_RDWR|os.O_CREATE)), fs.ErrNotExist)
		require.ErrorIs(t, failure(p.Open(p.path("d/f"), os.O_RDWR|os.O_CREATE|os.O_EXCL)), fs.ErrExist)
		require.Error(t, failure(p.Open(p.path("d"), os.O_RDONLY)))
		require.Error(t, p.MkdirAll(p.path("d/f/sub")))

		buffer := make([]byte, 1)
		f := p.open("d/f", os.O_RDONLY)
		require.Error(t, failure(f.WriteAt(buffer, 0)))
		require.Error(t, f.Truncate(0))
		require.Error(t, failure(f.ReadAt(buffer, -1)))
		require.NoError(t, f.Close())
		require.ErrorIs(t, failure(f.ReadAt(buffer, 0)), fs.ErrClosed)
		require.ErrorIs(t, f.Close(), fs.ErrClosed)
		require.Equal(t, "text", p.read("d/f"))
	})
}

func TestNames(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("d/b", "old")
		p.write("d/a", "new")
		p.write("e/c", "other")
		require.Equal(t, []string{"a", "b"}, p.list("d"))
		require.NoError(t, p.Rename(p.path("d/a"), p.path("d/b")))
		require.Equal(t, "new", p.read("d/b"))
		require.Error(t, p.Rename(p.path("d"), p.path("e")))
		require.Error(t, p.Rename(p.path("d"), p.path("d/sub")))
		require.Error(t, p.Rename(p.path("d"), p.path("e/c")))
		require.Error(t, p.Remove(p.path("d")))

		require.NoError(t, p.Exchange(p.path("d"), p.path("e")))
		require.Equal(t, "other", p.read("d/c"))
		require.Equal(t, "new", p.read("e/b"))
		require.ErrorIs(t, p.Exchange(p.path("d"), p.path("x")), fs.ErrNotExist)
		require.ErrorIs(t, p.Exchange(p.path("x"), p.path("d")), fs.ErrNotExist)

		require.NoError(t, p.SyncDir(p.path("d")))
		require.NoError(t, p.Remove(p.path("d/c")))
		require.NoError(t, p.Remove(p.path("d")))
		require.ErrorIs(t, p.Remove(p.path("d")), fs.ErrNotExist)
		require.ErrorIs(t, p.SyncDir(p.path("d")), fs.ErrNotExist)
		require.Equal(t, []string{"e"}, p.list("."))
	})
}

func TestALockedFileCanBeRenamedAndRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("draft", "new")
		p.write("final", "old")
		f := p.open("draft", os.O_RDWR)
		requireLock(t, f)
		require.False(t, f.Unlinked())
		require.NoError(t, p.Rename(p.path("draft"), p.path("final")))
		require.True(t, f.Unlinked())
		require.Equal(t, "new", p.read("final"))
		require.NoError(t, p.Remove(p.path("final")))
		require.NoError(t, f.Close())
		require.Empty(t, p.list("."))
	})
}

func TestUnlinked(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		if !p.MovesOpenFiles() {
			t.Skip("this system does not move a directory that has open files")
		}
		p.write("d/f", "old")
		p.write("e/f", "new")
		f := p.open("d/f", os.O_RDONLY)
		for _, want := range []bool{true, false} {
			require.NoError(t, p.Exchange(p.path("d"), p.path("e")))
			require.Equal(t, want, f.Unlinked())
		}
		require.NoError(t, p.Remove(p.path("d/f")))
		require.True(t, f.Unlinked())
		require.NoError(t, failure(f.ReadAt(make([]byte, 3), 0)))
	})
}

func TestSharedWritesDoNotAllocateOrCollide(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		f := p.open("f", os.O_RDWR|os.O_CREATE)
		var want []byte
		var writers sync.WaitGroup
		for i := range 16 {
			piece := bytes.Repeat([]byte{byte(i)}, 1000)
			want = append(want, piece...)
			writers.Go(func() { assert.NoError(t, failure(f.WriteAt(piece, int64(i*1000)))) })
		}
		writers.Wait()
		require.Equal(t, string(want), p.read("f"))
		require.Zero(t, testing.AllocsPerRun(100, func() {
			require.NoError(t, failure(f.WriteAt(want[:64], 0)))
			require.NoError(t, failure(f.ReadAt(want[:64], 0)))
		}))
	})
}

func requireLock(t *testing.T, f vfs.File) {
	held, err := f.Lock()
	require.NoError(t, err)
	if !held {
		t.Skip("the temporary directory has no locks")
	}
}

func locked(f vfs.File) bool {
	locked, _ := f.Locked()
	return locked
}

func TestLock(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("f", "text")
		first, second, reader := p.open("f", os.O_RDWR), p.open("f", os.O_RDWR), p.open("f", os.O_RDONLY)
		require.False(t, locked(reader))
		requireLock(t, first)
		requireLock(t, first)
		require.Equal(t, "text", p.read("f"), "reading is allowed, and its close must not free the lock")
		require.ErrorIs(t, failure(second.Lock()), errs.ErrLocked)
		require.False(t, locked(first))
		taken, known := reader.Locked()
		require.True(t, taken && known)

		require.NoError(t, first.Close())
		require.False(t, locked(reader))
		requireLock(t, second)
	})
}

func TestLookingAtALockDoesNotTakeIt(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("f", "")
		reader := p.open("f", os.O_RDONLY)
		ctx, stop := context.WithCancel(t.Context())
		var looker sync.WaitGroup
		defer looker.Wait()
		defer stop()
		looker.Go(func() {
			for ctx.Err() == nil {
				reader.Locked()
			}
		})
		for range 1000 {
			f := p.open("f", os.O_RDWR)
			requireLock(t, f)
			require.NoError(t, f.Close())
		}
	})
}

func TestWatchFollowsAFileThatComesLater(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.Watch(p.path("d/f"))
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		require.NoError(t, w.Wait(ctx))
		var writer sync.WaitGroup
		writer.Go(func() { p.write("d/f", "text") })
		for {
			if names, err := p.ReadDir(p.path("d")); err == nil && len(names) == 1 && p.read("d/f") == "text" {
				break
			}
			require.NoError(t, w.Wait(ctx))
		}
		writer.Wait()
		require.NoError(t, w.Close())
		require.ErrorIs(t, w.Wait(ctx), fs.ErrClosed)
	})
}

func TestWatchEndsWithItsContext(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		p.write("f", "")
		w := p.Watch(p.path("f"))
		ctx, stop := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer stop()
		var err error
		for err == nil {
			err = w.Wait(ctx)
		}
		require.Equal(t, context.DeadlineExceeded, err)
		require.NoError(t, w.Wait(t.Context()), "it can be used again")
		require.NoError(t, w.Close())
	})
}
