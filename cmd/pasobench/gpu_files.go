package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
)

const (
	// stepCells is 1 GiB.
	stepCells = 1 << 28
	// stepShift is how much further into the sample each step starts, so that no two are alike.
	stepShift = 1 << 10

	fileSteps, fileRuns = 3, 3
)

// gpuSteps is the cells of some steps, on the host and the device.
type gpuSteps struct {
	count    int
	host     []float32
	onDevice floats
}

func (c card) steps(count int) (s gpuSteps, err error) {
	s.count = count
	s.host, s.onDevice, err = c.sample(stepCells + count*stepShift)
	return s, err
}

func (s gpuSteps) hostStep(step int) []float32 { return s.host[step*stepShift:][:stepCells] }

func (s gpuSteps) deviceStep(step int) floats {
	return s.onDevice.Slice(step*stepShift, step*stepShift+stepCells)
}

// put writes every step from the device.
func (s gpuSteps) put(ctx context.Context, declared *engine.IO, path string) error {
	u, err := engine.DefineVariable[float32](declared, "u", engine.Shape(stepCells))
	if err != nil {
		return err
	}
	w, err := declared.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	for step := 0; step < s.count && err == nil; step++ {
		err = errors.Join(w.BeginStep(ctx), u.PutBuffer(w, s.deviceStep(step)), w.EndStep(ctx))
	}
	return errors.Join(err, w.Close(ctx))
}

// eachStep calls take in every step of what put wrote.
func (s gpuSteps) eachStep(ctx context.Context, r *engine.Engine, take func(step int, u *engine.Variable[float32]) error) error {
	seen := 0
	for _, err := range r.Steps(ctx) {
		if err != nil {
			return err
		}
		u, err := engine.InquireVariable[float32](r, "u")
		if err == nil {
			err = take(seen, u)
		}
		if err != nil {
			return err
		}
		seen++
	}
	if seen != s.count {
		return fmt.Errorf("%d steps came, not %d", seen, s.count)
	}
	return nil
}

// fileRun is the memory and the path that the ways of writing and reading share.
type fileRun struct {
	gpuSteps
	path     string
	pageable []float32
	dst      floats
}

func (f fileRun) write(cells func(step int) ([]float32, error)) error {
	return withSteps(os.Create, f.path, f.count, func(file *os.File, step int) error {
		data, err := cells(step)
		if err != nil {
			return err
		}
		return writeRecord(file, data)
	})
}

func (f fileRun) writeHost() error {
	return f.write(func(step int) ([]float32, error) { return f.hostStep(step), nil })
}

func (f fileRun) copyThenWrite() error {
	return f.write(func(step int) ([]float32, error) {
		return f.pageable, memspace.Copy(nil, memspace.Wrap(f.pageable), f.deviceStep(step))
	})
}

func (f fileRun) readThenCopy() error {
	return withSteps(os.Open, f.path, f.count, func(file *os.File, step int) error {
		if err := readRecord(file, f.pageable, step*stepCells); err != nil {
			return err
		}
		return memspace.Copy(nil, f.dst, memspace.Wrap(f.pageable))
	})
}

func (f fileRun) get(ctx context.Context) error {
	r, err := engine.DeclareIO("pasobench").Open(ctx, f.path, engine.Read)
	if err != nil {
		return err
	}
	err = f.eachStep(ctx, r, func(_ int, u *engine.Variable[float32]) error { return u.GetBuffer(ctx, r, f.dst) })
	return errors.Join(err, r.Close(ctx))
}

// The ways of writing. Each but the first is read back.
const (
	wayBare = iota
	wayPageable
	wayOneFile
	waySpread
	ways
)

// fileTimes has the seconds of each run of each way.
type fileTimes struct{ write, read [ways][]float64 }

// round writes and reads once in each way.
func (f fileRun) round(ctx context.Context, spread int, times *fileTimes) error {
	get := func() error { return f.get(ctx) }
	for i, way := range [ways]struct{ write, read func() error }{
		wayBare:     {f.writeHost, nil},
		wayPageable: {f.copyThenWrite, f.readThenCopy},
		wayOneFile:  {func() error { return f.put(ctx, engine.DeclareIO("pasobench"), f.path) }, get},
		waySpread:   {func() error { return f.put(ctx, engine.DeclareIO("pasobench", engine.SpreadFiles(spread)), f.path) }, get},
	} {
		err := appendSeconds(&times.write[i], way.write)
		if err == nil && way.read != nil {
			// dst first gets other cells than those that the read must leave there.
			err = errors.Join(
				memspace.Copy(nil, f.dst, f.deviceStep(f.count)),
				appendSeconds(&times.read[i], way.read),
				checkCells(f.dst, f.hostStep(f.count-1), f.pageable))
		}
		if err := errors.Join(err, os.RemoveAll(f.path), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func appendSeconds(seconds *[]float64, f func() error) error {
	began := time.Now()
	err := f()
	*seconds = append(*seconds, time.Since(began).Seconds())
	return err
}

func (c card) fileTable(ctx context.Context, dir string) (text string, err error) {
	f := fileRun{path: filepath.Join(dir, "run.bp"), pageable: touched[float32](stepCells)}
	defer func() { err = errors.Join(err, f.onDevice.Free(), f.dst.Free()) }()
	if f.gpuSteps, err = c.steps(fileSteps); err != nil {
		return "", err
	}
	if f.dst, err = memspace.New[float32](c.device, stepCells); err != nil {
		return "", err
	}
	var times fileTimes
	warmUp := f
	warmUp.count = 1
	err = warmUp.round(ctx, c.spread, new(fileTimes))
	for run := 0; run < fileRuns && err == nil; run++ {
		err = f.round(ctx, c.spread, &times)
	}
	if err != nil {
		return "", err
	}
	return times.table(c.spread), nil
}

func (t fileTimes) table(spread int) string {
	line := func(what string, paso []float64, baseline string, other []float64) string {
		ours, theirs := gigabytesPerSecond(fileSteps*stepCells, median(paso)), gigabytesPerSecond(fileSteps*stepCells, median(other))
		return fmt.Sprintf("| %s | %.2f | %s | %.2f | %.2fx |\n", what, ours, baseline, theirs, ours/theirs)
	}
	const copyThenWrite, readThenCopy = "Copy to pageable memory, then write", "Read into pageable memory, then copy"
	return "\n## Files\n\n| Device buffer | paso, GB/s | Baseline | Baseline, GB/s | Ratio |\n" + tableRule(5) +
		line("Put to one data file", t.write[wayOneFile], "Bare write of host memory", t.write[wayBare]) +
		line(fmt.Sprintf("Put with SpreadFiles(%d)", spread), t.write[waySpread], copyThenWrite, t.write[wayPageable]) +
		line("Get from one data file", t.read[wayOneFile], readThenCopy, t.read[wayPageable]) +
		line(fmt.Sprintf("Get from %d data files", spread), t.read[waySpread], readThenCopy, t.read[wayPageable]) +
		fmt.Sprintf("\n%d steps of 1 GiB from Open to Close, through the page cache with no sync: the median of %d runs, after one step to warm up. ", fileSteps, fileRuns) +
		"paso keeps checksums and min/max. The baselines use one thread, and reuse memory that has been touched.\n"
}
