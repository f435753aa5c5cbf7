package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/memspace/cuda"
)

func testSpace(t *testing.T, space string) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, options{space, []int{33, 70, 131}, 1}))
	assert.Equal(t, 6, strings.Count(out.String(), "correct\n"))
}

func TestHost(t *testing.T) { testSpace(t, "host") }

func TestGPU(t *testing.T) {
	if _, err := cuda.Count(); err != nil {
		assert.ErrorContains(t, run(t.Context(), io.Discard, options{"cuda", []int{2, 2, 2}, 1}), "memory space cuda")
		t.Skip(err)
	}
	testSpace(t, "cuda")
}

func TestCheckFindsCellsThatDidNotMove(t *testing.T) {
	cells := []float32{label(0), label(1), label(2), label(3)}
	assert.ErrorContains(t, check(cells, []int{1, 2, 2}, []int{0, 2, 1}), "cell [0 0 1]")
}

func TestBadShapes(t *testing.T) {
	for _, shape := range [][]int{{4, 4}, {4, 0, 4}, {-4, -4, 4}, {1 << 40, 1 << 40, 1}} {
		assert.ErrorContains(t, run(t.Context(), io.Discard, options{"host", shape, 1}), "--shape")
	}
}
