// Package fake is a back end in memory that counts what it is asked, for the tests of the packages above the seam.
package fake

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Archive is a backend.Archive, and a backend.Sink that adds to it.
type Archive struct {
	Steps []*Step
	// NextError is what the next call of Next fails with.
	NextError error
	// PutError is what every Put fails with.
	PutError error
	// Complete is what the sink was closed with.
	Complete bool

	// The calls so far.
	Loads, Decodes, Reads, ChangeReads atomic.Int64

	next int
	open *Step
}

// Step is a backend.Step and its backend.Data.
type Step struct {
	Changes []variable.Attribute
	// Damage is why the step cannot be read.
	Damage error
	// Size is what MetadataSize returns.
	Size int

	archive   *Archive
	variables map[string]*model.Variable
	bytes     []byte
}

// Add appends an empty step.
func (a *Archive) Add() *Step {
	a.Steps = append(a.Steps, a.newStep())
	return a.Steps[len(a.Steps)-1]
}

func (a *Archive) newStep() *Step { return &Step{archive: a, variables: map[string]*model.Variable{}} }

// Put adds a block with the given bytes.
func (s *Step) Put(info variable.Info, box selection.Box, bytes []byte) *Step {
	block := model.Block{Box: box, Place: model.Place{Location: len(s.bytes), Size: len(bytes)}}
	if info.Kind.IsValue() {
		block = model.Block{Place: model.Place{Location: model.NoData}, Value: bytes}
	}
	v := s.variables[info.Name]
	if v == nil {
		v = new(model.Variable)
		s.variables[info.Name] = v
	}
	v.SetInfo(&info)
	v.Add(&block)
	s.bytes = append(s.bytes, bytes...)
	return s
}

func (s *Step) Names() []string         { return slices.Sorted(maps.Keys(s.variables)) }
func (s *Step) MetadataSize() int       { return s.Size }
func (s *Step) Data(int32) backend.Data { return s }

func (s *Step) Variable(_ context.Context, name string, into *model.Variable) (bool, error) {
	s.archive.Decodes.Add(1)
	into.Reset()
	v := s.variables[name]
	if v == nil {
		return false, nil
	}
	into.SetInfo(&v.Info)
	for i := range v.Len() {
		into.Add(new(v.Block(i)))
	}
	return true, nil
}

func (s *Step) Traits() backend.DataTraits                { return backend.DataTraits{Neighbours: s} }
func (s *Step) Stored(context.Context, model.Place) error { return nil }

func (s *Step) Read(_ context.Context, block model.Place, want backend.Stretch) ([]byte, error) {
	s.archive.Reads.Add(1)
	return s.bytes[block.Location:][:block.Size][want.Offset:][:want.Size], nil
}

func (s *Step) ReadNeighbours(_ context.Context, blocks []model.Place, bytes [][]byte, _ []byte) error {
	s.archive.Reads.Add(1)
	for i, block := range blocks {
		bytes[i] = s.bytes[block.Location:][:block.Size]
	}
	return nil
}

func (a *Archive) Len() int                      { return len(a.Steps) }
func (a *Archive) Dataset() backend.Dataset      { return backend.Dataset{Format: "Fake"} }
func (a *Archive) Traits() backend.SourceTraits  { return backend.SourceTraits{Archive: a} }
func (a *Archive) Release(context.Context) error { return nil }
func (a *Archive) Close(context.Context) error   { return nil }
func (a *Archive) Damage(context.Context) error  { return nil }

func (a *Archive) At(_ context.Context, n int) (backend.Step, error) {
	a.Loads.Add(1)
	return a.Steps[n], a.Steps[n].Damage
}

func (a *Archive) Names(_ context.Context, n int) ([]string, error) {
	a.Loads.Add(1)
	if err := a.Steps[n].Damage; err != nil {
		return nil, err
	}
	return a.Steps[n].Names(), nil
}

func (a *Archive) Changes(_ context.Context, n int) ([]variable.Attribute, error) {
	a.ChangeReads.Add(1)
	return a.Steps[n].Changes, a.Steps[n].Damage
}

func (a *Archive) Next(ctx context.Context) (int, backend.Step, error) {
	n := a.next
	switch err := a.NextError; {
	case err != nil:
		a.NextError = nil
		return n, nil, err
	case n == a.Len():
		return n, nil, errs.ErrEndOfStream
	}
	a.next++
	step, err := a.At(ctx, n)
	return n, step, err
}

// Create is a backend.Creator.
func (a *Archive) Create(context.Context, backend.Request) (backend.Sink, error) { return sink{a}, nil }

type sink struct{ archive *Archive }

func (s sink) Step() int                       { return s.archive.Len() }
func (s sink) Traits() backend.SinkTraits      { return backend.SinkTraits{} }
func (s sink) Release() error                  { return nil }
func (s sink) Flush(context.Context) error     { return nil }
func (s sink) AbortStep(context.Context) error { return nil }
func (s sink) Sync(context.Context) error      { return nil }

func (s sink) BeginStep(context.Context) error {
	s.archive.open = s.archive.newStep()
	return nil
}

func (s sink) Put(put *backend.Put) error {
	bytes := slices.Clone(put.Block.Value)
	if put.Payload != nil {
		bytes = make([]byte, put.Block.Size)
		if err := put.Payload.MoveTo(bytes, 1); err != nil {
			return err
		}
	}
	s.archive.open.Put(*put.Info, put.Block.Box, bytes)
	return s.archive.PutError
}

func (s sink) EndStep(_ context.Context, changes []variable.Attribute) error {
	s.archive.open.Changes = changes
	s.archive.Steps = append(s.archive.Steps, s.archive.open)
	return nil
}

func (s sink) Close(_ context.Context, complete bool) error {
	s.archive.Complete = complete
	return nil
}
