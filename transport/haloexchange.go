package transport

import (
	"cmp"
	"context"
	"fmt"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// Start adds fields to the exchange, in one call or several, until it has the
// [HaloSpec.Fields] that were planned. A batch is sent as soon as it is full, so
// after the last field all is on its way.
//
// On a device, Start only queues the packing, behind [HaloSpec.Stream]'s work so
// far, and the batches leave in Flush or Wait. So launch the kernels that need no
// ghost cells, and call Wait at once: it does not wait for them.
//
// Until Wait returns, the interiors of the fields may be read but not written, and
// their ghost cells must be left alone.
//
// An error ends the exchange, and there is no need to call Wait. The neighbours
// that are still owed cells get an error from theirs.
func (h *Halo[T]) Start(ctx context.Context, fields ...memspace.Buffer[T]) error {
	if h.broken != nil {
		return h.broken
	}
	if h.device != nil {
		leave, err := h.device.driver.Enter()
		if err != nil {
			return h.giveUp(ctx, err)
		}
		defer leave()
		if err := h.device.orderAfterCaller(ctx, h.stream); err != nil {
			return h.giveUp(ctx, err)
		}
	}
	for _, field := range fields {
		if err := h.start(ctx, field); err != nil {
			return h.giveUp(ctx, err)
		}
	}
	return nil
}

func (h *Halo[T]) start(ctx context.Context, field memspace.Buffer[T]) error {
	index := len(h.fields)
	if err := h.check(index, field); err != nil {
		return err
	}
	h.fields = append(h.fields, field)
	for _, p := range h.incoming[index] {
		if p.batch.inPlace {
			p.batch.useInPlace(field)
		}
		if p.offset == 0 {
			p.batch.startReceive(h.comm)
		}
	}
	for _, p := range h.outgoing[index] {
		b := p.batch
		if b.inPlace {
			b.useInPlace(field)
		} else if err := memspace.Pack(h.stream, p.cells, field, h.shape, p.box, p.order...); err != nil {
			return err
		}
		b.packed += p.box.Size() * raw.Size[T]()
		if b.packed == b.length() && h.device == nil {
			if err := h.stream.Flush(ctx); err != nil {
				return err
			}
			h.sends = append(h.sends, b.send(h.comm))
		}
	}
	for i := range h.selfCopies {
		from, to := &h.selfCopies[i][0], &h.selfCopies[i][1]
		if err := memspace.CopyBox(h.stream, h.target(index, to), to.shape, to.box, field, h.shape, from.box, from.order...); err != nil {
			return err
		}
	}
	return nil
}

func (h *Halo[T]) check(index int, field memspace.Buffer[T]) error {
	cells, _ := selection.Size(h.shape...)
	_, usable := field.Host()
	if h.device != nil {
		usable = field.Space() == h.spec.Space && !memoryOf(field).Freed()
	}
	switch {
	case index == h.spec.Fields:
		return errs.Invalid("the exchange is given more than the %d fields that were planned", h.spec.Fields)
	case !usable:
		return errs.Invalid("field %d is freed, or not in the halo's memory space, %v", index, h.spec.Space)
	case field.Len() != cells:
		return errs.Invalid("field %d has %d cells, but shape %v, ghosts included, has %d", index, field.Len(), h.shape, cells)
	}
	return nil
}

// target returns the array in which a piece arrives.
func (h *Halo[T]) target(field int, p *piece) memspace.Buffer[T] {
	if p.transposed {
		return h.faces[field][p.face][p.side]
	}
	return h.fields[field]
}

// Flush sends what Start has put in batches that have not yet left, and does not
// wait for it to arrive. It is of use when the next field takes a while to compute.
// Ranks need not agree on when they flush. An error ends the exchange, as in Start.
func (h *Halo[T]) Flush(ctx context.Context) error {
	if h.broken != nil {
		return h.broken
	}
	if h.device != nil {
		leave, err := h.device.driver.Enter()
		if err != nil {
			return h.giveUp(ctx, err)
		}
		defer leave()
	}
	if err := h.stream.Flush(ctx); err != nil {
		return h.giveUp(ctx, err)
	}
	for _, b := range h.out {
		if b.moved < b.packed {
			h.sends = append(h.sends, b.send(h.comm))
		}
	}
	return nil
}

// Wait returns once the ghost cells are filled and the fields are the caller's again,
// on any stream.
//
// If a neighbour gave up, the error names it, some ghost cells are stale, and the
// next exchange can go ahead. If a message failed or ctx ended, the ranks are out
// of step, and every later call returns that error.
func (h *Halo[T]) Wait(ctx context.Context) error {
	started := len(h.fields)
	switch {
	case h.broken != nil:
		return h.broken
	case started == 0:
		return errs.Invalid("halo: no exchange has been started")
	case started < h.spec.Fields:
		return h.giveUp(ctx, errs.Invalid("the exchange has %d of the %d fields that were planned", started, h.spec.Fields))
	case h.device != nil:
		leave, err := h.device.driver.Enter()
		if err != nil {
			return h.giveUp(ctx, err)
		}
		defer leave()
		if err := h.Flush(ctx); err != nil {
			return err
		}
	}
	return h.finish(ctx, nil)
}

// giveUp ends an exchange that this rank cannot complete. It still answers every
// message, so that no neighbour waits for ever and all stay in step.
func (h *Halo[T]) giveUp(ctx context.Context, reason error) error {
	for _, b := range h.out {
		if b.moved < b.length() {
			h.sends = append(h.sends, h.comm.Send(b.peer, b.tag, nil))
		}
	}
	for _, b := range h.in {
		if b.receive == nil {
			if b.inPlace {
				b.bytes = make([]byte, b.length())
			}
			b.startReceive(h.comm)
		}
	}
	return h.finish(ctx, reason)
}

// finish waits for every message, and unpacks until something has failed.
func (h *Halo[T]) finish(ctx context.Context, failure error) error {
	var messageErr error // leaves the ranks out of step
	for _, b := range h.in {
		whole, err := b.awaitReceive(ctx, h.comm)
		switch {
		case err != nil:
			messageErr = cmp.Or(messageErr, err)
		case failure != nil:
		case !whole:
			failure = peerError(fmt.Sprintf("rank %d gave up on the exchange", b.peer))
		case !b.inPlace:
			failure = h.unpack(b)
		}
		b.reset()
	}
	for _, request := range h.sends {
		_, err := request.Wait(ctx)
		messageErr = cmp.Or(messageErr, err)
	}
	for _, b := range h.out {
		b.reset()
	}
	flushErr := h.stream.Flush(ctx)
	if h.device != nil && ctx.Err() != nil {
		messageErr = cmp.Or(messageErr, flushErr) // the device may still be using the staging
	}
	failure = cmp.Or(failure, messageErr, flushErr)
	clear(h.fields)
	clear(h.sends)
	h.fields, h.sends = h.fields[:0], h.sends[:0]
	if messageErr != nil {
		h.broken = fmt.Errorf("halo: an earlier exchange failed: %w", messageErr)
	}
	if failure != nil {
		return fmt.Errorf("halo: %w", failure)
	}
	return nil
}

func (h *Halo[T]) unpack(b *batch[T]) error {
	for _, p := range b.parcels {
		if err := memspace.Unpack(h.stream, h.target(p.field, &p.piece), p.cells, p.shape, p.box); err != nil {
			return err
		}
	}
	return nil
}
