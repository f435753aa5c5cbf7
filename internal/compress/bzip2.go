package compress

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/dsnet/compress/bzip2"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
)

// A bzip2 frame has the block in batches, each a stream of its own.
//
//	byte  size  field
//	4     8     the size of the block
//	12    8     the number of batches
//	20    16    for each: its offset in the block, its size there, its offset in the frame, its size there
//	            the streams
const (
	bzip2Table = headSize + 16
	bzip2Entry = 16
	// bzip2Batch is what paso gives a core at a time: just under bzip2's largest block.
	bzip2Batch = 864 << 10
	// adiosBatch is ADIOS2's. It leaves the last batch no more room than what is left over from these.
	adiosBatch = 2147381248
	// bzip2Ratio bounds what a stream expands by: a block of 46 MB takes more than 10 bytes.
	bzip2Ratio = 4_600_000
	// bzip2Empty is the stream of no bytes.
	bzip2Empty = "BZh1\x17\x72\x45\x38\x50\x90\x00\x00\x00\x00"
)

type bzip2Encoder struct{ level int }

func newBzip2(p *Parameters) (Encoder, error) {
	p.Int("verbosity", 0, 0, 4)
	p.Int("workFactor", 0, 0, 250)
	return bzip2Encoder{p.Int("blockSize100k", 1, 1, 9)}, nil
}

func (bzip2Encoder) Traits() Traits                  { return Traits{} }
func (bzip2Encoder) Accepts(element.Type, int) error { return nil }

func (e bzip2Encoder) Encode(out *Output, block lazy.Bytes, a Array, threads int) error {
	unit := max(bzip2Batch/a.ElementSize, 1) * a.ElementSize
	streams := make([][]byte, (block.Size+unit-1)/unit)
	if block.Size > math.MaxUint32-bzip2Table {
		return errRaw // offsets have 32 bits
	}
	err := parallel.Do(len(streams), threads, func(tasks *parallel.Tasks) error {
		var input []byte
		var stream bytes.Buffer
		w, err := bzip2.NewWriter(&stream, &bzip2.WriterConfig{Level: e.level})
		if err != nil {
			return err
		}
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			batch, err := block.At(i*unit, min(unit, block.Size-i*unit), &input)
			if err != nil {
				return err
			}
			stream.Reset()
			if err := w.Reset(&stream); err != nil {
				return err
			}
			_, err = w.Write(batch)
			if err := errors.Join(err, w.Close()); err != nil {
				return err
			}
			streams[i] = out.Keep(stream.Bytes())
		}
		return nil
	})
	if err != nil {
		return err
	}
	if last := block.Size - (len(streams)-1)*unit; last > block.Size%adiosBatch {
		streams = slices.Insert(streams, len(streams), []byte(bzip2Empty))
	}
	head := appendSizedHead(out.Take(bzip2Table + bzip2Entry*len(streams))[:0], codeBzip2, block.Size)
	head = binary.LittleEndian.AppendUint64(head, uint64(len(streams)))
	at := cap(head)
	for i, stream := range streams {
		start := min(i*unit, block.Size)
		for _, n := range []int{start, min(unit, block.Size-start), at, len(stream)} {
			head = binary.LittleEndian.AppendUint32(head, uint32(n))
		}
		at += len(stream)
		if at > math.MaxUint32 {
			return errRaw
		}
	}
	out.Append(head)
	out.Append(streams...)
	return nil
}

type bzip2Decoder struct {
	frame   lazy.Bytes
	batches []bzip2Stream
}

type bzip2Stream struct{ start, end, at, size int }

func openBzip2(frame lazy.Bytes, a Array) (Decoder, error) {
	var buffer []byte
	field, err := frame.At(headSize+8, 8, &buffer)
	if err == nil {
		err = checkSize(frame, a)
	}
	if err != nil {
		return nil, err
	}
	table, err := frame.At(bzip2Table, bzip2Entry*int(min(binary.LittleEndian.Uint64(field), uint64(frame.Size))), &buffer)
	if err != nil {
		return nil, err
	}
	d := &bzip2Decoder{frame: frame}
	end := 0
	for entry := range slices.Chunk(table, bzip2Entry) {
		word := func(i int) int { return int(binary.LittleEndian.Uint32(entry[4*i:])) }
		s := bzip2Stream{start: word(0), end: word(0) + word(1), at: word(2), size: word(3)}
		if s.start != end || s.at+s.size > frame.Size || word(1) > s.size*bzip2Ratio {
			return nil, errs.Damaged("bzip2 batch %d claims %d bytes from byte %d on, out of %d", len(d.batches), word(1), s.start, s.size)
		}
		d.batches = append(d.batches, s)
		end = s.end
	}
	if end != a.Size() {
		return nil, errs.Damaged("the bzip2 batches have %d bytes, and the block's cells take %d", end, a.Size())
	}
	return d, nil
}

func (d *bzip2Decoder) batch(offset int) bzip2Stream {
	return d.batches[sort.Search(len(d.batches), func(i int) bool { return d.batches[i].end > offset })]
}

func (d *bzip2Decoder) Segment(offset int) (start, end int, err error) {
	s := d.batch(offset)
	return s.start, s.end, nil
}

func (d *bzip2Decoder) Decode(dst []byte, start, _ int) error {
	s := d.batch(start)
	stream, err := d.frame.At(s.at, s.size, new([]byte))
	if err != nil {
		return err
	}
	r := stdbzip2.NewReader(bytes.NewReader(stream))
	if _, err = io.ReadFull(r, dst); err != nil {
		return errs.Damaged("the bzip2 stream: %v", err)
	}
	// Only the end of the stream has its checksum.
	extra, err := io.CopyN(io.Discard, r, 1)
	switch {
	case extra > 0:
		return errs.Damaged("the bzip2 stream has more than its %d bytes", len(dst))
	case !errors.Is(err, io.EOF):
		return errs.Damaged("the bzip2 stream: %v", err)
	}
	return nil
}
