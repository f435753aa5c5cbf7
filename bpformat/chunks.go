package bpformat

import (
	"encoding/binary"

	"github.com/paso/paso/internal/machine/kernel"
)

// ChunkSize is how many bytes of a block one checksum covers. The last chunk may be shorter.
const ChunkSize = 1 << chunkBits

const chunkBits = 12

// Seal says how a step's data is checked.
//
// With Checksums, each block is directly followed by its table: for each chunk a
// u32, which is the chunk's CRC32C, XOR the salt, XOR the low 32 bits of an
// eighth of the chunk's offset in the writer's data. So a small read fetches
// only the entries that it needs, and a sound block is refused if it comes from
// another place, step or run. ADIOS2 takes the table for padding.
type Seal struct {
	Checksums bool
	Salt      uint32
}

// TableSize returns the bytes of table for so many bytes of a block.
func (s Seal) TableSize(size int) int {
	if !s.Checksums {
		return 0
	}
	return (size + ChunkSize - 1) >> chunkBits * 4
}

// chunksAtOnce is how many sums the kernel is asked for in one call.
const chunksAtOnce = 64

func (s Seal) entry(crc uint32, offset int) uint32 { return crc ^ s.Salt ^ uint32(offset>>3) }

// isOneChunk spares a small block the set-up for many, which was 3% of reading a thousand arrays of 1 KiB.
func (s Seal) isOneChunk(chunks []byte) bool {
	return s.Checksums && 0 < len(chunks) && len(chunks) <= ChunkSize
}

// Sum fills in the table's entries for some chunks, which start at the given offset in the writer's data.
func (s Seal) Sum(table, chunks []byte, offset int) {
	if s.isOneChunk(chunks) {
		binary.LittleEndian.PutUint32(table, s.entry(kernel.CRC(0, chunks), offset))
		return
	}
	var sums [chunksAtOnce]uint32
	for s.Checksums && len(chunks) > 0 {
		size := min(len(chunks), chunksAtOnce*ChunkSize)
		count := s.TableSize(size) / 4
		kernel.ChunkCRCs(sums[:count], chunks[:size], ChunkSize)
		for i, sum := range sums[:count] {
			binary.LittleEndian.PutUint32(table[4*i:], s.entry(sum, offset+i*ChunkSize))
		}
		table = table[4*count:]
		chunks = chunks[size:]
		offset += size
	}
}

// Check compares chunks with their entries in a table. If one differs, it
// returns false and that chunk's offset in the writer's data.
func (s Seal) Check(table, chunks []byte, offset int) (bad int, ok bool) {
	if s.isOneChunk(chunks) && binary.LittleEndian.Uint32(table) == s.entry(kernel.CRC(0, chunks), offset) {
		return 0, true
	}
	var want [4 * chunksAtOnce]byte
	for s.Checksums && len(chunks) > 0 {
		size := min(len(chunks), chunksAtOnce*ChunkSize)
		entries := s.TableSize(size)
		s.Sum(want[:], chunks[:size], offset)
		if string(want[:entries]) != string(table[:entries]) {
			i := 0
			for want[i] == table[i] {
				i++
			}
			return offset + i/4*ChunkSize, false
		}
		table = table[entries:]
		chunks = chunks[size:]
		offset += size
	}
	return 0, true
}
