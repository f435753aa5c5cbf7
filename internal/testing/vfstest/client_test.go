package vfstest_test

import (
	"io"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
)

func openOn(t *testing.T, files vfs.FS, name string) vfs.File {
	t.Helper()
	file, err := files.Open(name, os.O_RDWR|os.O_CREATE)
	require.NoError(t, err)
	return file
}

func writeAt(t *testing.T, file vfs.File, text string, offset int64) {
	t.Helper()
	_, err := file.WriteAt([]byte(text), offset)
	require.NoError(t, err)
}

func textOf(t *testing.T, file vfs.File) string {
	t.Helper()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<20))
	require.NoError(t, err)
	return string(data)
}

func TestClientRemembersAMissingNameUntilItListsTheParent(t *testing.T) {
	server := vfstest.New()
	client := server.Client(4096)
	_, err := client.Open("dir/a", os.O_RDONLY)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, server.WriteFile("dir/a", nil))
	_, err = client.Open("dir/a", os.O_RDONLY)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = client.ReadDir(".")
	require.NoError(t, err)
	_, err = client.Open("dir/a", os.O_RDONLY)
	require.NoError(t, err)
}

func TestClientFollowsAMovedNameUntilItExpires(t *testing.T) {
	server := vfstest.New()
	client := server.Client(4096)
	require.NoError(t, server.WriteFile("draft/a", []byte("first")))
	file := openOn(t, client, "draft/a")
	require.NoError(t, server.Rename("draft", "live"))
	require.NoError(t, server.WriteFile("draft/a", []byte("second")))
	require.Equal(t, "first", textOf(t, openOn(t, client, "draft/a")))
	require.False(t, file.Unlinked())
	client.Expire()
	require.Equal(t, "second", textOf(t, openOn(t, client, "draft/a")))
	require.True(t, file.Unlinked())
}

func TestClientsAgreeFromCloseToOpen(t *testing.T) {
	server := vfstest.New()
	require.NoError(t, server.WriteFile("a", []byte("old")))
	client := server.Client(4096)
	reader := openOn(t, client, "a")
	writer := openOn(t, server.Client(4096), "a")
	writeAt(t, writer, "newer", 0)
	require.Equal(t, "newer", textOf(t, writer))
	require.Equal(t, "old", textOf(t, reader))
	require.NoError(t, writer.Close())
	require.Equal(t, "old", textOf(t, reader))
	require.Equal(t, "newer", textOf(t, openOn(t, client, "a")))
	require.Equal(t, "newer", textOf(t, reader), "the files of one client share its cache")
}

func TestClientsWriteWholePagesBack(t *testing.T) {
	for pageSize, want := range map[int]string{2: "aabb", 4: "\x00\x00bb", 64 << 10: "\x00\x00bb"} {
		server := vfstest.New()
		first := openOn(t, server.Client(pageSize), "a")
		second := openOn(t, server.Client(pageSize), "a")
		writeAt(t, first, "aa", 0)
		writeAt(t, second, "bb", 2)
		require.NoError(t, first.Sync())
		require.NoError(t, second.Sync())
		require.Equal(t, want, textOf(t, openOn(t, server, "a")), "pages of %d bytes", pageSize)
	}
}

func TestClientsSeeLocksAtOnce(t *testing.T) {
	server := vfstest.New()
	writer := openOn(t, server.Client(4096), "a")
	reader := openOn(t, server.Client(4096), "a")
	_, err := writer.Lock()
	require.NoError(t, err)
	locked, _ := reader.Locked()
	require.True(t, locked)
	require.NoError(t, writer.Close())
	locked, _ = reader.Locked()
	require.False(t, locked)
}

func TestFileRemovedByAnotherClientIsStale(t *testing.T) {
	server := vfstest.New()
	require.NoError(t, server.WriteFile("a", []byte("old")))
	file := openOn(t, server.Client(4096), "a")
	require.NoError(t, server.Client(4096).Remove("a"))
	_, err := file.ReadAt(make([]byte, 1), 0)
	require.ErrorIs(t, err, syscall.ESTALE)
}
