package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/paso/paso/internal/system/cxx"
)

//go:embed peer
var peerSource embed.FS

// fewestRuns is the least whose median is worth reporting.
const fewestRuns = 5

type compareOptions struct {
	prefix, dir string
	runs, ranks int
	bp4         bool
	zfp         float64
}

// The sides of a comparison, in the order in which they take turns.
const (
	adios2Side = iota
	pasoSide
	bareSide
	sides
)

// A sample is what one run measured. Its memory is that of the largest process.
type sample struct {
	seconds, check float64
	memory         int
}

// A comparison runs each sample in a process of its own, so that none inherits
// a warm heap and each has its own peak of memory.
type comparison struct {
	launcher []string
	commands [sides][]string
	outputs  [sides]string
	// bp4 has ADIOS2 write that format, and both libraries read what it wrote.
	bp4 bool
	// zfp is the accuracy of the bulk array, or 0 if it is not compressed.
	zfp float64
	// written names the workload whose outputs are on disk.
	written string
}

func compare(ctx context.Context, o compareOptions, dir string, names []string, progress io.Writer) (rows []row, err error) {
	chosen, err := o.choose(names)
	if err != nil {
		return nil, err
	}
	c, err := newComparison(ctx, o.prefix, dir, o.ranks)
	if err != nil {
		return nil, err
	}
	c.bp4 = o.bp4
	c.zfp = o.zfp
	if c.bp4 {
		c.outputs[pasoSide] = c.outputs[adios2Side]
	}
	for _, w := range chosen {
		_, _ = fmt.Fprintln(progress, w.name)
		if err := c.crossCheck(ctx, w); err != nil {
			return nil, err
		}
		r, err := c.measure(ctx, w, o.runs)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// choose checks the options and returns the named workloads, or all.
func (o compareOptions) choose(names []string) ([]workload, error) {
	if o.prefix == "" {
		return nil, errNoPrefix
	}
	if o.runs < fewestRuns {
		return nil, fmt.Errorf("--runs is %d, and must be at least %d", o.runs, fewestRuns)
	}
	if len(names) == 0 {
		names = workloadNames()
		if o.ranks > 1 {
			names = parallelWorkloads
		}
		if o.bp4 {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return workload{name: name}.writes() })
		}
	}
	var chosen []workload
	for _, name := range names {
		w, err := findWorkload(name)
		if err == nil {
			w, err = w.onRanks(o.ranks)
		}
		if err == nil && o.bp4 && w.writes() {
			err = fmt.Errorf("--bp4 is for workloads that read, and %s writes", name)
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, w)
	}
	return chosen, nil
}

func newComparison(ctx context.Context, prefix, dir string, ranks int) (*comparison, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	peer, err := cxx.Build(ctx, prefix, peerSource, "peer/adios2_peer.cpp", "-O2")
	if err != nil {
		return nil, err
	}
	return &comparison{
		launcher: launcher(prefix, ranks),
		commands: [sides][]string{{peer}, {self, "run"}, {self, "bare"}},
		outputs:  [sides]string{filepath.Join(dir, "adios2.bp"), filepath.Join(dir, "paso.bp"), filepath.Join(dir, "bare")},
	}, nil
}

// crossCheck has each library read both libraries' output, outside the clock,
// and demands one CHECK. It leaves every side's output on disk.
func (c *comparison) crossCheck(ctx context.Context, w workload) error {
	writer, reader := w.partner, w.name
	if w.writes() {
		writer, reader = reader, writer
	}
	if err := c.write(ctx, writer); err != nil {
		return err
	}
	var checks []float64
	for _, side := range []int{adios2Side, pasoSide} {
		for _, path := range []string{c.outputs[adios2Side], c.outputs[pasoSide]} {
			s, err := c.sample(ctx, side, reader, path)
			if err != nil {
				return err
			}
			checks = append(checks, s.check)
		}
	}
	if !checksAgree(checks, c.slack()) {
		return fmt.Errorf("%s after %s: CHECK is %v when ADIOS2 reads its own output and paso's, but %v when paso does",
			reader, writer, checks[:2], checks[2:])
	}
	return nil
}

// checksAgree allows for the last printed digit: Go's sine is not quite C's.
func checksAgree(checks []float64, slack float64) bool {
	return slices.Max(checks)-slices.Min(checks) <= 2e-9*math.Abs(checks[0])+slack
}

// slack is how far ZFP may move two checks apart.
func (c *comparison) slack() float64 { return 2 * bulkSteps * c.zfp }

// write makes sure that every side's output of a workload is on disk.
func (c *comparison) write(ctx context.Context, name string) error {
	if c.written == name {
		return nil
	}
	if err := c.remove(); err != nil {
		return err
	}
	for side, path := range c.outputs {
		if c.bp4 && side == pasoSide {
			continue
		}
		if _, err := c.sample(ctx, side, name, path); err != nil {
			return err
		}
	}
	c.written = name
	return nil
}

// remove deletes every side's output, so that no writer waits for the dirty
// pages of another.
func (c *comparison) remove() (err error) {
	c.written = ""
	for _, path := range c.outputs {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// measure lets the sides take turns, so that a drift in the machine's speed
// touches all alike.
func (c *comparison) measure(ctx context.Context, w workload, runs int) (row, error) {
	r := row{workload: w}
	var checks []float64
	for range runs {
		for side, path := range c.outputs {
			if w.writes() {
				if err := c.remove(); err != nil {
					return r, err
				}
			}
			s, err := c.sample(ctx, side, w.name, path)
			if err != nil {
				return r, err
			}
			r.samples[side] = append(r.samples[side], s)
			checks = append(checks, s.check)
		}
	}
	if !checksAgree(checks, c.slack()) {
		return r, fmt.Errorf("%s: CHECK differs between runs (ADIOS2, paso and bare in turn): %v", w.name, checks)
	}
	return r, nil
}

func (c *comparison) sample(ctx context.Context, side int, name, path string) (sample, error) {
	var settings []string
	if c.bp4 && side == adios2Side {
		settings = []string{"Engine=BP4"}
	}
	if c.zfp > 0 && side != bareSide {
		settings = append(settings, fmt.Sprint("ZFP=", c.zfp))
	}
	return runOnce(ctx, slices.Concat(c.launcher, c.commands[side]), name, path, settings...)
}

// runOnce runs a workload in a new process.
func runOnce(ctx context.Context, program []string, name, path string, settings ...string) (sample, error) {
	return runSample(ctx, slices.Concat(program, []string{name, path}, settings), name+" %g %g")
}

// runSample runs a command that prints its seconds and its CHECK in the given format.
func runSample(ctx context.Context, args []string, format string) (s sample, err error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Env = cxx.Loopback()
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return s, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	if _, err := fmt.Sscanf(string(output), format, &s.seconds, &s.check); err != nil {
		return s, fmt.Errorf("%s printed %q: %w", cmd, output, err)
	}
	s.memory, err = peakMemory(cmd.ProcessState)
	return s, err
}
