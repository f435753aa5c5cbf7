package blosc

import "errors"

// BloscLZ is a row of instructions. The top 3 bits of the first byte of each are
// its kind (taken as 0 in the stream's first), and the low 5 are a number n:
//
//	kind    meaning
//	0       n+1 bytes follow as they are
//	1 to 6  repeat kind+2 earlier bytes
//	7       the same, but the following bytes add to the count, up to one that is not 255
//
// A repeat ends with a byte m, and starts 256 n + m + 1 bytes back. If that is
// the most it can be, two more bytes add to the distance, the high one first.
const (
	longRepeat  = 7
	farDistance = 1 << 13
)

var errBloscLZ = errors.New("an instruction reaches outside the data")

func expandBloscLZ(dst, src []byte) (size int, err error) {
	for at := 0; at < len(src); {
		kind, n := int(src[at]>>5), int(src[at]&31)
		at++
		if kind == 0 || at == 1 {
			n++
			if n > len(src)-at || n > len(dst)-size {
				return 0, errBloscLZ
			}
			if len(src)-at >= 32 && len(dst)-size >= 32 { // a fixed size needs no call
				chunk := [32]byte(src[at:])
				*(*[32]byte)(dst[size:]) = chunk
			} else {
				copy(dst[size:], src[at:at+n])
			}
			at += n
			size += n
			continue
		}
		count := kind + 2
		for more := kind == longRepeat; more && at < len(src); at++ {
			count += int(src[at])
			more = src[at] == 255
		}
		if at == len(src) {
			return 0, errBloscLZ
		}
		distance := n<<8 + int(src[at]) + 1
		at++
		if distance == farDistance {
			if len(src)-at < 2 {
				return 0, errBloscLZ
			}
			distance += int(src[at])<<8 + int(src[at+1])
			at += 2
		}
		if distance > size || count > len(dst)-size {
			return 0, errBloscLZ
		}
		repeat(dst[size-distance:size+count], distance)
		size += count
	}
	return size, nil
}
