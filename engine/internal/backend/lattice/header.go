package lattice

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/variable"
)

// header is what rank 0 finds, for all ranks.
type header struct {
	File     qcdfile.File
	Path     string
	IsRemote bool
	// Version is that of a remote file, which the payload must be from too.
	Version   string
	IsForeign bool
}

func readHeader(ctx context.Context, request *request) (found header, err error) {
	location, err := store.Locate(ctx, request.FS, request.Path)
	if err != nil {
		return found, err
	}
	f, err := openForHeader(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		err = errs.New(errs.ErrNotFound, "no such file: %w", fs.ErrNotExist)
	}
	if err != nil {
		return found, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	found = header{Path: request.Path, IsRemote: location.Store.Traits().Remote, Version: f.Version()}
	if urls.Scheme(request.Path) == "" {
		found.Path = location.Name // whatever another rank's working directory is
	}
	size, err := f.Size(ctx)
	if err != nil {
		return found, err
	}
	file, err := parse(request, readerAt{ctx, f}, size)
	if err == nil {
		found.File = *file
	}
	return found, err
}

func parse(request *request, r readerAt, size int) (*qcdfile.File, error) {
	layout := request.completeLayout()
	switch {
	case request.format != qcdfile.Raw:
		return qcdfile.Parse(r, size, layout)
	case layout != nil && len(request.rawFields) == 0:
		return qcdfile.ParseRaw(r, size, layout)
	}
	file, err := rawFile(&request.settings, size)
	return &file, err
}

// completeLayout returns the given layout, if any, with the byte order and offset that other options give.
func (s *settings) completeLayout() *qcdfile.Layout {
	if s.layout == nil {
		return nil
	}
	layout := *s.layout
	layout.Order = cmp.Or(layout.Order, s.order)
	layout.Offset = cmp.Or(layout.Offset, s.rawOffset)
	return &layout
}

func rawFile(settings *settings, size int) (qcdfile.File, error) {
	file := qcdfile.File{Format: qcdfile.Raw}
	end := settings.rawOffset
	for _, given := range settings.rawFields {
		info := variable.Info{Name: given.name, Type: given.encoding.Type, Shape: slices.Concat(given.shape, given.encoding.Shape)}
		f, err := fieldOf(&info, given.encoding.Name)
		if err != nil {
			return file, err
		}
		if slices.ContainsFunc(file.Fields, func(other qcdfile.Field) bool { return other.Name == f.Name }) {
			return file, errs.Invalid("RawField gives %q twice", f.Name)
		}
		if f.Size() > size-end {
			return file, errs.Damaged("field %q needs %d bytes from byte %d on, and the file has %d in all", f.Name, f.Size(), end, size)
		}
		f.Offset = end
		f.Swap = swapFor(&f, cmp.Or[binary.ByteOrder](settings.order, binary.BigEndian))
		file.Fields = append(file.Fields, f)
		end += f.Size()
	}
	if len(file.Fields) == 0 {
		return file, errs.Invalid("raw binary does not say what it holds; give its layout with --layout, LatticeLayout or engine.RawField")
	}
	return file, nil
}
