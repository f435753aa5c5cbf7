package engine

import (
	"cmp"
	"context"

	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// Copy writes the steps of r to w: every variable and attribute, and every
// block as one block of the same writer. Its memory does not grow with the
// blocks. A reader in mode Read is followed to its end, starting with the open step if there
// is one. That stays open if it is the last that is chosen.
// Compressed blocks stay as they are, unless w is a lattice file. [OnlyVariables],
// [OnlyAttributes], [OnlySteps], [OnlyCells] and [CompressWith] change what is copied, and how.
// ParaView's vtk.xml and openPMD's attributes are adjusted to the part, or Copy refuses it.
// Stored data that has no checksums, and does not fit its min and max, is [ErrDamaged].
//
// The attributes become those of w's IO. Copy stops at the first error, with
// whole steps in w, and closes neither side. If w is in mode Replace, its Close
// then leaves the old dataset in place.
func Copy(ctx context.Context, w, r *Engine, options ...TaskOption) error {
	if err := w.checkWriter("Copy"); err != nil {
		return err
	}
	chosen, mistake := optionsOf("Copy", options)
	if err := cmp.Or(r.checkReader("Copy"), w.named(mistake)); err != nil {
		w.writer.NoteLoss(err)
		return err
	}
	return tools.Copy(ctx, w.writer, r.reader, chosen)
}

// OnlyVariables has [Copy] leave out the variables for which keep returns false. Their attributes stay.
func OnlyVariables(keep func(name string) bool) TaskOption {
	return TaskOption{name: "OnlyVariables", job: "Copy", apply: func(o *tools.Options) { o.HasVariable = keep }}
}

// OnlyAttributes has [Copy] leave out the attributes for which keep returns false.
func OnlyAttributes(keep func(name string) bool) TaskOption {
	return TaskOption{name: "OnlyAttributes", job: "Copy", apply: func(o *tools.Options) { o.HasAttribute = keep }}
}

// OnlySteps has [Copy] take every stride-th of the count steps from first on, or of as
// many of them as there are. Each has the attributes that it had.
func OnlySteps(first, count, stride int) TaskOption {
	steps := &tools.Steps{First: first, Count: count, Stride: stride}
	option := TaskOption{name: "OnlySteps", job: "Copy", apply: func(o *tools.Options) { o.Steps = steps }}
	if first < 0 || count < 0 || stride < 1 {
		option.err = errs.Invalid("OnlySteps cannot take %d steps from %d on with a stride of %d", count, first, stride)
	}
	return option
}

// OnlyCells has [Copy] cut each global and joined array, in each step, to the box and stride that
// choose returns, as [In] and [Stride] would. Those cells are the copy's whole shape. A nil stride
// takes every cell. Compressed blocks are decoded, and stored as [CompressWith] says, or plain.
func OnlyCells(choose func(variable.Info) (box selection.Box, stride []int, err error)) TaskOption {
	return TaskOption{name: "OnlyCells", job: "Copy", apply: func(o *tools.Options) { o.Cells = choose }}
}

// CompressWith has [Copy] decode compressed blocks, and put every array through op.
// With [operator.None] the copy is plain. ZFP is used on floating-point and complex
// arrays only, so that no index or identifier is changed; it does not apply to the others.
// An operator that [IO.AddOperation] gave a variable of the writer's IO comes first.
func CompressWith(op operator.Operator) TaskOption {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	return TaskOption{name: "CompressWith", job: "Copy", apply: func(o *tools.Options) { o.Encoder = encoder }, err: err}
}
