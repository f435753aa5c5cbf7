package compress

import (
	"encoding/binary"
	"math"
	"sort"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress/blosc"
)

// A Blosc frame:
//
//	byte  size  field
//	4     8     bytes of the block
//	12    3     the version of C-Blosc that wrote it
//	15    4     zero
//	19    4     the number of chunks
//	23          the chunks, or the block as it is if there are none
//
// In the older form one chunk, which never starts with zero, follows the version.
const (
	bloscOldHead = headSize + 8 + 3
	bloscHead    = bloscOldHead + 8

	bloscLeastThreshold = 128
)

// bloscVersion is a release that reads what paso writes. ADIOS2 only quotes it in errors.
var bloscVersion = []byte{2, 23, 1}

type bloscEncoder struct {
	options    blosc.Options
	threshold  int // the size below which a block is not compressed
	maxThreads int
	maxChunk   int
}

// bloscWith returns the constructor of a Blosc operator whose compressor is codec unless a parameter says otherwise.
func bloscWith(codec blosc.Codec) func(*Parameters) (Encoder, error) {
	return func(p *Parameters) (Encoder, error) {
		e := &bloscEncoder{maxChunk: blosc.MaxChunk}
		// paso has no compressor for BloscLZ, ADIOS2's default. It writes LZ4 then,
		// which is as fast and as good, and which every Blosc reads.
		codecs := []blosc.Codec{blosc.LZ4, blosc.LZ4HC, blosc.Zlib, blosc.Zstd, blosc.LZ4}
		e.options.Codec = codecs[p.Choice("compressor", int(codec), "lz4", "lz4hc", "zlib", "zstd", "blosclz")]
		e.options.Level = p.Int("clevel", p.Int("compression_level", 1, 0, 9), 0, 9)
		e.options.Shuffle = blosc.Shuffle(p.Choice("doshuffle", int(blosc.ByteShuffle), "BLOSC_NOSHUFFLE", "BLOSC_SHUFFLE", "BLOSC_BITSHUFFLE"))
		e.options.BlockSize = p.Int("blocksize", 0, 0, math.MaxInt)
		e.threshold = max(p.Int("threshold", 0, 0, math.MaxInt), bloscLeastThreshold)
		e.maxThreads = p.Int("nthreads", math.MaxInt16, 1, math.MaxInt16)
		return e, nil
	}
}

func (*bloscEncoder) Traits() Traits                  { return Traits{} }
func (*bloscEncoder) Accepts(element.Type, int) error { return nil }

func (e *bloscEncoder) Encode(out *Output, block lazy.Bytes, a Array, threads int) error {
	head := appendSizedHead(out.Take(bloscHead)[:0], codeBlosc, block.Size)
	head = append(head, bloscVersion...)
	head = append(head, 0, 0, 0, 0)
	if block.Size < e.threshold {
		data := out.Take(block.Size)
		out.Append(binary.LittleEndian.AppendUint32(head, 0), data)
		return block.Fill(data, 0)
	}

	limit := max(e.maxChunk-e.maxChunk%a.ElementSize, a.ElementSize)
	out.Append(binary.LittleEndian.AppendUint32(head, uint32((block.Size-1)/limit+1)))
	for offset := 0; offset < block.Size; offset += limit {
		in := blosc.Input{Source: block.At, Offset: offset, Size: min(limit, block.Size-offset), ElementSize: a.ElementSize}
		parts, err := e.options.Compress(in, min(threads, e.maxThreads), out.Take)
		if err != nil {
			return err
		}
		out.Append(parts...)
	}
	return nil
}

func openBlosc(frame lazy.Bytes, a Array) (Decoder, error) {
	head, err := frame.At(0, bloscHead, new([]byte))
	if err != nil {
		return nil, err
	}
	if head[1] != 1 {
		return nil, errs.Unsupported("the Blosc frame has version %d, and paso knows only 1", head[1])
	}
	if err := checkSize(frame, a); err != nil {
		return nil, err
	}
	size := a.Size()
	count := binary.LittleEndian.Uint32(head[bloscOldHead+4:])
	switch {
	case binary.LittleEndian.Uint32(head[bloscOldHead:]) != 0:
		return openBloscChunks(frame, bloscOldHead, 1, size)
	case count > 0:
		return openBloscChunks(frame, bloscHead, int(count), size)
	}
	return openUncompressed(frame, bloscHead, a)
}

// bloscChunks has Blosc's blocks for segments. ADIOS2 ends a full chunk in the middle of an element.
type bloscChunks struct {
	chunks []*blosc.Chunk
	starts []int // of each chunk's data
}

func openBloscChunks(frame lazy.Bytes, offset, count, size int) (Decoder, error) {
	d := new(bloscChunks)
	total := 0
	for range count {
		chunk, err := blosc.Open(frame.At, offset, frame.Size)
		if err != nil {
			return nil, err
		}
		d.chunks = append(d.chunks, chunk)
		d.starts = append(d.starts, total)
		offset += chunk.Stored()
		total += chunk.Size()
		if total > size {
			break
		}
	}
	switch {
	case total != size:
		return nil, errs.Damaged("the Blosc chunks claim %d bytes, and the block has %d", total, size)
	case offset != frame.Size:
		return nil, errs.Damaged("%d bytes follow the last Blosc chunk", frame.Size-offset)
	}
	return d, nil
}

// find returns the chunk that holds the byte at offset, and where its data starts.
func (d *bloscChunks) find(offset int) (*blosc.Chunk, int) {
	i := sort.SearchInts(d.starts, offset+1) - 1
	return d.chunks[i], d.starts[i]
}

func (d *bloscChunks) Segment(offset int) (start, end int, err error) {
	chunk, first := d.find(offset)
	start, end = chunk.Segment(offset - first)
	return first + start, first + end, nil
}

func (d *bloscChunks) locate(start int) (from, to int, err error) {
	chunk, first := d.find(start)
	return chunk.Locate(start - first)
}

func (d *bloscChunks) Decode(dst []byte, start, _ int) error {
	chunk, first := d.find(start)
	return chunk.Decode(dst, start-first)
}
