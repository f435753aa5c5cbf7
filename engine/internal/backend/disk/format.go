package disk

import (
	"context"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// Format is one of the BP formats.
type Format struct {
	// Recognizes reports whether the files are meant to be of this format. They may yet be damaged.
	Recognizes func(context.Context, *Files) (bool, error)
	// NoFlattenMark is as in backend.SourceTraits.
	NoFlattenMark bool
	// HasFormatsFile is set if steps cannot be decoded without FormatsFile.
	HasFormatsFile bool
	// New reads nothing.
	New func(*Files) Reader
}

// Reader decodes the steps that the index had when it was last looked at.
type Reader interface {
	// These are as in backend.Archive.
	Len() int
	Names(ctx context.Context, n int) ([]string, error)
	Changes(ctx context.Context, n int) ([]variable.Attribute, error)
	Dataset() backend.Dataset

	// Load returns a step, and the bytes of its extent even if they are damaged.
	Load(ctx context.Context, n int) (Step, []byte, error)
	// Extent returns where step n is in the metadata file.
	Extent(n int) (position, size int)
	// Forget drops what was read from files other than the index, as it may have been incomplete.
	Forget(ctx context.Context)
	// Sealed reports whether the step that is now in the place of step n has paso's checksums and salt.
	Sealed(ctx context.Context, n int) bool
	// Identity returns the parts of the index that tell step n from one of another run.
	Identity(n int) []Excerpt

	// Refresh reads what was added to the index. If Dataset then says that the
	// writer has finished, the steps are complete.
	Refresh(ctx context.Context) error
	// LastRecord returns the end of the index, as far as that was taken in.
	LastRecord() Excerpt
	// LostSteps returns an error if there were steps behind those that the index has.
	LostSteps(ctx context.Context) error
	// OtherDamage returns what was found wrong outside the index and the steps.
	OtherDamage() error
	// Unfinished is that of Dataset, and reads nothing.
	Unfinished() bool
	// WriterDied reports whether an unfinished dataset is known to have lost its writer.
	WriterDied() bool

	// Share appends what was learnt of the index since the last Share. Take does
	// for another rank's Reader what Refresh did for this one.
	Share(context.Context, *wire.Writer)
	Take(context.Context, *wire.Reader) error
}

// Outliner is a Reader that can give other ranks a step in a form that costs them less than its extent.
type Outliner interface {
	// Outline takes a step from Load. It returns nil if the extent will do.
	Outline(Step) []byte
	// FromOutline is Load for another rank, which also has the step's Changes from then on.
	FromOutline(ctx context.Context, n int, outline []byte) (backend.Step, error)
}

// Step is a step whose data is in a dataset's files.
type Step interface {
	backend.Step
	Number() int
	// Checked reports whether the step's checksums would show up the bytes of another run.
	Checked() bool
	// Final returns how far a data file will not change, given that this is so up to end.
	Final(file, end int) int
	// Samples returns some ranges that hold the step's data.
	Samples() []Range
	// DataEnds returns where the step's blocks end in each data file that has some.
	DataEnds() (map[int]int, error)
}

// An Excerpt is a part of the index.
type Excerpt struct {
	Position int
	Bytes    []byte
}

// MetadataEnd returns where the first n steps end in the metadata file.
func MetadataEnd(r Reader, n int) int {
	if n == 0 {
		return 0
	}
	position, size := r.Extent(n - 1)
	return position + size
}

// fewDataFiles is how many a slab may be in, and still take at most 16 requests.
const fewDataFiles = 4

// CheckStored returns nil if r's step n has sound metadata, and files that are long enough for its blocks.
// Of more than a few remote files, each of which takes a request, it looks only at the first and the last.
func (f *Files) CheckStored(ctx context.Context, r Reader, n int) error {
	step, _, err := r.Load(ctx, n)
	if err != nil {
		return err
	}
	ends, err := step.DataEnds()
	if err != nil {
		return err
	}
	if f.IsRemote() && len(ends) > fewDataFiles {
		files := slices.Sorted(maps.Keys(ends))
		for _, file := range files[1 : len(files)-1] {
			delete(ends, file)
		}
	}
	for file, end := range ends {
		if err := f.Holds(ctx, file, end); err != nil {
			return err
		}
	}
	return nil
}
