// Package file is the default engine, which hands a dataset to another back end: a writer's by
// the path's extension, and a reader's by the content. What no other claims is BP's.
package file

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp"
)

// Name is the engine's.
const Name = "File"

func init() {
	backend.Register(backend.Backend{
		Engines: []backend.Engine{{Name: Name, Create: create, Open: open, CheckOutputName: checkExtension}},
	})
}

func create(ctx context.Context, request backend.Request) (backend.Sink, error) {
	if engine, found := backend.EngineForPath(request.Path); found && !request.Lenient {
		return engine.Create(ctx, request)
	}
	return bp.Create(ctx, request)
}

func open(ctx context.Context, request backend.Request) (backend.Source, error) {
	var others backend.Opener
	for _, b := range backend.Registered() {
		if b.Recognise != nil {
			others = b.Recognise(others)
		}
	}
	return bp.Recognise(others)(ctx, request)
}
