// Package blosc reads the chunks of Blosc 1 and 2, and writes those of Blosc 2.
//
// A chunk is cut into blocks that are shuffled and compressed apart. After the
// header comes a table with the offset of each block in the chunk, 4 bytes each,
// and then the blocks, in any order. A block is one stream, or is split into as
// many as an element has bytes. A stream starts with a signed length of 4 bytes:
//
//	0               the stream is all zeros
//	-1 to -255      it repeats the byte -length; a token follows, with bit 0 set
//	its full size   its bytes follow as they are
//	otherwise       so many bytes of the codec follow
//
// All integers are little-endian.
package blosc

import (
	"encoding/binary"

	"github.com/paso/paso/internal/base/errs"
)

// The header has 16 bytes, or 32 if both shuffle flags are set:
//
//	byte  size  field
//	0     1     version of the chunk format
//	1     1     version of the codec's format
//	2     1     flags, with the codec's format in the top 3 bits
//	3     1     bytes in an element
//	4     4     bytes of data
//	8     4     bytes of data in a block; the last may have fewer
//	12    4     bytes of the chunk, with this header
//
//	16    6     filters, in the order in which they were applied
//	22    1     the number of a plug-in codec
//	23    1     its setting
//	24    6     a setting for each filter
//	30    1     features of Blosc 3
//	31    1     features of Blosc 2, with the special value in bits 4 to 6
const (
	shortHeader = 16
	// HeaderSize is that of the chunks that this package writes.
	HeaderSize = 32

	blosc1Version = 2
	blosc2Version = 5
	lastVersion   = 6

	flagByteShuffle = 1 << 0
	flagRaw         = 1 << 1 // the data follows the header as it is
	flagBitShuffle  = 1 << 2
	flagDelta       = 1 << 3
	flagUnsplit     = 1 << 4
	flagsLong       = flagByteShuffle | flagBitShuffle

	featureDictionary = 1 << 0
	featureSpecial    = 7 << 4

	filterSlots    = 6
	filterDelta    = 3
	filterTruncate = 4 // of floats' precision, which leaves nothing to undo

	// maxBlockSize is C-Blosc2's.
	maxBlockSize = 1<<29 - 4096
	// Blosc 1 splits no block of larger elements or shorter streams, whatever the flags say.
	maxStreams, minStreamSize = 16, 128
)

// The formats of streams.
const (
	formatBloscLZ = iota
	formatLZ4
	formatSnappy
	formatZlib
	formatZstd
	_
	formatPlugin
)

// The values that a chunk without blocks is full of.
const (
	specialZero = 1 + iota
	specialNaN
	specialValue // which follows the header
	specialUnset
)

// Shuffle is how a block's bytes are ordered for the codec. The numbers are those of the filters.
type Shuffle uint8

const (
	NoShuffle   Shuffle = iota
	ByteShuffle         // the first byte of every element, then the second, and so on
	BitShuffle          // the same with bits
)

// A filter is a shuffle of elements of some size.
type filter struct {
	shuffle Shuffle
	size    int
}

type header struct {
	version, flags, special byte
	length                  int // of the header
	elementSize, blockSize  int
	size, stored            int
	filters                 []filter
}

func int32At(b []byte, offset int) int { return int(int32(binary.LittleEndian.Uint32(b[offset:]))) }

func (h *header) format() byte { return h.flags >> 5 }

func (h *header) blocks() int { return (h.size + h.blockSize - 1) / h.blockSize }

// hasBlocks is false for a chunk that is raw or has a special value.
func (h *header) hasBlocks() bool { return h.flags&flagRaw == 0 && h.special == 0 }

// streams returns the number of streams in a block of the given size.
func (h *header) streams(size int) int {
	unsplitInBlosc1 := h.version <= blosc1Version && (h.elementSize > maxStreams || size/h.elementSize < minStreamSize)
	if h.flags&flagUnsplit != 0 || size < h.blockSize || unsplitInBlosc1 {
		return 1
	}
	return h.elementSize
}

func (h *header) append(b []byte) []byte {
	b = append(b, h.version, 1, h.flags, byte(h.elementSize))
	for _, n := range [...]int{h.size, h.blockSize, h.stored} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	var rest [HeaderSize - shortHeader]byte
	for i, f := range h.filters {
		rest[filterSlots-len(h.filters)+i] = byte(f.shuffle)
	}
	return append(b, rest[:]...)
}

