package core

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// Recoding says what a frame becomes in a writer.
type Recoding struct {
	// Info is the variable to write, row-major. A local value may become a global array.
	Info variable.Info
	// Decode has an operator undone. So do an Encoder and a Region, and a writer that cannot take the frame as it is.
	Decode bool
	// Encoder, if not nil, is the operator that the cells go through.
	Encoder compress.Encoder
	// Region, if not nil, is the cells to keep. Its result is the new shape.
	Region *selection.Region
	// SkipBoundsCheck is for a caller that has compared the cells with their min and max itself.
	SkipBoundsCheck bool
}

// CopyFrame adds a frame to the open step, as a block of the same writer and of a variable that
// need not be defined. The frame's Data must stay readable until the step ends. An error names
// neither step nor variable, and the step cannot be published after one.
func (w *Writer) CopyFrame(ctx context.Context, f *Frame, to *Recoding) error {
	if err := w.checkUsable("Copy"); err != nil {
		return err
	}
	c := frameCopy{Frame: f, to: to, w: w, block: w.setBlock(f.Box.Start, f.Box.Count, 0), lending: borrowed}
	err := w.needStep(ctx)
	if err == nil {
		err = c.send(ctx)
	}
	_ = w.recordPut(to.Info.Name, err) // which only adds the names
	return err
}

// PutFrame writes a frame as a block of a defined array.
func (a *Array) PutFrame(ctx context.Context, w *Writer, f *Frame) error {
	if err := w.checkUsable("PutFrame"); err != nil {
		return err
	}
	return w.recordPut(a.info.Name, w.putFrame(ctx, a, f))
}

func (w *Writer) putFrame(ctx context.Context, a *Array, f *Frame) error {
	if err := cmp.Or(w.needStep(ctx), a.checkFrame(f), f.checkReadable()); err != nil {
		return err
	}
	var where choice
	switch {
	case w.spanned[a.info.Name]:
		return errs.Invalid("PutFrame cannot follow a Span of the variable in one step")
	case a.info.Kind == variable.GlobalArray:
		where = choice{has: byBox, box: f.Box}
	case !a.info.Kind.IsValue():
		where = choice{has: byBox, box: selection.All(f.Box.Count...)}
	}
	box, err := w.admit(ctx, a, &where)
	if err != nil {
		return err
	}
	c := frameCopy{Frame: f, to: &Recoding{Info: a.info, Encoder: a.encoder()}, w: w, block: w.setBlock(box.Start, box.Count, 0), lending: copied}
	if err := c.send(ctx); err != nil || f.Data == nil {
		return err
	}
	return cmp.Or(c.keepRecordedLoss(ctx), plan.UnlessUnsupported(c.keepLoss(ctx)))
}

func (a *Array) checkFrame(f *Frame) error {
	switch {
	case a.element.codecs != nil:
		return errs.Invalid("a %v has a codec, and a frame has stored numbers; define the variable with DefineArray", a.element)
	case f.Info.Kind != a.info.Kind || !isStoredAs(&f.Info, a.info.Type):
		return errs.Invalid("it is a %v of %v, but the frame is from a %v of %v", a.info.Kind, a.info.Type, f.Info.Kind, f.Info.Type)
	case !reflect.DeepEqual(f.Info.Layout, a.info.Layout):
		return errs.Invalid("the frame's structs have another layout")
	}
	return nil
}

// frameCopy is a frame on its way to a writer's sink.
type frameCopy struct {
	*Frame
	to *Recoding
	w  *Writer
	// block is the new one, which the writer sends next.
	block   *model.Block
	lending lending
}

func (c *frameCopy) send(ctx context.Context) error {
	if c.w.team.Alone() { // and so stands in for all writers
		c.block.Writer = c.Writer
	}
	switch {
	case c.Data == nil:
		return c.sendValue()
	case c.Data.Location == model.NoData:
		return c.Data.CheckStored(ctx)
	case c.staysAsStored():
		return c.sendAsStored(ctx)
	}
	return c.sendCells(ctx)
}

func (c *frameCopy) sendValue() error {
	if c.to.Info.Kind.IsValue() {
		c.block.Value = c.Value
		return c.w.send(&c.to.Info, copied)
	}
	c.w.payload.From(lazy.InMemory(c.Value))
	c.w.takeStatistics(&c.to.Info)
	c.block.Size = len(c.Value)
	return c.w.send(&c.to.Info, copied)
}

func (c *frameCopy) staysAsStored() bool {
	if !c.Data.Operator || c.to.Decode || c.to.Encoder != nil || c.to.Region != nil || c.w.sink.Traits().OnlyPlain {
		return false
	}
	return c.w.takesFrame(c.to.Info.Name, c.keepsStats())
}

// keepsStats reports whether a frame that stays as it is stored has statistics. All siblings do, or none.
func (c *frameCopy) keepsStats() bool {
	return !c.w.request.NoStatistics && c.Info.Type.IsOrdered() && !c.lackStats
}

