package evpath

import (
	"bytes"
	"slices"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
)

// draftStep returns a step's message for the reader that has the handle.
func draftStep(a *hub.Announcement, handle int) draft {
	d := timestep.draft().number("RS_Stream", handle).number("timestep", a.Step).number("cohort_size", len(a.Parts))
	// The entries of mmd.0 are: length of the id | of the description | id | description.
	last := d
	name := "formats"
	for entries := a.Formats; len(entries) > 0; {
		id := entries[16:][:le.Uint64(entries)]
		description := entries[16+len(id):][:le.Uint64(entries[8:])]
		last = last.list(name, 1)[0]
		last.bytes("FormatServerRep", "FormatServerRepLen", description)
		last.bytes("FormatIDRep", "FormatIDRepLen", id)
		name = "Next"
		entries = entries[16+len(id)+len(description):]
	}
	for i, rank := range d.list("metadata", len(a.Parts)) {
		rank.bytes("BlockData", "BlockSize", a.Parts[i].Record)
	}
	// ADIOS2 looks at the first slot alone, and takes it for the whole set.
	slots := d.list("attribute_data", len(a.Parts))
	if len(a.Attributes) > 0 {
		slots[0].bytes("BlockData", "BlockSize", a.Attributes[0])
	}
	return d
}

// decodeStep copies a step's message out of the connection's buffer, and returns the bytes that takes.
func decodeStep(m view, ranks int) (*hub.Announcement, int) {
	m.body = slices.Clone(m.body)
	a := &hub.Announcement{Step: m.number("timestep")}
	if m.number("cohort_size") != ranks {
		m.fail("cohort_size")
	}
	// Arrays that overlap, or a list that goes round in a circle, would cost far more than the message.
	left := len(m.body)
	take := func(v view, name, count string) []byte {
		b := v.data(name, count)
		left -= 8 + len(b)
		if left < 0 {
			m.fail(name)
			return nil
		}
		return b
	}
	for next := m.list("formats", 1); len(next) > 0 && m.err == nil; next = next[0].list("Next", 1) {
		id := take(next[0], "FormatIDRep", "FormatIDRepLen")
		description := take(next[0], "FormatServerRep", "FormatServerRepLen")
		a.Formats = le.AppendUint64(le.AppendUint64(a.Formats, uint64(len(id))), uint64(len(description)))
		a.Formats = append(append(a.Formats, id...), description...)
	}
	for _, rank := range m.list("metadata", ranks) {
		a.Parts = append(a.Parts, hub.Part{Record: take(rank, "BlockData", "BlockSize")})
	}
	for _, rank := range m.list("attribute_data", ranks) {
		record := take(rank, "BlockData", "BlockSize")
		if len(record) > 0 {
			a.Attributes = append(a.Attributes, record)
		}
	}
	a.Attributes = slices.CompactFunc(a.Attributes, bytes.Equal) // ranks mostly send the same
	return a, len(m.body) + len(a.Formats)
}
