package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/machine/strided"
)

// joinFirstPasses does the jobs that can take a whole block from the pass that checks it, and leaves the others.
// Jobs for a device are left, so that only checked bytes reach it.
func (p *Plan) joinFirstPasses(ctx context.Context, data backend.FirstPass) error {
	left := p.jobs[:0]
	for _, j := range p.jobs {
		g := &p.gets[j.get]
		if j.copy.Size() == j.place.Size && g.target.Driver() == nil {
			joined, err := g.joinFirstPass(ctx, data, &j)
			if err != nil {
				return p.describe(&j, err)
			}
			if joined {
				continue
			}
		}
		left = append(left, j)
	}
	p.jobs = left
	return nil
}

func (g *get) joinFirstPass(ctx context.Context, data backend.FirstPass, j *job) (joined bool, err error) {
	unit := 1
	if g.codec != nil {
		unit = g.codec.Stored
	}
	return data.JoinFirstPass(ctx, j.place, unit, func(offset int, bytes []byte) error {
		return j.copy.Cut(offset, len(bytes), func(part strided.Copy) error {
			part.Src -= offset
			return g.deliver(&part, bytes)
		})
	})
}
