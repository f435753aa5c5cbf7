package hub

import (
	"sync"

	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/internal/machine/kernel"
)

// Data that goes to another host has a checksum for each request. Taking that from a step's buffer would
// be a pass over memory for each reader, an eighth of the work of a large step. So once there is such a
// reader, a buffer takes the checksum of each page that it is given, while that is in cache.

// pageSum is the checksum of a page, if that has been taken.
type pageSum struct {
	crc     uint32
	isTaken bool
}

// ExpectChecksums says that some reader's data will need them.
func (s *Store) ExpectChecksums() { s.checksumsWanted.Store(true) }

// Store implements bpstep.Output.
func (b *Buffer) Store(data []byte, offset int) error {
	err := b.Memory.Store(data, offset)
	if len(b.Bytes) > MaxPushedBytes && b.store.checksumsWanted.Load() {
		b.sumPages(data, offset)
	}
	return err
}

func (b *Buffer) sumPages(data []byte, offset int) {
	var crcs [64]uint32
	head, count := wholePages(offset, len(data))
	data = data[head:]
	sums := b.sums[(offset+head)/bpstep.Page:][:count]
	for len(sums) > 0 {
		n := min(len(sums), len(crcs))
		kernel.ChunkCRCs(crcs[:n], data[:n*bpstep.Page], bpstep.Page)
		for i, crc := range crcs[:n] {
			sums[i] = pageSum{crc: crc, isTaken: true}
		}
		sums = sums[n:]
		data = data[n*bpstep.Page:]
	}
}

// wholePages returns how many a range has, and how many of its bytes come before them.
func wholePages(offset, size int) (head, count int) {
	head = min(-offset&(bpstep.Page-1), size)
	return head, (size - head) / bpstep.Page
}

// Checksum returns the CRC32C of a range that has been lent.
func (b *Buffer) Checksum(offset, size int) uint32 {
	data := b.Bytes[offset:][:size]
	head, count := wholePages(offset, size)
	var crc uint32
	done := 0
	for i, sum := range b.sums[(offset+head)/bpstep.Page:][:count] {
		if sum.isTaken {
			start := head + i*bpstep.Page
			crc = pastPage(kernel.CRC(crc, data[done:start])) ^ sum.crc
			done = start + bpstep.Page
		}
	}
	return kernel.CRC(crc, data[done:])
}

// pastPage returns what the checksum of some bytes adds to that of a page behind them, to give that of both.
func pastPage(crc uint32) (result uint32) {
	table := pastPageTable()
	for i := range table {
		result ^= table[i][byte(crc>>(8*i))]
	}
	return result
}

// pastPageTable has the result for each byte of a checksum by itself, which is enough as a CRC is linear.
var pastPageTable = sync.OnceValue(func() (table *[4][256]uint32) {
	table = new([4][256]uint32)
	zeros := make([]byte, bpstep.Page)
	ofZeros := kernel.CRC(0, zeros)
	for i := range table {
		for value := range table[i] {
			table[i][value] = kernel.CRC(uint32(value)<<(8*i), zeros) ^ ofZeros
		}
	}
	return table
})
