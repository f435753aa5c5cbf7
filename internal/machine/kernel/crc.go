package kernel

import (
	"hash/crc32"
	"unsafe"
)

// CRC returns the CRC32C of the bytes that gave crc followed by data, as
// crc32.Update does with the Castagnoli table. Start from 0.
func CRC(crc uint32, data []byte) uint32 { return update(crc, data) }

// ChunkCRCs cuts data into chunks of the given size, of which the last may be
// short, and sets sums[i] to the CRC32C of the ith. It panics if sums is too
// short for that.
func ChunkCRCs(sums []uint32, data []byte, chunk int) {
	for i := 0; len(data) > 0; i++ {
		n := min(chunk, len(data))
		sums[i] = update(0, data[:n])
		data = data[n:]
	}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// updateGo leaves the work to hash/crc32, which has the CRC instructions of
// other processors.
func updateGo(crc uint32, data []byte) uint32 {
	return crc32.Update(crc, castagnoli, unsafe.Slice(hide(unsafe.SliceData(data)), len(data)))
}

// hide returns p by a route that escape analysis cannot follow. hash/crc32
// keeps no reference to its input, but calls through a function variable, which
// would move every caller's buffer to the heap. The stack cannot move while the
// address is an integer, because nothing is called in between.
func hide(p *byte) *byte {
	address := uintptr(unsafe.Pointer(p))
	return *(**byte)(unsafe.Pointer(&address))
}
