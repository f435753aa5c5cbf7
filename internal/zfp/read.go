package zfp

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/paso/paso/internal/errs"
)

// readBytes is a power of two that holds any block, short of its filling: 65 planes of 256 bits.
const readBytes = 4096

// window is the stream from a block's first byte on. No bits can lead a reader out of it.
type window [readBytes + 16]byte

// peek returns the 64 bits from bit at on.
func (w *window) peek(at uint) uint64 {
	i := at / 8 % readBytes
	return binary.LittleEndian.Uint64(w[i:i+8])>>(at&7) | uint64(w[i+8])<<(56+(^at&7))<<1
}

// lowest returns the n lowest bits of v, for n below 64.
func lowest(v uint64, n uint) uint64 { return v & (1<<(n&63) - 1) }

// planes reads planes of up to 64 bits, as write.go describes them, from bit at to at most
// bit end. It returns how many it has begun, and where it has stopped, or some bit past end.
func (w *window) planes(planes []uint64, size, at, end uint) (int, uint) {
	i, known := 0, uint(0)
	for ; i < len(planes) && known < size; i++ {
		if at+known >= end {
			planes[i] = lowest(w.peek(at), end-at)
			return i + 1, end
		}
		next := w.peek(at)
		plane := lowest(next, known)
		at += known + 1
		for more := next >> (known & 63); more&1 != 0; at++ {
			// A run that is cut off has its one where the cut is.
			skipped := uint(bits.TrailingZeros64(w.peek(at) | 1<<(min(size-1-known, end-at)&63)))
			known += skipped + 1
			plane |= 1 << ((known - 1) & 63)
			if at += skipped; known == size {
				break
			}
			if at++; at >= end {
				planes[i] = plane
				return i + 1, end
			}
			more = uint64(w[at/8%readBytes] >> (at & 7))
		}
		planes[i] = plane
	}
	for mask := ^uint64(0) >> ((64 - size) & 63); i < len(planes); i++ {
		if at+size > end {
			planes[i] = lowest(w.peek(at), end-at)
			return i + 1, end
		}
		planes[i] = w.peek(at) & mask
		at += size
	}
	return i, at
}

// widePlanes is planes for blocks of four axes. It counts words.
func (w *window) widePlanes(words []uint64, at, end uint) (int, uint) {
	i, known := 0, uint(0)
	for ; i < len(words) && at < end; i += 4 {
		plane := (*[4]uint64)(words[i:])
		*plane = [4]uint64{}
		for done := uint(0); done < known && at < end; done += 64 {
			n := min(known-done, end-at, 64)
			plane[done/64] = w.peek(at) & (1<<n - 1)
			at += n
		}
		for known < maxValues && at < end {
			if at++; w.peek(at-1)&1 == 0 {
				break
			}
			for skipped := uint(64); skipped == 64; {
				skipped = min(uint(bits.TrailingZeros64(w.peek(at))), maxValues-1-known, end-at)
				known, at = known+skipped, at+skipped
			}
			plane[known/64] |= 1 << (known % 64)
			if known++; known < maxValues {
				at++
			}
		}
	}
	return i, at
}

// parsed is a block whose bits have been read.
type parsed struct {
	exponent int
	words    int // of its planes; none for a block of zeros
}

// parser reads blocks from a stream.
type parser struct {
	*Codec
	stream []byte
	at     int // in bits
	// tail has the stream from byte tailStart on, and then a window of zeros.
	tail      []byte
	tailStart int
}

func (p *parser) window() *window {
	start := p.at / 8
	if len(p.stream)-start >= len(window{}) {
		return (*window)(p.stream[start:])
	}
	if p.tail == nil {
		p.tail, p.tailStart = make([]byte, len(p.stream)-start+len(window{})), start
		copy(p.tail, p.stream[start:])
	}
	return (*window)(p.tail[start-p.tailStart:])
}

// next reads a block. There must be room for all its planes.
func (p *parser) next(planes []uint64) (b parsed, err error) {
	w, start := p.window(), uint(p.at&7)
	at, end, count := start, uint(math.MaxInt32), p.maxPlanes
	if p.fixedBits > 0 {
		end = start + uint(p.fixedBits)
	}
	if p.isFloat() {
		if head := w.peek(at); head&1 == 0 {
			at, count = at+1, 0
		} else {
			b.exponent = int(lowest(head>>1, uint(p.exponentBits))) - p.bias
			at, count = at+uint(p.headBits()), p.planeCount(b.exponent)
		}
	}
	if p.axes == maxAxes {
		b.words, at = w.widePlanes(planes[:4*count], at, end)
	} else {
		b.words, at = w.planes(planes[:count], uint(p.values), at, end)
	}
	if p.fixedBits > 0 {
		at = end
	}
	if p.at += int(at - start); p.at > 8*len(p.stream) {
		return b, errs.Damaged("the ZFP stream ends in the middle of a block")
	}
	return b, nil
}
