package blosc

import "github.com/paso/paso/internal/machine/kernel"

// A shuffler has the memory in which one goroutine reorders blocks.
type shuffler struct {
	shuffled, bytePlanes []byte
	parts                [][]byte
}

// slack follows a buffer that a codec fills. With it zstd copies in whole vectors,
// and planes whose size is a power of two fall into different sets of the cache.
const slack = 64

// resize returns *buffer with that length and some slack, and not cleared.
func resize(buffer *[]byte, size int) []byte {
	if cap(*buffer) < size+slack {
		*buffer = make([]byte, size+slack)
	}
	return (*buffer)[: size : size+slack]
}

// cut returns so many equal parts of b. The list lasts until the next cut or spacedPlanes.
func (s *shuffler) cut(b []byte, count int) [][]byte {
	s.parts = s.parts[:0]
	size := len(b) / count
	for i := range count {
		s.parts = append(s.parts, b[i*size:][:size:size])
	}
	return s.parts
}

// spacedPlanes returns room for planes, with slack after each.
func (s *shuffler) spacedPlanes(count, size int) [][]byte {
	planes := s.cut(resize(&s.shuffled, count*(size+slack)), count)
	for i := range planes {
		planes[i] = planes[i][:size]
	}
	return planes
}

// covered returns how many of a block's bytes a filter reorders. The rest stay at the end.
func (f filter) covered(size int) int {
	if f.shuffle == BitShuffle {
		return size - size%(8*f.size)
	}
	return size - size%f.size
}

// shuffle applies a filter. For bits it splits each plane of bytes in turn: once 8 bytes
// are transposed, the first holds their lowest bits, so they are an element of 8 planes.
func (s *shuffler) shuffle(dst, src []byte, f filter) {
	n := f.covered(len(src))
	copy(dst[n:], src[n:])
	if f.shuffle == ByteShuffle {
		kernel.SplitPlanes(s.cut(dst[:n], f.size), src[:n])
		return
	}
	planes := resize(&s.bytePlanes, n)
	kernel.SplitPlanes(s.cut(planes, f.size), src[:n])
	kernel.TransposeBits(planes)
	size := n / f.size
	for at := 0; at < n; at += size {
		kernel.SplitPlanes(s.cut(dst[at:][:size], 8), planes[at:][:size])
	}
}

func (s *shuffler) unshuffle(dst, src []byte, f filter) {
	n := f.covered(len(src))
	copy(dst[n:], src[n:])
	planes := src[:n]
	if f.shuffle == BitShuffle {
		planes = resize(&s.bytePlanes, n)
		size := n / f.size
		for at := 0; at < n; at += size {
			kernel.JoinPlanes(s.cut(src[at:][:size], 8), planes[at:][:size])
		}
		kernel.TransposeBits(planes)
	}
	kernel.JoinPlanes(s.cut(planes, f.size), dst[:n])
}
