package blosc

import (
	"fmt"
	"slices"
	"sync"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/kernel"
)

// Source returns a range of bytes, in *buffer, which it may grow, or where they
// already are. Several goroutines may call it at once.
type Source func(offset, size int, buffer *[]byte) ([]byte, error)

// rawSegment is the size of the segments of data that is not in blocks.
const rawSegment = 256 << 10

// Chunk is a chunk whose header is sound. Several goroutines may use it at once.
type Chunk struct {
	header
	source Source
	offset int // in source

	// The table is read when first needed. A block lasts from its start to the next higher one.
	mutex          sync.Mutex
	starts, sorted []int32
}

// Open reads the header of the chunk at offset, in a source that ends at end.
func Open(source Source, offset, end int) (*Chunk, error) {
	b, err := source(offset, min(HeaderSize, end-offset), new([]byte))
	if err != nil {
		return nil, err
	}
	c := &Chunk{source: source, offset: offset}
	if c.header, err = parseHeader(b); err == nil && c.stored > end-offset {
		err = errs.Damaged("it needs %d bytes, and %d are left", c.stored, end-offset)
	}
	if err != nil {
		return nil, fmt.Errorf("the Blosc chunk at byte %d: %w", offset, err)
	}
	return c, nil
}

// Size returns the bytes of the data.
func (c *Chunk) Size() int { return c.size }

// Stored returns the bytes of the chunk.
func (c *Chunk) Stored() int { return c.stored }

// Segment returns the range of the data that is decoded together with the byte at offset.
func (c *Chunk) Segment(offset int) (start, end int) {
	size := rawSegment
	if c.hasBlocks() {
		size = c.blockSize
	}
	start = offset - offset%size
	return start, min(start+size, c.size)
}

// Locate returns the range of the source that has the segment which begins at start.
func (c *Chunk) Locate(start int) (from, to int, err error) {
	switch {
	case c.hasBlocks():
		return c.locateBlock(start / c.blockSize)
	case c.special != 0:
		return c.offset, c.offset + c.stored, nil
	}
	_, end := c.Segment(start)
	return c.offset + c.length + start, c.offset + c.length + end, nil
}

// Decode fills dst, which is exactly the segment that begins at start.
func (c *Chunk) Decode(dst []byte, start int) error {
	d := decoders.Get().(*decoder)
	var err error
	switch {
	case c.hasBlocks():
		err = c.decodeBlock(d, dst, start/c.blockSize)
	case c.special != 0:
		err = c.fillSpecial(d, dst, start)
	default:
		err = c.source.fill(dst, c.offset+c.length+start)
	}
	// Not deferred: after a fault in a mapped file, a codec is in no state to be used again.
	decoders.Put(d)
	if err != nil {
		return fmt.Errorf("the Blosc chunk at byte %d, byte %d of its data: %w", c.offset, start, err)
	}
	return nil
}

// fill fills dst with the bytes from offset on.
func (s Source) fill(dst []byte, offset int) error {
	buffer := sliceHeaders.Get().(*[]byte)
	*buffer = dst
	data, err := s(offset, len(dst), buffer)
	*buffer = nil
	sliceHeaders.Put(buffer)
	if len(data) > 0 && &data[0] != &dst[0] {
		copy(dst, data)
	}
	return err
}

// sliceHeaders saves fill from allocating the slice header whose address a Source takes.
var sliceHeaders = sync.Pool{New: func() any { return new([]byte) }}

var quietNaN = map[int][]byte{4: {0, 0, 0xc0, 0x7f}, 8: {0, 0, 0, 0, 0, 0, 0xf8, 0x7f}}

func (c *Chunk) fillSpecial(d *decoder, dst []byte, start int) (err error) {
	value := quietNaN[c.elementSize]
	switch c.special {
	case specialZero:
		clear(dst)
		return nil
	case specialValue:
		if value, err = c.source(c.offset+c.length, c.stored-c.length, &d.stored); err != nil {
			return err
		}
	}
	phase := start % len(value)
	n := copy(dst, value[phase:])
	repeat(dst, n+copy(dst[n:], value[:phase]))
	return nil
}

// repeat fills b with its first period bytes.
func repeat(b []byte, period int) {
	for period < len(b) {
		period += copy(b[period:], b[:period])
	}
}

// readTable does not remember a failure, since that of a source may pass.
func (c *Chunk) readTable() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.starts != nil {
		return nil
	}
	count := c.blocks()
	table, err := c.source(c.offset+c.length, 4*count, new([]byte))
	if err != nil {
		return err
	}
	starts := make([]int32, count)
	for i := range starts {
		starts[i] = int32(int32At(table, 4*i))
	}
	sorted := append(append(make([]int32, 0, count+1), starts...), int32(c.stored))
	slices.Sort(sorted)
	if int(sorted[0]) != c.length+len(table) || int(sorted[count]) != c.stored || len(slices.Compact(sorted)) <= count {
		return errs.Damaged("the offsets of the blocks do not divide the chunk")
	}
	c.starts, c.sorted = starts, sorted
	return nil
}

func (c *Chunk) locateBlock(block int) (from, to int, err error) {
	if err := c.readTable(); err != nil {
		return 0, 0, err
	}
	start := c.starts[block]
	place, _ := slices.BinarySearch(c.sorted, start)
	return c.offset + int(start), c.offset + int(c.sorted[place+1]), nil
}

func (c *Chunk) decodeBlock(d *decoder, dst []byte, block int) error {
	from, to, err := c.locateBlock(block)
	if err != nil {
		return err
	}
	stored, err := c.source(from, to-from, &d.stored)
	if err != nil {
		return err
	}
	streams := c.streams(len(dst))
	if len(c.filters) == 1 && c.filters[0] == (filter{ByteShuffle, streams}) {
		// Each stream is a plane, so those that are stored as they are need no copy.
		planes := d.spacedPlanes(streams, len(dst)/streams)
		if err := d.readStreams(planes, stored, c.format()); err != nil {
			return err
		}
		kernel.JoinPlanes(planes, dst)
		return nil
	}
	return c.decodeFiltered(d, dst, stored, streams)
}

func (c *Chunk) decodeFiltered(d *decoder, dst, stored []byte, streams int) error {
	// Each filter moves the block to the other buffer, and the last must end in dst.
	now, next := dst[:len(dst):len(dst)], dst
	if len(c.filters) > 0 {
		next = resize(&d.shuffled, len(dst))
		if len(c.filters)%2 == 1 {
			now, next = next, now
		}
	}
	parts := d.cut(now, streams)
	size := len(dst) / streams
	if err := d.readStreams(parts, stored, c.format()); err != nil {
		return err
	}
	for i, part := range parts {
		if place := now[i*size:]; &part[0] != &place[0] {
			copy(place, part)
		}
	}
	for _, f := range slices.Backward(c.filters) {
		// Blosc 1 leaves a block alone unless its elements come in eights.
		if f.shuffle == BitShuffle && c.version <= blosc1Version && len(dst)/f.size%8 != 0 {
			copy(next, now)
		} else {
			d.unshuffle(next, now, f)
		}
		now, next = next, now
	}
	return nil
}
