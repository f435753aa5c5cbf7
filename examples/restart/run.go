package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/transport"
)

// The datasets in a run's folder.
const outputName, checkpointName = "output.bp", "checkpoint.bp"

var fieldNames = [2]string{"U", "V"}

// A simulation is one rank's solver and what it writes. The output and the
// checkpoint have the same variables, so one IO serves both.
type simulation struct {
	settings
	*solver
	comm   transport.Comm
	io     *engine.IO
	arrays [2]*engine.Variable[float64]
	// number is the output step that the fields belong to.
	number *engine.Variable[int64]
}

// simulate carries on from the checkpoint, if there is one. The first job of a
// run and all later ones are the same program with the same arguments.
func simulate(ctx context.Context, comm transport.Comm, o settings) (err error) {
	s := &simulation{settings: o, comm: comm, io: engine.DeclareIO("simulation", engine.Ranks(comm))}
	if s.solver, err = newSolver(ctx, comm, o.size); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.halo.Close()) }()
	if err := s.define(); err != nil {
		return err
	}
	done, err := s.restore(ctx)
	if err != nil {
		return err
	}
	// Steps that were written after the checkpoint will be computed again, so they are dropped.
	output, err := s.io.Open(ctx, filepath.Join(o.dir, outputName), engine.Append, engine.AppendAfterSteps(done))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, output.Abandon(ctx)) }()
	if output.NumSteps() != done {
		return fmt.Errorf("%s has %d steps, but the checkpoint comes after %d", output.Name(), output.NumSteps(), done)
	}
	s.say("ranks: %d, first step: %d", comm.Size(), done)

	for step := done; step < o.steps; step++ {
		if err := s.takeStep(ctx, output, step); err != nil {
			return err
		}
	}
	return output.Close(ctx)
}

func (s *simulation) define() (err error) {
	for f, name := range fieldNames {
		s.arrays[f], err = engine.DefineVariable[float64](s.io, name, engine.Shape(s.size, s.size), engine.Block(s.halo.Box()))
		if err != nil {
			return err
		}
		s.arrays[f].SetMemorySelection(s.halo.Memory())
	}
	s.number, err = engine.DefineVariable[int64](s.io, "step")
	return err
}

func (s *simulation) takeStep(ctx context.Context, output *engine.Engine, step int) error {
	if err := s.advance(ctx, s.iterations); err != nil {
		return err
	}
	if err := errors.Join(output.BeginStep(ctx), s.put(output, step)); err != nil {
		return err
	}
	if step == s.killAt {
		return s.die(ctx, output)
	}
	if err := output.EndStep(ctx); err != nil || (step+1)%s.every != 0 {
		return err
	}
	// Sync comes first. In the other order, a power cut could leave a checkpoint
	// that is ahead of the output, and the steps between would be missing for good.
	if err := output.Sync(ctx); err != nil {
		return err
	}
	return s.checkpoint(ctx, step)
}

func (s *simulation) put(w *engine.Engine, step int) error {
	err := errors.Join(s.arrays[0].PutDeferred(w, s.fields[0]), s.arrays[1].PutDeferred(w, s.fields[1]))
	if s.comm.Rank() == 0 {
		err = errors.Join(err, s.number.PutValue(w, int64(step)))
	}
	return err
}

// checkpoint leaves the old checkpoint in place until the new one is whole and on the disk.
func (s *simulation) checkpoint(ctx context.Context, step int) error {
	w, err := s.io.Open(ctx, filepath.Join(s.dir, checkpointName), engine.Replace)
	if err != nil {
		return err
	}
	// If any of these fails on any rank, Close replaces nothing.
	if err := errors.Join(w.BeginStep(ctx), s.put(w, step), w.EndStep(ctx), w.Close(ctx)); err != nil {
		return err
	}
	s.say("checkpoint after step %d", step)
	return nil
}

// restore fills the solver from the checkpoint, and returns how many output steps came before it.
func (s *simulation) restore(ctx context.Context) (done int, err error) {
	r, err := s.io.Open(ctx, filepath.Join(s.dir, checkpointName), engine.ReadRandomAccess)
	if errors.Is(err, engine.ErrNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	for f, name := range fieldNames {
		v, err := engine.InquireVariable[float64](r, name)
		if err != nil {
			return 0, err
		}
		if !slices.Equal(v.Shape(), s.arrays[f].Shape()) {
			return 0, fmt.Errorf("%s has shape %v, but --size is %d", r.Name(), v.Shape(), s.size)
		}
		// The box is this job's, however the checkpoint's writers had cut the array.
		if err := v.Get(ctx, r, s.fields[f], engine.In(s.halo.Box()), engine.InMemory(s.halo.Memory())); err != nil {
			return 0, err
		}
	}
	number, err := engine.InquireVariable[int64](r, "step")
	if err != nil {
		return 0, err
	}
	step, err := number.GetValue(ctx, r)
	return int(step) + 1, err
}

// die ends the job as a batch system does: with a signal that cannot be caught,
// at a moment when a step's data is in the files but the step has not ended.
func (s *simulation) die(ctx context.Context, output *engine.Engine) error {
	s.say("killed in the middle of step %d", s.killAt)
	if err := errors.Join(output.PerformDataWrite(ctx), transport.Barrier(ctx, s.comm)); err != nil {
		return err
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return err
	}
	return errors.Join(self.Kill(), errors.New("still alive"))
}

func (s *simulation) say(format string, args ...any) {
	if s.comm.Rank() == 0 {
		log.Printf(format, args...)
	}
}
