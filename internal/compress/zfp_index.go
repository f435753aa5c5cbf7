package compress

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress/zfp"
)

// Unless its rate is fixed, a ZFP stream does not say where its blocks start. So paso ends the
// frame with an index, which ADIOS2 never looks at. The slabs are grouped into segments, and
// the blocks of each segment into pieces; the last of either may be short. A stream of one
// piece has no index.
//
//	size  field
//	8     for each piece, the bit of the stream at which it starts
//	8     the slabs of a segment
//	8     the blocks of a piece
//	8     the number of pieces
//	4     CRC-32C of the above
//	8     "pasoZFP1"
const (
	zfpMagic      = "pasoZFP1"
	zfpFooterSize = 3*8 + 4 + len(zfpMagic)
)

// zfpPieceBytes is about the size of a piece's values.
const zfpPieceBytes = 256 << 10

// zfpCuts is how a stream is cut. A segment has either one slab or one piece.
type zfpCuts struct {
	*zfp.Codec
	size                      int // of the array
	segmentSlabs, pieceBlocks int
}

// cutZFP depends on the array alone, so that the frame does not depend on the threads.
func cutZFP(c *zfp.Codec, size int) zfpCuts {
	slabs := max(1, zfpPieceBytes/c.SlabBytes())
	pieces := max(1, c.SlabBytes()/zfpPieceBytes)
	return zfpCuts{c, size, slabs, (slabs*c.SlabBlocks()-1)/pieces + 1}
}

func (c zfpCuts) segmentBlocks() int { return c.segmentSlabs * c.SlabBlocks() }
func (c zfpCuts) segmentBytes() int  { return c.segmentSlabs * c.SlabBytes() }
func (c zfpCuts) segments() int      { return (c.Blocks()-1)/c.segmentBlocks() + 1 }
func (c zfpCuts) segmentPieces() int { return (c.segmentBlocks()-1)/c.pieceBlocks + 1 }
func (c zfpCuts) pieces() int        { return c.segments() * c.segmentPieces() }

// bytes returns the range of a segment's values.
func (c zfpCuts) bytes(segment int) (start, end int) {
	start = segment * c.segmentBytes()
	return start, start + min(c.segmentBytes(), c.size-start)
}

// blocks returns the range of a piece.
func (c zfpCuts) blocks(piece int) (first, end int) {
	base := piece / c.segmentPieces() * c.segmentBlocks()
	first = base + piece%c.segmentPieces()*c.pieceBlocks
	return first, min(first+c.pieceBlocks, base+c.segmentBlocks(), c.Blocks())
}

func zfpChecksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func (c zfpCuts) index(starts []int) []byte {
	index := make([]byte, 0, 8*len(starts)+zfpFooterSize)
	for _, n := range append(starts, c.segmentSlabs, c.pieceBlocks, len(starts)) {
		index = binary.LittleEndian.AppendUint64(index, uint64(n))
	}
	return append(binary.LittleEndian.AppendUint32(index, zfpChecksum(index)), zfpMagic...)
}

// findZFPIndex returns the index that ends a frame, up to its checksum, or nil.
func findZFPIndex(frame lazy.Bytes, streamAt int) ([]byte, error) {
	room := frame.Size - streamAt - zfpFooterSize
	if room < 0 {
		return nil, nil
	}
	footer, err := frame.At(frame.Size-zfpFooterSize, zfpFooterSize, new([]byte))
	if err != nil || string(footer[zfpFooterSize-len(zfpMagic):]) != zfpMagic {
		return nil, err
	}
	pieces := binary.LittleEndian.Uint64(footer[16:])
	sum := binary.LittleEndian.Uint32(footer[24:])
	if pieces > uint64(room/8) {
		return nil, nil
	}
	index, err := frame.At(streamAt+room-8*int(pieces), 8*int(pieces)+24, new([]byte))
	if err != nil || zfpChecksum(index) != sum {
		return nil, err
	}
	return index, nil
}

// useIndex takes the cuts from what findZFPIndex found.
func (d *zfpDecoder) useIndex(index []byte) error {
	numbers := make([]int, len(index)/8)
	for i := range numbers {
		numbers[i] = int(binary.LittleEndian.Uint64(index[8*i:]))
	}
	pieces := len(numbers) - 3
	d.starts = numbers[:pieces]
	d.segmentSlabs = numbers[pieces]
	d.pieceBlocks = numbers[pieces+1]
	d.streamSize -= 8*pieces + zfpFooterSize

	sound := d.segmentSlabs >= 1 && d.segmentSlabs <= d.Blocks()/d.SlabBlocks() &&
		d.pieceBlocks >= 1 && d.pieceBlocks <= d.Blocks() &&
		(d.segmentSlabs == 1 || d.segmentPieces() == 1) && d.pieces() == pieces && d.starts[0] == 0
	for i := 1; sound && i < pieces; i++ {
		sound = d.starts[i] > d.starts[i-1] && d.starts[i] < 8*d.streamSize
	}
	if !sound {
		return errs.Damaged("the index of the ZFP frame does not fit its stream")
	}
	return nil
}
