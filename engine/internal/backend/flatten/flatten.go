// Package flatten shows all the steps of a dataset as one, as ADIOS2 does for
// a writer that set FlattenSteps.
package flatten

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

type archive struct {
	backend.Archive
	mutex  sync.Mutex
	merged *step // nil until it is asked for
	end    error // how the writer's steps have ended, once they have
	// isGiven is set once Next has returned the one step, or why it is lost.
	isGiven bool
}

// New returns the view of inner. At has the steps that are there, and Next waits for the last.
func New(inner backend.Archive) backend.Archive {
	return &archive{Archive: inner}
}

func (a *archive) Traits() backend.SourceTraits {
	traits := a.Archive.Traits()
	traits.Archive = a
	return traits
}

func (a *archive) Len() int { return min(a.Archive.Len(), 1) }

func (a *archive) At(ctx context.Context, _ int) (_ backend.Step, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.merged == nil {
		a.merged, err = merge(ctx, a.Archive)
	}
	if err != nil {
		return nil, err
	}
	return a.merged, nil
}

func (a *archive) Names(ctx context.Context, n int) ([]string, error) {
	s, err := a.At(ctx, n)
	if err != nil {
		return nil, err
	}
	return s.Names(), nil
}

func (a *archive) Next(ctx context.Context) (int, backend.Step, error) {
	if a.isGiven {
		return a.Len(), nil, a.end
	}
	for a.end == nil {
		_, _, err := a.Archive.Next(ctx)
		switch {
		case errors.Is(err, errs.ErrEndOfStream), errors.Is(err, errs.ErrWriterDied):
			a.end = err
			a.merged = nil
		case err != nil && !errors.Is(err, errs.ErrDamaged): // damage shows again below
			return 0, nil, err
		}
	}
	s, err := a.whole(ctx)
	// After any other error, such as a deadline, the caller may try again.
	a.isGiven = err == nil || errors.Is(err, errs.ErrDamaged) || errors.Is(err, errs.ErrRewound)
	return 0, s, err
}

// whole returns the one step of a dataset whose steps have ended.
func (a *archive) whole(ctx context.Context) (backend.Step, error) {
	if err := a.Damage(ctx); err != nil {
		return nil, err
	}
	if a.Len() == 0 {
		return nil, a.end
	}
	return a.At(ctx, 0)
}

func (a *archive) Changes(ctx context.Context, _ int) ([]variable.Attribute, error) {
	var all []variable.Attribute
	for n := range a.Archive.Len() {
		changes, err := a.Archive.Changes(ctx, n)
		if err != nil {
			return nil, fmt.Errorf("stored step %d: %w", n, err)
		}
		all = append(all, changes...)
	}
	return all, nil
}

// step has the blocks of all its parts, in order, and the shape of the last.
type step struct {
	parts []backend.Step
	names []string
}

func merge(ctx context.Context, inner backend.Archive) (*step, error) {
	s := new(step)
	names := map[string]bool{}
	for n := range inner.Len() {
		part, err := inner.At(ctx, n)
		if err != nil {
			return nil, fmt.Errorf("stored step %d: %w", n, err)
		}
		s.parts = append(s.parts, part)
		for _, name := range part.Names() {
			names[name] = true
		}
	}
	s.names = slices.Sorted(maps.Keys(names))
	return s, nil
}

func (s *step) Names() []string { return s.names }

func (s *step) Data(part int32) backend.Data { return s.parts[part].Data(0) }

func (s *step) MetadataSize() (size int) {
	for _, part := range s.parts {
		size += part.MetadataSize()
	}
	return size
}

func (s *step) Variable(ctx context.Context, name string, into *model.Variable) (bool, error) {
	into.Reset()
	var v model.Variable
	for n, part := range s.parts {
		found, err := part.Variable(ctx, name, &v)
		if found && err == nil {
			err = appendBlocks(into, &v, int32(n))
		}
		if err != nil {
			return false, fmt.Errorf("stored step %d: %w", n, err)
		}
	}
	return into.Len() > 0, nil
}

// appendBlocks adds those of v, which it changes, to all.
func appendBlocks(all, v *model.Variable, part int32) error {
	if all.Len() > 0 && v.Len() > 0 && definitionOf(all) != definitionOf(v) {
		return errs.Unsupported("the variable changes its type or kind, so the steps cannot be shown as one")
	}
	before := 0
	if v.Kind == variable.JoinedArray && all.Len() > 0 {
		before = all.Shape[all.JoinedAxis]
		v.Shape[v.JoinedAxis] += before
	}
	for i := range v.Len() {
		block := v.Block(i)
		block.Part = part
		if before > 0 {
			block.Box.Start[v.JoinedAxis] += before
		}
		all.Add(&block)
	}
	if v.Len() > 0 {
		all.SetInfo(&v.Info)
	}
	return nil
}

func definitionOf(v *model.Variable) model.Definition {
	return model.DefinitionOf(&v.Info, len(v.Boxes.At(0).Count), model.Form{})
}