// parseHeader takes the first 32 bytes of a chunk, or all that there are.
func parseHeader(b []byte) (header, error) {
	length := shortHeader
	if len(b) >= shortHeader && b[2]&flagsLong == flagsLong {
		length = HeaderSize
	}
	if len(b) < length {
		return header{}, errs.Damaged("the header needs %d bytes, and %d are left", length, len(b))
	}
	h := header{
		version: b[0], flags: b[2], length: length, elementSize: int(b[3]),
		size: int32At(b, 4), blockSize: int32At(b, 8), stored: int32At(b, 12),
	}
	switch {
	case h.version > lastVersion:
		return h, errs.Unsupported("the format has version %d, and paso knows those up to %d", h.version, lastVersion)
	case h.version == 0 || h.elementSize == 0 || h.size <= 0 || h.blockSize <= 0 || h.stored < length:
		return h, errs.Damaged("the header is impossible: % x", b[:shortHeader])
	}
	h.blockSize = min(h.blockSize, h.size)
	var err error
	switch {
	case length == HeaderSize:
		err = h.parseLong(b)
	case h.flags&flagDelta != 0:
		err = h.addFilter(filterDelta, 0)
	case h.flags&flagByteShuffle != 0:
		err = h.addFilter(byte(ByteShuffle), 0)
	case h.flags&flagBitShuffle != 0:
		err = h.addFilter(byte(BitShuffle), 0)
	}
	if err != nil {
		return h, err
	}
	return h, h.check(b)
}

func (h *header) parseLong(b []byte) error {
	h.special = b[31] & featureSpecial >> 4
	switch {
	case b[30]&1 != 0:
		return errs.Unsupported("the blocks vary in length, which paso cannot read")
	case b[31]&featureDictionary != 0 && h.hasBlocks():
		return errs.Unsupported("the codec uses a dictionary, which paso cannot read")
	case b[30] != 0 || b[31]&^(featureSpecial|featureDictionary) != 0:
		return errs.Unsupported("the header asks for the features %#x and %#x, which paso lacks", b[30], b[31])
	}
	slots := filterSlots
	if h.version == blosc1Version+1 { // which left the last slot unset
		slots--
	}
	for i := range slots {
		if err := h.addFilter(b[16+i], b[24+i]); err != nil {
			return err
		}
	}
	return nil
}

// The filters and the codecs that C-Blosc2 knows and paso lacks.
var (
	filterNames = map[byte]string{filterDelta: "delta", 32: "ndcell", 33: "ndmean", 34: "bytedelta", 35: "bytedelta", 36: "int_trunc"}
	codecNames  = map[byte]string{32: "ndlz", 33: "ZFP", 34: "ZFP", 35: "ZFP", 36: "OpenHTJ2K", 37: "Grok", 38: "OpenZL"}
)

func unsupported(kind string, number byte, names map[byte]string) error {
	if name, ok := names[number]; ok {
		return errs.Unsupported("the data went through the %s %s, which paso lacks", kind, name)
	}
	return errs.Unsupported("the data went through %s number %d, which paso lacks", kind, number)
}

func (h *header) addFilter(number, setting byte) error {
	f := filter{Shuffle(number), h.elementSize}
	if f.shuffle == ByteShuffle && setting != 0 {
		f.size = int(setting)
	}
	switch {
	case !h.hasBlocks(), f.shuffle == NoShuffle, number == filterTruncate, f == filter{ByteShuffle, 1}:
	case f.shuffle > BitShuffle:
		return unsupported("filter", number, filterNames)
	default:
		h.filters = append(h.filters, f)
	}
	return nil
}

// check compares the sizes with each other, and looks for the codec.
func (h *header) check(b []byte) error {
	body := h.stored - h.length
	var fits bool
	switch {
	case h.special == specialZero:
		fits = body == 0
	case h.special == specialNaN:
		fits = body == 0 && (h.elementSize == 4 || h.elementSize == 8) && h.size%h.elementSize == 0
	case h.special == specialValue:
		fits = body > 0 && h.size%body == 0
	case h.special == specialUnset:
		return errs.Damaged("the chunk's values were never set")
	case h.special != 0:
		return errs.Unsupported("the chunk is full of special value number %d, which paso lacks", h.special)
	case !h.hasBlocks():
		fits = body == h.size
	case h.format() == formatSnappy:
		return errs.Unsupported("the data went through the codec Snappy, which paso lacks")
	case h.format() == formatPlugin && h.length == HeaderSize:
		return unsupported("codec", b[22], codecNames)
	case h.format() > formatZstd:
		return unsupported("codec format", h.format(), nil)
	default:
		// Each block has an offset and a stream's length.
		fits = h.blockSize <= maxBlockSize && h.blocks() <= body/8 && h.blockSize%h.streams(h.blockSize) == 0
	}
	if !fits {
		return errs.Damaged("%d bytes cannot hold %d in blocks of %d and elements of %d", h.stored, h.size, h.blockSize, h.elementSize)
	}
	return nil
}
