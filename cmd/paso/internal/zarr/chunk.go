package zarr

// A stored chunk:
//
//	bytes  field
//	n      one zstd frame, which states the size of its content
//	4      CRC32C of the frame, little-endian
//
// The content is all cells of the chunk in row-major order. Those beyond the
// array's edge have the fill value. Numbers are little-endian, and strings are:
//
//	4      the number of cells, little-endian
//	       and for each:
//	4      its length in bytes, little-endian
//	n      its text

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/paso/paso/selection"
)

// zstdLevel is the fastest. Higher ones gain next to nothing on floats.
const zstdLevel = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// An encoder makes stored chunks, for one goroutine at a time.
type encoder struct {
	zstd    *zstd.Encoder
	content []byte
}

func newEncoder() (*encoder, error) {
	z, err := zstd.NewWriter(nil,
		zstd.WithWindowSize(chunkBytes), // before the level, which would halve the blocks, and double the Huffman tables to build
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(zstdLevel)),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
		zstd.WithSingleSegment(true),            // or a short frame would not state its size
		zstd.WithAllLitEntropyCompression(true), // floats seldom repeat, but their exponents are few
	)
	return &encoder{zstd: z}, err
}

// A view is a box of cells within more of them.
type view struct {
	Cells
	shape []int
	box   selection.Box
}

// encode overwrites room with the stored chunk that starts with the cells of a view.
func (e *encoder) encode(room []byte, t DataType, chunk []int, cells view) []byte {
	if t == String {
		e.gatherStrings(chunk, cells)
	} else {
		e.gatherElements(t, chunk, cells)
	}
	return appendChecksum(e.zstd.EncodeAll(e.content, room[:0]))
}

func (e *encoder) gatherElements(t DataType, chunk []int, cells view) {
	size := t.Size()
	length := product(chunk) * size
	e.content = slices.Grow(e.content[:0], length)[:length]
	if !slices.Equal(cells.box.Count, chunk) {
		for filled := copy(e.content, fillValues[t].element); filled < length; filled *= 2 {
			copy(e.content[filled:], e.content[:filled])
		}
	}
	cells.eachRow(chunk, func(from, to, count int) {
		copy(e.content[to*size:], cells.Data[from*size:][:count*size])
	})
}

func (e *encoder) gatherStrings(chunk []int, cells view) {
	texts := make([]string, product(chunk))
	cells.eachRow(chunk, func(from, to, count int) { copy(texts[to:], cells.Strings[from:][:count]) })
	e.content = binary.LittleEndian.AppendUint32(e.content[:0], uint32(len(texts)))
	for _, text := range texts {
		e.content = binary.LittleEndian.AppendUint32(e.content, uint32(len(text)))
		e.content = append(e.content, text...)
	}
}

// eachRow visits the rows of cells that are consecutive both in the view's memory and in a chunk, with their offsets in each.
func (v view) eachRow(chunk []int, visit func(from, to, count int)) {
	// Axes that are whole in both join the row. It would have just three cells in an array of N×3.
	whole := len(chunk)
	for whole > 0 && v.box.Count[whole-1] == chunk[whole-1] && v.shape[whole-1] == chunk[whole-1] {
		whole--
	}
	inner := product(chunk[whole:])
	if whole == 0 {
		visit(0, 0, inner)
		return
	}
	var descend func(axis, from, to int)
	descend = func(axis, from, to int) {
		from = from*v.shape[axis] + v.box.Start[axis]
		to *= chunk[axis]
		if axis == whole-1 {
			visit(from*inner, to*inner, v.box.Count[axis]*inner)
			return
		}
		for i := range v.box.Count[axis] {
			descend(axis+1, from+i, to+i)
		}
	}
	descend(0, 0, 0)
}
