package disk

import (
	"bytes"
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/vfstest"
)

const (
	testFileSize   = 8 << 20
	testExtentSize = 128
)

// evenSteps is a Reader whose extents are all of one size.
type evenSteps struct{ Reader }

func (evenSteps) Len() int                          { return testFileSize / testExtentSize }
func (evenSteps) Extent(n int) (position, size int) { return n * testExtentSize, testExtentSize }

// checkedStep is a Step with checksums, in a data file that is final.
type checkedStep struct{ Step }

func (checkedStep) Checked() bool      { return true }
func (checkedStep) Final(_, _ int) int { return testFileSize }

// openTestFiles opens a dataset whose metadata and data are both the bytes that it returns.
func openTestFiles(t *testing.T) (*Files, *vfstest.FS, []byte) {
	content := make([]byte, testFileSize)
	for i := range content {
		content[i] = byte(i % 251)
	}
	disk := vfstest.New()
	require.NoError(t, disk.MkdirAll("run"))
	require.NoError(t, disk.WriteFile("run/"+IndexFile, nil))
	require.NoError(t, disk.WriteFile("run/"+MetadataFile, content))
	require.NoError(t, disk.WriteFile("run/"+DataFile(0), content))
	files, err := OpenFiles(t.Context(), Place{Location: store.Location{Store: store.Local(disk), Name: "run"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, files.Close()) })
	return files, disk, content
}

func TestAWalkHeedsTheRequestSize(t *testing.T) {
	walks := map[string]func(ctx context.Context, files *Files, n int) ([]byte, error){
		"metadata": func(ctx context.Context, files *Files, n int) ([]byte, error) {
			return files.Metadata(ctx, evenSteps{}, n, Glance)
		},
		"data": func(ctx context.Context, files *Files, n int) ([]byte, error) {
			buffer := make([]byte, testExtentSize)
			return buffer, files.ReadData(ctx, checkedStep{}, Range{Position: n * testExtentSize, Size: testExtentSize}, buffer)
		},
	}
	for name, read := range walks {
		t.Run(name, func(t *testing.T) {
			files, disk, content := openTestFiles(t)
			files.RequestSize = testFileSize / 2
			var reads atomic.Int64
			disk.Fail(func(op vfstest.Op) error {
				if op.Kind == vfstest.OpRead {
					reads.Add(1)
				}
				return nil
			})
			var all []byte
			for n := range (evenSteps{}).Len() {
				got, err := read(t.Context(), files, n)
				require.NoError(t, err)
				all = append(all, got[:testExtentSize]...)
			}
			require.True(t, bytes.Equal(content, all))
			require.LessOrEqual(t, reads.Load(), int64(10))
		})
	}
}

func TestShortDataMayBeIncomplete(t *testing.T) {
	files, _, _ := openTestFiles(t)
	err := files.ReadData(t.Context(), checkedStep{}, Range{Position: testFileSize - 3}, make([]byte, 8))
	require.ErrorIs(t, err, errs.ErrDamaged)
	require.True(t, errs.IsIncomplete(err))
	require.ErrorContains(t, err, "the block needs 8 bytes, and the file has 3 left")
}

func TestNoFileOfAReplacementIsOpened(t *testing.T) {
	files, disk, _ := openTestFiles(t)
	require.NoError(t, files.Holds(t.Context(), 0, testFileSize))
	require.NoError(t, disk.WriteFile("other", nil))
	require.NoError(t, disk.Rename("other", "run/"+IndexFile))

	require.NoError(t, files.Holds(t.Context(), 0, testFileSize), "which is open already")
	_, err := files.Metadata(t.Context(), evenSteps{}, 0, Keep)
	require.ErrorIs(t, err, errs.ErrRewound)
}
