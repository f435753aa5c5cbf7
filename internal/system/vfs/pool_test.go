package vfs_test

import (
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
)

// newPool returns a pool of 20 files, each of which holds its number as a byte.
func newPool(t *testing.T, limit int) (*vfs.Pool, *vfstest.FS) {
	disk := vfstest.New()
	name := func(n int) string { return fmt.Sprint(n) }
	for n := range 20 {
		require.NoError(t, disk.WriteFile(name(n), []byte{byte(n)}))
	}
	pool := vfs.NewPool(disk, name, limit)
	t.Cleanup(func() {
		require.NoError(t, pool.Close())
		require.Zero(t, disk.OpenFiles())
		require.ErrorIs(t, failure(pool.Size(0)), fs.ErrClosed)
	})
	return pool, disk
}

func firstByte(t *testing.T, pool *vfs.Pool, n int) int {
	b := make([]byte, 1)
	assert.NoError(t, failure(pool.ReadAt(n, b, 0)))
	return int(b[0])
}

func TestPoolClosesTheLeastRecentlyUsed(t *testing.T) {
	pool, disk := newPool(t, 2)
	var opened []string
	disk.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpOpen {
			opened = append(opened, op.Name)
		}
		return nil
	})
	for _, n := range []int{0, 1, 0, 2, 0, 1} {
		require.Equal(t, n, firstByte(t, pool, n))
	}
	require.Equal(t, []string{"0", "1", "2", "1"}, opened)

	b := make([]byte, 1)
	require.Zero(t, testing.AllocsPerRun(10, func() { require.NoError(t, failure(pool.ReadAt(1, b, 0))) }))
}

func TestPoolForgetsAFailedOpen(t *testing.T) {
	pool, disk := newPool(t, 1)
	require.ErrorIs(t, failure(pool.Size(99)), fs.ErrNotExist)
	require.NoError(t, disk.WriteFile("99", []byte{99}))
	require.Equal(t, 99, firstByte(t, pool, 99))

	disk.Fail(func(vfstest.Op) error { return syscall.EMFILE })
	require.ErrorIs(t, failure(pool.Size(0)), syscall.EMFILE)
}

func TestPoolUnderManyGoroutines(t *testing.T) {
	for name, c := range map[string]struct{ limit, system int }{"own limit": {3, 99}, "system's limit": {10, 2}} {
		t.Run(name, func(t *testing.T) {
			pool, disk := newPool(t, c.limit)
			disk.Fail(func(op vfstest.Op) error {
				assert.LessOrEqual(t, disk.OpenFiles(), c.limit)
				if op.Kind == vfstest.OpOpen && disk.OpenFiles() >= c.system {
					return syscall.EMFILE
				}
				return nil
			})
			var readers sync.WaitGroup
			for reader := range 8 {
				readers.Go(func() {
					for i := range 2000 {
						n := i / 3 * (reader + 1) % 20
						assert.Equal(t, n, firstByte(t, pool, n))
						if i%97 == 0 {
							pool.Reset()
						}
					}
				})
			}
			readers.Wait()
		})
	}
}

func TestPoolResetSparesAReadInFlight(t *testing.T) {
	pool, disk := newPool(t, 2)
	disk.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpRead {
			disk.Fail(nil)
			require.NoError(t, disk.Rename("7", "3"))
			pool.Reset()
			require.Equal(t, 7, firstByte(t, pool, 3))
		}
		return nil
	})
	require.Equal(t, 3, firstByte(t, pool, 3))
	require.Equal(t, 1, disk.OpenFiles())
}
