package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
)

// Borrow returns the cells of a request where they lie, or nil if they have to be copied.
func Borrow(ctx context.Context, r *Request) ([]byte, error) {
	lender, ok := r.Step.(backend.Lender)
	if !ok || r.Codec != nil || r.Variable.Kind.IsValue() || len(r.Within.Count) > 0 {
		return nil, nil
	}
	var p Plan
	holes, err := p.admit(r)
	if err != nil || len(holes) > 0 || len(p.parts) != 1 {
		return nil, err
	}
	block := &r.Blocks[p.parts[0].block]
	c := r.layOut(p.parts[0].box, r.Variable.ElementSize(), block, nil)
	if len(c.Axes) > 0 || block.Operator {
		return nil, nil
	}
	return lender.Lend(ctx, block, c.Src, c.Run)
}
