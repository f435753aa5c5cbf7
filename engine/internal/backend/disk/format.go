package disk

import (
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// Format is one of the BP formats.
type Format struct {
	// Recognizes reports whether the files are meant to be of this format. They may yet be damaged.
	Recognizes func(*Files) bool
	// New reads nothing.
	New func(*Files) Reader
}

// Reader decodes the steps that the index had when it was last looked at.
type Reader interface {
	// These are as in backend.Archive.
	Len() int
	Has(n int, name string) (bool, error)
	Changes(n int) ([]variable.Attribute, error)
	Damage() error
	Dataset() backend.Dataset

	// Load returns a step, which is a Sampler, and the bytes of its extent, even if they are damaged.
	Load(n int) (backend.Step, []byte, error)
	// Extent returns where step n is in the metadata file.
	Extent(n int) (position, size int)

	// Forget drops what was read from files other than the index, as it may have been incomplete.
	Forget()
	// Sealed reports whether the step that is now in the place of step n has paso's checksums and salt.
	Sealed(n int) bool
	// Identity returns the parts of the index that tell step n from one of another run.
	Identity(n int) []Excerpt

	// Refresh reads what was added to the index. If Dataset then says that the
	// writer has finished, the steps are complete.
	Refresh() error
	// LastRecord returns the end of the index, as far as that was taken in.
	LastRecord() (position int, record []byte)
	// LostSteps returns an error if there were steps behind those that the index has.
	LostSteps() error
	// Unfinished is that of Dataset, and reads nothing.
	Unfinished() bool
	// WriterDied reports whether an unfinished dataset is known to have lost its writer.
	WriterDied() bool

	// Share appends what was learnt of the index since the last Share. Take does
	// for another rank's Reader what Refresh did for this one.
	Share(*wire.Writer)
	Take(*wire.Reader) error
}

// dataset is a Reader and its files.
type dataset struct {
	Reader
	files     *Files
	format    int
	revisited revisited
}

var errPlainFile = errs.Unsupported("it is a plain file, but not of format BP3, and a BP4 or BP5 dataset is a directory")

// openDataset reads the index, by the first of the formats that recognizes it.
func openDataset(place Place, formats []Format) (*dataset, error) {
	files, err := OpenFiles(place)
	if err != nil {
		return nil, err
	}
	// The header is awaited here, or it might arrive between one format's look and the next one's.
	if !files.Plain {
		err = files.ReadHeader(make([]byte, HeaderSize))
	}
	for i := 0; err == nil; i++ {
		if i == len(formats) {
			err = errPlainFile
		} else if formats[i].Recognizes(files) {
			d := newDataset(files, formats, i)
			if err = d.Refresh(); err == nil {
				err = d.noteSteps()
			}
			if err == nil {
				return d, nil
			}
		}
	}
	return nil, errors.Join(err, files.Close())
}

// noteSteps follows a Refresh.
func (d *dataset) noteSteps() error {
	r := d.files.run
	if !r.noteIndex() && r.witness != nil && r.witness.step == d.Len()-1 {
		return nil
	}
	return d.renewWitness()
}

// HeaderSize is the length of the header of IndexFile.
const HeaderSize = 64

// MetadataEnd returns where the first n steps end in the metadata file.
func MetadataEnd(r Reader, n int) int {
	if n == 0 {
		return 0
	}
	position, size := r.Extent(n - 1)
	return position + size
}
