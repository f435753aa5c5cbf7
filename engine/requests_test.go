package engine_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
)

// servedDisk is a file system of the given block size. Its hook sees each read and write of a data file.
type servedDisk struct {
	vfs.FS
	blockSize int
	cached    bool
	hook      func(size int) error
}

func (d servedDisk) Open(name string, flag int) (vfs.File, error) {
	file, err := d.FS.Open(name, flag)
	if err != nil {
		return nil, err
	}
	if filepath.Base(name) != "data.0" {
		d.hook = func(int) error { return nil }
	}
	return servedFile{file, d}, nil
}

type servedFile struct {
	vfs.File
	disk servedDisk
}

func (f servedFile) BlockSize() int { return f.disk.blockSize }
func (f servedFile) Cached() bool   { return f.disk.cached }

func (f servedFile) WriteAt(data []byte, offset int64) (int, error) {
	if err := f.disk.hook(len(data)); err != nil {
		return 0, err
	}
	return f.File.WriteAt(data, offset)
}

func (f servedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.disk.hook(len(buffer)); err != nil {
		return 0, err
	}
	return f.File.ReadAt(buffer, offset)
}

func countingCells(n int) []int64 {
	cells := make([]int64, n)
	for i := range cells {
		cells[i] = int64(i)
	}
	return cells
}

// writeInBlocks writes one step of "u", in blocks of so many bytes.
func writeInBlocks(t testing.TB, io *engine.IO, path string, cells []int64, blockSize int) error {
	u, err := engine.DefineVariable[int64](io, "u", engine.Shape(len(cells)))
	require.NoError(t, err)
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	for start := 0; start < len(cells) && err == nil; start += blockSize / 8 {
		count := min(blockSize/8, len(cells)-start)
		u.SetSelection(selection.Box{Start: []int{start}, Count: []int{count}})
		err = u.Put(w, cells[start:][:count])
	}
	return errors.Join(err, w.Close(t.Context()))
}

func TestWritesHeedTheRequestSize(t *testing.T) {
	const size = 16 << 20
	cells := countingCells(size / 8)
	for _, system := range []struct {
		name        string
		disk        servedDisk
		requestSize int
	}{
		{"ext4", servedDisk{blockSize: 4096}, 256 << 10},
		{"NFS", servedDisk{blockSize: 4096, cached: true}, 4 << 20},
		{"Lustre", servedDisk{blockSize: 1 << 20}, 4 << 20},
		{"GPFS", servedDisk{blockSize: 8 << 20}, 8 << 20},
	} {
		for _, blockSize := range []int{size, 10_000, system.requestSize / 5 &^ 7} {
			t.Run(fmt.Sprint(system.name, "/", blockSize), func(t *testing.T) {
				var writes atomic.Int64
				disk := system.disk
				disk.FS = vfs.OS
				disk.hook = func(size int) error {
					writes.Add(1)
					assert.LessOrEqual(t, size, system.requestSize)
					return nil
				}
				path := filepath.Join(t.TempDir(), "run.bp")
				require.NoError(t, writeInBlocks(t, engine.DeclareIO("writer", engine.OnFS(disk)), path, cells, blockSize))
				assert.EqualValues(t, size/system.requestSize+1, writes.Load(), "the last is for the checksums")
				got, _, err := engine.Load[int64](t.Context(), path, "u")
				require.NoError(t, err)
				assert.True(t, slices.Equal(cells, got))
			})
		}
	}
}

// readWhole reads the first step of "u".
func readWhole(t testing.TB, disk servedDisk, path string, cells []int64) {
	r, err := engine.DeclareIO("reader", engine.OnFS(disk), engine.Threads(2)).Open(t.Context(), path, engine.ReadRandomAccess)
	require.NoError(t, err)
	u, err := engine.InquireVariable[int64](r, "u")
	require.NoError(t, err)
	require.NoError(t, errors.Join(u.Get(t.Context(), r, cells), r.Close(t.Context())))
}

func TestReadsHeedTheRequestSize(t *testing.T) {
	const size = 32 << 20
	cells := countingCells(size / 8)
	for _, blockSize := range []int{size, 10_000} {
		path := filepath.Join(t.TempDir(), "run.bp")
		require.NoError(t, writeInBlocks(t, engine.DeclareIO("writer"), path, cells, blockSize))
		for systemBlock, requestSize := range map[int]int{1 << 20: 4 << 20, 8 << 20: 8 << 20} {
			var reads atomic.Int64
			got := make([]int64, len(cells))
			readWhole(t, servedDisk{FS: vfs.OS, blockSize: systemBlock, hook: func(int) error {
				reads.Add(1)
				return nil
			}}, path, got)
			assert.True(t, slices.Equal(cells, got))
			assert.LessOrEqual(t, int(reads.Load()), size/requestSize+2, "blocks of %d bytes; each thread reads the checksums", blockSize)
		}
	}
}

func TestAWriteThatFailsInTheBackgroundFailsItsStep(t *testing.T) {
	const writes = 9
	cells := countingCells((writes - 1) * 256 << 10 / 8)
	for failing := range int64(writes) {
		var count atomic.Int64
		files := vfstest.New()
		disk := servedDisk{FS: files, blockSize: 4096, hook: func(int) error {
			if count.Add(1) == failing+1 {
				return syscall.ENOSPC
			}
			return nil
		}}
		io := engine.DeclareIO("writer", engine.OnFS(disk), engine.Threads(2))
		require.ErrorIs(t, writeInBlocks(t, io, diskPath, cells, 1000), syscall.ENOSPC)
		assert.Equal(t, failing+1, count.Load(), "nothing is written after a failure")
		assert.Empty(t, diskBytes(t, files, "data.0"))
		assert.Zero(t, apiOpen(t, diskIO(files), diskPath, engine.ReadRandomAccess).NumSteps())
	}
}

// onFileServers runs a benchmark on file systems that charge a millisecond for each request, and serve one at a time.
func onFileServers(b *testing.B, run func(b *testing.B, disk servedDisk, cells []int64)) {
	const size = 64 << 20
	cells := countingCells(size / 8)
	for _, blockSize := range []int{4096, 1 << 20} {
		b.Run(fmt.Sprint("st_blksize=", blockSize), func(b *testing.B) {
			var server sync.Mutex
			requests := 0
			b.SetBytes(size)
			run(b, servedDisk{FS: vfs.OS, blockSize: blockSize, hook: func(int) error {
				server.Lock()
				defer server.Unlock()
				requests++
				time.Sleep(time.Millisecond)
				return nil
			}}, cells)
			b.ReportMetric(float64(requests)/float64(b.N), "requests/op")
		})
	}
}

func BenchmarkWriteToAFileServer(b *testing.B) {
	onFileServers(b, func(b *testing.B, disk servedDisk, cells []int64) {
		for b.Loop() {
			path := filepath.Join(b.TempDir(), "run.bp")
			require.NoError(b, writeInBlocks(b, engine.DeclareIO("writer", engine.OnFS(disk)), path, cells, 8*len(cells)))
		}
	})
}

func BenchmarkReadFromAFileServer(b *testing.B) {
	onFileServers(b, func(b *testing.B, disk servedDisk, cells []int64) {
		path := filepath.Join(b.TempDir(), "run.bp")
		require.NoError(b, writeInBlocks(b, engine.DeclareIO("writer"), path, cells, 8*len(cells)))
		for b.Loop() {
			readWhole(b, disk, path, cells)
		}
	})
}
