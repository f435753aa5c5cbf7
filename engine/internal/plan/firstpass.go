package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/machine/strided"
)

// joinFirstPasses does the jobs that can take a whole block from the pass that checks it, and leaves the others.
func (p *Plan) joinFirstPasses(ctx context.Context, data backend.FirstPass) error {
	var buffer copyBuffer
	left := p.jobs[:0]
	for _, j := range p.jobs {
		joined, err := p.gets[j.get].joinFirstPass(ctx, data, p.placeOf(j), p.copyOf(j, &buffer))
		if err != nil {
			return p.describe(j, err)
		}
		if !joined {
			left = append(left, j)
		}
	}
	p.jobs = left
	return nil
}

// joinFirstPass leaves a copy to a device undone, so that only checked bytes reach that.
func (g *get) joinFirstPass(ctx context.Context, data backend.FirstPass, block model.Place, c *strided.Copy) (joined bool, err error) {
	if c.Size() < block.Size || g.target.Driver() != nil {
		return false, nil
	}
	unit := 1
	if g.codec != nil {
		unit = g.codec.Stored
	}
	return data.JoinFirstPass(ctx, block, unit, func(offset int, bytes []byte) error {
		return c.Cut(offset, len(bytes), func(part strided.Copy) error {
			part.Src -= offset
			return g.deliver(&part, bytes)
		})
	})
}
