package zfp

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/paso/paso/internal/base/errs"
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

// glance returns at least 57 bits from bit at on.
func (w *window) glance(at uint) uint64 {
	i := at / 8 % readBytes
	return binary.LittleEndian.Uint64(w[i:i+8]) >> (at & 7)
}

// lowest returns the n lowest bits of v, for n below 64.
func lowest(v uint64, n uint) uint64 { return v & (1<<(n&63) - 1) }

// planes reads planes of up to 64 bits, as write.go describes them, from bit at to at most
// bit end. It returns how many it has begun, and where it has stopped.
func (w *window) planes(planes []uint64, size, known, at, end uint) (count int, stop, nowKnown uint) {
	i := 0
	for i < len(planes) && known < size {
		if known < 56 {
			i, at = w.quietPlanes(planes, i, known, at, end)
			if i == len(planes) {
				break
			}
		}
		next := w.peek(at)
		if at+known >= end {
			planes[i] = lowest(next, end-at)
			return i + 1, end, known
		}
		plane := lowest(next, known)
		at += known + 1
		for more := next >> (known & 63); more&1 != 0; at++ {
			// A run that is cut off has its one where the cut is.
			skipped := uint(bits.TrailingZeros64(w.peek(at) | 1<<(min(size-1-known, end-at)&63)))
			known += skipped + 1
			plane |= 1 << ((known - 1) & 63)
			at += skipped
			if known == size {
				break
			}
			at++
			if at >= end {
				planes[i] = plane
				return i + 1, end, known
			}
			more = uint64(w[at/8%readBytes] >> (at & 7))
		}
		planes[i] = plane
		i++
	}
	mask := ^uint64(0) >> ((64 - size) & 63)
	for ; i < len(planes); i++ {
		if at+size > end {
			planes[i] = lowest(w.peek(at), end-at)
			return i + 1, end, known
		}
		planes[i] = w.peek(at) & mask
		at += size
	}
	return i, at, known
}

// quietPlanes reads on from plane i while they are whole and make no coefficient known, as most do not.
func (w *window) quietPlanes(planes []uint64, i int, known, at, end uint) (int, uint) {
	flag := uint64(1) << (known & 63)
	for ; i < len(planes) && at+known < end; i++ {
		next := w.glance(at)
		if next&flag != 0 {
			break
		}
		planes[i] = next & (flag - 1)
		at += known + 1
	}
	return i, at
}

// widePlanes is planes for blocks of four axes. It counts words.
func (w *window) widePlanes(words []uint64, at, end uint) (int, uint) {
	i := 0
	var known uint
	for ; i < len(words) && at < end; i += 4 {
		plane := (*[4]uint64)(words[i:])
		*plane = [4]uint64{}
		for done := uint(0); done < known && at < end; done += 64 {
			n := min(known-done, end-at, 64)
			plane[done/64] = w.peek(at) & (1<<n - 1)
			at += n
		}
		for known < maxValues && at < end {
			at++
			if w.peek(at-1)&1 == 0 {
				break
			}
			for skipped := uint(64); skipped == 64; {
				skipped = min(uint(bits.TrailingZeros64(w.peek(at))), maxValues-1-known, end-at)
				known += skipped
				at += skipped
			}
			plane[known/64] |= 1 << (known % 64)
			known++
			if known < maxValues {
				at++
			}
		}
	}
	return i, at
}

// parsed is a block whose bits have been read.
type parsed struct {
	exponent int
	words    int // of its planes, or for one axis its coefficients; none for a block of zeros
}

// parsedWords is the most words that a parsed block has.
func (c *Codec) parsedWords() int {
	if c.axes == 1 {
		return 4
	}
	return c.maxPlanes * max(1, c.values/64)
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
		p.tail = make([]byte, len(p.stream)-start+len(window{}))
		p.tailStart = start
		copy(p.tail, p.stream[start:])
	}
	return (*window)(p.tail[start-p.tailStart:])
}

// next reads a block. There must be room for parsedWords.
func (p *parser) next(planes []uint64) (b parsed, err error) {
	w := p.window()
	start := uint(p.at & 7)
	at, end := start, uint(math.MaxInt32)
	count := p.maxPlanes
	if p.fixedBits > 0 {
		end = start + uint(p.fixedBits)
	}
	if p.isFloat() {
		if head := w.peek(at); head&1 == 0 {
			at++
			count = 0
		} else {
			b.exponent = int(lowest(head>>1, uint(p.exponentBits))) - p.bias
			at += uint(p.headBits())
			count = p.planeCount(b.exponent)
		}
	}
	switch {
	case count == 0:
	case p.axes == 1:
		b.words = 4
		at = w.line((*[4]uint64)(planes), uint(count), at, end)
	case p.axes == maxAxes:
		b.words, at = w.widePlanes(planes[:4*count], at, end)
	default:
		b.words, at, _ = w.planes(planes[:count], uint(p.values), 0, at, end)
	}
	if p.fixedBits > 0 {
		at = end
	}
	p.at += int(at - start)
	if p.at > 8*len(p.stream) {
		return b, errs.Damaged("the ZFP stream ends in the middle of a block")
	}
	return b, nil
}
