package transport

import (
	"context"
	"fmt"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
)

// A batch is boxes that travel between two ranks one behind the other, under one
// tag. Both ranks plan the same batches, so a message holds nothing but cells.
//
// A batch is one message, unless a Flush sends its start early. The receiver then
// gets less than it asked for, and asks for the rest. An empty message says that
// the sender has given up on the exchange.
type batch[T memspace.Number] struct {
	peer, tag int
	parcels   []*parcel[T]
	size      int                // cells in all parcels
	inPlace   bool               // whether its one parcel is used where it lies
	staging   memspace.Buffer[T] // where the parcels are packed, if not
	direct    deviceComm         // set if staging is on a device

	bytes   []byte // staging, or the parcel's place in this exchange's field
	packed  int    // bytes that are ready to send
	moved   int    // bytes that are sent or received
	receive Request
}

// A parcel is one piece of one field.
type parcel[T memspace.Number] struct {
	piece
	field  int
	batch  *batch[T]
	offset int                // cells before it in the batch
	cells  memspace.Buffer[T] // its part of the batch's staging
}

// planBatches puts the pieces of all fields into batches of at most limit cells,
// or of one piece. It also returns the parcels of each field.
func planBatches[T memspace.Number](pieces []piece, fields, limit int) ([]*batch[T], [][]*parcel[T], error) {
	if len(pieces) > maxPieces/fields {
		return nil, nil, errTooManyPieces
	}
	var batches []*batch[T]
	parcels := make([][]*parcel[T], fields)
	open := map[int]*batch[T]{} // the last batch for each peer
	for field := range fields {
		for _, p := range pieces {
			b := open[p.peer]
			if b == nil || p.box.Size() > limit-b.size {
				next := &batch[T]{peer: p.peer}
				if b != nil {
					next.tag = b.tag + 1
				}
				if next.tag > MaxTag {
					return nil, nil, errs.Unsupported("the exchange needs more than %d messages to rank %d: raise BatchLimit", MaxTag, p.peer)
				}
				b = next
				open[p.peer] = b
				batches = append(batches, b)
			}
			added := &parcel[T]{piece: p, field: field, batch: b, offset: b.size}
			b.inPlace = len(b.parcels) == 0 && p.first != scattered
			b.parcels = append(b.parcels, added)
			parcels[field] = append(parcels[field], added)
			b.size += p.box.Size()
		}
	}
	return batches, parcels, nil
}

// allocate makes the staging where both the space and the Comm reach it.
func (b *batch[T]) allocate(space memspace.Space, d *haloDevice) (err error) {
	if d != nil {
		b.inPlace = false
		b.direct = d.direct
	}
	switch {
	case b.inPlace:
		return nil
	case d == nil || b.direct != nil:
		b.staging, err = memspace.New[T](space, b.size)
	default:
		var pinned device.Memory
		pinned, err = d.driver.AllocPinned(b.length())
		b.staging = memspace.Buffer[T](device.BufferOf[T](pinned))
	}
	if err != nil {
		return err
	}
	b.bytes = bytesOf(b.staging)
	for _, p := range b.parcels {
		p.cells = b.staging.Slice(p.offset, p.offset+p.box.Size())
	}
	return nil
}

func bytesOf[T memspace.Number](b memspace.Buffer[T]) []byte {
	cells, _ := b.Host()
	return raw.Bytes(cells)
}

func memoryOf[T memspace.Number](b memspace.Buffer[T]) device.Memory {
	return device.Buffer[T](b).Memory()
}

func (b *batch[T]) length() int { return b.size * raw.Size[T]() }

// useInPlace points a batch that is used in place at its parcel in a field.
func (b *batch[T]) useInPlace(field memspace.Buffer[T]) {
	first := b.parcels[0].first
	b.bytes = bytesOf(field.Slice(first, first+b.size))
}

// send starts to send what is packed and not yet sent.
func (b *batch[T]) send(comm Comm) Request {
	from := b.moved
	b.moved = b.packed
	if b.direct != nil {
		return b.direct.SendDevice(b.peer, b.tag, memoryOf(b.staging).Slice(from, b.packed-from))
	}
	return comm.Send(b.peer, b.tag, b.bytes[from:b.packed])
}

// startReceive starts to receive what has not yet come.
func (b *batch[T]) startReceive(comm Comm) {
	if b.direct != nil {
		b.receive = b.direct.ReceiveDevice(b.peer, b.tag, memoryOf(b.staging).Slice(b.moved, b.length()-b.moved))
		return
	}
	b.receive = comm.Receive(b.peer, b.tag, b.bytes[b.moved:])
}

// awaitReceive waits for all of the batch, or for the sender to give up.
func (b *batch[T]) awaitReceive(ctx context.Context, comm Comm) (whole bool, err error) {
	for b.receive != nil {
		n, err := b.receive.Wait(ctx)
		b.receive = nil
		if err != nil {
			return false, fmt.Errorf("receiving from rank %d: %w", b.peer, err)
		}
		b.moved += n
		if n > 0 && b.moved < b.length() {
			b.startReceive(comm)
		}
	}
	return b.moved == b.length(), nil
}

// reset prepares for the next exchange.
func (b *batch[T]) reset() {
	b.packed, b.moved = 0, 0
	if b.inPlace {
		b.bytes = nil
	}
}
