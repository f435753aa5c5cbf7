package stepfilter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

type archive struct {
	backend.Archive
	selection Selection
	// stored has the numbers of the selected steps among the first `known`.
	stored []int
	known  int
	due    int // the stored step that Next comes to next
	// series is the inner archive's, or nil, and members has its members with only their selected steps.
	series  backend.Series
	members backend.Members
}

// New returns the view of inner.
func New(inner backend.Archive, selection Selection) backend.Archive {
	a := &archive{Archive: inner, selection: selection, series: inner.Traits().Series}
	a.catchUp()
	return a
}

// catchUp follows the dataset as it grows, or is cut back.
func (a *archive) catchUp() {
	a.known = min(a.known, a.Archive.Len())
	a.stored = a.stored[:a.countBefore(a.known)]
	for ; a.known < a.Archive.Len(); a.known++ {
		if a.selection.has(a.known) {
			a.stored = append(a.stored, a.known)
		}
	}
	if a.series != nil {
		a.catchUpWithMembers()
	}
}

// catchUpWithMembers relies on this: only the last member that is known can grow.
func (a *archive) catchUpWithMembers() {
	a.members = a.members[:max(len(a.members)-1, 0)]
	for _, m := range a.series.Members()[len(a.members):] {
		end := a.countBefore(m.FirstStep + m.Steps)
		m.FirstStep = a.countBefore(m.FirstStep)
		m.Steps = end - m.FirstStep
		a.members = append(a.members, m)
	}
}

func (a *archive) Members() backend.Members { return a.members }

// countBefore returns how many selected steps come before a stored one.
func (a *archive) countBefore(stored int) int {
	n, _ := slices.BinarySearch(a.stored, stored)
	return n
}

func inStoredStep(n int, err error) error {
	if !errors.Is(err, errs.ErrDamaged) {
		return err
	}
	return fmt.Errorf("stored step %d: %w", n, err)
}

func (a *archive) Len() int { return len(a.stored) }

func (a *archive) At(ctx context.Context, n int) (backend.Step, error) {
	step, err := a.Archive.At(ctx, a.stored[n])
	return step, inStoredStep(a.stored[n], err)
}

func (a *archive) Names(ctx context.Context, n int) ([]string, error) {
	names, err := a.Archive.Names(ctx, a.stored[n])
	return names, inStoredStep(a.stored[n], err)
}

func (a *archive) Traits() backend.SourceTraits {
	traits := a.Archive.Traits()
	traits.Archive = a
	if a.series != nil {
		traits.Series = a
	}
	return traits
}

// Next does not wait for a writer once the last selected step has come.
func (a *archive) Next(ctx context.Context) (int, backend.Step, error) {
	for !a.selection.endsBefore(a.due) {
		n, step, err := a.Archive.Next(ctx)
		a.catchUp()
		advanced := err == nil || errors.Is(err, errs.ErrDamaged) && n < a.known
		if advanced {
			a.due = n + 1
		} else if errors.Is(err, errs.ErrRewound) {
			a.due = n
		}
		if !advanced || a.selection.has(n) {
			return a.countBefore(n), step, inStoredStep(n, err)
		}
		if err == nil {
			if err := a.Release(ctx); err != nil {
				return a.countBefore(n), nil, err
			}
		}
	}
	return a.Len(), nil, errs.ErrEndOfStream
}

// Changes includes those of the steps left out before n.
func (a *archive) Changes(ctx context.Context, n int) ([]variable.Attribute, error) {
	var all []variable.Attribute
	from := backend.MemberStart(a.series, a.stored[n])
	if n > 0 {
		from = max(from, a.stored[n-1]+1)
	}
	for stored := from; stored <= a.stored[n]; stored++ {
		changes, err := a.Archive.Changes(ctx, stored)
		if err != nil {
			return nil, inStoredStep(stored, err)
		}
		all = append(all, changes...)
	}
	return all, nil
}
