package limits

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/testing/testenv"
)

var le = binary.LittleEndian

func TestFFSFormats(t *testing.T) {
	// Each struct holds the next.
	chain := make([]ffs.Struct, 256)
	for i := range chain {
		chain[i] = ffs.Struct{Name: strings.Repeat("s", i+1), Size: 8, Fields: []ffs.Field{{Name: "f", Type: strings.Repeat("s", i+2), Size: 8}}}
	}
	chain[255].Fields[0].Type = ffs.Integer
	description := ffs.Describe(chain...)
	format, err := ffs.Parse(description)
	require.NoError(t, err)
	require.Equal(t, chain, format.Structs)

	for message, at := range map[string]int{"may have 67108860": 6, "fields": 18} {
		lie := slices.Clone(description)
		lie[at], lie[at+1] = 0xff, 0xff
		refused(t, message, 64*kib, func() error {
			_, err := ffs.Parse(lie)
			return err
		})
	}
}

func TestBP5Writers(t *testing.T) {
	list := func(writers uint64) []byte {
		return append(le.AppendUint64(le.AppendUint64([]byte{'w'}, 24+8*writers), writers), make([]byte, 16)...)
	}
	require.NoError(t, new(bpformat.Index).Extend(list(1<<26)), "the rest of it is awaited")
	for _, writers := range []uint64{1<<26 + 1, 1 << 50} {
		refused(t, "list of writers", 64*kib, func() error { return new(bpformat.Index).Extend(list(writers)) })
	}
}

// withWord returns a copy of a dataset that ADIOS2 wrote, in which a word of md.idx is changed. It counts from the end.
func withWord(t *testing.T, fixture string, fromEnd int, word uint64) string {
	path := filepath.Join(t.TempDir(), "run.bp")
	require.NoError(t, os.CopyFS(path, os.DirFS(testenv.Fixture(fixture))))
	index, err := os.ReadFile(filepath.Join(path, "md.idx"))
	require.NoError(t, err)
	le.PutUint64(index[len(index)-fromEnd:], word)
	require.NoError(t, os.WriteFile(filepath.Join(path, "md.idx"), index, 0o666))
	return path
}

// lastStep returns the number of steps, and any error in listing the last.
func lastStep(t *testing.T, path string) (int, error) {
	r, err := engine.DeclareIO("limits").Open(t.Context(), path, engine.ReadRandomAccess)
	if err != nil {
		return 0, err
	}
	steps := r.NumSteps()
	_, err = r.Variables(engine.AtStep(steps - 1))
	return steps, errors.Join(err, r.Close(t.Context()))
}

func TestBP4EmptySteps(t *testing.T) {
	const fixture, number = "2.12.1/bp4_basic.bp", 64
	written, err := lastStep(t, testenv.Fixture(fixture))
	require.NoError(t, err)
	path := withWord(t, fixture, number, uint64(written+1<<20))
	// The writer's own number must agree. It ends 8 bytes before the variables, whose position the record has.
	index, err := os.ReadFile(filepath.Join(path, "md.idx"))
	require.NoError(t, err)
	metadata, err := os.ReadFile(filepath.Join(path, "md.0"))
	require.NoError(t, err)
	le.PutUint32(metadata[le.Uint64(index[len(index)-number+24:])-12:], uint32(written+1<<20))
	require.NoError(t, os.WriteFile(filepath.Join(path, "md.0"), metadata, 0o666))
	steps, _ := lastStep(t, path)
	require.Equal(t, written+1<<20, steps)
	path = withWord(t, fixture, number, 1<<50)
	refused(t, "md.idx", mib, func() error {
		_, err := lastStep(t, path)
		return err
	})
}

func TestClaimedSizeOfMetadata(t *testing.T) {
	const fromEnd = 24 // in both formats
	for _, fixture := range []string{"2.12.1/bp4_basic.bp", "2.12.1/bp5_basic.bp"} {
		path := withWord(t, fixture, fromEnd, 1<<50)
		refused(t, "md.0", mib, func() error {
			_, err := lastStep(t, path)
			return err
		})
	}
}

func TestZFPAxes(t *testing.T) {
	const zfp, version = 7, 1
	head := le.AppendUint64([]byte{zfp, version, 0, 0}, 1<<30)
	file := &sparse{head: head}
	frame := lazy.Bytes{Size: 1 << 40, Read: func(offset int, buffer []byte) ([]byte, error) {
		_, err := file.ReadAt(buffer, int64(offset))
		return buffer, err
	}}
	refused(t, "1073741824 axes", 64*kib, func() error {
		_, err := compress.Open(frame, compress.Array{Type: element.Float64, ElementSize: 8, Count: []int{1}})
		return err
	})
	require.Less(t, file.read, kib)
}