func (c *frameCopy) sendAsStored(ctx context.Context) error {
	if err := c.Data.CheckStored(ctx); err != nil {
		return err
	}
	stats, err := c.decodedStats(ctx)
	if err != nil {
		return err
	}
	payload := &c.w.payload
	payload.From(c.Data.Frame(ctx))
	payload.SetStatistics(c.Info.Type, c.keepsStats())
	if !c.keepsStats() || stats == nil {
		stats = payload.Stats() // none, or those of no cells
	}
	payload.KeepStats(stats)
	c.block.Size = c.Data.Size
	c.block.Operator = true
	return c.w.send(&c.to.Info, c.lending)
}

// decodedStats returns the min and max of the values that the frame decodes to. Those that it
// has may be wrong if it is another writer's, or lossy. They stay if paso cannot decode it.
func (c *frameCopy) decodedStats(ctx context.Context) ([]byte, error) {
	if c.Box.Size() == 0 {
		return nil, nil
	}
	isExact, err := c.Data.IsExact(ctx)
	if err != nil {
		return nil, err
	}
	mustCheck, err := c.mustCheckBounds(ctx)
	if err != nil || isExact && c.Data.Traits().OwnStatistics && !mustCheck {
		return c.Data.Stats(), err
	}
	measured, err := c.Data.Measure(ctx, c.w.request.Threads)
	if err == nil && mustCheck {
		_, err = c.Data.CompareBounds(ctx, measured, c.w.request.Threads)
	}
	if errs.IsUnsupportedContent(err) {
		return c.Data.Stats(), nil
	}
	return measured, err
}

// mustCheckBounds reports whether only its min and max can show that the block is damaged.
func (c *frameCopy) mustCheckBounds(ctx context.Context) (bool, error) {
	if c.to.SkipBoundsCheck || !c.areFromDisk || c.Data.Traits().Checked {
		return false, nil
	}
	return c.Data.HasBounds(ctx)
}

func (c *frameCopy) sendCells(ctx context.Context) error {
	cells, err := c.cropCells(ctx)
	if err != nil {
		return err
	}
	if err := c.keepLoss(ctx); err != nil { // since decoding leaves no other trace of it
		return err
	}
	mustCheck, err := c.mustCheckBounds(ctx)
	switch {
	case err != nil:
		return err
	case !mustCheck:
		return c.sendThroughEncoder(cells, c.lending)
	}
	meter := plan.NewMeter(c.Info.Type)
	// A sink that borrows may read later, when the meter has been looked at.
	if err := c.sendThroughEncoder(meter.Watch(cells), copied); err != nil || meter.Stats() == nil {
		return err
	}
	if c.block.Box.Size() < c.Box.Size() {
		return c.Data.CheckWithinBounds(ctx, meter.Stats(), c.w.request.Threads)
	}
	_, err = c.Data.CompareBounds(ctx, meter.Stats(), c.w.request.Threads)
	return err
}

// cropCells returns the cells to keep, and gives the new block their box.
func (c *frameCopy) cropCells(ctx context.Context) (lazy.Bytes, error) {
	region := c.to.Region
	if region == nil {
		return c.Data.Cells(ctx)
	}
	c.block.Box = c.Box.Clone()
	if !region.Part(c.block.Box, c.Box) {
		return lazy.InMemory(nil), nil
	}
	inBlock := region.Narrow(c.block.Box)
	for axis, start := range c.Box.Start {
		inBlock.Box.Start[axis] -= start
	}
	return c.Data.Crop(ctx, inBlock)
}

func (c *frameCopy) sendThroughEncoder(cells lazy.Bytes, lending lending) error {
	c.w.payload.From(cells)
	c.w.takeStatistics(&c.to.Info)
	c.block.Size = cells.Size
	return c.w.sendThrough(c.to.Encoder, &c.to.Info, lending)
}

// keepLoss has the writer record the frame's operator, if that is lossy.
func (c *frameCopy) keepLoss(ctx context.Context) error {
	if !c.Data.Operator || c.Box.Size() == 0 {
		return nil
	}
	setting, err := compress.LossOf(c.Data.Frame(ctx), model.ArrayOf(&c.Info, c.Box.Count))
	if err == nil {
		c.w.losses.add(c.to.Info.Name, setting)
	}
	return err
}

// keepRecordedLoss has the writer record the losses that the frame's dataset has on record.
func (c *frameCopy) keepRecordedLoss(ctx context.Context) error {
	record, err := c.reader.catalog.Attribute(ctx, c.Info.Name+"/"+operator.LossAttribute, c.Step)
	if len(record.Strings) == 1 {
		for setting := range strings.SplitSeq(record.Strings[0], lossSeparator) {
			c.w.losses.add(c.to.Info.Name, setting)
		}
	}
	if errors.Is(err, errs.ErrNotFound) || errors.Is(err, errs.ErrDamaged) { // another step's damage is not this frame's
		return nil
	}
	return err
}
