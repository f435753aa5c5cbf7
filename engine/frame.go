package engine

import (
	"context"
	"iter"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Frame is one block as it is stored, compressed or not. [Array.Frames] yields them, and
// [Array.PutFrame] stores one elsewhere. It can be read until Close or [ErrRewound] or, in a stream, until its step ends.
type Frame struct {
	// Step and BlockID are what [AtStep] and [BlockID] take.
	Step, BlockID int
	variable.Block

	core   *core.Frame
	engine *Engine
}

var errEmptyFrame = errs.Invalid("the Frame is empty; take one from Frames")

// Frames yields the blocks that [Array.Blocks] lists, and reads none of their data. An error is the last that it yields.
func (a *Array) Frames(ctx context.Context, selectors ...Selector) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		err := a.core.Frames(ctx, selectors, func(f *core.Frame, block variable.Block) bool {
			return yield(Frame{Step: f.Step, BlockID: f.BlockID, Block: block, core: f, engine: a.engine}, nil)
		})
		if err != nil {
			yield(Frame{}, a.named(err))
		}
	}
}

// Operator returns ADIOS2's name, such as "zfp", for the operator that made the frame, or "" if
// there is none. It reads a few bytes, and also knows the operators that paso lacks.
func (f Frame) Operator(ctx context.Context) (string, error) {
	if f.core == nil {
		return "", errEmptyFrame
	}
	name, err := f.core.Operator(ctx)
	return name, f.engine.named(err)
}

// Bytes reads and checks the stored bytes: an operator's output with
// ADIOS2's header, or else the little-endian elements, or the text of a string.
func (f Frame) Bytes(ctx context.Context) ([]byte, error) {
	if f.core == nil {
		return nil, errEmptyFrame
	}
	bytes, err := f.core.Bytes(ctx)
	return bytes, f.engine.named(err)
}

// PutFrame is Put of a block of another dataset, in the box that it has there. The variable must have
// the same type and kind. A compressed block stays as it is, even if paso lacks its operator,
// unless the variable has an operator of its own or the dataset cannot take it. The block keeps the
// record of any lossy operator and, if w has one rank, the rank of its writer.
func (a *Array) PutFrame(ctx context.Context, w *Engine, frame Frame) error {
	if err := a.checkPut(ctx, w, "PutFrame"); err != nil {
		return err
	}
	if frame.core == nil {
		return w.named(w.writer.RefusePut(ctx, a.Name(), errEmptyFrame))
	}
	return w.named(a.core.PutFrame(ctx, w.writer, frame.core))
}
