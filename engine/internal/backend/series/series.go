package series

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// series is a backend.Archive and a backend.Series.
type series struct {
	team    *collective.Team
	opener  opener
	pool    *pool
	members []*member
	// counted describes the first of the members.
	counted backend.Members
	// summary describes all of those but the last, whose writer may yet finish.
	summary backend.Dataset
	cursor
}

type member struct {
	// name is the path as the user knows it, and place where it leads.
	name, place string
	// mark is changed only by whoever opens or counts the member.
	mark mark
	// failure is that of its count.
	failure error
	// needsCheck is set if Damage is to look into the member.
	needsCheck atomic.Bool
}

// isOutOfReach reports whether an error lies with the member's server or the way there, so that it may pass.
func (m *member) isOutOfReach(err error) bool {
	return err != nil && m.isRemote() && !disk.IsAboutBytes(err) && !errors.Is(err, errs.ErrRewound)
}

func (s *series) Members() backend.Members { return s.counted }

func (s *series) Traits() backend.SourceTraits {
	isLocal := func(m *member) bool { return !m.isRemote() }
	return backend.SourceTraits{Archive: s, Series: s, Remote: !slices.ContainsFunc(s.members, isLocal)}
}

func (s *series) Len() int {
	if len(s.counted) == 0 {
		return 0
	}
	last := &s.counted[len(s.counted)-1]
	return last.FirstStep + last.Steps
}

func (s *series) Dataset() backend.Dataset {
	return merge(s.summary, s.counted[len(s.counted)-1].Dataset)
}

// merge keeps the format of the first member that can be opened, and the flags of any.
func merge(earlier, later backend.Dataset) backend.Dataset {
	if earlier.Format == "" {
		return later
	}
	earlier.Flatten = earlier.Flatten || later.Flatten
	earlier.Unfinished = earlier.Unfinished || later.Unfinished
	earlier.WriterDied = earlier.WriterDied || later.WriterDied
	return earlier
}

// use calls do while member i is open. Its error names the member.
func (s *series) use(ctx context.Context, i int, do func(*opened) error) error {
	m := s.members[i]
	if m.failure != nil {
		return m.failure
	}
	o, err := s.pool.acquire(ctx, m, func() (archive backend.Archive, err error) {
		m.needsCheck.Store(true)
		archive, m.mark, err = s.opener.reopen(ctx, m.place, m.mark)
		return archive, err
	})
	if err != nil {
		return errs.In(m.name, err)
	}
	defer s.pool.release(o)
	return errs.In(m.name, do(o))
}

// locate returns the member that has step n, and the step's number in that.
func (s *series) locate(n int) (member, own int) {
	member = s.counted.IndexOf(n)
	return member, n - s.counted[member].FirstStep
}

func (s *series) At(ctx context.Context, n int) (backend.Step, error) {
	i, own := s.locate(n)
	found := &step{series: s, member: i, number: own}
	err := s.use(ctx, i, func(o *opened) (err error) {
		found.Step, err = o.At(ctx, own)
		found.latest.Store(&binding{opened: o, step: found.Step})
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (s *series) Names(ctx context.Context, n int) (names []string, err error) {
	i, own := s.locate(n)
	err = s.use(ctx, i, func(o *opened) (err error) {
		names, err = o.Names(ctx, own)
		return err
	})
	return names, err
}

func (s *series) Changes(ctx context.Context, n int) (changes []variable.Attribute, err error) {
	i, own := s.locate(n)
	err = s.use(ctx, i, func(o *opened) (err error) {
		changes, err = o.Changes(ctx, own)
		return err
	})
	return changes, err
}

// Damage looks into the members that have been opened, and those whose count has met with damage.
// So it costs no more than the reader has spent, and after a pass over all steps it misses nothing.
func (s *series) Damage(ctx context.Context) error {
	var all backend.MemberErrors
	for i := range s.counted {
		if !s.members[i].needsCheck.Load() {
			continue
		}
		switch err := s.damageOf(ctx, i); {
		case errors.Is(err, errs.ErrDamaged):
			all = append(all, err)
		case err != nil:
			return err
		}
	}
	if all == nil {
		return nil
	}
	return all
}

func (s *series) damageOf(ctx context.Context, i int) error {
	m := s.members[i]
	first := s.counted[i].FirstStep
	switch {
	case m.failure != nil:
		return &backend.StepError{Step: first, Err: m.failure}
	case !strings.HasPrefix(s.counted[i].Dataset.Format, "BP"):
		return nil // a lattice file is one step, which fails if it is damaged
	}
	err := s.use(ctx, i, func(o *opened) error { return o.Damage(ctx) })
	if ofStep, ok := errors.AsType[*backend.StepError](err); ok {
		own := min(ofStep.Step, max(s.counted[i].Steps-1, 0)) // they may be flattened
		return &backend.StepError{Step: first + own, Err: errs.In(m.name, ofStep.Err)}
	}
	return err
}

func (*series) Release(context.Context) error { return nil }

func (s *series) Close(ctx context.Context) error {
	s.pool.close(ctx)
	return nil
}
