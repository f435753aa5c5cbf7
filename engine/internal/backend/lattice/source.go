package lattice

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// source is a backend.Archive of one step.
type source struct {
	request    *request
	file       qcdfile.File
	access     *access
	payloads   []*payload
	shown      []qcdfile.Field
	byName     map[string]int
	attributes []variable.Attribute
	given      bool
}

// open hands a file of no lattice format to next, unless that is nil.
func open(ctx context.Context, request *request, next backend.Opener) (_ backend.Source, err error) {
	s := &source{request: request, byName: map[string]int{}}
	s.file, err = together(ctx, request.Team, true, nil, func([]bool) (qcdfile.File, error) {
		file, err := readHeader(request)
		if next != nil && errors.Is(err, qcdfile.ErrUnknownFormat) {
			return qcdfile.File{}, nil
		}
		return file, err
	})
	if err == nil && s.file.Format == "" {
		return next(ctx, request.Request)
	}
	if err == nil {
		s.access, err = openAccess(ctx, request, request.Path, os.O_RDONLY)
	}
	if err != nil {
		return nil, err
	}
	if s.file.Format == qcdfile.OpenQCD {
		err = s.settleLinkOrder(ctx, request.format == qcdfile.OpenQCD || strings.EqualFold(filepath.Ext(request.Path), openQCDExtension))
	}
	for i := range s.file.Fields {
		s.payloads = append(s.payloads, newPayload(s.access, s.file.Format, &s.file.Fields[i]))
	}
	if err == nil {
		err = s.check(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	s.describe()
	return s, nil
}

func readHeader(request *request) (_ qcdfile.File, err error) {
	f, err := request.FS.Open(request.Path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		err = errs.New(errs.ErrNotFound, "no such file: %w", fs.ErrNotExist)
	}
	if err != nil {
		return qcdfile.File{}, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Size()
	if err != nil || request.format == qcdfile.Raw {
		file, layoutErr := rawFile(&request.settings, int(size))
		return file, cmp.Or(err, layoutErr)
	}
	file, err := qcdfile.Parse(f, int(size))
	if err != nil {
		return qcdfile.File{}, err
	}
	return *file, nil
}

func rawFile(settings *settings, size int) (qcdfile.File, error) {
	file, end := qcdfile.File{Format: qcdfile.Raw}, settings.rawOffset
	for _, given := range settings.rawFields {
		f, err := fieldOf(&variable.Info{Name: given.name, Type: given.encoding.Type, Shape: slices.Concat(given.shape, given.encoding.Shape)}, given.encoding.Name)
		if err != nil {
			return file, err
		}
		if slices.ContainsFunc(file.Fields, func(other qcdfile.Field) bool { return other.Name == f.Name }) {
			return file, errs.Invalid("RawField gives %q twice", f.Name)
		}
		if f.Offset, f.Swap = end, swapFor(&f, cmp.Or[binary.ByteOrder](settings.order, binary.BigEndian)); f.Size() > size-end {
			return file, errs.Damaged("field %q needs %d bytes from byte %d on, and the file has %d in all", f.Name, f.Size(), end, size)
		}
		file.Fields, end = append(file.Fields, f), end+f.Size()
	}
	if len(file.Fields) == 0 {
		return file, errs.Invalid("raw binary does not say what it holds; open it with engine.RawField")
	}
	return file, nil
}

// describe makes variables and attributes of the file.
func (s *source) describe() {
	text := func(name string, texts ...string) { s.attributes = append(s.attributes, attributeOf(name, texts...)) }
	for i, f := range s.file.Fields {
		if f.Dims != nil {
			f = f.In(s.request.form)
		}
		if s.byName[f.Name], s.shown = i, append(s.shown, f); f.Kind != "" {
			text(f.Name+model.TypeAttribute, f.Kind)
		}
	}
	for name, texts := range s.file.Notes {
		text(name, texts...)
	}
	if format := s.file.Format; format == qcdfile.NERSC || format == qcdfile.MILC {
		text(orderNote(format), map[bool]string{true: "big", false: "little"}[s.file.Fields[0].Swap != 0])
	}
	// A kept attribute takes the place of a note of its name, but not of what describes a payload.
	byName := map[string]variable.Attribute{}
	for _, a := range s.attributes {
		byName[a.Name] = a
	}
	for _, a := range s.file.Attributes {
		if !isRestated(&s.file, a) {
			byName[a.Name] = a
		}
	}
	s.attributes = slices.SortedFunc(maps.Values(byName), func(a, b variable.Attribute) int { return cmp.Compare(a.Name, b.Name) })
}

func (s *source) Next(context.Context) (int, backend.Step, error) {
	if s.given {
		return 1, nil, errs.ErrEndOfStream
	}
	s.given = true
	return 0, step{s}, nil
}

func (*source) Len() int                      { return 1 }
func (*source) Damage(context.Context) error  { return nil }
func (*source) Release(context.Context) error { return nil }

func (s *source) Traits() backend.SourceTraits { return backend.SourceTraits{Archive: s} }
func (s *source) Dataset() backend.Dataset     { return backend.Dataset{Format: string(s.file.Format)} }

func (s *source) At(context.Context, int) (backend.Step, error) { return step{s}, nil }
func (s *source) Names(context.Context, int) ([]string, error)  { return step{s}.Names(), nil }

func (s *source) Changes(context.Context, int) ([]variable.Attribute, error) {
	return s.attributes, nil
}

func (s *source) Close(ctx context.Context) error {
	return s.access.close(ctx, s.request.Team.Broken() == nil)
}

// step is a source's one backend.Step, and its backend.Data. A block's Location is the number of its field.
type step struct{ *source }

func (s step) Names() []string         { return slices.Sorted(maps.Keys(s.byName)) }
func (s step) Data(int32) backend.Data { return s }

// MetadataSize is 0, since it is the source that holds the header.
func (step) MetadataSize() int { return 0 }

// Stored has nothing to do: Open has compared each field's size with the file's.
func (step) Stored(context.Context, model.Place) error { return nil }

func (s step) Traits() backend.DataTraits {
	checked := s.request.check != CheckNothing && allHaveSums(s.file.Fields)
	return backend.DataTraits{Checked: checked, CheckedAtOpen: true}
}

func allHaveSums(fields []qcdfile.Field) bool {
	coveredByPrevious := false
	for _, f := range fields {
		if f.Has == 0 && !coveredByPrevious {
			return false
		}
		coveredByPrevious = f.SumsWithNext && f.Has != 0
	}
	return true
}

func (s step) Variable(name string, into *model.Variable) (bool, error) {
	into.Reset()
	i, found := s.byName[name]
	if !found {
		return false, nil
	}
	into.Info = infoOf(&s.shown[i])
	into.Add(&model.Block{
		Box:   selection.All(into.Shape...),
		Place: model.Place{Location: i, Size: s.shown[i].Size()},
	})
	return true, nil
}

func (s step) Read(_ context.Context, block model.Place, want backend.Stretch) ([]byte, error) {
	dst := want.Target
	if dst == nil {
		dst = want.Scratch[:want.Size]
	}
	return dst, s.payloads[block.Location].as(&s.shown[block.Location], dst, want.Offset)
}
