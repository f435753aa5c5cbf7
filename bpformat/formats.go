package bpformat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// mmd.0 is a list of entries, one for each format that a record may name:
//
//	0 length of the ID u64, always 12 | 8 length of the rest u64 | 16 ID | 28 description, perhaps padded
const formatHeadSize = 16 + ffs.IDSize

// ErrUnknownFormat is matched by the error for a record whose format has not
// been loaded. That error is also one of damage, but if the dataset is still
// being written, loading more of mmd.0 may cure it.
var ErrUnknownFormat = errors.New("unknown format")

// Formats holds the formats of mmd.0 and decodes records with them. The zero
// value is empty and ready. All methods may be called at the same time.
type Formats struct {
	mu    sync.RWMutex
	byID  map[ffs.ID]*knownFormat
	names recentNames
}

// knownFormat is a format and what is compiled from it on first use.
type knownFormat struct {
	*ffs.Format
	unsupported error // in place of Format
	variables   func() (*recordLayout, error)
	element     func() (*variable.Layout, error)
}

// Load adds the entries of mmd.0 and returns the bytes that they took. It keeps
// no reference to them. A last entry that is cut short is not an error: used is
// where it starts.
//
// An entry that is damaged or unsupported is skipped, so that only the steps
// which need it fail. The error is that of the first such entry, and gives its
// offset in entries.
func (f *Formats) Load(entries []byte) (used int, err error) {
	for len(entries)-used >= formatHeadSize {
		entry := entries[used:]
		length := binary.LittleEndian.Uint64(entry[8:])
		if length > uint64(len(entry)-formatHeadSize) {
			if problem := checkTornFormat(entry, length); problem != nil && err == nil {
				err = fmt.Errorf("format at byte %d: %w", used, problem)
			}
			break
		}
		entry = entry[:formatHeadSize+length]
		if problem := f.load(entry); problem != nil && err == nil {
			err = fmt.Errorf("format at byte %d: %w", used, problem)
		}
		used += len(entry)
	}
	return used, err
}

// checkTornFormat tells an entry that is still being written from one whose
// length is damaged: the ID states the length too.
func checkTornFormat(entry []byte, length uint64) error {
	stated := 4 * uint64(binary.BigEndian.Uint32(entry[16:])&(1<<24-1))
	if length < stated || length > stated+8 {
		return errs.Damaged("it claims %d bytes, but its ID says %d", length, stated)
	}
	return nil
}

func (f *Formats) load(entry []byte) error {
	if n := binary.LittleEndian.Uint64(entry); n != ffs.IDSize {
		return errs.Damaged("its ID claims %d bytes, not %d", n, ffs.IDSize)
	}
	id := ffs.ID(entry[16:])
	description, err := ffs.Trim(entry[formatHeadSize:])
	if err != nil {
		return err
	}
	if ffs.IDOf(description) != id {
		return errs.Damaged("its bytes do not match its ID, %v", id)
	}
	if known := f.lookUp(id); known != nil {
		return known.unsupported
	}
	format, err := ffs.Parse(description)
	if errors.Is(err, errs.ErrDamaged) {
		return err
	}
	known := &knownFormat{
		Format: format, unsupported: err,
		variables: sync.OnceValues(func() (*recordLayout, error) { return compileRecord(id, format) }),
		element:   sync.OnceValues(func() (*variable.Layout, error) { return compileElement(format) }),
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID == nil {
		f.byID = make(map[ffs.ID]*knownFormat)
	}
	f.byID[id] = known
	return err
}

func (f *Formats) lookUp(id ffs.ID) *knownFormat {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.byID[id]
}

// usable returns a format that is loaded and supported.
func (f *Formats) usable(id ffs.ID) (*knownFormat, error) {
	known := f.lookUp(id)
	if known == nil {
		return nil, errs.Damaged("%w %v: mmd.0 has no sound entry for it", ErrUnknownFormat, id.String())
	}
	return known, known.unsupported
}

// open returns a record's format and body.
func (f *Formats) open(record []byte) (*knownFormat, ffs.Body, error) {
	id, err := ffs.RecordID(record)
	if err != nil {
		return nil, nil, err
	}
	format, err := f.usable(id)
	if err != nil {
		return nil, nil, err
	}
	body, err := format.Body(record)
	return format, body, err
}

// appendFormat appends an entry of mmd.0, padded as ADIOS2 pads it.
func appendFormat(dst []byte, id ffs.ID, description []byte) []byte {
	padded := ffs.Align(len(description), 8)
	dst = binary.LittleEndian.AppendUint64(dst, ffs.IDSize)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(padded))
	dst = append(append(dst, id[:]...), description...)
	return append(dst, make([]byte, padded-len(description))...)
}
