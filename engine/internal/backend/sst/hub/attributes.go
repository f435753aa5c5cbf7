package hub

import (
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/variable"
)

// Attributes is a stream's attributes as of one step. Later steps do not change it. The zero Attributes has none.
type Attributes struct {
	// log has the whole set. Of two entries with one name, the later counts.
	log []variable.Attribute
	// version counts the changes since the stream began. The last `recent` of them are the end of the log.
	version, recent int
	// bytes is about what the log takes. Past compactAt it loses its outdated entries.
	bytes, compactAt int
}

// With returns the attributes after some changes, whose memory it takes over. It is for the latest Attributes alone.
func (a Attributes) With(changes []variable.Attribute) Attributes {
	if len(changes) == 0 {
		return a
	}
	if a.bytes > a.compactAt {
		a.log = latestOfEach(a.log)
		a.recent = 0
		a.bytes = bytesOf(a.log)
		a.compactAt = 2 * a.bytes
	}
	a.log = append(a.log, changes...)
	a.version += len(changes)
	a.recent += len(changes)
	a.bytes += bytesOf(changes)
	return a
}

// recordSince returns a record that brings a reader of an earlier version up to date. For version 0 that is the whole set.
func (a Attributes) recordSince(version int) []byte {
	changes := a.log
	if missed := a.version - version; missed <= a.recent {
		changes = a.log[len(a.log)-missed:]
	}
	// The record's format is among the stream's already, as the changes came in such records.
	return new(bpformat.Encoder).AppendAttributes(nil, latestOfEach(changes))
}

// latestOfEach returns a new list of the entries that no later one replaces.
func latestOfEach(log []variable.Attribute) (latest []variable.Attribute) {
	seen := map[string]bool{}
	for _, a := range slices.Backward(log) {
		if !seen[a.Name] {
			seen[a.Name] = true
			latest = append(latest, a)
		}
	}
	slices.Reverse(latest)
	return latest
}

func bytesOf(attributes []variable.Attribute) (bytes int) {
	const entryBytes, stringBytes = 80, 16
	for _, a := range attributes {
		bytes += entryBytes + len(a.Name) + len(a.Data)
		for _, text := range a.Strings {
			bytes += stringBytes + len(text)
		}
	}
	return bytes
}
