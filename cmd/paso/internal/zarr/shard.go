package zarr

// A shard:
//
//	bytes  field
//	n      its stored chunks, in row-major order
//	       for each position of a chunk in the shard, in row-major order:
//	8      the chunk's offset in the file, little-endian
//	8      its length, little-endian
//	4      CRC32C of those pairs, little-endian
//
// A position beyond the array's edge has all bits set in both numbers.

import (
	"bytes"
	"encoding/binary"
)

const indexEntryBytes = 16

// A shard lays out the chunks of one file.
type shard struct {
	size  int64
	index []byte
}

func newShard(positions int) *shard {
	return &shard{index: bytes.Repeat([]byte{0xff}, positions*indexEntryBytes)}
}

// add puts a stored chunk of some length behind the others.
func (s *shard) add(place, length int) {
	entry := s.index[place*indexEntryBytes:]
	binary.LittleEndian.PutUint64(entry, uint64(s.size))
	binary.LittleEndian.PutUint64(entry[8:], uint64(length))
	s.size += int64(length)
}

// end returns what follows the last chunk.
func (s *shard) end() []byte { return appendChecksum(s.index) }
