package engine_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

const streamRole = "PASO_TEST_STREAM"

// streamPause is how long a process stays stopped: well over the least PeerTimeout.
const streamPause = 2500 * time.Millisecond

// TestStreamChild is the other process of the tests in this file. It stops at each line that it prints, until it is given one.
func TestStreamChild(t *testing.T) {
	words := strings.Split(os.Getenv(streamRole), "\n")
	if len(words) < 3 {
		return
	}
	role, p, name, parameters, in := words[0], streamPath(words[1]), words[2], words[3:], bufio.NewScanner(os.Stdin)
	say := func(line string) { fmt.Println(line); in.Scan() }
	if role == "writer" {
		w := p.writer(t, name, parameters...)
		say("open")
		w.steps(3)
		require.NoError(t, errors.Join(w.BeginStep(w.ctx), w.put()))
		say("written")
		return
	}
	ctx, r := streamContext(t), apiOpen(t, p.io(t, parameters...), name, engine.Read)
	fmt.Println("open")
	for step, err := range r.Steps(ctx) {
		var view []float64
		if err == nil {
			view, err = apiInquire[float64](t, r, "u").View(ctx, r)
		}
		if err != nil {
			require.ErrorIs(t, err, engine.ErrWriterDied)
			say("lost")
			return
		}
		say(fmt.Sprint("step ", step))
		require.Equal(t, apiRamp(step, streamCells), view)
	}
	say("end")
}

type streamProcess struct {
	*exec.Cmd
	t   *testing.T
	in  func()
	out *bufio.Scanner
}

func (p streamPath) start(t *testing.T, role, name string, parameters ...string) streamProcess {
	child := exec.CommandContext(streamContext(t), os.Args[0], "-test.run=^TestStreamChild$")
	child.Env = append(os.Environ(), streamRole+"="+strings.Join(append([]string{role, string(p), name}, parameters...), "\n"))
	in, err := child.StdinPipe()
	require.NoError(t, err)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	c := streamProcess{child, t, func() { _, _ = fmt.Fprintln(in) }, bufio.NewScanner(out)}
	t.Cleanup(c.kill)
	require.Equal(t, "open", c.line())
	return c
}

func (c streamProcess) line() string {
	c.out.Scan()
	return c.out.Text()
}

func (c streamProcess) goOn() string {
	c.in()
	return c.line()
}

func (c streamProcess) kill() { _, _ = c.Process.Kill(), c.Wait() } // it may have ended already

// stop returns when the process has stopped.
func (c streamProcess) stop() {
	require.NoError(c.t, c.Process.Signal(syscall.SIGSTOP))
	require.NoError(c.t, apiSecond(syscall.Wait4(c.Process.Pid, nil, syscall.WUNTRACED, nil)))
}

func (c streamProcess) wake() { require.NoError(c.t, c.Process.Signal(syscall.SIGCONT)) }

func TestStreamWriterIsKilled(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		name, ctx := apiPath(t), streamContext(t)
		child := p.start(t, "writer", name)
		// No heartbeat can be what finds the death.
		r, behind := apiOpen(t, p.io(t, "PeerTimeoutSecs", "3600"), name, engine.Read), apiOpen(t, p.io(t), name, engine.Read)
		require.Equal(t, "written", child.goOn())
		apiRefused(t, apiSecond(p.io(t).Open(ctx, name, engine.Write)), engine.ErrLocked, "another writer")
		streamExpect(t, r, 0, 1, 2)
		require.NoError(t, behind.BeginStep(ctx))
		child.kill()
		for range 2 {
			err := r.BeginStepWithin(ctx, 2*time.Second)
			require.ErrorIs(t, err, engine.ErrWriterDied)
			require.NotErrorIs(t, err, engine.ErrEndOfStream)
			require.NotErrorIs(t, err, engine.ErrNotReady)
		}
		require.ErrorIs(t, apiSecond(apiInquire[float64](t, behind, "u").Read(ctx, behind)), engine.ErrWriterDied)

		require.FileExists(t, name+".sst")
		io, opened := p.io(t), make(chan error, 1)
		go func() {
			var err error
			r, err = io.Open(ctx, name, engine.Read)
			opened <- err
		}()
		_, err := p.io(t, "OpenTimeoutSecs", "0.2").Open(ctx, name, engine.Read)
		apiRefused(t, err, engine.ErrNotFound, "no writer after waiting")
		require.Empty(t, opened, "the stale contact file is waited out")
		w := p.writer(t, name)
		require.NoError(t, <-opened)
		w.steps(1)
		streamExpect(t, r, 0)
		require.NoError(t, errors.Join(r.Close(ctx), w.Close(ctx)))
	})
}

