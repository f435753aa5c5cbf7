package scale

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience turns a job that would take hours into a failure.
const patience = 20 * time.Minute

const mib = 1 << 20

// cost is what a process took. The sizes are bytes, and only the library's jobs tell what they allocated.
type cost struct {
	read, allocated, peak int
	passes                map[place]int
	counters              string // the folder that passes came from
}

func (c cost) allPasses() (total int) {
	for _, times := range c.passes {
		total += times
	}
	return total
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

// measure runs a program of buildCounting, which must succeed. Each job is a
// process, so that it has counters and a peak memory of its own.
func measure(t *testing.T, words ...string) cost {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	counters := t.TempDir()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	// Buffers are per core, and a small job does not use those of a large machine.
	command.Env = append(os.Environ(), "GOMAXPROCS=2", "GOCOVERDIR="+counters)
	command.Stderr = &stderr
	before := bytesRead(t)
	require.NoError(t, command.Run(), "%s\n%.2000s", command, &stderr)
	read := bytesRead(t) - before
	allocated, _ := strconv.Atoi(stderr.String())
	return cost{
		read:      read,
		allocated: allocated,
		peak:      int(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10,
		passes:    readCounters(t, counters),
		counters:  counters,
	}
}
