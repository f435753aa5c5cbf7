package zfp

// A block of one axis has planes of only 4 bits, too small to be worth a turn through the
// general code. So it is coded 8 planes at a time, by tables that the general code fills.
// Eight planes are either 8 nibbles, the first plane lowest, or a byte of each coefficient.

// step is one plane's bits or the reverse, how many bits it takes, and the coefficients known after it.
type step struct{ result, bits, known, _ uint8 }

var (
	// writeSteps goes by the known coefficients and the plane.
	writeSteps [4][16]step
	// readSteps goes by the known coefficients and the bits that are left, at most 7, below a one.
	readSteps [8][256]step
	// spread takes a coefficient's byte to the lowest bits of 8 nibbles.
	spread [256]uint32
	// collect takes two nibbles to the lowest two bits of 4 bytes.
	collect [256]uint32
)

func init() {
	var w window
	for known := range uint(5) {
		for left := range uint(8) {
			for code := range 1 << left {
				var plane [1]uint64
				w[0] = byte(code)
				_, bits, after := w.planes(plane[:], 4, known, 0, left)
				readSteps[known][1<<left|code] = step{result: uint8(plane[0]), bits: uint8(min(bits, left)), known: uint8(after)}
			}
		}
	}
	for known := range writeSteps {
		for plane := range writeSteps[known] {
			w, after := writer{words: new([writeWords]uint64)}.putPlanes([]uint64{uint64(plane)}, 4, uint(known), 64)
			writeSteps[known][plane] = step{result: uint8(w.last), bits: uint8(w.at), known: uint8(after)}
		}
	}
	for b := range uint32(256) {
		for i := range 8 {
			spread[b] |= b >> (7 - i) & 1 << (4 * i)
			collect[b] |= b >> i & 1 << (i%4*8 + 1 - i/4)
		}
	}
}

// putLine is putPlanes for so many planes of 4 coefficients.
func (w writer) putLine(u *coefficients, planes, end uint) writer {
	var known uint8
	for first := uint(0); first < planes && w.at < end; first += 8 {
		shift := (56 - first) & 63
		nibbles := uint64(spread[uint8(u[0]>>shift)] | spread[uint8(u[1]>>shift)]<<1 |
			spread[uint8(u[2]>>shift)]<<2 | spread[uint8(u[3]>>shift)]<<3)
		var code uint64
		var bits uint
		left := min(planes-first, 8)
		// What follows the end will be cut off, so it need not be right.
		for room := end - w.at; left > 0 && known < 4 && bits < room; left-- {
			s := &writeSteps[known][nibbles&15]
			code |= uint64(s.result) << (bits & 63)
			bits += uint(s.bits)
			known = s.known
			nibbles >>= 4
		}
		w = w.put(code|lowest(nibbles, 4*left)<<(bits&63), bits+4*left)
	}
	return w
}

// line is planes for a block of one axis. It gives the coefficients themselves.
func (w *window) line(u *[4]uint64, planes, at, end uint) uint {
	*u = [4]uint64{}
	var known uint8
	for first := uint(0); first < planes && at < end; first += 8 {
		var nibbles uint64
		code := w.glance(at)
		wanted := 4 * min(planes-first, 8)
		var done uint
		for ; done < wanted && known < 4; done += 4 {
			s := &readSteps[known][code&127|128]
			if left := end - at; left < 7 {
				s = &readSteps[known][uint8(lowest(code, left)|1<<left)]
				wanted = min(wanted, done+4*left)
			}
			nibbles |= uint64(s.result) << (done & 63)
			code >>= s.bits & 63
			at += uint(s.bits)
			known = s.known
		}
		rest := min(wanted-min(done, wanted), end-at)
		nibbles |= lowest(code, rest) << (done & 63)
		at += rest

		bytes := uint64(collect[uint8(nibbles)]<<6 | collect[uint8(nibbles>>8)]<<4 |
			collect[uint8(nibbles>>16)]<<2 | collect[uint8(nibbles>>24)])
		shift := (56 - first) & 63
		u[0] |= bytes & 255 << shift
		u[1] |= bytes >> 8 & 255 << shift
		u[2] |= bytes >> 16 & 255 << shift
		u[3] |= bytes >> 24 << shift
	}
	return at
}
