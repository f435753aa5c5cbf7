package backend

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/base/errs"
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
	// Changes returns the attributes that step n brought. A source that has no
	// Archive is asked about each step that Next returns, before Release, and
	// includes the changes of any steps that it passed over.
	Changes(ctx context.Context, n int) ([]variable.Attribute, error)
	Dataset() Dataset
	// Traits declares what the source can do besides. They never change.
	Traits() SourceTraits
	Close(ctx context.Context) error
}

// SourceTraits is what only some sources can do.
type SourceTraits struct {
	// Archive is the source itself if it keeps its steps, and else nil.
	Archive Archive
	// Remote is set if a read waits for the network, so that it pays to overlap many.
	Remote bool
	// NoFlattenMark is set for a format that cannot say that its steps are to be shown as one.
	NoFlattenMark bool
	// Counters is nil but for a stream. Any goroutine may call it.
	Counters func() Counters
	// LateChecks is nil unless Open has left checks to the first call that needs them. Changes and Damage are such calls.
	LateChecks LateChecks
	// Series is nil unless the source is made of other datasets.
	Series Series
	// Marker is nil but for a BP dataset.
	Marker Marker
}

// LateChecks is a Source of one step, which it has yet to check. Many goroutines may call it at once.
type LateChecks interface {
	// Attribute returns an attribute, with no name if there is none, unless only Changes can tell.
	Attribute(name string) (a variable.Attribute, needsCheck bool)
	// Finish makes the checks that no call has needed.
	Finish(ctx context.Context) error
}

// Archive is a Source that keeps its steps. Many goroutines may call Changes
// and these methods at once.
type Archive interface {
	Source
	Len() int
	At(ctx context.Context, n int) (Step, error)
	// Names is Step.Names of step n. It is quicker than At, for a walk through many steps.
	Names(ctx context.Context, n int) ([]string, error)
	// Damage reports what is wrong with the dataset as a whole, such as a file that was
	// cut short. It does not look into every step. Damage to one step is a *StepError.
	Damage(ctx context.Context) error
}

// StepError is an error of a whole dataset that lies in one step.
type StepError struct {
	Step int
	Err  error
}

func (e *StepError) Error() string { return errs.InStep(e.Step, e.Err).Error() }
func (e *StepError) Unwrap() error { return e.Err }

// Dataset is documented in package engine.
type Dataset struct {
	Format      string
	Release     string
	ColumnMajor bool
	Flatten     bool
	Unfinished  bool
	WriterDied  bool
}

// StreamDataset describes a stream by the error that has ended its steps, or by any other if none has.
func StreamDataset(format string, ended error) Dataset {
	return Dataset{
		Format:     format,
		Unfinished: !errors.Is(ended, errs.ErrEndOfStream),
		WriterDied: errors.Is(ended, errs.ErrWriterDied),
	}
}

// Step is the metadata of one step of a source. It is safe for many goroutines.
type Step interface {
	// Names returns the sorted names of the variables written in the step. They must not be changed.
	Names() []string
	// Variable decodes a variable into memory that the caller reuses.
	Variable(ctx context.Context, name string, into *model.Variable) (found bool, err error)
	// MetadataSize returns about how many bytes the step holds on to.
	MetadataSize() int
	// Data returns the bytes of the blocks that have the given Part.
	Data(part int32) Data
}

// Data is the bytes of the blocks of a stored step. It is safe for many goroutines.
type Data interface {
	Traits() DataTraits
	// Stored returns nil if as many bytes exist as a block claims. It reads none of them.
	Stored(ctx context.Context, block model.Place) error
	// Read returns a stretch of a block, checked. The bytes may be anywhere,
	// and last until want's buffers are reused or the step is released.
	Read(ctx context.Context, block model.Place, want Stretch) ([]byte, error)
}

