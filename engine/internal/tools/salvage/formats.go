package salvage

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// salvageFormats loads every format that is left in mmd.0. Its error says that the file is damaged.
func salvageFormats(file *disk.Sieve) (*bpformat.Formats, error) {
	formats, entries := new(bpformat.Formats), file.Read(0, file.Size)
	for at := len(entries); at < file.Size; at += 4096 { // a page that the disk cannot read stays zero
		entries = append(append(entries, make([]byte, at-len(entries))...), file.Read(at, 4096)...)
	}
	// The format of attributes is the same in every dataset.
	var e bpformat.Encoder
	e.AppendAttributes(nil, []variable.Attribute{{Name: "a", Type: variable.String, Strings: []string{""}}})
	_, _ = formats.Load(e.NewFormats(nil))

	used, err := formats.Load(entries)
	if err == nil && used < len(entries) {
		err = errs.Damaged("it ends inside the format at byte %d", used)
	}
	if err != nil {
		loadDescriptions(formats, entries)
	}
	return formats, err
}

// loadDescriptions loads whatever looks like a description, whether or not its entry's head is there.
// A record names its format by a hash, so no record is ever read by a wrong one.
func loadDescriptions(formats *bpformat.Formats, entries []byte) {
	// Every description has these bytes here: the size of a pointer, that of a struct's head, and the kind of floats.
	const markAt = 24
	mark := []byte{8, 28, 2, 0}
	// Only made-up bytes have so many descriptions inside each other.
	budget := 8 * len(entries)
	for at := 0; at+markAt < len(entries) && budget > 0; at++ {
		i := bytes.Index(entries[at+markAt:], mark)
		if i < 0 {
			return
		}
		at += i
		if description, err := ffs.Trim(entries[at:]); err == nil {
			budget -= len(description)
			id := ffs.IDOf(description)
			head := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, ffs.IDSize), uint64(len(description)))
			_, _ = formats.Load(slices.Concat(head, id[:], description)) // the steps that need it say what is wrong
		}
	}
}
