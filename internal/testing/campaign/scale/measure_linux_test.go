package scale

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Each job is a process, so that it has a peak memory of its own. This program
// is also the one that runs the library's jobs, if jobVariable names one.
const jobVariable = "PASO_TEST_JOB"

// patience turns a job that would take hours into a failure.
const patience = 5 * time.Minute

const mib = 1 << 20

func TestMain(m *testing.M) {
	name := os.Getenv(jobVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	n, err := strconv.Atoi(os.Args[2])
	check(err)
	libraryJobs[name](job{datasetNamed(os.Args[1]), n, os.Args[3]})
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Fprint(os.Stderr, stats.TotalAlloc)
}

// check ends a job that has failed.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// cost is what a process took. The sizes are bytes, and only the library's jobs tell what they allocated.
type cost struct {
	cpu                   time.Duration
	read, allocated, peak int
}

// bytesRead counts what this process has read, and the children that it has waited for.
func bytesRead(t *testing.T) (n int) {
	text, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip("the kernel does not count the bytes that a process reads:", err)
	}
	_, err = fmt.Sscanf(string(text), "rchar: %d", &n)
	require.NoError(t, err)
	return n
}

// measure runs a program, which must succeed.
func measure(t *testing.T, env []string, program string, args ...string) cost {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	// Buffers are per core, and a small job does not use those of a large machine.
	command.Env, command.Stderr = append(append(os.Environ(), "GOMAXPROCS=2"), env...), &stderr
	before := bytesRead(t)
	err := command.Run()
	require.NoError(t, err, "%s\n%.2000s", command, &stderr)
	state := command.ProcessState
	c := cost{cpu: state.UserTime() + state.SystemTime(), read: bytesRead(t) - before}
	c.peak = int(state.SysUsage().(*syscall.Rusage).Maxrss) << 10
	c.allocated, _ = strconv.Atoi(stderr.String())
	return c
}
