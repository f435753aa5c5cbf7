package series

import (
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/vfs"
)

// cursor is where Next is.
type cursor struct {
	due int
	// The rest is rank 0's. passed is how many members have been left, and checked for lost steps.
	passed int
	// isOver is set once the last member has been rewritten, so that there is no writer to follow.
	isOver bool
}

// Next takes the steps that a member has when it gets there, and follows the writer of the last one only.
// An earlier one that is unfinished is a piece of a run that was killed, and nothing may ever show that.
func (s *series) Next(ctx context.Context) (int, backend.Step, error) {
	if err := s.awaitStepTogether(ctx); err != nil {
		return s.due, nil, err
	}
	n := s.due
	found, err := s.At(s.forReading(ctx, s.counted.IndexOf(n)), n)
	err = s.team.Agree(context.WithoutCancel(ctx), "BeginStep", err)
	switch {
	case errors.Is(err, errs.ErrRewound): // the rest of the member went too
		gone := s.counted[s.counted.IndexOf(n)]
		s.due = gone.FirstStep + gone.Steps
		return s.due, nil, err
	case err == nil, errors.Is(err, errs.ErrDamaged):
		s.due++
	}
	return n, found, err
}

// forReading returns the context for what member i has already, since a timeout limits only the wait for a writer.
func (s *series) forReading(ctx context.Context, i int) context.Context {
	return backend.BeyondWaiting(ctx, s.members[i].isRemote())
}

func (s *series) awaitStepTogether(ctx context.Context) error {
	if s.team.Alone() {
		return s.awaitStep(ctx)
	}
	reply, err := s.team.Follow(ctx, "BeginStep", func([][]byte) ([]byte, error) {
		var w wire.Writer
		known := len(s.counted)
		w.Error(s.awaitStep(ctx))
		s.shareCounts(&w, known-1)
		return w, nil
	})
	if err != nil {
		return err
	}
	r := wire.NewReader(reply)
	err = r.Failure()
	if s.team.Rank() != 0 {
		last := len(s.counted) - 1
		before := s.counted[last]
		s.takeCounts(r)
		if s.counted[last] != before {
			s.pool.forget(ctx, s.members[last])
		}
	}
	return err
}

// awaitStep returns nil once the step that is due has been counted.
func (s *series) awaitStep(ctx context.Context) error {
	for s.due == s.Len() {
		i := len(s.counted) - 1
		about := s.counted[i].Dataset
		var err error
		switch {
		case s.isOver:
			return errs.ErrEndOfStream
		case s.isLast(i) && about.Unfinished:
			err = s.followWriter(ctx, i)
		case s.passed <= i:
			err = s.leave(s.forReading(ctx, i), i)
		case s.isLast(i):
			return errs.ErrEndOfStream
		default:
			err = s.countNext(s.forReading(ctx, i+1), i+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// countNext leaves member i to a later call if its server has failed.
func (s *series) countNext(ctx context.Context, i int) error {
	found := s.peek(ctx, i)
	if s.members[i].isOutOfReach(found.failure) {
		return found.failure
	}
	s.setCount(i, found)
	return nil
}

// leave returns an error if steps are missing at the end of member i. The steps themselves have reported all else.
func (s *series) leave(ctx context.Context, i int) (err error) {
	if s.members[i].needsCheck.Load() {
		err = s.damageOf(ctx, i)
	}
	if s.members[i].isOutOfReach(err) {
		return err
	}
	s.passed = i + 1
	if _, isOfStep := errors.AsType[*backend.StepError](err); isOfStep || !errors.Is(err, errs.ErrDamaged) {
		return nil
	}
	return err
}

// followWriter counts the last member again, and pauses if nothing has changed.
func (s *series) followWriter(ctx context.Context, i int) error {
	patient := s.forReading(ctx, i)
	m := s.members[i]
	before := s.counted[i]
	found := s.peek(patient, i)
	isSame := found.failure == nil && found.steps == before.Steps && found.about == before.Dataset
	switch {
	case isSame && found.about.WriterDied:
		return errs.In(m.name, errs.New(errs.ErrWriterDied, "the writer died without closing the dataset"))
	case m.isOutOfReach(found.failure):
		return found.failure
	case isSame:
		pause := lookAgainAfter
		if m.isRemote() {
			pause = askServerAgainAfter
		}
		if err := vfs.Sleep(ctx, pause); err != nil {
			return fmt.Errorf("waiting for the writer of %s: %w", m.name, err)
		}
		return nil
	}
	s.pool.forget(patient, m)
	err := s.use(patient, i, func(o *opened) error {
		s.setCount(i, count{steps: o.Len(), about: o.Dataset(), mark: m.mark})
		return nil
	})
	s.isOver = errors.Is(err, errs.ErrRewound) || errors.Is(err, errs.ErrDamaged)
	return err
}
