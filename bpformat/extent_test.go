package bpformat

import (
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/testenv"
)

// twoWriterSteps returns the index records and the extents of two steps, each with a flush.
func twoWriterSteps() (header Header, index []byte, extents [2][]byte) {
	log := Log{Header: NewHeader(false)}
	for n := range extents {
		var records []byte
		extents[n], records = log.EncodeStep(nil, nil, Seal{Checksums: true, Salt: 0x04030201}, []Contribution{
			{File: 0, Pieces: []int{16, 8, 64}, Variables: []byte("VARIABLE"), Attributes: []byte("ATTRIBUT")},
			{File: 1, Pieces: []int{0, 0, 32}, Variables: []byte("variable")},
		})
		index = append(index, records...)
	}
	return log.Header, index, extents
}

// These bytes are in users' files. If this fails, the change needs a new trailerVersion.
func TestChecksumLayoutVersion1(t *testing.T) {
	golden := strings.Join(strings.Fields(`
		3800000000000000 0800000000000000 0800000000000000 0800000000000000 0000000000000000
		5641524941424c45 7661726961626c65 4154545249425554
		7061736f43524301 0100000000000000 01020304 0c 6e 00 00
		0200000000000000 0200000000000000 0200000000000000 0000000000000000 0100000000000000
		d000000000000000 d000000000000000 0100000000000000
		1000000000000000 0800000000000000 4000000000000000
		0000000000000000 0000000000000000 2000000000000000
		788b9ffc f0466c9d`), "")
	_, _, extents := twoWriterSteps()
	require.Equal(t, golden, hex.EncodeToString(extents[1]))

	seal, table := Seal{Checksums: true, Salt: 0x04030201}, make([]byte, 8)
	block := append(make([]byte, ChunkSize), "123456789"...)
	seal.Sum(table, block, 24)
	require.Equal(t, "8b43fa9c819205e7", hex.EncodeToString(table))
	block[ChunkSize]++
	bad, ok := seal.Check(table, block, 24)
	require.False(t, ok)
	require.Equal(t, 24+ChunkSize, bad)
}

func TestIndexGrowsByWholeRecords(t *testing.T) {
	_, records, extents := twoWriterSteps()
	var index Index
	for size := range len(records) + 1 {
		require.NoError(t, index.Extend(slices.Clone(records[index.Size()-HeaderSize:size])))
		require.Equal(t, max(size-49, 0)/81, index.Len()) // a 'w' of 49 bytes, then each 's' of 81
	}
	entry := index.Entry(1)
	position, size := entry.Extent()
	require.Equal(t, []int{len(extents[0]), len(extents[1]), 2, index.Size()}, []int{position, size, entry.Writers(), entry.IndexEnd()})
	for _, c := range [][4]int{{0, 7, 0, 23}, {0, 8, 0, 64}, {1, 3, 1, 35}} {
		file, position, _ := entry.Locate(c[0], c[1])
		require.Equal(t, c, [4]int{c[0], c[1], file, position})
	}
}

// decodeSteps returns the number of steps that pass every check, and the first error.
func decodeSteps(header Header, records, metadata []byte) (int, error) {
	var index Index
	tail := index.Extend(slices.Clone(records))
	for n := range index.Len() {
		entry := index.Entry(n)
		entry.Locate(entry.Writers()-1, 1<<62)
		position, _ := entry.Extent()
		extent, err := DecodeExtent(&header, &entry, metadata[min(position, len(metadata)):])
		if err == nil {
			extent.Attributes()
			_, err = extent.Variables(nil)
		}
		if err != nil {
			return n, err
		}
	}
	return index.Len(), tail
}

func TestEveryBitOfIndexAndExtentIsChecked(t *testing.T) {
	header, records, extents := twoWriterSteps()
	metadata := slices.Concat(extents[:]...)
	for _, b := range [][]byte{records, metadata, header[orderAt : flattenAt+1]} {
		for bit := range 8 * len(b) {
			b[bit/8] ^= 1 << (bit % 8)
			_, err := decodeSteps(header, records, metadata)
			require.ErrorIs(t, err, errs.ErrDamaged, "bit %d of %d bytes", bit, len(b))
			b[bit/8] ^= 1 << (bit % 8)
		}
	}
	steps, err := decodeSteps(header, records, metadata)
	require.NoError(t, err)
	require.Equal(t, 2, steps)
}

func FuzzIndexAndExtents(f *testing.F) {
	header, records, extents := twoWriterSteps()
	f.Add(records, slices.Concat(extents[:]...))
	for _, name := range []string{"bp5_agg2.bp", "bp5_append.bp", "bp5_flush.bp"} {
		index, indexErr := os.ReadFile(testenv.Fixture("2.12.1/" + name + "/md.idx"))
		metadata, err := os.ReadFile(testenv.Fixture("2.12.1/" + name + "/md.0"))
		require.NoError(f, errors.Join(indexErr, err))
		f.Add(index[HeaderSize:], metadata)
	}
	f.Fuzz(func(t *testing.T, records, metadata []byte) {
		if _, err := decodeSteps(header, records, metadata); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			require.ErrorIs(t, err, errs.ErrDamaged)
		}
	})
}
