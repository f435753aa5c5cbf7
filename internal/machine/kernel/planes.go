package kernel

import "encoding/binary"

// SplitPlanes copies byte j of element i of data to planes[j][i]. An element
// has a byte for each plane, and bytes after the last whole one are ignored.
func SplitPlanes(planes [][]byte, data []byte) {
	if len(planes) == 1 {
		copy(planes[0][:len(data)], data)
		return
	}
	splitPlanesGo(planes, data, splitPlanesFast(planes, data))
}

// JoinPlanes undoes SplitPlanes: it fills the whole elements of data.
func JoinPlanes(planes [][]byte, data []byte) {
	if len(planes) == 1 {
		copy(data, planes[0][:len(data)])
		return
	}
	joinPlanesGo(planes, data, joinPlanesFast(planes, data))
}

// TransposeBits exchanges bit j of byte i with bit i of byte j in every whole 8 bytes.
func TransposeBits(data []byte) { transposeBitsGo(data[transposeBitsFast(data):]) }

func splitPlanesGo(planes [][]byte, data []byte, first int) {
	size := len(planes)
	count := len(data) / size
	for j, plane := range planes {
		for i := first; i < count; i++ {
			plane[i] = data[i*size+j]
		}
	}
}

func joinPlanesGo(planes [][]byte, data []byte, first int) {
	size := len(planes)
	count := len(data) / size
	for j, plane := range planes {
		for i := first; i < count; i++ {
			data[i*size+j] = plane[i]
		}
	}
}

// transposeBitsGo exchanges the corners off the diagonal of squares of 2, 4 and 8 bits a side.
func transposeBitsGo(data []byte) {
	exchange := func(x, mask uint64, distance int) uint64 {
		differ := (x ^ x>>distance) & mask
		return x ^ differ ^ differ<<distance
	}
	for ; len(data) >= 8; data = data[8:] {
		x := exchange(binary.LittleEndian.Uint64(data), 0x00aa00aa00aa00aa, 7)
		x = exchange(x, 0x0000cccc0000cccc, 14)
		binary.LittleEndian.PutUint64(data, exchange(x, 0x00000000f0f0f0f0, 28))
	}
}