func TestStreamWriterIsStopped(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		name, ctx := apiPath(t), streamContext(t)
		child := p.start(t, "writer", name)
		idle := apiOpen(t, p.io(t, "PeerTimeoutSecs", "1"), name, engine.Read)
		busy := apiOpen(t, p.io(t, "PeerTimeoutSecs", "1"), name, engine.Read)
		require.Equal(t, "written", child.goOn())
		streamExpect(t, idle, 0, 1, 2)
		require.NoError(t, busy.BeginStep(ctx))
		child.stop()
		brief, cancel := context.WithTimeout(ctx, streamPause)
		defer cancel()
		require.ErrorIs(t, apiSecond(apiInquire[float64](t, busy, "u").View(brief, busy)), context.DeadlineExceeded)
		require.ErrorIs(t, idle.BeginStepWithin(ctx, 0), engine.ErrNotReady)
		child.wake()
		streamCheck(t, busy)
		require.NoError(t, busy.EndStep(ctx))
		streamExpect(t, busy, 1, 2)
	})
}

// Large attributes fill the reader's socket, so its window stays shut during the pause.
func TestStreamReaderIsStoppedAndLosesNothing(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "3", "PeerTimeoutSecs", "1")
		child := p.start(t, "reader", w.Name(), "PeerTimeoutSecs", "1")
		child.stop()
		for step := range 3 {
			require.NoError(t, engine.DefineAttributeArray(w.io, "large", apiRamp(step, 1<<19)))
			w.steps(1)
		}
		require.ErrorIs(t, w.BeginStepWithin(w.ctx, streamPause), engine.ErrNotReady)
		child.wake()
		require.Equal(t, "step 0", child.line())
		closed := w.closing()
		for _, want := range []string{"step 1", "step 2", "end"} {
			require.Equal(t, want, child.goOn())
		}
		closed()
		assert.Zero(t, w.Counters().Dropped)
	})
}

func TestStreamEndsFindThatAHostIsLost(t *testing.T) {
	t.Parallel()
	testenv.OnLoopback(t, func(t *testing.T) {
		var writers []*streamWriter
		var readers []*engine.Engine
		for _, p := range []streamPath{streamTCP, streamTLS} {
			w := p.writer(t, apiPath(t), "PeerTimeoutSecs", "1")
			r := w.reader("PeerTimeoutSecs", "1")
			w.steps(2)
			streamExpect(t, r, 0)
			require.NoError(t, r.BeginStep(w.ctx))
			writers = append(writers, w)
			readers = append(readers, r)
		}
		require.NoError(t, exec.Command("ip", "link", "set", "lo", "down").Run()) // in this test's own namespace
		for i, w := range writers {
			r := readers[i]
			assert.ErrorIs(t, apiSecond(apiInquire[float64](t, r, "u").Read(w.ctx, r)), engine.ErrWriterDied)
			require.NoError(t, r.EndStep(w.ctx))
			apiRefused(t, r.BeginStep(w.ctx), engine.ErrWriterDied, "host is lost")
			w.awaitReaders(0)
			assert.Equal(t, 1, w.Counters().Dropped)
		}
	})
}

func TestStreamReaderIsStoppedAndDropped(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "2", "ReaderTimeoutSecs", "0.5")
		child := p.start(t, "reader", w.Name())
		w.steps(1)
		require.Equal(t, "step 0", child.line())
		w.steps(1)
		require.Equal(t, "step 1", child.goOn())
		child.stop()
		w.steps(20)
		require.Empty(t, w.Counters().Readers)
		child.wake()
		// It checks its view of step 1, and step 2 if it has that memory.
		line := child.goOn()
		if line == "step 2" {
			line = child.goOn()
		}
		require.Equal(t, "lost", line)
	})
}

func streamMappings(t *testing.T) int {
	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	return strings.Count(string(maps), "memfd:paso")
}

func TestStreamOutlivesKilledReadersAndLeavesNothing(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
		name := apiPath(t)
		require.NoError(t, p.writer(t, name).Close(t.Context())) // starts the runtime's poller
		descriptors, mappings := diskDescriptors(), streamMappings(t)
		w := p.writer(t, name, "QueueLimit", "2", "QueueFullPolicy", "Discard")
		steady, kills, heap := w.reader(), 10, 0
		if p == streamShared {
			kills = 100
		}
		for i := range kills {
			child := p.start(t, "reader", name)
			step := w.CurrentStep()
			w.steps(3)
			require.Equal(t, fmt.Sprint("step ", step), child.line())
			streamExpect(t, steady, step, step+1)
			child.kill()
			w.awaitReaders(1)
			if w.awaitQueued(0); i == 5 {
				heap = diskHeap()
			}
		}
		assert.Less(t, diskHeap()-heap, 1<<20)
		assert.Less(t, diskDescriptors()-descriptors, 16)
		assert.Less(t, streamMappings(t)-mappings, 10)
		require.NoError(t, errors.Join(w.Close(w.ctx), steady.Close(w.ctx)))
		assert.LessOrEqual(t, diskDescriptors(), descriptors)
		assert.Equal(t, mappings, streamMappings(t))
		left, err := os.ReadDir(filepath.Dir(name))
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}
