package zfp

import "math/bits"

// The coefficients up to the last that has had a one in an earlier plane are "known". A plane is
//
//	one bit for each known coefficient
//	for each further one in the plane: a one, a zero for each coefficient skipped, a one
//	a zero
//
// Whatever goes without saying is left out: the closing one of the block's last coefficient,
// and the zero once all are known. A fixed rate cuts this off, or fills it up with zeros.

// writeWords is a power of two that holds any block of up to three axes, short of its filling.
const writeWords = 128

// writer adds bits to a window on the stream.
type writer struct {
	words *[writeWords]uint64
	at    uint
	last  uint64 // the word that at lies in
}

// put adds the n bits of v, at most 64, which has no others.
func (w writer) put(v uint64, n uint) writer {
	used := w.at & 63
	last := w.last | v<<used
	spill := v >> 1 >> (63 - used)
	w.words[w.at/64%writeWords] = last
	if used+n >= 64 {
		last = spill
	}
	return writer{w.words, w.at + n, last}
}

// flush stores the word that the last put may have begun.
func (w writer) flush() { w.words[w.at/64%writeWords] = w.last }

// putPlanes adds planes of the given size until it has passed bit end. It returns how many coefficients are known.
func (w writer) putPlanes(planes []uint64, size, known, end uint) (writer, uint) {
	for _, plane := range planes {
		if w.at >= end {
			break
		}
		if known == size {
			w = w.put(plane, size)
			continue
		}
		rest := plane >> (known & 63)
		if rest == 0 {
			w = w.put(plane, known+1)
			continue
		}
		w = w.put(plane^rest<<(known&63), known)
		for {
			skipped := uint(bits.TrailingZeros64(rest)) & 63
			known += skipped + 1
			if known == size {
				w = w.put(1, skipped+1)
				break
			}
			w = w.put(1|2<<skipped, skipped+2)
			rest = rest >> skipped >> 1
			if rest == 0 {
				w = w.put(0, 1)
				break
			}
		}
	}
	return w, known
}
