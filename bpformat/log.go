package bpformat

import (
	"bytes"
	"encoding/binary"

	"github.com/paso/paso/internal/machine/kernel"
)

// Contribution is one writer's share of a step.
type Contribution struct {
	// File is the N of its data.N.
	File int
	// Pieces has a position and a size for each flush in the step, and then a
	// last position. All writers of a step have the same number of them.
	Pieces []int
	// Variables and Attributes are its records, from an Encoder.
	Variables, Attributes []byte
}

// Log encodes what successive steps add to md.idx, md.0 and mmd.0.
type Log struct {
	Header Header
	// Step is the number of the next step, and Position its place in md.0.
	Step, Position int

	writers, next []byte // bodies of the latest 'w' record, and of the one at hand
	formats       map[string]bool
}

// AppendWriters appends the index record that lists the writers, unless the
// latest one does. Only their File is used.
func (l *Log) AppendWriters(index []byte, writers []Contribution) []byte {
	files := 0
	for i := range writers {
		files = max(files, writers[i].File+1)
	}
	l.next = appendNumbers(l.next[:0], len(writers), min(files, len(writers)), files)
	for i := range writers {
		l.next = appendNumbers(l.next, writers[i].File)
	}
	if bytes.Equal(l.next, l.writers) {
		return index
	}
	l.writers, l.next = l.next, l.writers
	return append(appendNumbers(append(index, writersRecord), len(l.writers)), l.writers...)
}

// EncodeStep returns a step's extent and its index records, reusing the memory
// of the two slices, and moves on to the next step.
func (l *Log) EncodeStep(extent, index []byte, seal Seal, writers []Contribution) (newExtent, newIndex []byte) {
	extent, variables := appendRecords(extent[:0], writers)
	index = l.AppendWriters(index[:0], writers)

	pieces := len(writers[0].Pieces)
	bodySize := bodyHead + 8*pieces*len(writers)
	extentSize := len(extent) + trailerHead + len(l.writers) + bodySize + trailerTail
	index = append(index, stepRecord)
	index = appendNumbers(index, bodySize, l.Position, extentSize, pieces/2)
	for i := range writers {
		index = appendNumbers(index, writers[i].Pieces...)
	}

	extent = l.appendTrailerHead(extent, seal)
	extent = append(extent, l.writers...)
	extent = append(extent, index[len(index)-bodySize:]...)
	variableRecords := extent[recordsStart(len(writers)):][:variables]
	extent = binary.LittleEndian.AppendUint32(extent, kernel.CRC(0, variableRecords))
	extent = binary.LittleEndian.AppendUint32(extent, frameCRC(extent, len(writers), variables))

	l.Step++
	l.Position += extentSize
	return extent, index
}

// appendTrailerHead follows the layout in extent.go.
func (l *Log) appendTrailerHead(extent []byte, seal Seal) []byte {
	bits := byte(0)
	if seal.Checksums {
		bits = chunkBits
	}
	extent = append(extent, trailerMagic...)
	extent = append(extent, trailerVersion)
	extent = appendNumbers(extent, l.Step)
	extent = binary.LittleEndian.AppendUint32(extent, seal.Salt)
	return append(extent, bits, l.Header[orderAt], l.Header[flattenAt], 0)
}

// appendRecords also returns the size of the variable records.
func appendRecords(extent []byte, writers []Contribution) (_ []byte, variables int) {
	extent = appendNumbers(extent, 0)
	for i := range writers {
		extent = appendNumbers(extent, len(writers[i].Variables))
		variables += len(writers[i].Variables)
	}
	for i := range writers {
		extent = appendNumbers(extent, len(writers[i].Attributes))
	}
	for i := range writers {
		extent = append(extent, writers[i].Variables...)
	}
	for i := range writers {
		extent = append(extent, writers[i].Attributes...)
	}
	binary.LittleEndian.PutUint64(extent, uint64(len(extent)-8))
	return extent, variables
}

// rememberedFormats bounds a writer's memory. A format that was forgotten is stored again, which is harmless.
const rememberedFormats = 1 << 14

// AppendFormats appends those of an Encoder's new formats that no other writer has brought.
func (l *Log) AppendFormats(dst, entries []byte) []byte {
	for len(entries) > 0 {
		if l.formats == nil || len(l.formats) >= rememberedFormats {
			l.formats = map[string]bool{}
		}
		id := entries[16:][:number(entries, 0)]
		size := 16 + len(id) + number(entries, 1)
		if !l.formats[string(id)] {
			l.formats[string(id)] = true
			dst = append(dst, entries[:size]...)
		}
		entries = entries[size:]
	}
	return dst
}

// TrimFormats returns entries of mmd.0 without the zeros that a power cut can leave in place of the last ones.
func TrimFormats(entries []byte) []byte {
	at := 0
	end := len(bytes.TrimRight(entries, "\x00"))
	for at < end && at+16 <= len(entries) {
		at += 16 + number(entries[at:], 0) + number(entries[at:], 1)
	}
	return entries[:min(max(at, end), len(entries))]
}
