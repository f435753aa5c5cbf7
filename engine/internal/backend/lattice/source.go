package lattice

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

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
	attributes map[string]variable.Attribute // of the header
	isRemote   bool
	isTaken    bool // by Next

	// checksLater is set if Open leaves each field's check to the first call that needs it.
	checksLater bool
	// presumesOrder is set if that check must also show that openQCD wrote the file.
	presumesOrder bool
	checking      sync.RWMutex // one pass at a time
	verdicts      []verdict
}

// open hands a file of no lattice format to next, unless that is nil.
func open(ctx context.Context, request *request, next backend.Opener) (backend.Source, error) {
	found, err := byFirstRank(ctx, request.Team, func() (header, error) {
		found, err := readHeader(ctx, request)
		if next != nil && errors.Is(err, qcdfile.ErrUnknownFormat) {
			return header{IsForeign: true}, nil
		}
		return found, err
	})
	if err != nil {
		return nil, err
	}
	if found.IsForeign {
		return next(ctx, request.Request)
	}
	s := &source{request: request, file: found.File, isRemote: found.IsRemote, byName: map[string]int{}}
	if request.Peek {
		return s, nil
	}
	s.access, err = openAccess(ctx, request, found.Path, func(a *access, ctx context.Context) error { return a.openInput(ctx, found.Version) })
	if err != nil {
		return nil, err
	}
	if err := s.load(ctx); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

func (s *source) load(ctx context.Context) error {
	if err := s.chooseWhenToCheck(ctx); err != nil {
		return err
	}
	if s.file.Format == qcdfile.OpenQCD {
		if err := s.settleLinkOrder(ctx); err != nil {
			return err
		}
	}
	for i := range s.file.Fields {
		if err := s.file.Fields[i].CheckRows(s.request.form.Rows); err != nil {
			return errs.OfVariable(s.file.Fields[i].Name, err)
		}
		s.payloads = append(s.payloads, newPayload(s.access, s.file.Format, &s.file.Fields[i]))
	}
	s.verdicts = make([]verdict, len(s.payloads))
	kept, err := s.keptAttributes()
	if err != nil {
		return err
	}
	if !s.checksLater {
		if err := s.checkAll(ctx); err != nil {
			return err
		}
	}
	s.describe(kept)
	return nil
}

// keptAttributes returns those that paso has put into the header.
func (s *source) keptAttributes() (kept []variable.Attribute, _ error) {
	for _, text := range s.file.Attributes {
		a, ok := parseAttribute(text)
		switch {
		case !ok && s.request.check != CheckNothing:
			return nil, errs.Damaged("the attribute %.60q in the header does not match its checksum", text)
		case ok && !isRestated(&s.file, a):
			kept = append(kept, a)
		}
	}
	return kept, nil
}

// describe makes variables and attributes of the file.
func (s *source) describe(kept []variable.Attribute) {
	s.attributes = map[string]variable.Attribute{}
	addText := func(name string, texts ...string) { s.attributes[name] = attributeOf(name, texts...) }
	for i, f := range s.file.Fields {
		if f.Dims != nil {
			f = f.In(s.request.form)
		}
		s.byName[f.Name] = i
		s.shown = append(s.shown, f)
		if f.Kind != "" {
			addText(f.Name+model.TypeAttribute, f.Kind)
		}
	}
	for name, texts := range s.file.Notes {
		addText(name, texts...)
	}
	if s.file.Format == qcdfile.NERSC || s.file.Format == qcdfile.MILC {
		addText(orderNote(s.file.Format), s.file.Fields[0].ByteOrderName())
	}
	// A kept attribute takes the place of a note of its name.
	for _, a := range kept {
		s.attributes[a.Name] = a
	}
}

func (s *source) Next(context.Context) (int, backend.Step, error) {
	if s.isTaken {
		return 1, nil, errs.ErrEndOfStream
	}
	s.isTaken = true
	return 0, step{s}, nil
}

func (*source) Len() int                      { return 1 }
func (*source) Release(context.Context) error { return nil }

func (s *source) Damage(ctx context.Context) error {
	if s.request.Peek {
		return nil
	}
	return s.checkAll(ctx)
}

func (s *source) Traits() backend.SourceTraits {
	traits := backend.SourceTraits{Archive: s, Remote: s.isRemote}
	if s.checksLater {
		traits.LateChecks = s
	}
	return traits
}

func (s *source) Dataset() backend.Dataset { return backend.Dataset{Format: string(s.file.Format)} }

func (s *source) At(context.Context, int) (backend.Step, error) { return step{s}, nil }
func (s *source) Names(context.Context, int) ([]string, error)  { return step{s}.Names(), nil }

func (s *source) Changes(ctx context.Context, _ int) ([]variable.Attribute, error) {
	if err := s.checkAll(ctx); err != nil {
		return nil, err
	}
	all := map[string]variable.Attribute{}
	for i := range s.verdicts {
		for _, mean := range s.verdicts[i].means {
			all[mean.Name] = mean
		}
	}
	maps.Copy(all, s.attributes)
	return slices.SortedFunc(maps.Values(all), func(a, b variable.Attribute) int { return cmp.Compare(a.Name, b.Name) }), nil
}

func (s *source) Attribute(name string) (a variable.Attribute, needsCheck bool) {
	a, isInHeader := s.attributes[name]
	isMean := strings.HasSuffix(name, plaquetteAttribute) || strings.HasSuffix(name, linkTraceAttribute)
	return a, isMean && !isInHeader
}

func (s *source) Close(ctx context.Context) error {
	if s.request.Peek {
		return nil
	}
	return s.access.close(ctx)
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
	traits := backend.DataTraits{Checked: checked, CheckedWithChanges: true}
	if s.checksLater {
		traits.FirstPass = s.source
	}
	if s.access != nil && s.access.remote != nil && s.access.kept == nil {
		traits.Ranges = s.source
	}
	return traits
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

func (s step) Variable(_ context.Context, name string, into *model.Variable) (bool, error) {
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

func (s step) Read(ctx context.Context, block model.Place, want backend.Stretch) ([]byte, error) {
	if _, err := s.checkOnce(ctx, block.Location, nil); err != nil {
		return nil, err
	}
	dst := want.Target
	if dst == nil {
		dst = want.Scratch[:want.Size]
	}
	return dst, s.payloads[block.Location].readAs(ctx, &s.shown[block.Location], dst, want.Offset)
}

func (s *source) JoinFirstPass(ctx context.Context, block model.Place, unit int, deliver func(offset int, bytes []byte) error) (bool, error) {
	i := block.Location
	if s.shown[i].SiteSize()%unit != 0 {
		return false, nil
	}
	return s.checkOnce(ctx, i, s.payloads[i].showing(&s.shown[i], deliver))
}
