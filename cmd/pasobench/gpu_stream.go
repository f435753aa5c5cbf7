package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
)

// The first steps of a stream allocate and pin its memory, so they are shown apart.
const firstSteps, steadySteps, streamQueue = 5, 40, 2

func declareGPUStream() (*engine.IO, error) {
	declared := engine.DeclareIO("pasobench", engine.NetworkInterface("127.0.0.1"), engine.QueueLimit(streamQueue), engine.OpenTimeout(streamPatience))
	return declared, declared.SetEngine("SST")
}

func (c card) writeStream(ctx context.Context, path string) error {
	declared, err := declareGPUStream()
	if err != nil {
		return err
	}
	s, err := c.steps(firstSteps + steadySteps)
	if err == nil {
		err = s.put(ctx, declared, path)
	}
	return errors.Join(err, s.onDevice.Free())
}

// A streamReader takes steps to the device if it has a buffer there, and else views them on the host.
type streamReader struct {
	gpuSteps
	dst floats
}

// take checks the last cell of a step.
func (s streamReader) take(ctx context.Context, r *engine.Engine, step int, u *engine.Variable[float32]) (view []float32, err error) {
	last := make([]float32, 1)
	if s.dst.Len() > 0 {
		if err = u.GetBuffer(ctx, r, s.dst); err != nil {
			return nil, err
		}
		return nil, checkCells(s.dst.Slice(stepCells-1, stepCells), s.hostStep(step)[stepCells-1:], last)
	}
	if view, err = u.View(ctx, r); err == nil && view[stepCells-1] != s.hostStep(step)[stepCells-1] {
		err = errWrongCells
	}
	return view, err
}

// read returns the seconds from Open's return to the first step's cells, and from each step's to the next's.
func (s streamReader) read(ctx context.Context, path string) (seconds []float64, err error) {
	declared, err := declareGPUStream()
	if err != nil {
		return nil, err
	}
	r, err := declared.Open(ctx, path, engine.Read)
	if err != nil {
		return nil, err
	}
	before := time.Now()
	err = s.eachStep(ctx, r, func(step int, u *engine.Variable[float32]) error {
		view, err := s.take(ctx, r, step, u)
		now := time.Now()
		seconds = append(seconds, now.Sub(before).Seconds())
		before = now
		switch {
		case err != nil || step < s.count-1:
			return err
		case view == nil:
			return checkCells(s.dst, s.hostStep(step), make([]float32, stepCells))
		case !slices.Equal(view, s.hostStep(step)):
			return errWrongCells
		}
		return nil
	})
	return seconds, errors.Join(err, r.Close(ctx))
}

// measure starts a writer, and is its reader.
func (s streamReader) measure(ctx context.Context, space, path string) ([]float64, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var seconds []float64
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if output, err := exec.CommandContext(ctx, self, "gpu", "--space", space, "--write-to", path).CombinedOutput(); err != nil {
			return fmt.Errorf("the writer: %w\n%s", err, output)
		}
		return nil
	})
	group.Go(func() (err error) {
		seconds, err = s.read(ctx, path)
		return err
	})
	err = group.Wait()
	return seconds, err
}

// pinnedRate returns the GB/s of a copy from the device to pinned memory.
func (c card) pinnedRate(ctx context.Context, src floats) (float64, error) {
	pinned, err := gpu.NewPinned[float32](c.device, src.Len())
	if err != nil {
		return 0, err
	}
	seconds, err := c.time(ctx, func() error { return memspace.Copy(c.stream, pinned, src) })
	return gigabytesPerSecond(src.Len(), seconds), errors.Join(err, pinned.Free())
}

func (c card) streamTable(ctx context.Context, dir string) (text string, err error) {
	s, err := c.steps(firstSteps + steadySteps)
	if err != nil {
		return "", err
	}
	dst, err := memspace.New[float32](c.device, stepCells)
	defer func() { err = errors.Join(err, s.onDevice.Free(), dst.Free()) }()
	if err != nil {
		return "", err
	}
	pinned, err := c.pinnedRate(ctx, s.deviceStep(0))
	if err != nil {
		return "", err
	}
	text = "\n## Streams\n\n| From a device buffer to | paso, GB/s | Pinned copy, GB/s | Ratio | First steps, ms |\n" + tableRule(5)
	for i, name := range []string{"A host reader (View)", "A device buffer (GetBuffer)"} {
		seconds, err := streamReader{s, []floats{{}, dst}[i]}.measure(ctx, c.space, filepath.Join(dir, fmt.Sprint("stream", i)))
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		text += streamLine(name, seconds, pinned)
	}
	return text + fmt.Sprintf("\nSteps of 1 GiB between two processes, with QueueLimit(%d), timed at the reader. The rate is that of the %d steps after the first %d. "+
		"The reader checks one cell of each step, and all of the last after the clock stops.\n", streamQueue, steadySteps, firstSteps), nil
}

// streamLine takes the mean of the steady steps, since a queue lets them come in bursts that would flatter a median.
func streamLine(name string, seconds []float64, pinned float64) string {
	first := ""
	total := 0.0
	for _, s := range seconds[:firstSteps] {
		first += fmt.Sprintf(" %.1f", 1000*s)
	}
	for _, s := range seconds[firstSteps:] {
		total += s
	}
	rate := gigabytesPerSecond(stepCells, total/float64(len(seconds)-firstSteps))
	return fmt.Sprintf("| %s | %.1f | %.1f | %.2fx |%s |\n", name, rate, pinned, rate/pinned, first)
}
