package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// The comparison fails unless all modules get the same sums.
func TestPythonAgreesWithADIOS2AndH5pyAndZarr(t *testing.T) {
	python := bindingtest.PythonWithPaso(t, testenv.Python(t))
	out, err := execute("python", "--python", python.Program("python"), "--dir", t.TempDir(), "--runs=1", "--count=1")
	require.NoError(t, err)
	for _, name := range []string{"write-bulk", "read-many", "first-read", "series, zstd"} {
		assert.Contains(t, out, "| "+name+" | ")
	}
}
