package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
)

func (c *copier) block(ctx context.Context, step backend.Step, block *backend.Block, to *destination, last bool) error {
	v, w := &c.variable, c.w.writer
	if block.Location < 0 {
		return errs.Unsupported("the variable is derived, and has no data to copy")
	}
	hasStats := !w.request.NoStatistics && v.Type.IsOrdered() && block.Stats != nil
	if block.Operator && to.asStored && w.takesFrame(v.Name, hasStats) {
		return c.frame(ctx, step, block)
	}
	box, part := block.Box, selection.Box{}
	if to.stride != nil {
		box, part = to.crop(block.Box)
		// A variable that is left with no cells keeps an empty block, so that it is still in the step.
		if box.Size() == 0 && (to.hasBlock || !last) {
			return nil
		}
	}
	to.hasBlock = true
	cells, err := plan.Cells(ctx, step, &v.Info, block)
	if err != nil {
		return err
	}
	if err := c.keepLoss(ctx, step, block); err != nil {
		return err
	}
	check, err := c.mustCheckBounds(ctx, step, block)
	if err != nil {
		return err
	}
	var meter *disk.Meter
	if check && box.Size() > 0 {
		meter = disk.NewMeter(v.Type, cells)
		cells = meter.Cells()
	}
	w.payload.Reset(v.Type, !w.request.NoStatistics)
	w.payload.FromFetch(cells.Read)
	if to.stride != nil && box.Size() > 0 {
		w.payload.FromFetch(plan.Crop(cells, block.Box.Count, v.ElementSize(), part, to.stride))
	}
	// A sink that borrows may read later, when the meter has been looked at.
	borrow := meter == nil
	err = w.sendThrough(to.encoder, &to.info, &backend.Block{Box: box, Writer: block.Writer, Size: box.Size() * v.ElementSize()}, borrow)
	if err != nil || meter == nil {
		return err
	}
	return meter.Check(block.Stats, box.Size() == block.Box.Size(), w.request.Threads)
}

// mustCheckBounds reports whether only its min and max can show that a block is damaged.
func (c *copier) mustCheckBounds(ctx context.Context, step backend.Step, block *backend.Block) (bool, error) {
	if !c.checksBounds || step.Checked() {
		return false, nil
	}
	return disk.HasBounds(ctx, step, &c.variable.Info, block)
}

// keepLoss has the copy say that a block was lossy, since decoding it leaves no other trace of that.
func (c *copier) keepLoss(ctx context.Context, step backend.Step, block *backend.Block) error {
	if !block.Operator || block.Box.Size() == 0 {
		return nil
	}
	setting, err := compress.LossOf(plan.Stored(ctx, step, block), plan.ArrayOf(&c.variable.Info, block.Box.Count))
	if err == nil {
		c.w.writer.losses.add(c.variable.Name, setting)
	}
	return err
}

// frame copies a block that went through an operator as it is stored.
func (c *copier) frame(ctx context.Context, step backend.Step, block *backend.Block) error {
	v, w := &c.variable, c.w.writer
	if err := step.Stored(block); err != nil {
		return err
	}
	w.payload.Reset(v.Type, !w.request.NoStatistics && !slices.ContainsFunc(v.Blocks, lacksStats))
	stats := w.payload.Stats()
	if block.Box.Size() > 0 {
		measured, err := c.frameStats(ctx, step, block)
		if err != nil {
			return err
		}
		if stats != nil {
			stats = measured
		}
	}
	w.payload.FromFetch(plan.Fetch(ctx, step, block))
	w.payload.KeepStats(stats)
	return w.send(&v.Info, block, true)
}

// frameStats returns the min and max of the values that a frame decodes to. Those that it
// has may be wrong if it is another writer's, or lossy. They stay if paso cannot decode it.
func (c *copier) frameStats(ctx context.Context, step backend.Step, block *backend.Block) ([]byte, error) {
	v, threads := &c.variable, c.w.writer.request.Threads
	exact, err := compress.Exact(plan.Stored(ctx, step, block))
	if err != nil {
		return nil, err
	}
	check, err := c.mustCheckBounds(ctx, step, block)
	if err != nil || exact && backend.Vouched(step, block) && !check {
		return block.Stats, err
	}
	cells, err := plan.Cells(ctx, step, &v.Info, block)
	meter := disk.NewMeter(v.Type, cells)
	if err == nil {
		err = plan.Scan(meter.Cells(), threads)
	}
	if err == nil && check {
		err = meter.Check(block.Stats, true, threads)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return block.Stats, nil
	}
	return meter.Stats(), err
}

func lacksStats(block backend.Block) bool { return block.Stats == nil && block.Box.Size() > 0 }
