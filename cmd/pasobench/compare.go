package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	// count replaces the Count of those workloads that take one, unless it is 0.
	count int
	// bp4 has ADIOS2 write that format, and both libraries read what it wrote.
	bp4 bool
	// cold has each timed read start with nothing of its input in the page cache.
	cold bool
	// zfp is the accuracy of the bulk array, or 0 if it is not compressed.
	zfp float64
}

// The sides of a comparison, in the order in which they take turns.
const (
	adios2Side = iota
	pasoSide
	bareSide
	sides
)

var sideNames = [...]string{"ADIOS2", "paso"}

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
	compareOptions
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
	c.compareOptions = o
	for _, w := range chosen {
		_, _ = fmt.Fprintln(progress, w.name)
		r, err := c.measure(ctx, w, o.runs)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// choose checks the options and returns the named workloads and groups, or all that suit the options.
func (o compareOptions) choose(names []string) ([]workload, error) {
	if o.prefix == "" {
		return nil, errNoPrefix
	}
	if o.runs < 1 {
		return nil, errors.New("--runs must be at least 1")
	}
	if _, err := slabRows(o.ranks); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{string(fileGroup), string(blockGroup), string(otherGroup)}
	}
	var chosen []workload
	for _, name := range names {
		if slices.Contains(groups, group(name)) {
			chosen = append(chosen, o.suitable(group(name))...)
			continue
		}
		w, err := findWorkload(name)
		if err == nil {
			w, err = o.adapt(w)
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, w)
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload of %v runs with these flags", names)
	}
	return chosen, nil
}

// suitable returns the workloads of a group that run with the options.
func (o compareOptions) suitable(g group) (members []workload) {
	for _, w := range workloads {
		if adapted, err := o.adapt(w); err == nil && w.group == g {
			members = append(members, adapted)
		}
	}
	return members
}

// adapt returns the workload as it runs with the options, or says why it does not.
func (o compareOptions) adapt(w workload) (workload, error) {
	switch {
	case (o.bp4 || o.cold) && w.writes():
		return w, fmt.Errorf("--bp4 and --cold are for workloads that read, and %s writes", w.name)
	case (o.bp4 || o.zfp > 0) && w.group != fileGroup:
		return w, fmt.Errorf("--bp4 and --zfp are for the file workloads, and %s is not one", w.name)
	case o.count != 0 && w.group == fileGroup:
		return w, fmt.Errorf("--count is not for the file workloads, and %s is one", w.name)
	}
	return w.onRanks(o.ranks)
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
		outputs:  outputsIn(dir),
	}, nil
}

func outputsIn(dir string) [sides]string {
	return [sides]string{filepath.Join(dir, "adios2.bp"), filepath.Join(dir, "paso.bp"), filepath.Join(dir, "third.bp")}
}

// sidesOf returns the sides that have a workload, and a command in this comparison.
func (c *comparison) sidesOf(w workload) []int {
	return slices.DeleteFunc(w.sides(), func(side int) bool { return c.commands[side] == nil })
}

// output returns the dataset that a side has of a writer: its own, unless only the other library writes it.
func (c *comparison) output(side int, writer workload) string {
	switch {
	case writer.pasoOnly:
		return c.outputs[pasoSide]
	case c.bp4 && side == pasoSide:
		return c.outputs[adios2Side]
	}
	return c.outputs[side]
}

// crossCheck has each library read the other's output, outside the clock, and
// demands one CHECK, which it returns. It leaves every side's output on disk.
func (c *comparison) crossCheck(ctx context.Context, writer, reader workload) (float64, error) {
	if err := c.write(ctx, writer); err != nil {
		return 0, err
	}
	ours, err := c.sample(ctx, pasoSide, reader, c.output(adios2Side, writer))
	if err != nil || reader.pasoOnly {
		return ours.check, err
	}
	theirs, err := c.sample(ctx, adios2Side, reader, c.output(pasoSide, writer))
	if err == nil && !checksAgree([]float64{ours.check, theirs.check}, c.slack()) {
		err = fmt.Errorf("%s after %s: CHECK is %v when paso reads ADIOS2's output, but %v when ADIOS2 reads paso's",
			reader.name, writer.name, ours.check, theirs.check)
	}
	return ours.check, err
}

// checksAgree allows for the last printed digit: Go's sine is not quite C's.
func checksAgree(checks []float64, slack float64) bool {
	return slices.Max(checks)-slices.Min(checks) <= 2e-9*math.Abs(checks[0])+slack
}

// slack is how far ZFP may move two checks apart.
func (c *comparison) slack() float64 { return 2 * bulkSteps * c.zfp }

// write makes sure that every side's output of a workload is on disk.
func (c *comparison) write(ctx context.Context, w workload) error {
	if c.written == w.name {
		return nil
	}
	if err := c.remove(); err != nil {
		return err
	}
	for _, side := range c.sidesOf(w) {
		if c.output(side, w) != c.outputs[side] {
			continue
		}
		if _, err := c.sample(ctx, side, w, c.outputs[side]); err != nil {
			return err
		}
	}
	c.written = w.name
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

// evict drops every file of a dataset from the page cache.
func evict(dataset string) error {
	return filepath.WalkDir(dataset, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return evictFile(path)
	})
}

// measure checks a workload, and then times it.
func (c *comparison) measure(ctx context.Context, w workload, runs int) (row, error) {
	partner, err := findWorkload(w.partner)
	if err != nil {
		return row{}, err
	}
	writer, reader := partner, w
	if w.writes() {
		writer, reader = w, partner
	}
	want, err := c.crossCheck(ctx, writer, reader)
	if err != nil {
		return row{}, err
	}
	return c.takeTurns(ctx, w, writer, want, runs)
}

// takeTurns times the sides in turn, so that a drift in the machine's speed touches all alike.
// All runs of a workload that reads get the writer's output, and must print the wanted CHECK.
func (c *comparison) takeTurns(ctx context.Context, w, writer workload, want float64, runs int) (row, error) {
	r := row{workload: w}
	for range runs {
		for _, side := range c.sidesOf(w) {
			path := c.output(side, writer)
			if err := c.prepare(w, path); err != nil {
				return r, err
			}
			s, err := c.sample(ctx, side, w, path)
			if err != nil {
				return r, err
			}
			if !w.writes() && !checksAgree([]float64{want, s.check}, c.slack()) {
				return r, fmt.Errorf("%s: CHECK is %v for %s, but was %v before the timed runs", w.name, s.check, c.commands[side], want)
			}
			r.samples[side] = append(r.samples[side], s)
		}
	}
	return r, nil
}

// prepare does what comes before each timed run.
func (c *comparison) prepare(w workload, path string) error {
	switch {
	case w.writes():
		return c.remove()
	case c.cold:
		return evict(path)
	}
	return nil
}

func (c *comparison) sample(ctx context.Context, side int, w workload, path string) (sample, error) {
	var settings []string
	if c.count != 0 && w.count != 0 {
		settings = append(settings, fmt.Sprint("Count=", c.count))
	}
	if c.bp4 && side == adios2Side {
		settings = append(settings, "Engine=BP4")
	}
	if c.zfp > 0 && side != bareSide {
		settings = append(settings, fmt.Sprint("ZFP=", c.zfp))
	}
	return runOnce(ctx, slices.Concat(c.launcher, c.commands[side]), w.name, path, settings...)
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
