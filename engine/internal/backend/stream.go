package backend

import (
	"cmp"
	"time"
)

// StreamSettings are the settings of engine SST.
type StreamSettings struct {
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

// Distribution says which readers get a step. The numbers are ADIOS2's.
type Distribution uint8

// The distributions.
const (
	AllToAll Distribution = iota
	RoundRobin
	OnDemand
)

// Counters and ReaderCounters are documented in package engine.
type Counters struct {
	Steps, Queued, Dropped int
	Blocked                time.Duration
	WaitingFor             string
	Readers                []ReaderCounters
}

// ReaderCounters is one reader's share of Counters.
type ReaderCounters struct {
	Name, Path  string
	Steps, Held int
	Bytes       int64
}

// Interfaces is ADIOS2's three ways to say where a stream listens.
type Interfaces struct{ Control, Network, Data string }

// Chosen returns the one at which ADIOS2 would be contacted, or else the one for its data.
func (i Interfaces) Chosen() string { return cmp.Or(i.Control, i.Network, i.Data) }
