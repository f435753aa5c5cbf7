// Package hub is the part of a stream that no protocol changes: which reader
// gets which step, and how long a step's data is kept.
//
// Rank 0 of the writer has the [Hub], and each rank a [Store]. A protocol joins
// readers to the first through a [Link] and serves data from the second. On the
// reader's side it is an [Upstream].
package hub

import (
	"context"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// Announcement tells a reader about a step. Nothing in it may be changed.
type Announcement struct {
	Step int
	// Formats has the entries, as in mmd.0, that this reader has not been sent yet.
	Formats []byte
	// Attributes has attribute records, in order. A Hub gives at most one, with what this reader lacks.
	Attributes [][]byte
	// Parts has one for each rank of the writer. An Upstream gives none for a step that was discarded.
	Parts []Part
}

// Part is one writer rank's share of a step.
type Part struct {
	// Record is its variable record.
	Record []byte
	// Size is the bytes of its data. An Upstream that is not told leaves it 0.
	Size int
	// Segment is the number of the shared memory that has the data, or 0.
	Segment int
	// Retired counts the segments that the rank has given up. When it rises, a reader lets go of those it has mapped.
	Retired int
	// Slabs are the ranges of the data that are on a device, and not yet in the segment.
	Slabs []Slab
	// Data is the data itself, if it is small enough to be pushed.
	Data []byte
}

// MaxPushedBytes is the most data that a step's ranks together send along with its
// announcement. Up to that size, asking for it costs more than sending it unasked.
const MaxPushedBytes = 64 << 10

// Delivery is how a part's data gets to a reader.
type Delivery int

// The deliveries.
const (
	Fetched Delivery = iota // the reader asks for it
	Pushed                  // it comes with the announcement
)

// Parting is how a reader leaves.
type Parting int

// The partings.
const (
	Abrupt  Parting = iota // some rank may still be looking at the writer's memory
	Orderly                // all ranks have finished with all data
)

// Encode appends a, with the parts' data if that is pushed.
func (a *Announcement) Encode(w *wire.Writer, delivery Delivery) {
	w.Int(a.Step)
	w.Bytes(a.Formats)
	w.Int(len(a.Attributes))
	for _, record := range a.Attributes {
		w.Bytes(record)
	}
	w.Int(len(a.Parts))
	for i := range a.Parts {
		a.Parts[i].Encode(w, delivery)
	}
}

// Encode appends p, with its data if that is pushed.
func (p *Part) Encode(w *wire.Writer, delivery Delivery) {
	w.Bytes(p.Record)
	w.Int(p.Size)
	w.Int(p.Segment)
	w.Int(p.Retired)
	w.Int(len(p.Slabs))
	for _, slab := range p.Slabs {
		w.Int(slab.Offset)
		w.Int(slab.Size)
		w.Bytes(slab.Handle)
		w.Int(slab.Room)
	}
	if delivery == Pushed {
		w.Bytes(p.Data)
	} else {
		w.Bytes(nil)
	}
}

// DecodeAnnouncement reads what Encode wrote. Its lists take far more memory than
// their encoding, so it refuses any that has more than maxItems.
func DecodeAnnouncement(r *wire.Reader, maxItems int) (*Announcement, error) {
	a := &Announcement{Step: r.Int(), Formats: r.Bytes()}
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		if n > maxItems {
			return nil, errs.Damaged("a step claims %d attribute records", n)
		}
		a.Attributes = append(a.Attributes, r.Bytes())
	}
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		if n > maxItems {
			return nil, errs.Damaged("a step claims %d parts", n)
		}
		a.Parts = append(a.Parts, DecodePart(r))
	}
	return a, r.Err()
}

// DecodePart reads what Part.Encode wrote.
func DecodePart(r *wire.Reader) Part {
	p := Part{Record: r.Bytes(), Size: r.Int(), Segment: r.Int(), Retired: r.Int()}
	for n := r.Count(); n > 0 && r.More(); n-- {
		p.Slabs = append(p.Slabs, Slab{Offset: r.Int(), Size: r.Int(), Handle: r.Bytes(), Room: r.Int()})
	}
	p.Data = r.Bytes()
	return p
}

// Link is the way to one reader. The Hub calls it under its lock, so no method
// may wait for the network or call the Hub.
type Link interface {
	// Announce must have copied whatever it needs of a when it returns.
	Announce(a *Announcement)
	// End says that no more steps will be announced. The last that was written is final.
	End(final int)
	// Drop ends the connection to a reader that the Hub has let go.
	Drop(why error)
}

// Poller reads the releases of a reader that makes them in shared memory. The rules of Link apply.
type Poller interface {
	// Poll returns how many steps the reader has released so far, and how many bytes it has taken.
	Poll() (released, bytes int)
	// SetAsleep asks for a call of Reader.Wake at the next release, or takes that back.
	SetAsleep(asleep bool)
}

// Upstream is a reader rank's connection to a writer.
type Upstream interface {
	// Next returns the next announcement, errs.ErrEndOfStream or errs.ErrWriterDied.
	// It looks before it waits. Under OnDemand it asks for a step if it has not yet.
	// The Data of the parts lasts until the next call.
	// Next, Pending and Release are for rank 0.
	Next(ctx context.Context) (*Announcement, error)
	// Pending reports whether Next would return a step without waiting.
	Pending() bool
	// Release gives back the oldest step that is held. bytes is what all ranks have read so far.
	Release(step, bytes int) error
	// Fetch returns len(buffer) bytes of a writer rank's data, in buffer or where
	// they already are. Many goroutines call it at once, with offsets that are
	// not negative and were checked against the rank's record. After it returns,
	// nothing writes to buffer.
	Fetch(ctx context.Context, a *Announcement, writer, offset int, buffer []byte) ([]byte, error)
	// Peer describes the writer.
	Peer() Peer
	// Close ends all goroutines and connections.
	Close(parting Parting) error
}

// Peer is what a reader knows about its writer.
type Peer struct {
	Ranks       int
	ColumnMajor bool
	// Path is how data travels: one of the constants below.
	Path string
	// RequestSize is the size of read that suits the path, or 0 for any.
	RequestSize int
	// Shortcuts is nil if the writer is ADIOS2.
	Shortcuts Shortcuts
}

// IsPaso reports whether the writer speaks paso's own protocol.
func (p Peer) IsPaso() bool { return p.Path != ADIOS2TCP }

// Shortcuts are the ways to a paso writer's data that spare a copy. The rules of Upstream.Fetch apply.
type Shortcuts interface {
	// Local returns a range of a rank's data if that is in this host's memory, or else nil.
	Local(ctx context.Context, a *Announcement, writer, offset, size int) ([]byte, error)
	// Gather has a rank on another host pack runs of its data, so that the gaps do not travel. It reports whether it did.
	Gather(ctx context.Context, a *Announcement, writer int, runs strided.Copy, packed []byte) (bool, error)
	// OnDevice returns a block where the writer has it on a device, if the given one can reach that.
	OnDevice(a *Announcement, writer, offset, size int, driver device.Driver) (device.Memory, bool)
}

// The paths.
const (
	SharedMemory = "shared memory"
	TCP          = "TCP"
	TLS          = "TLS"
	ADIOS2TCP    = "ADIOS2 TCP"
)
