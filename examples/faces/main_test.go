package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/selection"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOneRankGetsItsOppositeFaces(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), "host", 1, []int{2, 2, 2}, &out))
	// The cells are 1, 2, 11, 12, 101, 102, 111 and 112.
	for _, name := range []string{"float64", "float32", "uint64", "int32", "uint32"} {
		assert.Regexp(t, `(?m)^`+name+` .*\[426 26 246 206 228 224\]`, out.String())
	}
}

func TestUnevenAndEmptyParts(t *testing.T) { checkParts(t, "host") }

func TestUnevenAndEmptyPartsOnAGPU(t *testing.T) {
	if _, err := cuda.Count(); err != nil {
		t.Skip(err)
	}
	checkParts(t, "cuda")
}

func checkParts(t *testing.T, space string) {
	for ranks, shape := range map[int][]int{8: {9, 14, 5}, 6: {20, 3, 31}, 27: {2, 1, 4}} {
		assert.NoError(t, run(t.Context(), space, ranks, shape, io.Discard))
	}
}

func TestFaceThatIsNotTransposedIsNoticed(t *testing.T) {
	_, err := checkedSum(memspace.Wrap([]int32{1, 2, 3, 11, 12, 13}), selection.All(1, 2, 3))
	assert.ErrorContains(t, err, "sum to 4, not 3")
}

func TestUnderMPI(t *testing.T) {
	shape := []int{50, 41, 33}
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		output, err := launcher.Launch(t, 3, func() error { return run(t.Context(), "host", 1, shape, os.Stdout) })
		require.NoError(t, err, output)
		var want strings.Builder
		require.NoError(t, run(t.Context(), "host", 3, shape, &want))
		for line := range strings.Lines(want.String()) {
			assert.Contains(t, output, line)
		}
	})
}

func TestBadArguments(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), "host", 1, []int{4, 4}, io.Discard), "three extents")
	assert.ErrorContains(t, run(t.Context(), "host", 0, []int{4, 4, 4}, io.Discard), "ranks")
}
