package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
)

func Example() {
	dir, err := os.MkdirTemp("", "hello")
	if err != nil {
		log.Fatal(err)
	}
	ctx, path := context.Background(), filepath.Join(dir, "hello.bp")
	if err := errors.Join(run(ctx, "host", path), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// bpStep 0: bpFloats (start [3000], count [4]) = [3000 3001 3002 3003]
	// bpStep 1: bpFloats (start [3000], count [4]) = [3010 3011 3012 3013]
	// bpStep 2: bpFloats (start [3000], count [4]) = [3020 3021 3022 3023]
	// bpStep 3: bpFloats (start [3000], count [4]) = [3030 3031 3032 3033]
	// bpStep 4: bpFloats (start [3000], count [4]) = [3040 3041 3042 3043]
	// bpStep 5: bpFloats (start [3000], count [4]) = [3050 3051 3052 3053]
	// bpStep 6: bpFloats (start [3000], count [4]) = [3060 3061 3062 3063]
	// bpStep 7: bpFloats (start [3000], count [4]) = [3070 3071 3072 3073]
	// bpStep 8: bpFloats (start [3000], count [4]) = [3080 3081 3082 3083]
	// bpStep 9: bpFloats (start [3000], count [4]) = [3090 3091 3092 3093]
}

func TestEveryElement(t *testing.T) { checkEveryElement(t, "host") }

func TestEveryElementOnAGPU(t *testing.T) {
	if _, err := cuda.Count(); err != nil {
		t.Skip(err)
	}
	checkEveryElement(t, "cuda")
}

func checkEveryElement(t *testing.T, space string) {
	path := filepath.Join(t.TempDir(), "hello.bp")
	require.NoError(t, run(t.Context(), space, path))
	got, shape, err := engine.Load[float32](t.Context(), path, "bpFloats", engine.StepRange(0, 10))
	require.NoError(t, err)
	require.Equal(t, []int{6000}, shape)
	want := make([]float32, 60000)
	for i := range want {
		want[i] = float32(i%6000 + i/6000*10)
	}
	assert.Equal(t, want, got)
}

func TestStockReadsIt(t *testing.T) {
	bpls, path := filepath.Join(testenv.ADIOS2(t), "bin", "bpls"), filepath.Join(t.TempDir(), "hello.bp")
	require.NoError(t, write(t.Context(), memspace.Host, path))
	listing, err := exec.CommandContext(t.Context(), bpls, "-l", path).Output()
	require.NoError(t, err)
	assert.Regexp(t, `float +bpFloats +10\*\{6000\} = 0 / 6089\n +uint32_t +bpStep +10\*scalar = 0 / 9\n`, string(listing))
}

func TestAMissingSpaceIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hello.bp")
	assert.ErrorContains(t, run(t.Context(), "tape", path), `memory space "tape"`)
	if _, err := cuda.Count(); err != nil {
		assert.ErrorContains(t, run(t.Context(), "cuda", path), "memory space cuda")
	}
	assert.NoDirExists(t, path)
}
