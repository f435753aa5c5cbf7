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
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/transport"
)

// Backend opens the two ends of one kind of dataset.
type Backend struct {
	Create Creator
	Open   Opener
}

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
	// Team is the ranks that open the dataset together. It stays the engine's to close.
	Team *collective.Team
	Settings
}

// Settings are the user's options and parameters.
type Settings struct {
	Config *config.File // nil without one

	ColumnMajor  bool
	NoStatistics bool
	NoChecksums  bool
	Threads      int
	OpenTimeout  time.Duration
	// KeepSteps is how many steps Append keeps: -1 all, -2 all but one, and so on.
	KeepSteps     int
	MaxOpenFiles  int
	QueueLimit    int
	Flatten       bool
	IgnoreFlatten bool
	SelectSteps   string

	Comm  transport.Comm
	Async bool
	// How many data files the ranks write, as NumSubFiles, NumAggregators and AggregatorRatio say.
	DataFiles, Aggregators, RanksPerFile int

	// StripeSize is what the regions of a shared data file start on, or 0 for the file system's block.
	StripeSize int

	// Spread is how many data files each rank writes.
	Spread int

	Stream  StreamSettings
	Lattice LatticeSettings

	FS vfs.FS
	// Meeting is where the two ends that one IO opens find each other.
	Meeting *sync.Map
}
