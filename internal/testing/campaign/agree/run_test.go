package agree_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// ending is how a run stops after its last good step.
type ending string

const (
	closes          ending = "Close"
	abandons        ending = "Abandon"
	abandonsInStep  ending = "Abandon in a step"
	closesInStep    ending = "Close in a step"
	closesCancelled ending = "Close after cancel"
	endsCancelled   ending = "EndStep after cancel, and Abandon"
	retypes         ending = "attribute of another type, and Abandon"
)

// runSettings is what a program may change from one run to the next.
type runSettings struct {
	Mode                                      engine.Mode
	Keep, Ranks, Files                        int
	Async, Statistics, Checksums, ColumnMajor bool
	Operator                                  string
	Ending                                    ending
}

// run is one program's writing of a dataset.
type run struct {
	runSettings
	// h has the steps that it stores.
	h history.History
	// falseStarts has, for each of those, the attempts before it that must leave no trace.
	falseStarts [][]falseStart
	// unfinished is the step in which it stops, if it does.
	unfinished history.History
	// endedAnyway is set if a rank's EndStep of that step succeeds, though its context has ended.
	endedAnyway *atomic.Bool
	// attribute is the one that it retypes, if it does.
	attribute variable.Attribute
}

// falseStart is a step that is aborted, or else spoiled by one rank's mistake.
type falseStart struct {
	step    history.History
	mistake play.Mistake
	culprit int
	stored  history.Variable
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// succeeds reports whether the run closes with no mistake behind it.
func (r run) succeeds() bool {
	for _, attempts := range r.falseStarts {
		for _, attempt := range attempts {
			if attempt.mistake != "" {
				return false
			}
		}
	}
	return r.Ending == closes
}

// write returns an error if a call fails that should not, or the reverse.
func (r run) write(ctx context.Context, path string, all history.History) error {
	return transport.Run(ctx, r.Ranks, func(ctx context.Context, comm transport.Comm) error {
		io := play.NewIO(r.h, engine.Ranks(comm), engine.DataFiles(r.Files), engine.AsyncWrite(r.Async),
			engine.Statistics(r.Statistics), engine.Checksums(r.Checksums), engine.AppendAfterSteps(r.Keep))
		if err := play.Compress(io, all, operator.Operator{Name: r.Operator}); err != nil {
			return err
		}
		jobCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		w, err := io.Open(jobCtx, path, r.Mode)
		if err != nil {
			return err
		}
		p := program{io: io, w: w, rank: comm.Rank()}
		if err = p.writeSteps(jobCtx, r); err == nil {
			err = p.end(jobCtx, cancel, r)
		}
		if err != nil {
			return errors.Join(err, w.Abandon(ctx))
		}
		// A rank that returned could end the job while another is still closing.
		return transport.Barrier(ctx, comm)
	})
}

// program is one rank of a run.
type program struct {
	io   *engine.IO
	w    *engine.Engine
	rank int
}

func (p program) writeSteps(ctx context.Context, r run) error {
	for step := range r.h.Steps {
		for _, attempt := range r.falseStarts[step] {
			if err := p.startFalsely(ctx, attempt); err != nil {
				return fmt.Errorf("before step %d, mistake %q of rank %d on %q: %w", step, attempt.mistake, attempt.culprit, attempt.stored.Name, err)
			}
		}
		if err := play.WriteStep(ctx, p.io, p.w, r.h, step, p.rank); err != nil {
			return err
		}
	}
	return nil
}

// open begins a step, and puts the only step of h in it.
func (p program) open(ctx context.Context, h history.History) error {
	if err := p.w.BeginStep(ctx); err != nil {
		return err
	}
	return play.PutStep(ctx, p.io, p.w, h, 0, p.rank)
}

func (p program) startFalsely(ctx context.Context, attempt falseStart) error {
	if err := p.open(ctx, attempt.step); err != nil {
		return err
	}
	if attempt.mistake == "" {
		return p.w.AbortStep(ctx)
	}
	if p.rank == attempt.culprit {
		_ = attempt.mistake.Make(p.io, p.w, attempt.step, attempt.stored) // a careless program goes on
	}
	return mustFail("EndStep", p.w.EndStep(ctx))
}

func (p program) end(ctx context.Context, cancel context.CancelFunc, r run) error {
	switch r.Ending {
	case closes:
		if r.Mode == engine.Replace && !r.succeeds() {
			return mustFail("Close", p.w.Close(ctx))
		}
		return p.w.Close(ctx)
	case closesCancelled:
		cancel()
		_ = p.w.Close(ctx) // whatever it says, the ended steps must be there
		return nil
	case closesInStep:
		return errors.Join(p.open(ctx, r.unfinished), mustFail("Close", p.w.Close(ctx)))
	case abandonsInStep:
		if err := p.open(ctx, r.unfinished); err != nil {
			return err
		}
	case endsCancelled:
		if err := p.open(ctx, r.unfinished); err != nil {
			return err
		}
		cancel()
		if p.w.EndStep(ctx) == nil {
			r.endedAnyway.Store(true)
		}
		_ = p.w.Abandon(ctx) // whatever it says, the ended steps must be there
		return nil
	case retypes:
		if err := p.retype(ctx, r); err != nil {
			return err
		}
	}
	return p.w.Abandon(ctx)
}

// retype has the last rank define an attribute with another type than the dataset has.
func (p program) retype(ctx context.Context, r run) error {
	if err := p.open(ctx, r.unfinished); err != nil {
		return err
	}
	if p.rank == r.Ranks-1 {
		// Only rank 0 defines attributes, so only a lone rank can find out at once.
		if err := play.DefineWithOtherType(p.io, r.attribute); err != nil && r.Ranks == 1 {
			return nil
		}
	}
	return mustFail("EndStep", p.w.EndStep(ctx))
}

func mustFail(call string, err error) error {
	if err == nil {
		return fmt.Errorf("%s succeeded", call)
	}
	return nil
}
