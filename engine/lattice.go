package engine

import (
	"encoding/binary"
	"log/slog"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/lattice"
	"github.com/paso/paso/variable"
)

// These options are for the engines of lattice files: "NERSC", "ILDG", "SciDAC", "MILC", "openQCD" and "Raw".
// All ranks give the same.

// Check says how much of what a lattice file states about itself a reader compares with its payload.
// Open does that, or leaves it to the first Get of a field, or else to Close. A failure is [ErrDamaged].
type Check uint8

const (
	// CheckAll compares checksums, plaquette and link trace. It is the default.
	CheckAll = Check(lattice.CheckAll)
	// CheckSums compares checksums alone, which is several times quicker.
	CheckSums = Check(lattice.CheckSums)
	// CheckNothing reads a file even if it is wrong, or changes while it is open.
	CheckNothing = Check(lattice.CheckNothing)
)

// LatticeCheck sets what a reader of a lattice file checks.
func LatticeCheck(c Check) Option { return Option{apply: lattice.Checking(lattice.Check(c))} }

// LatticePrecision makes a lattice file's writer store, or its reader show, real
// numbers of 32 or 64 bits. The default, 0, leaves them as they are, and never rounds:
// MILC, which has only 32 bits, then refuses numbers of 64.
func LatticePrecision(bits int) Option { return Option{apply: lattice.Precision(bits)} }

// LatticeRows is [LatticePrecision] for the rows of a link: 2 or 3 in SU(3), and N-1 or N in SU(N).
// By default, links from a NERSC file get all their rows in an ILDG file, since few codes read fewer there.
func LatticeRows(rows int) Option { return Option{apply: lattice.Rows(rows)} }

// LatticeByteOrder sets the byte order in which a NERSC or MILC file is written,
// and that of raw binary. For Grid's generators, little-endian is its old layout.
// The default is that of the file that the field came from, or else big-endian.
// A reader also takes it for a NERSC file whose order neither header, links nor checksum show.
func LatticeByteOrder(order binary.ByteOrder) Option { return Option{apply: lattice.ByteOrder(order)} }

// LatticeLayout tells a reader what a file does not say of itself: raw binary, or LIME that has only a payload.
// The text is the extents, x first, as in "16x16x16x32". For whole links that is enough, since the size and the
// links show the rest. Words may follow, each after a colon:
//
//   - gauge, which is the default, link, real, complex, vector, spinor or propagator;
//   - su2, su3 and so on, and reduced for links without their last row;
//   - float32 or float64, without which links must be unitary;
//   - for raw binary, big or little, and the bytes before the payload, as in offset512.
//
// A file that describes itself is read as it says, and must have the same extents. An empty text gives no layout.
func LatticeLayout(text string) Option { return Option{apply: lattice.Layout(text)} }

// RecordOrder is that of a field's records in a SciDAC file. QIO and Grid each read only their own; paso reads both.
type RecordOrder uint8

const (
	// QIOOrder is that of QIO, and so of Chroma, MILC and QUDA. It is the default.
	QIOOrder = RecordOrder(lattice.QIOOrder)
	// GridOrder is that of Grid's ScidacReader.
	GridOrder = RecordOrder(lattice.GridOrder)
)

// LatticeRecordOrder sets the order in which a SciDAC file is written.
func LatticeRecordOrder(order RecordOrder) Option {
	return Option{apply: lattice.Records(lattice.RecordOrder(order))}
}

// LatticeReadBack makes a writer read its file again, and compare the checksums, before it takes the old one's place.
func LatticeReadBack(on bool) Option { return Option{apply: lattice.ReadBack(on)} }

// LatticeDropAttributes lets a writer leave out the attributes that its format has no place for.
// Without it they are an error. NERSC, ILDG and SciDAC keep attributes; MILC, openQCD and raw binary do not.
func LatticeDropAttributes(on bool) Option { return Option{apply: lattice.DropAttributes(on)} }

// LatticeRanks lets at most n ranks, evenly spaced from rank 0, open the file. The
// others' bytes go through them, so their Close waits for those ranks. By default, 0, each rank moves its own.
func LatticeRanks(n int) Option { return Option{apply: lattice.Ranks(n)} }

// LatticeLogger has rank 0 log the bytes, seconds and MB/s of each field that is written or checked.
func LatticeLogger(logger *slog.Logger) Option { return Option{apply: lattice.Logger(logger)} }

// RawOffset sets where raw binary starts. With it, even at 0, a writer works in place
// and keeps the file's other bytes. Without it, the file is replaced when it is complete.
func RawOffset(bytes int) Option { return Option{apply: lattice.RawOffset(bytes)} }

// RawField tells a reader of raw binary its next field: a variable's name, its
// elements and its shape. Fields follow each other; a writer puts those that RawField
// names in the same order, and then the others in the order of their names.
func RawField(name string, elements variable.Encoding, shape ...int) Option {
	return Option{apply: lattice.RawField(name, elements, shape)}
}

// LatticeFormatOf returns the lattice format, such as "NERSC", that the engine "File"
// writes to a path with this extension, or "" if it writes BP5.
//
// It is for paso's own commands, and may change.
func LatticeFormatOf(path string) string {
	engine, _ := backend.EngineForPath(path)
	return engine.Name
}
