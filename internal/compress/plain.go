package compress

import (
	"encoding/binary"
	"errors"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
)

// The operator "null" stores a block as it is. Every build of ADIOS2 reads it.
//
//	byte  size  field
//	4     8     the size of the block
//	12          the block
const (
	plainHead = headSize + 8
	// plainSegment is how much is copied at a time.
	plainSegment = 256 << 10
)

type plainEncoder struct{}

func newPlain(*Parameters) (Encoder, error) { return plainEncoder{}, nil }

func (plainEncoder) Traits() Traits                               { return Traits{Plain: true} }
func (plainEncoder) Accepts(element.Type, int) error              { return nil }
func (plainEncoder) Encode(*Output, lazy.Bytes, Array, int) error { return errRaw }

// Encode makes out the frame of a block. One that e declines or enlarges is stored as it is.
func Encode(out *Output, e Encoder, block lazy.Bytes, a Array, threads int) error {
	out.Reset()
	if block.Size > 0 {
		err := e.Encode(out, block, a, threads)
		switch {
		case errors.Is(err, errRaw):
		case err != nil || e.Traits().MayEnlarge || out.Size() < plainHead+block.Size:
			return err
		}
		out.Reset()
	}
	out.Append(appendSizedHead(out.Take(plainHead)[:0], codeNone, block.Size))
	unit := max(plainSegment/a.ElementSize, 1) * a.ElementSize
	parts := make([][]byte, (block.Size+unit-1)/unit)
	err := parallel.Do(len(parts), threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			parts[i] = out.Take(min(unit, block.Size-i*unit))
			if err := block.Fill(parts[i], i*unit); err != nil {
				return err
			}
		}
		return nil
	})
	out.Append(parts...)
	return err
}

// appendSizedHead is appendHead for the frames that go on with the size of their block.
func appendSizedHead(frame []byte, code byte, size int) []byte {
	return binary.LittleEndian.AppendUint64(appendHead(frame, code), uint64(size))
}

// checkSize compares the size in such a head with that of the array.
func checkSize(frame lazy.Bytes, a Array) error {
	field, err := frame.At(headSize, 8, new([]byte))
	if err != nil {
		return err
	}
	if size := binary.LittleEndian.Uint64(field); size != uint64(a.Size()) {
		return errs.Damaged("the operator's frame claims %d bytes, and the block's cells take %d", size, a.Size())
	}
	return nil
}

// plainDecoder is a frame that has the block as it is, behind so many bytes of head.
type plainDecoder struct {
	frame lazy.Bytes
	head  int
}

func openPlain(frame lazy.Bytes, a Array) (Decoder, error) {
	if err := checkSize(frame, a); err != nil {
		return nil, err
	}
	return openUncompressed(frame, plainHead, a)
}

func openUncompressed(frame lazy.Bytes, head int, a Array) (Decoder, error) {
	if frame.Size-head != a.Size() {
		return nil, errs.Damaged("the block's cells take %d bytes, and it has %d", a.Size(), frame.Size-head)
	}
	return plainDecoder{frame, head}, nil
}

func (d plainDecoder) Segment(offset int) (start, end int, err error) {
	start = offset - offset%plainSegment
	return start, min(start+plainSegment, d.frame.Size-d.head), nil
}

func (d plainDecoder) locate(start int) (from, to int, err error) {
	_, end, err := d.Segment(start)
	return d.head + start, d.head + end, err
}

func (d plainDecoder) Decode(dst []byte, start, _ int) error {
	return d.frame.Fill(dst, d.head+start)
}

// whole is a Decoder of so many bytes, which has one segment.
type whole struct {
	size   int
	decode func(dst []byte) error
}

func (w whole) Segment(int) (start, end int, err error) { return 0, w.size, nil }
func (w whole) Decode(dst []byte, _, _ int) error       { return w.decode(dst) }
