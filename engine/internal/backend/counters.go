package backend

import "time"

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
