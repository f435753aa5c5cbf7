package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// The comparison fails unless the server gives the sums that the disk gives, and both libraries the same.
func TestRemoteReadsAgreeWithLocalOnesAndWithZarr(t *testing.T) {
	python := bindingtest.PythonWithPaso(t, testenv.Python(t))
	out, err := execute("remote", "--python", python.Program("python"), "--bpls", python.Program("bpls"),
		"--dir", t.TempDir(), "--runs=1", "--count=1", "--delay=0")
	require.NoError(t, err)
	for _, name := range []string{"read-bulk", "read-series", "`bpls -l`", "box, zstd: zarr-python"} {
		assert.Contains(t, out, "| "+name+" | ")
	}
}

func TestDownloadAsksForEachPartOnce(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "data"), make([]byte, 1000), 0o600))
	server, err := serveFolder(folder, 0)
	require.NoError(t, err)

	d := download{connections: 3, partSize: 100}
	_, err = d.seconds(t.Context(), server.url+"/data", 950)
	require.NoError(t, err)
	require.NoError(t, server.server.Shutdown(t.Context())) // the bytes are counted after they are sent
	assert.Equal(t, traffic{requests: 10, bytes: 950}, server.takeTraffic())
}
