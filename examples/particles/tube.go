package main

import (
	"context"

	"github.com/paso/paso/transport"
)

// particles are those of one rank. Their positions in the tube are from 0 up to 1.
type particles struct {
	ids       []int64
	positions []float64
}

func (p *particles) add(id int64, position float64) {
	p.ids = append(p.ids, id)
	p.positions = append(p.positions, position)
}

// advance emits a step's new particles, and moves each at its own speed.
func (p *particles) advance(comm transport.Comm, step int) {
	const mostEmitted = 8
	if comm.Rank() == 0 {
		for i := range 1 + step*5%mostEmitted {
			p.add(int64(step*mostEmitted+i), 0)
		}
	}
	for i, id := range p.ids {
		p.positions[i] += float64(4+id%7) / 100
	}
}

// migrate hands each particle to the rank that owns its position. Beyond the tube none does.
func (p *particles) migrate(ctx context.Context, comm transport.Comm) error {
	isMine := func(position float64) bool { return int(position*float64(comm.Size())) == comm.Rank() }
	var staying, leaving particles
	for i, position := range p.positions {
		if isMine(position) {
			staying.add(p.ids[i], position)
		} else {
			leaving.add(p.ids[i], position)
		}
	}
	// Every rank sees all that leave. A large code would send them to its neighbours only.
	ids, err := transport.AllGather(ctx, comm, leaving.ids)
	if err != nil {
		return err
	}
	positions, err := transport.AllGather(ctx, comm, leaving.positions)
	if err != nil {
		return err
	}
	for rank := range positions {
		for i, position := range positions[rank] {
			if isMine(position) {
				staying.add(ids[rank][i], position)
			}
		}
	}
	*p = staying
	return nil
}
