// Package backend is the seam between the engine and the places that steps go
// to and come from.
//
// Above it, selections, statistics and the order of calls are dealt with once.
// Below it a back end only stores and fetches blocks. It can rely on calls
// coming in a valid order with checked arguments, and on all dimensions being
// row-major. Its errors name its own files; the engine adds the dataset, the
// step and the variable.
package backend

import (
	"context"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
)

// Creator opens the end that writes.
type Creator = func(context.Context, Request) (Sink, error)

// Opener opens the end that reads.
type Opener = func(context.Context, Request) (Source, error)

// Request says what to open, and how.
type Request struct {
	Path string
	// Append and Replace choose what a sink does with an existing dataset.
	// With neither, it starts over.
	Append, Replace bool
	// Inherit is told, on rank 0, what the steps that Append keeps define. If it
	// returns an error, Create does too, and has changed nothing.
	Inherit func(*model.Schema) error
	// Random says that a source is not going to be asked for Next.
	Random bool
	// Peek says that it is not going to be asked for any step, so that it need read little more than an index
	// or a header. Its Damage then tells only of steps that are missing.
	Peek bool
	// Team is the ranks that open the dataset together. It stays the engine's to close.
	Team *collective.Team
	Settings
}
