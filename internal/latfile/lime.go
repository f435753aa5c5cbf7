package latfile

import (
	"encoding/binary"
	"io"
	"regexp"
	"strings"

	"github.com/paso/paso/internal/errs"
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
)

type record struct {
	kind         string
	offset, size int
	text         string // unless it is a payload
}

func (r *record) isPayload() bool { return r.kind == ildgData || r.kind == scidacData }

func readRecords(r io.ReaderAt, size int) (records []record, err error) {
	var head [limeHeader]byte
	for at, texts := 0, 0; at < size; {
		if size-at < limeHeader {
			return nil, errs.Damaged("the LIME record at byte %d needs %d bytes, and the file has %d left", at, limeHeader, size-at)
		}
		if _, err := r.ReadAt(head[:], int64(at)); err != nil {
			return nil, err
		}
		kind, _, _ := strings.Cut(string(head[16:]), "\x00")
		length := binary.BigEndian.Uint64(head[8:])
		if at += limeHeader; binary.BigEndian.Uint32(head[:]) != limeMagic {
			return nil, errs.Damaged("there is no LIME record at byte %d", at-limeHeader)
		}
		if length > uint64(size-at) {
			return nil, errs.Damaged("record %.40q at byte %d states %d bytes, and the file has %d left", kind, at, length, size-at)
		}
		next := record{kind: strings.TrimSpace(kind), offset: at, size: int(length)}
		if !next.isPayload() {
			texts += next.size
		}
		if texts > maxText || len(records) == maxRecords {
			return nil, errs.Unsupported("the file has more than %d records, or %d bytes in those that are not fields", maxRecords, maxText)
		}
		if !next.isPayload() && next.size > 0 {
			b := make([]byte, next.size)
			if _, err := r.ReadAt(b, int64(at)); err != nil {
				return nil, err
			}
			next.text = trimNULs(b)
		}
		records, at = append(records, next), at+(next.size+7)&^7
	}
	return records, nil
}

// An element is found by a scan, since real files are not always well-formed XML.
var leaf = regexp.MustCompile(`<(?:[\w.-]+:)?([\w.-]+)(?:\s[^<>]*)?>([^<]*)</`)

// elements returns the texts of a document's innermost elements, by their names in lower case.
func elements(document string) Notes {
	found := Notes{}
	for _, match := range leaf.FindAllStringSubmatch(document, 1024) {
		name := strings.ToLower(match[1])
		found[name] = append(found[name], strings.TrimSpace(match[2]))
	}
	return found
}

// limeWriter lays records out.
type limeWriter struct {
	chunks []Chunk
	at     int
}

// reserve adds a record whose data is the caller's, and returns where that goes.
func (w *limeWriter) reserve(kind string, flags, size int) (offset int) {
	head := make([]byte, limeHeader)
	binary.BigEndian.PutUint64(head, limeMagic<<32|1<<16|uint64(flags))
	binary.BigEndian.PutUint64(head[8:], uint64(size))
	copy(head[16:limeHeader-1], kind)
	offset = w.at + limeHeader
	w.chunks, w.at = append(w.chunks, Chunk{w.at, head}, Chunk{offset + size, make([]byte, -size&7)}), offset+(size+7)&^7
	return offset
}

func (w *limeWriter) add(kind string, flags int, text string) {
	offset := w.reserve(kind, flags, len(text))
	w.chunks = append(w.chunks, Chunk{offset, []byte(text)})
}
