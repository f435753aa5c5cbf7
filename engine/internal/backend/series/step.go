package series

import (
	"context"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
)

// step outlasts the opening of its member. Its metadata is in memory, and for its data the member is opened again.
type step struct {
	backend.Step
	series *series
	member int
	// number is the step's in its member.
	number int
	latest atomic.Pointer[binding]
}

// binding is a step as one opening of its member has it.
type binding struct {
	opened *opened
	step   backend.Step
}

func (s *step) Variable(ctx context.Context, name string, into *model.Variable) (bool, error) {
	found, err := s.Step.Variable(ctx, name, into)
	return found, errs.In(s.series.members[s.member].name, err)
}

func (s *step) Data(part int32) backend.Data { return data{s, part} }

// data is a backend.Data and its backend.Neighbours.
type data struct {
	step *step
	part int32
}

// Traits has no FirstPass, since one plan may read from many members.
func (d data) Traits() backend.DataTraits {
	traits := d.step.Step.Data(d.part).Traits()
	traits.FirstPass = nil
	if traits.Neighbours != nil {
		traits.Neighbours = d
	}
	if traits.Ranges != nil {
		traits.Ranges = d.step.latest.Load().step.Data(d.part).Traits().Ranges
	}
	return traits
}

// use calls do with the member's own data, while that is open.
func (d data) use(ctx context.Context, do func(backend.Data) error) error {
	s := d.step
	return s.series.use(ctx, s.member, func(o *opened) error {
		latest := s.latest.Load()
		if latest.opened != o {
			again, err := o.At(ctx, s.number)
			if err != nil {
				return err
			}
			latest = &binding{opened: o, step: again}
			s.latest.Store(latest)
		}
		return do(latest.step.Data(d.part))
	})
}

func (d data) Stored(ctx context.Context, block model.Place) error {
	return d.use(ctx, func(own backend.Data) error { return own.Stored(ctx, block) })
}

func (d data) Read(ctx context.Context, block model.Place, want backend.Stretch) (bytes []byte, err error) {
	err = d.use(ctx, func(own backend.Data) (err error) {
		bytes, err = own.Read(ctx, block, want)
		return err
	})
	return bytes, err
}

func (d data) ReadNeighbours(ctx context.Context, blocks []model.Place, bytes [][]byte, scratch []byte) error {
	return d.use(ctx, func(own backend.Data) error {
		return own.Traits().Neighbours.ReadNeighbours(ctx, blocks, bytes, scratch)
	})
}
