package bp4

import (
	"slices"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// BP3 is the format of a file x.bp with the data files x.bp.dir/x.bp.N.
var BP3 = disk.Format{
	Recognizes: func(files *disk.Files) bool {
		if !files.Plain {
			return false
		}
		if footer, size, err := readFooter(files); err == nil && footer.Ends(size) {
			return true
		}
		_, err := files.Data.Size(0) // which gives away a file that was cut short
		return err == nil
	},
	New: func(files *disk.Files) disk.Reader {
		f := new(file)
		f.init(files, f)
		return f
	},
}

// file is the disk.Reader of BP3. All steps have the whole file for their extent.
type file struct {
	dataset
	bytes   []byte
	decoded *format.File
	shared  bool
}

func readFooter(files *disk.Files) (footer format.Footer, size int, err error) {
	if size, err = disk.PresentSize(files.Index.Size()); err == nil && size >= len(footer) {
		_, err = disk.Present(files.Index.ReadAt(footer[:], int64(size-len(footer))))
	}
	return footer, size, err
}

// Refresh reads once: a BP3 writer does not add to the file.
func (f *file) Refresh() error {
	if f.decoded != nil {
		return nil
	}
	// The footer comes first, since a file that is refused may have all its data inside.
	footer, size, err := readFooter(f.files)
	if err == nil {
		err = footer.Check(size)
	}
	if err == nil {
		f.bytes, err = f.files.ReadIndex(0)
	}
	if err == nil {
		f.decoded, err = format.DecodeFile(f.bytes)
	}
	return err
}

func (f *file) Len() int                        { return f.decoded.Len }
func (f *file) Extent(int) (position, size int) { return 0, len(f.bytes) }
func (*file) LastRecord() (int, []byte)         { return 0, nil }
func (*file) Identity(int) []disk.Excerpt       { return nil }
func (*file) Unfinished() bool                  { return false }
func (*file) Forget()                           {}
func (*file) LostSteps() error                  { return nil }

func (f *file) Dataset() backend.Dataset {
	return backend.Dataset{Format: "BP3", Release: f.decoded.Release.String(), ColumnMajor: f.decoded.ColumnMajor}
}

func (f *file) Load(n int) (backend.Step, []byte, error) {
	decoded, _ := f.decoded.Step(n)
	return &step{Step: decoded, dataset: &f.dataset, number: n, extent: f.bytes}, f.bytes, nil
}

func (f *file) Has(n int, name string) (bool, error) {
	decoded, _ := f.decoded.Step(n)
	return decoded.Has(name), nil
}

func (f *file) Changes(n int) ([]variable.Attribute, error) {
	_, changes := f.decoded.Step(n)
	return changes, nil
}

func (f *file) Share(w *wire.Writer) {
	if !f.shared {
		w.Bytes(f.bytes)
	}
	f.shared = true
}

func (f *file) Take(r *wire.Reader) (err error) {
	if f.decoded == nil {
		f.bytes = slices.Clone(r.Bytes())
		f.decoded, err = format.DecodeFile(f.bytes)
	}
	return err
}
