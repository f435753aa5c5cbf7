package bpformat

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

func readerOf(file []byte) ReadFunc {
	return func(position, size int) []byte {
		rest := file[min(position, len(file)):]
		return rest[:min(size, len(rest))]
	}
}

// addFixtures seeds a target with one file from each of some datasets that ADIOS2 wrote.
func addFixtures(f *testing.F, file string) {
	for _, name := range []string{"bp5_agg2.bp", "bp5_append.bp", "bp5_flush.bp"} {
		data, err := os.ReadFile(testenv.Fixture("2.12.1/" + name + "/" + file))
		require.NoError(f, err)
		f.Add(data)
	}
}

// checkEntry demands that every writer's data has a place.
func checkEntry(t *testing.T, entry *Entry) {
	for writer := range entry.Writers() {
		file, position, room := entry.Locate(writer, 0)
		require.GreaterOrEqual(t, min(file, position, room), 0)
	}
}

func FuzzRemnantsOfMetadata(f *testing.F) {
	_, _, extents := twoWriterSteps()
	f.Add(slices.Concat(extents[:]...))
	addFixtures(f, "md.0")
	f.Fuzz(func(t *testing.T, metadata []byte) {
		read := readerOf(metadata)
		for at := 0; at < len(metadata); {
			r, found := DecodeRemnant(at, read)
			if !found {
				next := FindExtent(at, len(metadata), read)
				require.Greater(t, next, at)
				at = next
				continue
			}
			require.Positive(t, r.Size)
			require.LessOrEqual(t, at+r.Size, len(metadata))
			r.Attributes()
			if records, err := r.Variables(nil); err == nil {
				require.Len(t, records, r.Writers)
			}
			if r.Entry != nil {
				checkEntry(t, r.Entry)
			}
			at += r.Size
		}
	})
}

func FuzzRemnantsOfIndex(f *testing.F) {
	header, records, _ := twoWriterSteps()
	f.Add(slices.Concat(header[:], records))
	addFixtures(f, "md.idx")
	f.Fuzz(func(t *testing.T, index []byte) {
		for _, dataFiles := range []int{1, 2} {
			for _, listing := range FindListings(readerOf(index), len(index), dataFiles) {
				require.LessOrEqual(t, listing.Start, listing.End)
				if listing.Entry != nil {
					checkEntry(t, listing.Entry)
				}
			}
		}
	})
}

func FuzzRemnantsOfFormats(f *testing.F) {
	addFixtures(f, "mmd.0")
	f.Fuzz(func(t *testing.T, entries []byte) {
		require.LessOrEqual(t, len(TrimFormats(entries)), len(entries))
		formats, _ := FindFormats(entries)
		_, err := formats.usable(attributesID)
		require.NoError(t, err, "that format is the same in every dataset")
	})
}
