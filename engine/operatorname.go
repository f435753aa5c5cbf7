package engine

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/compress"
)

// OperatorName returns ADIOS2's name, such as "zfp", for the operator of the first
// compressed block in the steps that a Get would read, or "" if there is none. It
// reads a few bytes of that block, and also knows the operators that paso lacks.
func (v *handle) OperatorName(ctx context.Context, selectors ...Selector) (name string, err error) {
	if err := v.readable("OperatorName"); err != nil {
		return "", err
	}
	b, c, r := newBatch(), v.choose(selectors), v.engine.reader
	defer b.free()
	steps, err := r.chosenSteps(v.info.Name, &c)
	for i := 0; err == nil && name == "" && i < steps.count; i++ {
		var step backend.Step
		if step, err = b.decode(r, v, steps.at(i)); err == nil {
			name, err = firstOperator(ctx, step, b.variable.Blocks)
			err = inVariable(steps.at(i), v.info.Name, err)
		}
	}
	return name, v.engine.fail(err)
}

func firstOperator(ctx context.Context, step backend.Step, blocks []backend.Block) (string, error) {
	for i := range blocks {
		if block := &blocks[i]; block.Operator && block.Size > 0 {
			return compress.Name(plan.Stored(ctx, step, block))
		}
	}
	return "", nil
}
