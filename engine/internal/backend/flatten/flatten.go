// Package flatten shows all the steps of a dataset as one, as ADIOS2 does for
// a writer that set FlattenSteps.
package flatten

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

type archive struct {
	backend.Archive
	merged func() (backend.Step, error)
	end    error // what Next returns once the writer's steps have ended
}

// New returns the view of inner. At has the steps that are there, and Next waits for the last.
func New(inner backend.Archive) backend.Archive {
	return &archive{Archive: inner, merged: mergeOnce(inner)}
}

func mergeOnce(inner backend.Archive) func() (backend.Step, error) {
	return sync.OnceValues(func() (backend.Step, error) { return merge(inner) })
}

func (a *archive) Len() int                     { return min(a.Archive.Len(), 1) }
func (a *archive) At(int) (backend.Step, error) { return a.merged() }

func (a *archive) Has(_ int, name string) (bool, error) {
	s, err := a.merged()
	return err == nil && s.Has(name), err
}

func (a *archive) Next(ctx context.Context) (int, backend.Step, error) {
	if a.end != nil {
		return a.Len(), nil, a.end
	}
	for a.end == nil {
		switch _, _, err := a.Archive.Next(ctx); {
		case errors.Is(err, errs.ErrEndOfStream), errors.Is(err, errs.ErrWriterDied):
			a.end, a.merged = err, mergeOnce(a.Archive)
		case err != nil && !errors.Is(err, errs.ErrDamaged): // damage shows again below
			return 0, nil, err
		}
	}
	if err := a.Damage(); err != nil {
		return 0, nil, err
	}
	if a.Len() == 0 {
		return 0, nil, a.end
	}
	s, err := a.merged()
	return 0, s, err
}

func (a *archive) Changes(int) ([]variable.Attribute, error) {
	var all []variable.Attribute
	for n := range a.Archive.Len() {
		changes, err := a.Archive.Changes(n)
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

func merge(inner backend.Archive) (backend.Step, error) {
	s, seen := new(step), map[string]bool{}
	for n := range inner.Len() {
		part, err := inner.At(n)
		if err != nil {
			return nil, fmt.Errorf("stored step %d: %w", n, err)
		}
		s.parts = append(s.parts, part)
		for _, name := range part.Names() {
			if !seen[name] {
				seen[name], s.names = true, append(s.names, name)
			}
		}
	}
	sort.Strings(s.names)
	return s, nil
}

func (s *step) Names() []string { return s.names }

func (s *step) Has(name string) bool {
	_, found := slices.BinarySearch(s.names, name)
	return found
}

func (s *step) Checked() bool {
	return !slices.ContainsFunc(s.parts, func(part backend.Step) bool { return !part.Checked() })
}

func (s *step) Variable(name string, into *backend.Variable) (bool, error) {
	*into = backend.Variable{}
	for n, part := range s.parts {
		var v backend.Variable
		found, err := part.Variable(name, &v)
		if found && err == nil {
			err = add(into, &v, n)
		}
		if err != nil {
			return false, fmt.Errorf("stored step %d: %w", n, err)
		}
	}
	return len(into.Blocks) > 0, nil
}

func add(all, v *backend.Variable, part int) error {
	if len(all.Blocks) > 0 && (v.Type != all.Type || v.Kind != all.Kind || v.ElementSize() != all.ElementSize() || len(v.Shape) != len(all.Shape)) {
		return errs.Unsupported("the variable changes its type or kind, so the steps cannot be shown as one")
	}
	before := 0
	if v.Kind == variable.JoinedArray && len(all.Blocks) > 0 {
		before = all.Shape[all.JoinedAxis]
		v.Shape[v.JoinedAxis] += before
	}
	for _, block := range v.Blocks {
		if block.Part = part; before > 0 {
			block.Box.Start[v.JoinedAxis] += before
		}
		all.Blocks = append(all.Blocks, block)
	}
	all.Info = v.Info
	return nil
}

func (s *step) Vouches(block *backend.Block) bool { return backend.Vouched(s.parts[block.Part], block) }

func (s *step) Stored(block *backend.Block) error { return s.parts[block.Part].Stored(block) }

func (s *step) Read(ctx context.Context, block *backend.Block, want backend.Stretch) ([]byte, error) {
	return s.parts[block.Part].Read(ctx, block, want)
}
