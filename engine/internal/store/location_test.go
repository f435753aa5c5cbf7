package store_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/system/vfs"
)

func TestLocalFilesAreLive(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a", []byte("one"), 0o666))
	folder, err := store.Locate(t.Context(), vfs.OS, ".")
	require.NoError(t, err)
	require.True(t, filepath.IsAbs(folder.Name))
	require.False(t, folder.Store.Traits().Remote)
	names, err := folder.List()
	require.NoError(t, err)
	require.Equal(t, []string{"a"}, names)
	require.ErrorIs(t, failure(folder.With("/b").Open(t.Context())), fs.ErrNotExist)

	file, err := folder.With("/a").Open(t.Context())
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	require.GreaterOrEqual(t, file.RequestSize(), 256<<10)
	require.NoError(t, os.WriteFile("a", []byte("longer"), 0o666))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	buffer := make([]byte, 8)
	n, err := file.ReadAt(ended, buffer, 1)
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, "onger", string(buffer[:n]))
	require.False(t, file.Live().Unlinked())
}

// bare is a store with no extras, and no files.
type bare struct{}

func (bare) Open(context.Context, string) (store.File, error) { return nil, fs.ErrNotExist }
func (bare) Traits() store.Traits                             { return store.Traits{} }

func TestTheSchemeChoosesTheStore(t *testing.T) {
	store.Register("bare", func(_ context.Context, address *url.URL) (store.Location, error) {
		return store.Location{Store: bare{}, Name: address.Host + address.Path}, nil
	})
	location, err := store.Locate(t.Context(), vfs.OS, "BARE://bucket/run.bp/")
	require.NoError(t, err)
	require.Equal(t, store.Location{Store: bare{}, Name: "bucket/run.bp/md.0"}, location.With("/md.0"))
	require.ErrorIs(t, failure(location.List()), errors.ErrUnsupported)

	watcher := location.Watch()
	ctx, cancel := context.WithCancel(t.Context())
	require.NoError(t, watcher.Wait(ctx))
	cancel()
	require.ErrorIs(t, watcher.Wait(ctx), context.Canceled)

	_, err = store.Locate(t.Context(), vfs.OS, "unknown://me:secret@bucket/run.bp")
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "unknown://")
	_, err = store.Locate(t.Context(), vfs.OS, "https://host/run.bp")
	require.ErrorContains(t, err, "paso/engine/remote")
	for _, invalid := range []string{"bare://me:secret@bucket/%zz", "bare://me:secret/key@bucket/run.bp"} {
		_, err = store.Locate(t.Context(), vfs.OS, invalid)
		require.ErrorContains(t, err, "not a valid URL")
		require.NotContains(t, err.Error(), "secret")
	}

	for _, path := range []string{"run.bp", "C://run.bp", "runs/s3://a", "a:b"} {
		require.Empty(t, urls.Scheme(path), path)
	}
}
