package series

import (
	"context"
	"errors"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/base/wire"
)

// count is what a peek at a member has found.
type count struct {
	steps int
	about backend.Dataset
	mark  mark
	// isSuspect is set if steps seem to be missing.
	isSuspect bool
	// failure is why the member cannot be opened. It then stands for one step, which has
	// that error. So no loss goes unseen, and with a file for each step the others keep their numbers.
	failure error
}

// peek counts the steps of member i.
func (s *series) peek(ctx context.Context, i int) count {
	found, err := s.opener.peek(ctx, s.members[i].place)
	switch {
	case errors.Is(err, disk.ErrNoHeader) && s.isLast(i): // its writer has just begun
		return count{about: backend.Dataset{Format: "BP5", Unfinished: true}}
	case err != nil:
		return count{steps: 1, failure: errs.In(s.members[i].name, err)}
	}
	return found
}

const (
	// remotePeeks is how many members on a server are counted at once.
	remotePeeks = 16
	// askServerAgainAfter is lookAgainAfter for such a member.
	askServerAgainAfter = 2 * time.Second
)

func (m *member) isRemote() bool { return urls.Scheme(m.place) != "" }

func (s *series) isLast(i int) bool { return i == len(s.members)-1 }

// countFirst counts the first n members. Of their failures, only damage can wait until a step is read.
func (s *series) countFirst(ctx context.Context, n, threads int) error {
	counts := make([]count, n)
	threads = min(threads, s.opener.mostOpen)
	if s.members[0].isRemote() {
		threads = remotePeeks
	}
	err := parallel.Do(n, threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok && ctx.Err() == nil; i, ok = tasks.Next() {
			counts[i] = s.peek(ctx, i)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	for i, found := range counts {
		if found.failure != nil && !errors.Is(found.failure, errs.ErrDamaged) {
			return found.failure
		}
		s.setCount(i, found)
	}
	return nil
}

// setCount is for the last member that has been counted, or the next.
func (s *series) setCount(i int, found count) {
	m := s.members[i]
	m.mark = found.mark
	m.failure = found.failure
	if found.isSuspect || found.failure != nil {
		m.needsCheck.Store(true)
	}
	if i > 0 {
		s.summary = merge(s.summary, s.counted[i-1].Dataset)
	}
	s.counted = s.counted[:i]
	s.counted = append(s.counted, backend.Member{Path: m.name, FirstStep: s.Len(), Steps: found.steps, Dataset: found.about})
}

// shareCounts appends the counts of the members from one on.
func (s *series) shareCounts(w *wire.Writer, from int) {
	w.Int(from)
	for i := from; i < len(s.counted); i++ {
		w.Int(s.counted[i].Steps)
		disk.EncodeAbout(w, s.counted[i].Dataset)
		w.Bool(s.members[i].mark.isOfPlainFile)
		w.Bytes(s.members[i].mark.bytes)
		w.Bool(s.members[i].needsCheck.Load())
		w.Error(s.members[i].failure)
	}
}

func (s *series) takeCounts(r *wire.Reader) {
	for i := r.Int(); r.More(); i++ {
		s.setCount(i, count{
			steps:     r.Int(),
			about:     disk.DecodeAbout(r),
			mark:      mark{isOfPlainFile: r.Bool(), bytes: r.Bytes()},
			isSuspect: r.Bool(),
			failure:   r.Failure(),
		})
	}
}
