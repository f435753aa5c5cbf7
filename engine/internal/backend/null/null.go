// Package null is the back end that stores nothing: it shows what a program
// costs without its output.
package null

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

func init() {
	backend.Register(backend.Backend{
		Engines: []backend.Engine{{Name: "Null", Create: create, Open: open, MakesNoFile: true}},
		Presets: map[string]backend.Preset{"NullCore": {Engine: "Null"}},
	})
}

func create(context.Context, backend.Request) (backend.Sink, error) { return &sink{}, nil }
func open(context.Context, backend.Request) (backend.Source, error) { return source{}, nil }

type sink struct{ step int }

func (s *sink) Step() int                       { return s.step }
func (*sink) Traits() backend.SinkTraits        { return backend.SinkTraits{} }
func (*sink) BeginStep(context.Context) error   { return nil }
func (*sink) Put(*backend.Put) error            { return nil }
func (*sink) Release() error                    { return nil }
func (*sink) Flush(context.Context) error       { return nil }
func (*sink) AbortStep(context.Context) error   { return nil }
func (*sink) Sync(context.Context) error        { return nil }
func (*sink) Close(context.Context, bool) error { return nil }

func (s *sink) EndStep(context.Context, []variable.Attribute) error {
	s.step++
	return nil
}

type source struct{}

func (source) Next(context.Context) (int, backend.Step, error)            { return 0, nil, errs.ErrEndOfStream }
func (source) Release(context.Context) error                              { return nil }
func (source) Changes(context.Context, int) ([]variable.Attribute, error) { return nil, nil }
func (source) Dataset() backend.Dataset                                   { return backend.Dataset{Format: "Null"} }
func (source) Traits() backend.SourceTraits                               { return backend.SourceTraits{} }
func (source) Close(context.Context) error                                { return nil }
