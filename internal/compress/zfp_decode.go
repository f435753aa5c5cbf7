package compress

import (
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/compress/zfp"
)

type zfpDecoder struct {
	zfpCuts
	frame                lazy.Bytes
	streamAt, streamSize int
	// starts has the first bit of each piece, unless the rate is fixed.
	starts []int
}

func openZFP(frame lazy.Bytes, a Array) (Decoder, error) {
	f, streamAt, err := parseZFP(frame, a)
	if err != nil {
		return nil, err
	}
	codec, err := f.codec()
	if err != nil {
		return nil, errs.Damaged("the ZFP frame is impossible: %s", err.Error())
	}
	d := &zfpDecoder{frame: frame, streamAt: streamAt, streamSize: frame.Size - streamAt}
	if codec.Blocks() > 8*d.streamSize/codec.LeastBits() {
		return nil, errs.Damaged("the ZFP stream has %d bytes, too few for the %d bytes of its values", d.streamSize, a.Size())
	}
	if err := d.cut(codec, a.Size()); err != nil {
		return nil, err
	}
	return d, nil
}

// cut finds the places at which decoding can start.
func (d *zfpDecoder) cut(codec *zfp.Codec, size int) error {
	if codec.FixedBits() > 0 {
		d.zfpCuts = cutZFP(codec, size)
		return nil
	}
	// Without an index, all is one piece.
	d.zfpCuts = zfpCuts{Codec: codec, size: size, segmentSlabs: codec.Blocks() / codec.SlabBlocks(), pieceBlocks: codec.Blocks()}
	d.starts = []int{0}
	index, err := findZFPIndex(d.frame, d.streamAt)
	if index == nil {
		return err
	}
	return d.useIndex(index)
}

func (d *zfpDecoder) Segment(offset int) (start, end int, err error) {
	start, end = d.bytes(offset / d.segmentBytes())
	return start, end, nil
}

func (d *zfpDecoder) locate(start int) (from, to int, err error) {
	first := start / d.segmentBytes() * d.segmentPieces()
	from, _, _ = d.bits(first)
	_, to, _ = d.bits(first + d.segmentPieces() - 1)
	return d.streamAt + from/8, d.streamAt + (to+7)/8, nil
}

func (d *zfpDecoder) Decode(dst []byte, start, threads int) error {
	pieces := d.segmentPieces()
	return parallel.Do(pieces, threads, func(tasks *parallel.Tasks) error {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := d.decodePiece(dst, start/d.segmentBytes()*pieces+i, threads/pieces, buffer); err != nil {
				return err
			}
		}
		return nil
	})
}

// bits returns the range of a piece in the stream, and by how many bits it may fall short of that.
func (d *zfpDecoder) bits(piece int) (from, to, filling int) {
	first, end := d.blocks(piece)
	switch {
	case d.FixedBits() > 0:
		return first * d.FixedBits(), end * d.FixedBits(), 0
	case piece+1 < len(d.starts):
		return d.starts[piece], d.starts[piece+1], 0
	}
	return d.starts[piece], 8 * d.streamSize, 63
}

func (d *zfpDecoder) decodePiece(dst []byte, piece, threads int, buffer *[]byte) error {
	from, to, filling := d.bits(piece)
	stream, err := d.frame.At(d.streamAt+from/8, (to+7)/8-from/8, buffer)
	if err != nil {
		return err
	}
	first, end := d.blocks(piece)
	stop, err := d.Codec.Decode(dst, stream, from%8, first, end, threads)
	if err != nil {
		return err
	}
	// ZFP has no checksum, but damage tends to change the length of a block.
	stop += from / 8 * 8
	if stop > to || stop < to-filling {
		return errs.Damaged("the values of the ZFP stream end at bit %d, and should at bit %d", stop, to)
	}
	return nil
}
