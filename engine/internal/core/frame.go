package core

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Frame is one block as it is stored. It must not be changed, and can be read for as long as its step can.
type Frame struct {
	*Siblings
	// BlockID is its number among its siblings.
	BlockID int
	// Box is row-major, and includes the axes of a codec's elements.
	Box    selection.Box
	Writer int32
	// A value has Value, and an array's block has Data.
	Value []byte
	Data  *plan.Block
}

// Siblings is what the frames of one variable in one step share.
type Siblings struct {
	// Info is row-major.
	Info variable.Info
	// Step is the number of their step, and Len how many they are.
	Step, Len int

	reader *Reader
	stored *catalog.Step
	// lackStats is set if a block with cells has no statistics.
	lackStats bool
	// areFromDisk is set for a BP dataset. A stream's bytes have had no time to rot, and cannot be read again.
	areFromDisk bool
}

func (r *Reader) siblingsOf(v *catalog.Variable) *Siblings {
	s := &Siblings{
		Info:        v.Info,
		Step:        v.Step.Number,
		Len:         v.Len(),
		reader:      r,
		stored:      v.Step,
		areFromDisk: strings.HasPrefix(r.DatasetOf(v.Step.Number).Format, "BP"),
	}
	s.Info.Shape = slices.Clone(v.Shape)
	for i := range v.Len() {
		s.lackStats = s.lackStats || len(v.Value(i)) == 0 && v.Boxes.At(i).Size() > 0
	}
	return s
}

// eachFrame shows the frames of the blocks that Blocks lists, until visit returns errEnough. Each lasts until visit returns.
func (a *Array) eachFrame(ctx context.Context, selectors []Selector, visit func(view, *Frame) error) error {
	var f Frame
	return a.eachBlock(ctx, "Frames", selectors, func(v view, i int) error {
		a.setFrame(&f, v, i)
		return visit(v, &f)
	})
}

// setFrame makes f the frame of block i. It keeps f's siblings if they are of the same step.
func (a *Array) setFrame(f *Frame, v view, i int) {
	siblings := f.Siblings
	if siblings == nil || siblings.Step != v.Step.Number {
		siblings = a.reader.siblingsOf(v.Variable)
	}
	block := v.Block(i)
	*f = Frame{Siblings: siblings, BlockID: i, Box: block.Box, Writer: block.Writer, Value: block.Value}
	if !v.Kind.IsValue() {
		f.Data = plan.BlockOf(v.Variable, i)
	}
}

// EachFrame shows the frames of the blocks that Blocks lists. visit may call the reader, but must not keep the frame.
func (a *Array) EachFrame(ctx context.Context, selectors []Selector, visit func(*Frame) error) error {
	return a.eachFrame(ctx, selectors, func(_ view, f *Frame) error { return visit(f) })
}

// ReadEachFrame is EachFrame for a visit that reads all of each frame. The selectors choose only steps.
func (a *Array) ReadEachFrame(ctx context.Context, selectors []Selector, visit func(*Frame) error) error {
	if !a.reader.pace.Remote {
		return a.EachFrame(ctx, selectors, visit)
	}
	var c choice
	if err := a.chooseToRead(a.reader, "Frames", &c, selectors, bySteps); err != nil {
		return err
	}
	var f Frame
	return a.walk(ctx, &c, backend.NeedAllBlocks, func(v view, _ *batch) error {
		whole := func(block int) int { return v.Place(block).Size }
		return plan.EachFetched(ctx, v.Variable, whole, func(block int) error {
			a.setFrame(&f, v, block)
			return visit(&f)
		})
	})
}

// Frames yields frames that the caller may keep, each with its description, until yield returns false.
func (a *Array) Frames(ctx context.Context, selectors []Selector, yield func(*Frame, variable.Block) bool) error {
	return a.eachFrame(ctx, selectors, func(v view, f *Frame) error {
		kept := *f
		kept.Box = f.Box.Clone()
		kept.Value = slices.Clone(f.Value)
		if !yield(&kept, v.describe(f.BlockID, a.order)) {
			return errEnough
		}
		return nil
	})
}

// checkReadable returns nil unless the frame's step has been let go.
func (f *Frame) checkReadable() error {
	return cmp.Or(f.reader.checkOpen("A read of a Frame"), f.reader.catalog.CheckReadable(f.stored))
}

func (f *Frame) blame(err error) error { return errs.InVariable(f.Step, f.Info.Name, err) }

// Operator returns ADIOS2's name for the operator that made the frame, or "".
func (f *Frame) Operator(ctx context.Context) (string, error) {
	if err := f.checkReadable(); err != nil || f.Data == nil || !f.Data.Operator || f.Data.Size == 0 {
		return "", f.blame(err)
	}
	name, err := compress.Name(f.Data.Frame(ctx))
	return name, f.blame(err)
}

// Bytes returns a copy of the stored bytes, checked.
func (f *Frame) Bytes(ctx context.Context) ([]byte, error) {
	if err := f.checkReadable(); err != nil || f.Data == nil {
		return slices.Clone(f.Value), f.blame(err)
	}
	if err := f.Data.CheckStored(ctx); err != nil {
		return nil, f.blame(err)
	}
	bytes := make([]byte, f.Data.Size)
	if err := f.Data.Frame(ctx).Fill(bytes, 0); err != nil {
		return nil, f.blame(err)
	}
	return bytes, nil
}
