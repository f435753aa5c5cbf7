package backend

import (
	"context"

	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/variable"
)

// Source gives steps in order.
type Source interface {
	// Next returns the next step. It looks before it waits, so a step that is
	// there is returned even if ctx has ended.
	//
	// With an error, the number is that of the step that was due. After
	// errs.ErrDamaged the next call goes on behind the damage, and after
	// errs.ErrRewound at the number returned.
	Next(ctx context.Context) (int, Step, error)
	// Release ends the use of the step that Next returned.
	Release(ctx context.Context) error
	// Changes returns the attributes that step n brought. A source that is no
	// Archive is asked about each step that Next returns, before Release, and
	// includes the changes of any steps that it passed over.
	Changes(n int) ([]variable.Attribute, error)
	Dataset() Dataset
	Close(ctx context.Context) error
}

// Archive is a Source that keeps its steps. Many goroutines may call Changes
// and these methods at once.
type Archive interface {
	Source
	Len() int
	At(n int) (Step, error)
	// Has reports whether step n has a variable. It is quicker than At, for a walk through many steps.
	Has(n int, name string) (bool, error)
	// Damage reports what is wrong with the dataset as a whole, such as a file
	// that was cut short. It does not look into every step.
	Damage() error
}

// Dataset describes what a source reads.
type Dataset struct {
	Format      string
	Release     string
	ColumnMajor bool
	Flatten     bool
	Unfinished  bool
	// WriterDied is set, with Unfinished, if the writer is known to have died or given up.
	WriterDied bool
	// Remote is set if a read waits for the network, so that it pays to overlap many.
	Remote bool
}

// Step is one step of a source. It is safe for many goroutines.
type Step interface {
	// Names returns the sorted names of the variables written in the step.
	Names() []string
	Has(name string) bool
	// Variable decodes a variable into memory that the caller reuses.
	Variable(name string, into *Variable) (found bool, err error)
	// Checked reports whether the data has checksums.
	Checked() bool
	// Stored returns nil if as many bytes exist as the block claims. It reads none of them.
	Stored(block *Block) error
	// Read returns a stretch of a block, checked. The bytes may be anywhere,
	// and last until want's buffers are reused or the step is released.
	Read(ctx context.Context, block *Block, want Stretch) ([]byte, error)
}

// Lender is a Step whose data may be in this host's memory.
type Lender interface {
	// Lend returns a range of a block that lasts until the step is released, or nil if it has none to lend.
	Lend(ctx context.Context, block *Block, offset, size int) ([]byte, error)
}

// DeviceLender is a Step whose blocks may be on a device.
type DeviceLender interface {
	// OnDevice returns a block, until the step is released, if the given device can reach it.
	// The caller will copy so many of its bytes.
	OnDevice(block *Block, driver device.Driver, size int) (device.Memory, bool)
}

// Gatherer is a Step that can leave out the gaps between runs where the data is.
type Gatherer interface {
	// Gather fills packed with the runs that a copy would read from a block. It reports whether it did.
	Gather(ctx context.Context, block *Block, runs strided.Copy, packed []byte) (bool, error)
}

// Stretch asks for at most PieceSize bytes of a block.
type Stretch struct {
	Offset, Size int
	// Target, if not nil, is where the caller would copy the bytes to. A step
	// that can read straight into it saves that copy.
	Target  []byte
	Scratch *Scratch
}
