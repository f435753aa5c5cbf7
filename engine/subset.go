package engine

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/engine/internal/tools/schema"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// subset is what the options of Copy ask for.
type subset struct {
	forCopy bool
	mistake error

	first, end, stride int
	hasVariable        func(string) bool
	hasAttribute       func(string) bool
	cells              func(variable.Info) (selection.Box, []int, error)

	recompress bool
	encoder    compress.Encoder // nil, with recompress, for plain blocks
	floatsOnly bool
}

func copyOption(mistake error, apply func(*subset)) TaskOption {
	return TaskOption{func(t *task) {
		t.forCopy, t.mistake = true, cmp.Or(t.mistake, mistake)
		apply(&t.subset)
	}}
}

// OnlyVariables has [Copy] leave out the variables for which keep returns false. Their attributes stay.
func OnlyVariables(keep func(name string) bool) TaskOption {
	return copyOption(nil, func(s *subset) { s.hasVariable = keep })
}

// OnlyAttributes has [Copy] leave out the attributes for which keep returns false.
func OnlyAttributes(keep func(name string) bool) TaskOption {
	return copyOption(nil, func(s *subset) { s.hasAttribute = keep })
}

// OnlySteps has [Copy] take every stride-th of the count steps from first on, or of as
// many of them as there are. Each has the attributes that it had.
func OnlySteps(first, count, stride int) TaskOption {
	if first < 0 || count < 0 || stride < 1 {
		return copyOption(errs.Invalid("OnlySteps cannot take %d steps from %d on with a stride of %d", count, first, stride), func(*subset) {})
	}
	return copyOption(nil, func(s *subset) { s.first, s.end, s.stride = first, first+min(count, math.MaxInt-first), stride })
}

func (s *subset) hasStep(n int) bool { return n >= s.first && (n-s.first)%s.stride == 0 }

// OnlyCells has [Copy] cut each global and joined array, in each step, to the box and stride that
// choose returns, as [In] and [Stride] would. Those cells are the copy's whole shape. A nil stride
// takes every cell. Compressed blocks are decoded, and stored as [CompressWith] says, or plain.
func OnlyCells(choose func(variable.Info) (box selection.Box, stride []int, err error)) TaskOption {
	return copyOption(nil, func(s *subset) { s.cells = choose })
}

// CompressWith has [Copy] decode compressed blocks, and put every array through op.
// With [operator.None] the copy is plain. ZFP is used on floating-point and complex
// arrays only, so that no index or identifier is changed; it does not apply to the others.
// An operator that [IO.AddOperation] gave a variable of the writer's IO comes first.
func CompressWith(op operator.Operator) TaskOption {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	if compress.IsPlain(encoder) {
		encoder = nil
	}
	return copyOption(err, func(s *subset) {
		s.recompress, s.encoder, s.floatsOnly = true, encoder, strings.EqualFold(strings.TrimSpace(op.Name), "zfp")
	})
}

// destination is what one variable of a step becomes.
type destination struct {
	info variable.Info
	// asStored is set if compressed blocks are left alone.
	asStored bool
	encoder  compress.Encoder
	// stride is nil unless only some cells of the box are taken.
	box      selection.Box
	stride   []int
	hasBlock bool
}

var floatTypes = []variable.Type{variable.Float32, variable.Float64, variable.Complex64, variable.Complex128}

func (c *copier) destination(v *backend.Variable) (destination, error) {
	to := destination{info: v.Info, asStored: !c.w.writer.onlyPlain}
	if v.Kind.IsValue() || len(v.Blocks) == 0 {
		return to, nil
	}
	if encoder := c.w.writer.io.encoders[v.Name]; encoder != nil {
		to.asStored, to.encoder = false, encoder
	} else if c.recompress && (!c.floatsOnly || slices.Contains(floatTypes, v.Type)) {
		to.asStored, to.encoder = false, c.encoder
	}
	if to.encoder != nil {
		if err := to.encoder.Accepts(v.Type, len(v.Blocks[0].Box.Count)); err != nil {
			return to, err
		}
	}
	if c.cells == nil || v.Kind == variable.LocalArray {
		return to, nil
	}
	o := c.r.reader.order
	box, stride, err := c.cells(o.info(v.Info))
	if err != nil {
		return to, err
	}
	if stride == nil {
		stride = slices.Repeat([]int{1}, len(v.Shape))
	}
	to.asStored, to.box, to.stride = false, o.box(box), o.dims(stride)
	if err := o.check(to.box, v.Shape); err != nil {
		return to, err
	}
	if len(stride) != len(v.Shape) || slices.Min(stride) < 1 {
		return to, errs.Invalid("stride %v does not have a number of 1 or more for each of %d axes", stride, len(v.Shape))
	}
	to.info.Shape = make([]int, len(v.Shape))
	for axis, n := range to.box.Count {
		to.info.Shape[axis] = plan.Taken(n, to.stride[axis])
	}
	c.cuts[v.Name] = schema.Cut{Shape: slices.Clone(v.Shape), Start: slices.Clone(to.box.Start), Count: to.info.Shape, Stride: slices.Clone(to.stride)}
	return to, nil
}

// crop returns where the chosen cells of a block are in the copy, and where the first is in the block.
func (to *destination) crop(block selection.Box) (box, part selection.Box) {
	box, part = selection.All(to.info.Shape...).Clone(), selection.All(to.info.Shape...).Clone()
	for axis, stride := range to.stride {
		taken := func(position int) int {
			return plan.Taken(min(max(position-to.box.Start[axis], 0), to.box.Count[axis]), stride)
		}
		first, end := taken(block.Start[axis]), taken(block.Start[axis]+block.Count[axis])
		box.Start[axis], box.Count[axis] = first, end-first
		part.Start[axis], part.Count[axis] = to.box.Start[axis]+first*stride-block.Start[axis], end-first
	}
	return box, part
}
