package blosc

import (
	"bytes"
	"encoding/binary"

	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/kernel"
)

// MaxChunk is the most data for one chunk. Even if that grows, the chunk's size fits its header.
const MaxChunk = 1 << 30

// Options says how to compress.
type Options struct {
	Codec Codec
	// Level is from 0, for no compression, to 9.
	Level   int
	Shuffle Shuffle
	// BlockSize is the preferred bytes in a block. With 0, this package chooses.
	BlockSize int
}

// Input is the data of one chunk: 1 to MaxChunk bytes, which are whole elements.
type Input struct {
	Source       Source
	Offset, Size int
	ElementSize  int
}

// A streamSize of 64 KiB is all that LZ4 can look back over.
const streamSize = 64 << 10

// plan returns a chunk's header but for its stored size.
func (o Options) plan(in Input) header {
	h := header{
		version: blosc2Version, flags: flagsLong | formats[o.Codec]<<5, length: HeaderSize,
		elementSize: in.ElementSize, size: in.Size, blockSize: o.BlockSize,
	}
	if h.elementSize > 255 {
		h.elementSize = 1
	}
	if o.Shuffle == BitShuffle || o.Shuffle == ByteShuffle && h.elementSize > 1 {
		h.filters = []filter{{o.Shuffle, h.elementSize}}
	}
	if h.blockSize == 0 {
		h.blockSize = streamSize * min(max(h.elementSize, 2), maxStreams)
	}
	h.blockSize = min(max(h.blockSize, minStreamSize), maxBlockSize, in.Size)
	h.blockSize = max(h.blockSize-h.blockSize%in.ElementSize, in.ElementSize)
	// Planes differ so much that each is better off with its own code, or none.
	if o.Shuffle == NoShuffle || h.elementSize > maxStreams || h.blockSize/h.elementSize < minStreamSize {
		h.flags |= flagUnsplit
	}
	return h
}

// Compress returns a chunk in parts, whose memory comes from allocate. Up to so many
// goroutines call allocate and the source at once; the chunk does not depend on their number.
func (o Options) Compress(in Input, threads int, allocate func(size int) []byte) ([][]byte, error) {
	h := o.plan(in)
	parts := make([][]byte, 1+h.blocks())
	blocks := parts[1:]
	if o.Level > 0 {
		err := parallel.Do(len(blocks), threads, func(tasks *parallel.Tasks) error {
			e := encoders.Get().(*encoder)
			defer encoders.Put(e)
			for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
				start := i * h.blockSize
				data, err := in.Source(in.Offset+start, min(h.blockSize, h.size-start), &e.input)
				if err != nil {
					return err
				}
				if blocks[i], err = e.encodeBlock(data, &h, o, allocate); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}

	h.stored = HeaderSize + 4*len(blocks)
	head := allocate(h.stored)
	for i, block := range blocks {
		binary.LittleEndian.PutUint32(head[HeaderSize+4*i:], uint32(h.stored))
		h.stored += len(block)
	}
	if o.Level == 0 || h.stored >= HeaderSize+h.size {
		h.flags |= flagRaw
		h.stored = HeaderSize + h.size
		head = head[:HeaderSize]
		if err := in.copyBlocks(blocks, h.blockSize, threads, allocate); err != nil {
			return nil, err
		}
	}
	h.append(head[:0])
	parts[0] = head
	return parts, nil
}

// copyBlocks puts the data itself in the place of blocks that it did not pay to compress.
func (in Input) copyBlocks(blocks [][]byte, blockSize, threads int, allocate func(int) []byte) error {
	return parallel.Do(len(blocks), threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			size := min(blockSize, in.Size-i*blockSize)
			if len(blocks[i]) < size {
				blocks[i] = allocate(size)
			}
			blocks[i] = blocks[i][:size]
			if err := in.Source.fill(blocks[i], in.Offset+i*blockSize); err != nil {
				return err
			}
		}
		return nil
	})
}

// shuffledStreams returns what goes to the codec.
func (e *encoder) shuffledStreams(data []byte, h *header) [][]byte {
	streams := h.streams(len(data))
	switch {
	case len(h.filters) == 0:
		return e.cut(data, streams)
	case h.filters[0] == filter{ByteShuffle, streams}:
		planes := e.spacedPlanes(streams, len(data)/streams)
		kernel.SplitPlanes(planes, data)
		return planes
	}
	shuffled := resize(&e.shuffled, len(data))
	e.shuffle(shuffled, data, h.filters[0])
	return e.cut(shuffled, streams)
}

var runTokenBytes = []byte{runToken}

func (e *encoder) encodeBlock(data []byte, h *header, o Options, allocate func(int) []byte) ([]byte, error) {
	var lengths [maxStreams]int
	total := 0
	streams := e.shuffledStreams(data, h)
	for i, stream := range streams {
		isRun := bytes.Equal(stream[1:], stream[:len(stream)-1])
		switch {
		case isRun && stream[0] == 0:
			streams[i] = nil
		case isRun:
			lengths[i] = -int(stream[0])
			streams[i] = runTokenBytes
		default:
			packed, err := e.compress(resize(&e.packed[i], len(stream)), stream, o)
			if err != nil {
				return nil, err
			}
			if len(packed) > 0 && len(packed) < len(stream) {
				streams[i] = packed
			}
			lengths[i] = len(streams[i])
		}
		total += 4 + len(streams[i])
	}
	block := allocate(total)[:0]
	for i, stream := range streams {
		block = append(binary.LittleEndian.AppendUint32(block, uint32(lengths[i])), stream...)
	}
	return block, nil
}
