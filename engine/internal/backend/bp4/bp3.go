package bp4

import (
	"context"
	"slices"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// BP3 is the format of a file x.bp with the data files x.bp.dir/x.bp.N, or with its data inside.
var BP3 = disk.Format{
	NoFlattenMark: true,
	Recognizes: func(ctx context.Context, files *disk.Files) (bool, error) {
		if !files.Plain {
			return false, nil
		}
		footer, size, err := readFooter(ctx, files)
		if err != nil || footer.Ends(size) {
			return err == nil, err
		}
		_, err = files.Data.Size(ctx, 0) // which gives away a file that was cut short
		return err == nil, nil
	},
	New: func(files *disk.Files) disk.Reader {
		f := new(file)
		f.init(files, f)
		return f
	},
}

// file is the disk.Reader of BP3. All steps have the indexes and the footer for their extent.
type file struct {
	dataset
	start   int
	bytes   []byte
	decoded *format.File
	shared  bool
}

func readFooter(ctx context.Context, files *disk.Files) (footer format.Footer, size int, err error) {
	size, err = disk.Present(files.Index.Size(ctx))
	if err == nil && size >= len(footer) {
		_, err = disk.Present(files.Index.ReadAt(ctx, footer[:], size-len(footer)))
	}
	return footer, size, err
}

// Refresh reads once: a BP3 writer does not add to the file.
func (f *file) Refresh(ctx context.Context) error {
	if f.decoded != nil {
		return nil
	}
	footer, size, err := readFooter(ctx, f.files)
	if err == nil {
		err = footer.Check(size)
	}
	if err != nil {
		return err
	}
	f.start = footer.IndexStart()
	if f.bytes, err = f.files.ReadIndex(ctx, f.start); err != nil {
		return err
	}
	return f.decode()
}

func (f *file) decode() error {
	decoded, err := format.DecodeFile(f.bytes)
	if err != nil {
		return err
	}
	f.decoded = decoded
	f.files.DataInside = decoded.DataInside
	return nil
}

func (f *file) Len() int                        { return f.decoded.Len }
func (f *file) Extent(int) (position, size int) { return f.start, len(f.bytes) }
func (*file) LastRecord() disk.Excerpt          { return disk.Excerpt{} }
func (*file) Identity(int) []disk.Excerpt       { return nil }
func (*file) Unfinished() bool                  { return false }
func (*file) Forget(context.Context)            {}
func (*file) LostSteps(context.Context) error   { return nil }

func (f *file) Dataset() backend.Dataset {
	return backend.Dataset{Format: "BP3", Release: f.decoded.Release.String(), ColumnMajor: f.decoded.ColumnMajor}
}

func (f *file) Load(_ context.Context, n int) (disk.Step, []byte, error) {
	decoded, _ := f.decoded.Step(n)
	return &step{Step: decoded, dataset: &f.dataset, number: n}, f.bytes, nil
}

func (f *file) Names(_ context.Context, n int) ([]string, error) {
	decoded, _ := f.decoded.Step(n)
	return decoded.Names(), nil
}

func (f *file) Changes(_ context.Context, n int) ([]variable.Attribute, error) {
	_, changes := f.decoded.Step(n)
	return changes, nil
}

func (f *file) Share(_ context.Context, w *wire.Writer) {
	if !f.shared {
		w.Int(f.start)
		w.Bytes(f.bytes)
	}
	f.shared = true
}

func (f *file) Take(_ context.Context, r *wire.Reader) error {
	if f.decoded != nil {
		return nil
	}
	f.start = r.Int()
	f.bytes = slices.Clone(r.Bytes())
	return f.decode()
}
