package store_test

import (
	"context"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/testing/vfstest"
)

// newPool returns a pool of 20 files, each of which holds its number as a byte.
func newPool(t *testing.T, limit int) (*store.Pool, *vfstest.FS) {
	disk := vfstest.New()
	name := func(n int) string { return fmt.Sprint(n) }
	for n := range 20 {
		require.NoError(t, disk.WriteFile(name(n), []byte{byte(n)}))
	}
	pool := store.NewPool(func(ctx context.Context, n int) (store.File, error) { return store.Local(disk).Open(ctx, name(n)) }, limit)
	t.Cleanup(func() {
		pool.Close()
		require.Zero(t, disk.OpenFiles())
		require.ErrorIs(t, failure(pool.Size(t.Context(), 0)), fs.ErrClosed)
	})
	return pool, disk
}

func failure[T any](_ T, err error) error { return err }

func firstByte(t *testing.T, pool *store.Pool, n int) int {
	b := make([]byte, 1)
	assert.NoError(t, failure(pool.ReadAt(t.Context(), n, b, 0)))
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
	require.Zero(t, testing.AllocsPerRun(10, func() { require.NoError(t, failure(pool.ReadAt(t.Context(), 1, b, 0))) }))
}

func TestPoolForgetsAFailedOpen(t *testing.T) {
	pool, disk := newPool(t, 1)
	require.ErrorIs(t, failure(pool.Size(t.Context(), 99)), fs.ErrNotExist)
	require.NoError(t, disk.WriteFile("99", []byte{99}))
	require.Equal(t, 99, firstByte(t, pool, 99))

	disk.Fail(func(vfstest.Op) error { return syscall.EMFILE })
	require.ErrorIs(t, failure(pool.Size(t.Context(), 0)), syscall.EMFILE)
}

func TestPoolLeavesDescriptorsForTheProgram(t *testing.T) {
	const systemLimit = 6
	pool, disk := newPool(t, 1000)
	disk.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpOpen && disk.OpenFiles() >= systemLimit {
			return syscall.EMFILE
		}
		return nil
	})
	for n := range 20 {
		require.Equal(t, n, firstByte(t, pool, n))
	}
	require.Equal(t, systemLimit/2, disk.OpenFiles())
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
					}
				})
			}
			readers.Wait()
		})
	}
}

func TestPoolStopsWaitingWithTheContext(t *testing.T) {
	pool, disk := newPool(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	disk.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpRead { // so the only file is in use
			go cancel()
			require.ErrorIs(t, failure(pool.Size(ctx, 1)), context.Canceled)
		}
		return nil
	})
	require.Equal(t, 0, firstByte(t, pool, 0))
}
