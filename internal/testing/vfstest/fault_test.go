package vfstest

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/vfs"
)

func create(t *testing.T, m *FS, name, text string) vfs.File {
	require.NoError(t, m.WriteFile(name, []byte(text)))
	f, err := m.Open(name, os.O_RDWR)
	require.NoError(t, err)
	return f
}

func contents(t *testing.T, m *FS, name string) string {
	data, err := m.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "missing"
	}
	require.NoError(t, err)
	return string(data)
}

func TestCrashKeepsOnlyWhatWasSynced(t *testing.T) {
	m := New()
	f := create(t, m, "d/f", "one")
	require.NoError(t, m.SyncDir("d"))
	require.Equal(t, "missing", contents(t, m.Crash(), "d/f"))
	require.NoError(t, m.SyncDir("."))
	require.Empty(t, contents(t, m.Crash(), "d/f"))
	require.NoError(t, f.Sync())
	_, err := f.WriteAt([]byte("two"), 0)
	require.NoError(t, err)
	require.NoError(t, m.Rename("d/f", "d/g"))

	crashed := m.Crash()
	require.Equal(t, "one", contents(t, crashed, "d/f"))
	require.Equal(t, "missing", contents(t, crashed, "d/g"))
	require.Equal(t, "one", contents(t, crashed.Crash(), "d/f"))
	require.Equal(t, "two", contents(t, m, "d/g"))
}

func TestKillKeepsAllButLocks(t *testing.T) {
	m := New()
	f := create(t, m, "f", "one")
	_, err := f.Lock()
	require.NoError(t, err)
	killed := m.Kill()
	_, err = f.WriteAt([]byte("two"), 0)
	require.NoError(t, err)

	require.Equal(t, "one", contents(t, killed, "f"))
	require.Equal(t, "missing", contents(t, killed.Crash(), "f"), "a kill syncs nothing")
	held, err := create(t, killed, "f", "").Lock()
	require.NoError(t, err)
	require.True(t, held)
}

func TestFaults(t *testing.T) {
	m := New()
	f := create(t, m, "f", "....")
	m.Fail(func(op Op) error {
		require.Equal(t, Op{Kind: OpWrite, Name: "f", Offset: 3, Length: 4}, op)
		return op.Tear(2, syscall.ENOSPC)
	})
	n, err := f.WriteAt([]byte("abcd"), 3)
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.Equal(t, 2, n)

	m.Fail(func(Op) error { return errors.ErrUnsupported })
	n, err = f.WriteAt([]byte("abcd"), 9)
	require.Error(t, err)
	require.Zero(t, n)
	require.Error(t, m.Remove("f"))
	require.Equal(t, "...ab", contents(t, m, "f"))

	held, err := f.Lock()
	require.NoError(t, err)
	_, known := f.Locked()
	require.False(t, held || known)
	require.Error(t, f.Close())
	require.Zero(t, m.OpenFiles())
}

func TestCounters(t *testing.T) {
	m := New()
	f := create(t, m, "f", "text")
	_, err := f.ReadAt(make([]byte, 3), 1)
	require.NoError(t, err)
	contents(t, m, "f")
	require.EqualValues(t, 3, m.BytesRead())
	require.Equal(t, 1, m.OpenFiles())
}
