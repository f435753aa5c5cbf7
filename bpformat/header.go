package bpformat

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/kernel"
)

// HeaderSize is the length of the header that md.idx starts with:
//
//	 0 free text | 32 release: major, minor and patch, each as '0'+n | 35 zero
//	36 byte order, 0 for little | 37 format, 5 | 38 its minor version, 2
//	39 1 while a writer is open | 40 'n' row-major, 'y' column-major | 41 flatten
//	42 zeros, or a file id of ADIOS2's | 56 paso's mark
//
// The mark is "pasoLOCK" while paso writes under a lock. After a writer that gave up,
// it is "QUIT" and the 32-bit fingerprint of the index that the writer left.
const HeaderSize = 64

const (
	headerText = "ADIOS-BP v2.<.1 Index Table"
	lockMark   = "pasoLOCK"
	quitMark   = "QUIT"

	releaseAt   = 32
	byteOrderAt = 36
	formatAt    = 37
	minorAt     = 38
	activeAt    = 39
	orderAt     = 40
	flattenAt   = 41
	lockMarkAt  = 56
)

// Header is the start of md.idx.
type Header [HeaderSize]byte

// NewHeader returns the header of a new dataset, which is that of ADIOS2 2.12.1.
func NewHeader(columnMajor bool) Header {
	h := Header{formatAt: 5, minorAt: 2, orderAt: 'n'}
	copy(h[:], headerText)
	copy(h[releaseAt:], "2<1")
	if columnMajor {
		h[orderAt] = 'y'
	}
	return h
}

// Check returns nil if h starts an index that this package can read.
func (h *Header) Check() error {
	switch {
	case h[formatAt] == 4:
		return errs.Unsupported("the format is BP4, not BP5")
	case h[formatAt] != 5 || h[byteOrderAt] > 1 || !h.HasOrder():
		return errs.Damaged("it does not start with a BP5 header")
	case h[byteOrderAt] != 0:
		return errs.Unsupported("it was written on a big-endian machine")
	case h[minorAt] != 2:
		return errs.Unsupported("the format is BP5.%d, and paso reads BP5.2", h[minorAt])
	}
	return nil
}

// OfADIOS2 reports whether h starts the index of a BP dataset, in any version.
func (h *Header) OfADIOS2() bool {
	return strings.HasPrefix(string(h[:]), "ADIOS-BP") || h.Check() == nil
}

// Release returns the release of ADIOS2 that the header names.
func (h *Header) Release() string {
	return fmt.Sprintf("%d.%d.%d", h[releaseAt]-'0', h[releaseAt+1]-'0', h[releaseAt+2]-'0')
}

// FileID returns the number that ADIOS2 2.12 draws for each new dataset, and its position. Other writers leave zeros.
func (h *Header) FileID() (position int, id []byte) {
	const fileIDAt, fileIDSize = 42, 4
	return fileIDAt, h[fileIDAt:][:fileIDSize]
}

// HasOrder reports whether the header, which may be damaged, still gives the order of axes.
func (h *Header) HasOrder() bool { return h[orderAt] == 'n' || h[orderAt] == 'y' }

// ColumnMajor reports whether dimensions are stored with the fastest first.
func (h *Header) ColumnMajor() bool { return h[orderAt] == 'y' }

// Flatten reports whether the writer wants its steps shown as one.
func (h *Header) Flatten() bool { return h[flattenAt] != 0 }

// SetFlatten makes Flatten report true.
func (h *Header) SetFlatten() { h[flattenAt] = 1 }

// Writer reports whether a writer opened the dataset and has not closed it,
// and whether the last paso writer to do so held the lock on md.idx.
func (h *Header) Writer() (active, locked bool) {
	return h[activeAt] == 1, string(h[lockMarkAt:]) == lockMark
}

// SetWriter sets what Writer reports.
func (h *Header) SetWriter(active, locked bool) {
	h[activeAt] = 0
	clear(h[lockMarkAt:])
	if active {
		h[activeAt] = 1
	}
	if locked {
		copy(h[lockMarkAt:], lockMark)
	}
}

// SetAbandoned says that the writer gave up, and left this index.
// To ADIOS2 the dataset is closed, so its readers do not wait.
func (h *Header) SetAbandoned(index *Index) {
	h.SetWriter(false, false)
	copy(h[lockMarkAt:], quitMark)
	binary.LittleEndian.PutUint32(h[lockMarkAt+len(quitMark):], index.fingerprint())
}

// Abandoned reports whether the writer of this index gave up. ADIOS2 leaves the
// mark in place when it appends, but the index then has another fingerprint.
func (h *Header) Abandoned(index *Index) bool {
	if h[activeAt] == 1 || string(h[lockMarkAt:][:len(quitMark)]) != quitMark {
		return false
	}
	return binary.LittleEndian.Uint32(h[lockMarkAt+len(quitMark):]) == index.fingerprint()
}

// fingerprint is the size of the index XOR the CRC32C of its last record.
func (x *Index) fingerprint() uint32 {
	lastRecord, _ := x.LastRecord()
	return uint32(x.Size()) ^ kernel.CRC(0, lastRecord)
}