// DataTraits is what only some data has.
type DataTraits struct {
	// Checked is set if the data has checksums, and CheckedWithChanges if Changes fails unless all of them hold.
	Checked, CheckedWithChanges bool
	// OwnStatistics is set if min and max, where there are any, are paso's: the least
	// and the greatest of the stored values, NaN left out. ADIOS2's are spoilt by a NaN.
	OwnStatistics bool
	// FiniteStatistics is set if min and max may leave out the infinities, as those of ADIOS 1 do.
	FiniteStatistics bool
	// RequestSize is the size of read that suits the store, or 0 if the data is in none.
	RequestSize int
	// These may be nil.
	Lifetime   *Lifetime
	Neighbours Neighbours
	Shortcuts  Shortcuts
	FirstPass  FirstPass
	Ranges     Ranges
}

// Ranges is Data in a remote store, which can say beforehand what it will ask that for.
type Ranges interface {
	// AppendRanges appends what a Read of so many bytes of a block will read. It leaves any fault to that.
	AppendRanges(ranges []prefetch.Range, block model.Place, offset, size int) []prefetch.Range
}

// FirstPass is Data with no operators, which can check a block only by a pass over all of it.
type FirstPass interface {
	// JoinFirstPass makes that pass, and shows deliver each byte once: on any goroutine, and in multiples
	// of unit. They are checked only once it returns nil. If the pass was made before, it reports false.
	JoinFirstPass(ctx context.Context, block model.Place, unit int, deliver func(offset int, bytes []byte) error) (bool, error)
}

// maxReadSize bounds a reader's buffers, and is what ScratchMargin has room to check.
const maxReadSize = 16 << 20

// ReadSize returns the most bytes to ask for at once: whole pieces, and as many as suit the store.
func (t DataTraits) ReadSize() int {
	return max(min(t.RequestSize, maxReadSize)/PieceSize, 1) * PieceSize
}

// Neighbours is Data that can fetch several small blocks at once.
type Neighbours interface {
	// ReadNeighbours sets bytes[i] to all of blocks[i], checked. The blocks are of one
	// writer, in the order of their Locations, and span at most ReadSize bytes.
	ReadNeighbours(ctx context.Context, blocks []model.Place, bytes [][]byte, scratch []byte) error
}

// Shortcuts is Data that lies with a live writer, which may spare a copy.
type Shortcuts interface {
	// Lend returns a range of a block that lasts until the step is released, or nil if it has none to lend.
	Lend(ctx context.Context, block model.Place, offset, size int) ([]byte, error)
	// OnDevice returns a block, until the step is released, if the given device can reach it.
	// The caller will copy so many of its bytes.
	OnDevice(block model.Place, driver device.Driver, size int) (device.Memory, bool)
	// Gather fills packed with the runs that a copy would read from a block. It reports whether it did.
	Gather(ctx context.Context, block model.Place, runs strided.Copy, packed []byte) (bool, error)
}

// Stretch asks for at most ReadSize bytes of a block.
type Stretch struct {
	Offset, Size int
	// Target, if not nil, is where the caller would copy the bytes to. A step
	// that can read straight into it saves that copy.
	Target []byte
	// Scratch has ScratchMargin bytes more than Size, or than PieceSize if there is a Target and the stretch IsWholePieces.
	Scratch []byte
	// Memo, if not nil, says that later stretches of the block will be asked for with it.
	Memo *Memo
}

// IsWholePieces reports whether a stretch of a block starts and ends where pieces do, and so where checksums do.
func IsWholePieces(block model.Place, offset, size int) bool {
	return offset%PieceSize == 0 && (size%PieceSize == 0 || offset+size == block.Size)
}

// Memo is where Data may keep bytes from one Read of a block to the next, such as its checksums.
type Memo struct {
	Offset int
	Bytes  []byte
}

// Forget empties m, which may be nil.
func (m *Memo) Forget() {
	if m != nil {
		m.Bytes = m.Bytes[:0]
	}
}
