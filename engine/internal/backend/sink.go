package backend

import (
	"context"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/variable"
)

// Sink takes steps from one goroutine. After an error from any method but
// BeginStep, or a Put refused with errs.ErrInvalid, only Close is called.
//
// Flush, EndStep, Sync and a complete Close are called only once all ranks have
// agreed to, so they may have rounds of the team.
type Sink interface {
	// Step returns the number of the open step, or else of the next.
	Step() int
	// Traits declares what the sink can do besides. They never change.
	Traits() SinkTraits
	BeginStep(ctx context.Context) error
	// Put stores a block. It has finished with its argument when it returns,
	// and with the caller's memory too, unless it may borrow that.
	Put(put *Put) error
	// Release ends the borrowing, as Flush, EndStep and AbortStep also do.
	Release() error
	// Flush moves the data of the open step out of memory, if it has somewhere to go.
	Flush(ctx context.Context) error
	// EndStep publishes the step, with the attributes that are new or changed in it.
	EndStep(ctx context.Context, changes []variable.Attribute) error
	// AbortStep is called on all ranks, also on one that has no step open.
	AbortStep(ctx context.Context) error
	// Sync makes the published steps survive a power cut.
	Sync(ctx context.Context) error
	// Close drops an open step and releases everything. Unless complete is
	// set, a dataset that was to be replaced stays as it is.
	Close(ctx context.Context, complete bool) error
}

// Put is a block on its way to a sink.
type Put struct {
	Info *variable.Info
	// Block has Box, Size, and the Value of a value. Writer is 0 unless this
	// process stands in for several writers, as it does in a copy.
	Block model.Block
	// Payload is nil for a value.
	Payload Payload
	// Borrow lets the sink go on using the memory behind Payload.
	Borrow bool
}

// Payload yields the bytes of an array block, a piece at a time, so that a sink
// can check and store each piece while it is in cache.
type Payload interface {
	// Piece returns len(scratch) bytes from the given offset, a multiple of
	// 4096, on: in scratch, or where they already are. Each byte is asked for
	// once, by any number of goroutines.
	Piece(offset int, scratch []byte) ([]byte, error)
	// StorePiece is Piece, and then a Store of the bytes at an offset of out. It takes their statistics last: a copy
	// to memory reads the bytes while it writes them, which made a stream's large Put a quarter quicker.
	StorePiece(offset int, scratch []byte, out Storer, at int) error
	// Stats returns min then max of the pieces so far, or nil if none are kept.
	Stats() []byte
	// Part returns a payload of a range of the bytes, with statistics of its own, that outlasts the Put.
	Part(offset, size int) Payload
	// Device returns the driver of the device that the bytes are on, or nil.
	Device() device.Driver
	// CopyTo takes the place of all calls of Piece, for a payload on a device.
	CopyTo(memory device.Memory) error
	// MoveTo copies the bytes to memory of their size, and yields them from there.
	MoveTo(memory []byte, threads int) error
}

// Storer takes bytes at an offset.
type Storer interface {
	Store(data []byte, offset int) error
}

// SinkTraits is what only some sinks can do, or cannot.
type SinkTraits struct {
	// OnlyPlain is set if the format has no place for a block that went through an operator.
	OnlyPlain bool
	// PublishesAtClose is set for a file that holds one step, which is kept only by a complete Close, in any mode.
	PublishesAtClose bool
	// Screen, if not nil, returns the error that Put would give for a block that the
	// sink has no place for. It may be called while another goroutine uses the sink.
	Screen func(put *Put) error
	// ResetScreen, if not nil, has Screen forget the blocks of the step before.
	ResetScreen func()
	// MarkFinished, if not nil, has a Close that is not complete tell readers all the same that the run is.
	MarkFinished func()
	// These are nil but for a stream. Any goroutine may call them.
	Counters func() Counters
	// LiftQueueLimit ends the wait for room in the queue that readers empty, now and for all later steps.
	LiftQueueLimit func()
}
