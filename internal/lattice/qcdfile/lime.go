package qcdfile

import (
	"cmp"
	"encoding/binary"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paso/paso/internal/base/errs"
)

// A LIME file is records, each padded with zeros to a multiple of 8. Numbers are big-endian.
//
//	0 magic u32 | 4 version u16, 1 | 6 flags u16 | 8 length u64 | 16 type, 128 bytes | 144 data
const (
	limeMagic     = 0x456789ab
	limeHeader    = 144
	beginsMessage = 0x8000
	endsMessage   = 0x4000

	// maxText limits all records together that are not payloads, and maxRecords their number.
	maxText    = 16 << 20
	maxRecords = 1 << 16
)

// The types of record.
const (
	privateFile   = "scidac-private-file-xml"
	userFile      = "scidac-file-xml"
	privateRecord = "scidac-private-record-xml"
	userRecord    = "scidac-record-xml"
	ildgFormat    = "ildg-format"
	ildgName      = "ildg-data-lfn"
	ildgData      = "ildg-binary-data"
	scidacData    = "scidac-binary-data"
	checksum      = "scidac-checksum"
	gridFormat    = "grid-format"
	gridNorm      = "FieldNormMetaData"
	// nerscRecord is paso's own, and has the notes and attributes of a NERSC header.
	nerscRecord = "paso-nersc-header"
)

// knownType returns the usual spelling of one of those types, or "".
func knownType(kind string) string {
	for _, known := range []string{
		privateFile, userFile, privateRecord, userRecord, ildgFormat, ildgName, ildgData, scidacData, checksum, gridFormat, gridNorm, nerscRecord,
	} {
		if strings.EqualFold(strings.TrimSpace(kind), known) {
			return known
		}
	}
	return ""
}

type record struct {
	kind         string
	offset, size int
	endsMessage  bool
	text         string // unless it is a payload
}

func (r *record) isPayload() bool { return r.kind == ildgData || r.kind == scidacData }

func readRecords(r io.ReaderAt, size int) (records []record, err error) {
	textSize := 0
	for at := 0; at < size; {
		head, err := readAt(r, at, min(limeHeader, size-at))
		if err != nil {
			return nil, err
		}
		if len(head) < limeHeader {
			if strings.Trim(string(head), "\r\n") == "" { // an editor has ended the last line
				break
			}
			return nil, errs.Damaged("the LIME record at byte %d needs %d bytes, and the file has %d left", at, limeHeader, size-at)
		}
		kind, _, _ := strings.Cut(string(head[16:]), "\x00")
		length := binary.BigEndian.Uint64(head[8:])
		if binary.BigEndian.Uint32(head) != limeMagic {
			return nil, errs.Damaged("a LIME record starts with %08x, and byte %d has %x", limeMagic, at, head[:4])
		}
		at += limeHeader
		if length > uint64(size-at) {
			return nil, errs.Damaged("record %.40q at byte %d states %d bytes, and the file has %d left", kind, at, length, size-at)
		}
		next := record{kind: cmp.Or(knownType(kind), kind), offset: at, size: int(length), endsMessage: binary.BigEndian.Uint16(head[6:])&endsMessage != 0}
		if !next.isPayload() {
			textSize += next.size
		}
		if textSize > maxText || len(records) == maxRecords {
			return nil, errs.Unsupported("the file has at least %d records and %d bytes outside its fields; the limits are %d and %d", len(records)+1, textSize, maxRecords, maxText)
		}
		if !next.isPayload() && next.size > 0 {
			b, err := readAt(r, at, next.size)
			if err != nil {
				return nil, err
			}
			next.text = withoutNULs(string(b))
		}
		records = append(records, next)
		at += padded(next.size)
	}
	return records, nil
}

func padded(size int) int { return (size + 7) &^ 7 }

// withoutNULs drops the NULs that end a text. In a binary record they are data, and stay.
func withoutNULs(data string) string {
	text := strings.TrimRight(data, "\x00")
	isBinary := !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
	if isBinary || text == "" && len(data) > 1 {
		return data
	}
	return text
}

// limeWriter lays records out.
type limeWriter struct {
	chunks []Chunk
	at     int
	// The counts that a reader limits.
	records, texts int
}

// reserve adds a record whose data is the caller's, and returns where that goes.
func (w *limeWriter) reserve(kind string, flags, size int) (offset int) {
	head := make([]byte, limeHeader)
	binary.BigEndian.PutUint64(head, limeMagic<<32|1<<16|uint64(flags))
	binary.BigEndian.PutUint64(head[8:], uint64(size))
	copy(head[16:limeHeader-1], kind)
	offset = w.at + limeHeader
	w.chunks = append(w.chunks, Chunk{w.at, head}, Chunk{offset + size, make([]byte, padded(size)-size)})
	w.at = offset + padded(size)
	w.records++
	return offset
}

func (w *limeWriter) add(kind string, flags int, text string) {
	offset := w.reserve(kind, flags, len(text))
	w.chunks = append(w.chunks, Chunk{offset, []byte(text)})
	w.texts += len(text)
}
