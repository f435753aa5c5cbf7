package format

import (
	"maps"
	"slices"
	"sync"
)

// Step is the variables of one step, found but not yet decoded. It is safe for many goroutines.
type Step struct {
	metadata    []byte
	entries     []entry
	names       *names
	writers     int
	columnMajor bool
	release     Release
	// These are as in File. Data that is inside ends at dataEnd.
	namesTime, dataInside bool
	dataEnd               int
}

// names belongs to all the steps in a row that have the same entries.
type names struct {
	ofEntries []string
	first     map[string]int32
	// later has the next entry with the same name, and is nil if no name repeats.
	later  map[int32]int32
	sorted func() []string
}

func newNames(ofEntries []string) *names {
	n := &names{ofEntries: ofEntries, first: make(map[string]int32, len(ofEntries))}
	for i, name := range slices.Backward(ofEntries) {
		if later, repeats := n.first[name]; repeats {
			if n.later == nil {
				n.later = map[int32]int32{}
			}
			n.later[int32(i)] = later
		}
		n.first[name] = int32(i)
	}
	n.sorted = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(n.first)) })
	return n
}

var noNames = newNames(nil)

// Names returns the sorted names of the variables. The result must not be changed.
func (s *Step) Names() []string { return s.names.sorted() }

// IsOfADIOS1 reports whether ADIOS 1 wrote the step.
func (s *Step) IsOfADIOS1() bool { return s.release.isADIOS1() }

// MetadataSize returns about how many bytes the step holds on to, apart from those that it shares with others.
func (s *Step) MetadataSize() int {
	const entrySize = 24
	size := 0
	for _, e := range s.entries {
		size += entrySize + e.to - e.from
	}
	return size
}
