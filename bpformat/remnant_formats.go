package bpformat

import (
	"bytes"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
)

// FindFormats loads every format that is left in an mmd.0. Its error only says that the file is damaged.
func FindFormats(entries []byte) (*Formats, error) {
	formats := new(Formats)
	formats.loadDescription(attributesDescription) // which is the same in every dataset
	used, err := formats.Load(entries)
	if err == nil && used < len(entries) {
		err = errs.Damaged("it ends inside the format at byte %d", used)
	}
	if err != nil {
		formats.findDescriptions(entries)
	}
	return formats, err
}

// findDescriptions loads whatever looks like a description, whether or not its entry's head is there.
// A record names its format by a hash, so no record is ever read by a wrong one.
func (f *Formats) findDescriptions(entries []byte) {
	// Every description has these bytes here: the size of a pointer, that of a struct's head, and the kind of floats.
	const markAt = 24
	mark := []byte{8, 28, 2, 0}
	// Only made-up bytes have so many descriptions inside each other.
	budget := 8 * len(entries)
	for at := 0; at+markAt < len(entries) && budget > 0; at++ {
		distance := bytes.Index(entries[at+markAt:], mark)
		if distance < 0 {
			return
		}
		at += distance
		if description, err := ffs.Trim(entries[at:]); err == nil {
			budget -= len(description)
			f.loadDescription(description)
		}
	}
}

func (f *Formats) loadDescription(description []byte) {
	_ = f.load(appendFormat(nil, ffs.IDOf(description), description)) // the steps that need it say what is wrong
}
