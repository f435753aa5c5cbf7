package hub

import (
	"cmp"
	"time"

	"github.com/paso/paso/engine/internal/backend"
)

// Settings are the settings of engine SST.
type Settings struct {
	// Of a writer:
	Readers           int // that Open waits for
	Discard           bool
	Preload           bool
	ReserveLimit      int
	FirstStepPrecious bool
	Distribution      Distribution
	ReaderTimeout     time.Duration

	// Of a reader:
	LatestOnly bool

	// Of both:
	Interfaces     Interfaces
	NoSharedMemory bool
	Secure         bool
	PeerTimeout    time.Duration
}

// Section is where backend.Settings has them.
var Section = backend.NewSection(Settings{Readers: 1, PeerTimeout: 10 * time.Second})

// Distribution says which readers get a step. The numbers are ADIOS2's.
type Distribution uint8

// The distributions.
const (
	AllToAll Distribution = iota
	RoundRobin
	OnDemand
)

// Interfaces is ADIOS2's three ways to say where a stream listens.
type Interfaces struct{ Control, Network, Data string }

// Chosen returns the one at which ADIOS2 would be contacted, or else the one for its data.
func (i Interfaces) Chosen() string { return cmp.Or(i.Control, i.Network, i.Data) }
