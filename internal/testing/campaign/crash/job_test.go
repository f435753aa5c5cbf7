package crash_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/operator"
)

// job is one run of a program that appends a random history to a dataset.
type job struct {
	Path         string
	Seed         uint64
	Ranks, Files int
	Steps, Cells int
	Async        bool
	Operator     operator.Operator
	Keep         int // steps of the dataset, or -1 for all
	SyncAfter    int // so many of its own steps; 0 for never
}

func (j job) history() history.History {
	return history.Generate(j.Seed, history.Options{Ranks: j.Ranks, Steps: j.Steps, Cells: j.Cells, Variables: 4, ForStock: true})
}

// progress is what a rank has been told so far, in steps of the whole dataset.
type progress struct {
	// Calls counts the stages that are over: Open, each step, and Close.
	Calls            int
	Finished, Synced int
}

// run is one rank's part. It stops at the first error, and calls tell before Open and after each stage.
func (j job) run(ctx context.Context, comm transport.Comm, tell func(progress)) error {
	h := j.history()
	io := play.NewIO(h, engine.Ranks(comm), engine.DataFiles(j.Files), engine.AsyncWrite(j.Async), engine.AppendAfterSteps(j.Keep))
	if err := play.Compress(io, h, j.Operator); err != nil {
		return err
	}
	var p progress
	tell(p)
	w, err := io.Open(ctx, j.Path, engine.Append)
	if err != nil {
		return err
	}
	advance := func() {
		p.Calls, p.Finished = p.Calls+1, max(p.Finished, w.NumSteps())
		tell(p)
	}
	advance()
	for step := 0; err == nil && step < j.Steps; step++ {
		if err = play.WriteStep(ctx, io, w, h, step, comm.Rank()); err == nil && !j.Async {
			p.Finished = w.CurrentStep()
		}
		if err == nil && step+1 == j.SyncAfter {
			if err = w.Sync(ctx); err == nil {
				p.Synced = w.CurrentStep()
			}
		}
		advance()
	}
	defer advance()
	if err != nil {
		return errors.Join(err, w.Abandon(ctx))
	}
	return w.Close(ctx)
}

// runHere runs all ranks in this process.
func (j job) runHere(ctx context.Context, tell func(progress)) error {
	return transport.Run(ctx, j.Ranks, func(ctx context.Context, comm transport.Comm) error { return j.run(ctx, comm, tell) })
}

// read goes through the steps. A reader that waits for a dead writer ends in ErrNotReady.
func read(ctx context.Context, path string) (history.History, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute) // many readers may share a busy core
	defer cancel()
	return play.Read(ctx, engine.DeclareIO("check"), path, engine.Read)
}

// survivors demands a sound dataset with the first steps of want, no fewer than least, and returns those.
func survivors(ctx context.Context, path string, want history.History, least int) (history.History, error) {
	got, err := read(ctx, path)
	if err != nil && !errors.Is(err, engine.ErrWriterDied) {
		return got, err
	}
	if n := len(got.Steps); n < least || n > len(want.Steps) {
		return got, fmt.Errorf("there are %d steps, but %d of %d were finished", n, least, len(want.Steps))
	}
	want = want.First(len(got.Steps))
	return want, errors.Join(want.Diff(got), play.Verify(ctx, engine.DeclareIO("check"), path))
}

// goOn demands that a job like j can append a step to a dataset that has kept, and returns all the steps.
func (j job) goOn(ctx context.Context, kept history.History, keep int) (history.History, error) {
	j.Seed, j.Steps, j.Keep, j.SyncAfter = ^j.Seed, 1, keep, 0
	if err := j.runHere(ctx, func(progress) {}); err != nil {
		return kept, fmt.Errorf("appending: %w", err)
	}
	want := kept.Then(j.history())
	got, err := read(ctx, j.Path)
	if err = errors.Join(err, want.Diff(got), play.Verify(ctx, engine.DeclareIO("check"), j.Path)); err != nil {
		err = fmt.Errorf("after appending: %w", err)
	}
	return want, err
}
