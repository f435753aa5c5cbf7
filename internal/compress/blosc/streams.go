package blosc

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/paso/paso/internal/base/errs"
)

// A decoder has what one goroutine needs to decode blocks. The codecs are made when first used.
type decoder struct {
	shuffler
	stored []byte

	zstd   *zstd.Decoder
	zlib   io.Reader
	input  bytes.Reader
	excess [1]byte
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

var formatNames = [...]string{formatBloscLZ: "BloscLZ", formatLZ4: "LZ4", formatZlib: "zlib", formatZstd: "zstd"}

// runToken follows the length of a stream that repeats one byte.
const runToken = 1

// readStreams fills the parts from a block. Where a stream is stored as it is, it points the part there instead.
func (d *decoder) readStreams(parts [][]byte, stored []byte, format byte) error {
	for i, part := range parts {
		if len(stored) < 4 {
			return errs.Damaged("the block ends before stream %d", i)
		}
		length := int32At(stored, 0)
		rest := stored[4:]
		switch {
		case length == 0:
			clear(part)
		case length < -255 || length > len(rest) || length < 0 && (len(rest) == 0 || rest[0]&runToken == 0):
			return errs.Damaged("stream %d has the length %d, and %d bytes are left", i, length, len(rest))
		case length < 0:
			part[0] = byte(-length)
			repeat(part, 1)
			length = 1
		case length == len(part):
			parts[i] = rest[:length]
		default:
			size, err := d.expand(part, rest[:length], format)
			if err != nil {
				return errs.Damaged("%s stream %d: %s", formatNames[format], i, err.Error())
			}
			if size != len(part) {
				return errs.Damaged("%s stream %d does not hold the %d bytes that it should", formatNames[format], i, len(part))
			}
		}
		stored = rest[length:]
	}
	if len(stored) > 0 {
		return errs.Damaged("%d bytes follow the block's last stream", len(stored))
	}
	return nil
}

// expand decompresses into dst, whose spare capacity it may overwrite, and returns the size.
func (d *decoder) expand(dst, src []byte, format byte) (int, error) {
	switch format {
	case formatBloscLZ:
		return expandBloscLZ(dst, src)
	case formatLZ4:
		return lz4.UncompressBlock(src, dst)
	case formatZlib:
		return d.expandZlib(dst, src)
	default:
		return d.expandZstd(dst, src)
	}
}

func (d *decoder) expandZstd(dst, src []byte) (size int, err error) {
	if d.zstd == nil {
		// The output is the window, so the capacity of dst is the ceiling on memory.
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
			zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(maxBlockSize))
		if err != nil {
			return 0, err
		}
	}
	out, err := d.zstd.DecodeAll(src, dst[:0])
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

func (d *decoder) expandZlib(dst, src []byte) (size int, err error) {
	d.input.Reset(src)
	if reader, ok := d.zlib.(zlib.Resetter); ok {
		err = reader.Reset(&d.input, nil)
	} else {
		d.zlib, err = zlib.NewReader(&d.input)
	}
	if err != nil {
		d.zlib = nil
		return 0, err
	}
	if size, err = io.ReadFull(d.zlib, dst); err != nil {
		return size, err
	}
	// Only a read that meets the end compares the checksum.
	more, err := io.ReadFull(d.zlib, d.excess[:])
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size + more, err
}
