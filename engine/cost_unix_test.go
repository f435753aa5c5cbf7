//go:build unix

package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
)

// diskScatter writes a dataset in which each step has its own data file.
func diskScatter(t *testing.T, path string, steps int) {
	whole := diskWith(t, diskRange(0, steps))
	index, metadata, data := diskBytes(t, whole, "md.idx"), diskBytes(t, whole, "md.0"), diskBytes(t, whole, "data.0")
	var old bpformat.Index
	require.NoError(t, old.Extend(index[bpformat.HeaderSize:]))
	log := bpformat.Log{Header: bpformat.Header(index)}
	files := map[string][]byte{"md.idx": index[:bpformat.HeaderSize:bpformat.HeaderSize], "mmd.0": diskBytes(t, whole, "mmd.0")}
	for n := range steps {
		entry := old.Entry(n)
		position, _ := entry.Extent()
		extent, err := bpformat.DecodeExtent(&log.Header, &entry, metadata[position:])
		require.NoError(t, err)
		variables, err := extent.Variables(nil)
		require.NoError(t, err)
		_, start, _ := entry.Locate(0, 0)
		writer := bpformat.Contribution{File: n, Pieces: []int{0}, Variables: variables[0], Attributes: extent.Attributes()[0]}
		newExtent, records := log.EncodeStep(nil, nil, extent.Seal, []bpformat.Contribution{writer})
		files["md.0"], files["md.idx"] = append(files["md.0"], newExtent...), append(files["md.idx"], records...)
		files[fmt.Sprint("data.", n)] = data[start:][:len(data)/steps]
	}
	for name, contents := range files {
		require.NoError(t, os.WriteFile(filepath.Join(path, name), contents, 0o666))
	}
}

func TestManyDataFilesUnderALowDescriptorLimit(t *testing.T) {
	const files = 200
	path := os.Getenv(diskChildPath)
	if path == "" { // the limit is the whole process's
		path = t.TempDir()
		diskScatter(t, path, files)
		out, err := diskChild(t, path).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 64}))
	diskExpect(t, diskReader(t, vfs.OS, path), diskRange(0, files), engine.ErrEndOfStream)
	report, err := diskIO(vfs.OS).Verify(t.Context(), path)
	require.NoError(t, err)
	require.Empty(t, report.Damage)
	require.Equal(t, files, report.Steps)
}
