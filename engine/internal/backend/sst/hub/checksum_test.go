package hub

import (
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// The buffer is used again, so sums of an earlier step would show.
func TestChecksumOfAnyRangeIsThatOfItsBytes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	var store Store
	defer func() { require.NoError(t, store.Close()) }()
	for step := range 4 {
		if step == 1 {
			store.ExpectChecksums()
		}
		b, err := store.Take()
		require.NoError(t, err)
		var all []byte
		for range 8 {
			data := make([]byte, random.IntN(400_000>>random.IntN(8)))
			_, _ = source.Read(data)
			require.NoError(t, errors.Join(b.Extend(len(all)+len(data)), b.Store(data, len(all))))
			all = append(all, data...)
		}
		for range 100 {
			offset := random.IntN(len(all) + 1)
			size := random.IntN(len(all)-offset+1) >> random.IntN(12)
			require.Equal(t, crc32.Checksum(all[offset:][:size], crc32.MakeTable(crc32.Castagnoli)), b.Checksum(offset, size))
		}
		store.Return(b)
	}
}
