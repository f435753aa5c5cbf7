// Package catalog is all that a reader remembers of a dataset: steps, which of them
// have each name, attributes, decoded variables with their block index, and decoded segments.
//
// Goroutines share a Catalog. Next must overlap no other call; one that Release or Close overlaps may fail.
// What can be read again is dropped when it takes more than MemoryLimit. A rewind drops everything.
package catalog

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
)

// Catalog answers questions about a source, and asks it as little as it can.
type Catalog struct {
	source  backend.Source
	archive backend.Archive // nil for a stream
	late    backend.LateChecks
	series  backend.Series
	open    atomic.Pointer[Step]
	number  int // of the step that was opened last

	memory *memory
}

// memory is what a rewind makes untrue.
type memory struct {
	cache      cache
	census     census
	attributes attributeLog
	habits     habits
}

// New returns the catalog of a source, which it takes over.
func New(source backend.Source) *Catalog {
	traits := source.Traits()
	c := &Catalog{source: source, archive: traits.Archive, late: traits.LateChecks, series: traits.Series, number: -1}
	c.reset()
	return c
}

func (c *Catalog) reset() { c.memory = &memory{cache: cache{limit: MemoryLimit}} }

// Source returns what the catalog reads.
func (c *Catalog) Source() backend.Source { return c.source }

// Len returns the number of steps that are known to exist.
func (c *Catalog) Len() int {
	if c.archive == nil {
		return c.number + 1
	}
	return c.archive.Len()
}

// Members returns those of a series, and otherwise nil. They must not be changed.
func (c *Catalog) Members() backend.Members {
	if c.series == nil {
		return nil
	}
	return c.series.Members()
}

// MemberStart returns the first step of the member of a series that has step n, and otherwise 0.
func (c *Catalog) MemberStart(n int) int { return backend.MemberStart(c.series, n) }

// Open returns the step that Next has opened, or nil after Release.
func (c *Catalog) Open() *Step { return c.open.Load() }

// Current returns the number of the step that was opened last, or -1.
func (c *Catalog) Current() int { return c.number }

// Next opens the next step. With an error, the number is that of the step that was due.
func (c *Catalog) Next(ctx context.Context) (int, error) {
	n, stored, err := c.source.Next(ctx)
	if errors.Is(err, errs.ErrRewound) {
		c.reset()
	}
	if err != nil {
		return n, errs.InStep(n, err)
	}
	if c.archive == nil { // the changes go with the step
		if err := c.memory.attributes.addStreamed(ctx, c.source, n); err != nil {
			return n, errors.Join(err, c.source.Release(ctx))
		}
	}
	c.memory.cache.forget(n) // a BP4 writer that flushes adds to its step
	c.open.Store(c.newStep(n, stored))
	c.number = n
	return n, nil
}

// Release ends the open step.
func (c *Catalog) Release(ctx context.Context) error {
	c.open.Store(nil)
	c.memory.cache.forgetSegments()
	return errs.InStep(c.number, c.source.Release(ctx))
}

// FinishChecks makes those that the source has put off, and no call has needed.
func (c *Catalog) FinishChecks(ctx context.Context) error {
	if c.late == nil {
		return nil
	}
	return c.late.Finish(ctx)
}

// Close closes the source.
func (c *Catalog) Close(ctx context.Context) error {
	c.open.Store(nil)
	return c.source.Close(ctx)
}

// Damage reports what is wrong with the dataset as a whole.
func (c *Catalog) Damage(ctx context.Context) error {
	if c.archive == nil {
		return nil
	}
	return c.archive.Damage(ctx)
}

// Step is one step, and its variables that were worth keeping.
type Step struct {
	backend.Step
	Number int

	focusing backend.FocusingStep // Step, if it is one
	cache    *cache
	catalog  *Catalog // nil for a lone step
	// isLarge is set if reading the metadata again would cost more than keeping it.
	isLarge bool

	mutex     sync.Mutex
	variables map[string]*Variable

	// These are the cache's.
	size   int
	cached bool
}

// largeMetadata is the least of a step that is large.
const largeMetadata = 4 << 10

func (c *Catalog) newStep(n int, stored backend.Step) *Step {
	size := stored.MetadataSize()
	focusing, _ := stored.(backend.FocusingStep)
	return &Step{Step: stored, Number: n, focusing: focusing, cache: &c.memory.cache, catalog: c, isLarge: size >= largeMetadata, size: size}
}

// LoneStep returns a step that is in no catalog, for a tool that tries out where its blocks may be.
func LoneStep(stored backend.Step) *Step {
	return &Step{Step: stored, cache: &cache{limit: MemoryLimit}}
}

// At returns step n.
func (c *Catalog) At(ctx context.Context, n int) (*Step, error) {
	if open := c.Open(); open != nil && n == open.Number {
		return open, nil
	}
	if err := c.checkKept(n, 1); err != nil {
		return nil, err
	}
	if step := c.memory.cache.step(n); step != nil {
		return step, nil
	}
	stored, err := c.archive.At(ctx, n)
	if err != nil {
		return nil, errs.InStep(n, err)
	}
	return c.memory.cache.addStep(c.newStep(n, stored)), nil
}

// CheckReadable returns nil if a step that was handed out earlier can still be read.
func (c *Catalog) CheckReadable(step *Step) error {
	if step.cache != &c.memory.cache { // its number may now be that of another run's step
		return errs.New(errs.ErrRewound, "a writer has dropped steps since this one was looked at")
	}
	return c.CheckSteps(step.Number, 1)
}

// CheckSteps returns nil if count steps from first on can be asked for.
func (c *Catalog) CheckSteps(first, count int) error {
	if c.Open() != nil && first == c.number && count == 1 {
		return nil
	}
	return c.checkKept(first, count)
}

func (c *Catalog) checkKept(first, count int) error {
	total := c.Len()
	switch {
	case c.archive == nil:
		return errs.New(errs.ErrOutOfRange, "step %d is not the open step, and a stream keeps no others", first)
	case first >= 0 && count >= 0 && count <= total-first:
		return nil
	case count < 0:
		return errs.New(errs.ErrOutOfRange, "a selection cannot have %d steps", count)
	case total == 0:
		return errs.New(errs.ErrOutOfRange, "step %d is out of range: the dataset has no steps", first)
	case first >= 0:
		first = max(first, total)
	}
	return errs.New(errs.ErrOutOfRange, "step %d is out of range: the dataset has steps 0 to %d", first, total-1)
}
