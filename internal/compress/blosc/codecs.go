package blosc

import (
	"bytes"
	"errors"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is what compresses the streams.
type Codec uint8

// The codecs that this package writes.
const (
	LZ4 Codec = iota
	LZ4HC
	Zlib
	Zstd
)

var formats = [...]byte{LZ4: formatLZ4, LZ4HC: formatLZ4, Zlib: formatZlib, Zstd: formatZstd}

// An encoder has what one goroutine needs to encode blocks. The codecs are made when first used.
type encoder struct {
	shuffler
	input  []byte
	packed [maxStreams][]byte

	lz4    *lz4.CompressorCCompat
	lz4hc  *lz4.CompressorHC
	zlib   [10]*zlib.Writer // by level
	output bytes.Buffer
	zstd   [zstd.SpeedBestCompression + 1]*zstd.Encoder
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// compress returns a stream in the codec's format, or nothing if that would be
// no shorter. It is given room of the stream's size.
func (e *encoder) compress(room, stream []byte, o Options) ([]byte, error) {
	switch {
	case o.Level == 1 && isNoise(stream):
		return nil, nil
	case o.Codec == Zlib:
		return e.compressZlib(room, stream, o.Level)
	case o.Codec == Zstd:
		return e.compressZstd(room, stream, o.Level)
	}
	size, err := e.compressLZ4(room, stream, o)
	if errors.Is(err, lz4.ErrInvalidSourceShortBuffer) {
		return nil, nil
	}
	return room[:size], err
}

func (e *encoder) compressLZ4(room, stream []byte, o Options) (int, error) {
	if o.Codec == LZ4HC {
		if e.lz4hc == nil {
			e.lz4hc = new(lz4.CompressorHC)
		}
		e.lz4hc.Level = 1 << (o.Level - 1) // the matches to try
		return e.lz4hc.CompressBlock(stream, room)
	}
	if e.lz4 == nil {
		e.lz4 = new(lz4.CompressorCCompat)
	}
	e.lz4.Acceleration = 10 - o.Level
	return e.lz4.CompressBlock(stream, room)
}

func (e *encoder) compressZlib(room, stream []byte, level int) (_ []byte, err error) {
	if e.zlib[level] == nil {
		if e.zlib[level], err = zlib.NewWriterLevel(nil, level); err != nil {
			return nil, err
		}
	}
	w := e.zlib[level]
	e.output.Reset()
	w.Reset(&e.output)
	if _, err := w.Write(stream); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil || e.output.Len() >= len(room) {
		return nil, err
	}
	return room[:copy(room, e.output.Bytes())], nil
}

// zstdSpeeds has by level the setting whose speed is nearest to that of C-Blosc2.
var zstdSpeeds = [...]zstd.EncoderLevel{
	1: zstd.SpeedFastest,
	2: zstd.SpeedDefault, 3: zstd.SpeedDefault,
	4: zstd.SpeedBetterCompression, 5: zstd.SpeedBetterCompression, 6: zstd.SpeedBetterCompression,
	7: zstd.SpeedBestCompression, 8: zstd.SpeedBestCompression, 9: zstd.SpeedBestCompression,
}

func (e *encoder) compressZstd(room, stream []byte, level int) (_ []byte, err error) {
	speed := zstdSpeeds[level]
	if e.zstd[speed] == nil {
		e.zstd[speed], err = zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20))
		if err != nil {
			return nil, err
		}
	}
	return e.zstd[speed].EncodeAll(stream, room[:0]), nil
}
