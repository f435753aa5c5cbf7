// Package blosctest lets tests call the real C-Blosc2, and makes data for them.
package blosctest

import (
	"bufio"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
)

//go:embed judge
var sources embed.FS

// Releases finds the installations that have each major release of C-Blosc2.
var Releases = map[string]func(testing.TB) string{"2": testenv.ADIOS211, "3": testenv.ADIOS2}

// Judge is a process that runs C-Blosc2 until the test ends.
type Judge struct {
	// Threads and Rounds say how to run the next requests, and how often.
	Threads, Rounds int
	// Took is the time that the last request spent in the library.
	Took time.Duration

	requests io.Writer
	answers  *bufio.Reader
}

// Start runs the library that is installed at prefix.
func Start(t testing.TB, prefix string) *Judge {
	folder, err := fs.Sub(sources, "judge")
	require.NoError(t, err)
	program, err := cxx.Build(t.Context(), prefix, folder, "judge.cpp", "-O1", "-lblosc2")
	require.NoError(t, err)
	process := exec.Command(program)
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	require.NoError(t, err)
	answers, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	t.Cleanup(func() {
		require.NoError(t, requests.Close())
		require.NoError(t, process.Wait())
	})
	return &Judge{Threads: 1, Rounds: 1, requests: requests, answers: bufio.NewReader(answers)}
}

// Ask sends a request from its verb on, as judge.cpp describes it, and returns the bytes that it made.
func (j *Judge) Ask(t testing.TB, input []byte, request ...any) []byte {
	t.Helper()
	_, err := fmt.Fprintln(j.requests, append([]any{len(input), j.Rounds, j.Threads}, request...)...)
	require.NoError(t, err)
	_, err = j.requests.Write(input)
	require.NoError(t, err)
	var size int
	_, err = fmt.Fscanln(j.answers, &size, &j.Took)
	require.NoError(t, err)
	require.Positive(t, size, "C-Blosc2 refused %v", request)
	output := make([]byte, size)
	_, err = io.ReadFull(j.answers, output)
	require.NoError(t, err)
	return output
}

// Field returns slices of 256 by 256 cells through waves of a size near 1 about a mean, with Gaussian noise.
func Field[T float32 | float64](cells int, mean, noise float64) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	field := make([]T, cells)
	for i := range field {
		x, y, z := float64(i%256), float64(i/256%256), float64(i/256/256)
		field[i] = T(mean + math.Sin(x/23+z/9)*math.Cos(y/31) + 0.3*math.Sin((x+2*y)/11+z/5) + noise*random.NormFloat64())
	}
	return raw.Bytes(field)
}

// Mixture returns stretches of noise, zeros, one byte, a ramp, few values, and repeats from near and far.
func Mixture(size int) []byte {
	random := rand.New(rand.NewPCG(3, uint64(size)))
	data := make([]byte, 0, size)
	for len(data) < size {
		kind, back := random.IntN(7), 1+random.IntN(len(data)+1)
		for range min(1+random.IntN(1+size/6), size-len(data)) {
			b := [...]byte{byte(random.Uint32()), 0, 0xfe, byte(len(data) / 8), byte(random.IntN(5)), 1, 2}[kind]
			if kind >= 5 && back <= len(data) {
				b = data[len(data)-back]
			}
			data = append(data, b)
		}
	}
	return data
}
