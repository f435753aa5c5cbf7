package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/adios1"
	"github.com/paso/paso/internal/testing/bpblocks"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
)

func read(t testing.TB, path ...string) []byte {
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

// sound reports whether there is no error, and fails the test on one that a caller could not classify.
func sound(t *testing.T, err error) bool {
	require.True(t, err == nil || errors.Is(err, errs.ErrDamaged) || errors.Is(err, errors.ErrUnsupported), err)
	return err == nil
}

// checkStep demands what the engine relies on, of every variable that decodes.
func checkStep(t *testing.T, s *Step) {
	var v bpblocks.Variable
	for _, name := range s.Names() {
		found, err := s.Variable(name, v.Destination())
		if !sound(t, err) {
			continue
		}
		require.True(t, found && len(v.Blocks) > 0 && v.Type.IsValid())
		for i, b := range v.Blocks {
			require.True(t, b.Writer >= 0 && b.Writer <= len(s.metadata) && (i == 0 || b.Writer >= v.Blocks[i-1].Writer))
			if v.Kind.IsValue() {
				require.True(t, v.Type.Size() == 0 || len(b.Bytes) == v.Type.Size())
				continue
			}
			cells, ok := selection.Size(b.Box.Count...)
			require.True(t, ok && b.Size >= 0 && (b.Operator || b.Size == cells*v.Type.Size()))
			require.True(t, len(b.Box.Count) == len(v.Blocks[0].Box.Count) && (v.Shape == nil || len(v.Shape) == len(b.Box.Count)))
			require.True(t, b.Bytes == nil || len(b.Bytes) == 2*v.Type.Size())
			if p, err := s.Payload(b.Location); sound(t, err) {
				require.True(t, p.File >= 0 && p.Position >= 0)
			}
		}
	}
}

func checkBP4(t *testing.T, index, metadata []byte) {
	var x Index
	x.Extend(index[copy(x.Header[:], index):])
	for n := range x.Len() {
		position, size := x.Extent(n)
		if !sound(t, x.Check(n)) {
			continue
		}
		extent := metadata[min(position, len(metadata)):min(position+size, len(metadata))]
		ColumnMajor(extent)
		if s, err := x.DecodeStep(n, extent); sound(t, err) {
			checkStep(t, s)
		}
		_, err := x.Attributes(n, extent)
		sound(t, err)
	}
}

func checkBP3(t *testing.T, data []byte) {
	var footer Footer
	copy(footer[:], data[max(len(data)-len(footer), 0):])
	if !sound(t, footer.Check(len(data))) {
		return
	}
	if f, err := DecodeFile(data[footer.IndexStart():]); sound(t, err) {
		for n := range f.Len {
			s, _ := f.Step(n)
			checkStep(t, s)
		}
	}
}

func fixtures(t testing.TB, pattern string) []string {
	paths, err := filepath.Glob(testenv.Fixture("2.12.1/" + pattern + ".bp"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func FuzzBP4(f *testing.F) {
	for _, path := range fixtures(f, "bp4_*") {
		f.Add(read(f, path, "md.idx"), read(f, path, "md.0"))
	}
	f.Fuzz(checkBP4)
}

func FuzzBP3(f *testing.F) {
	for _, path := range fixtures(f, "bp3_*") {
		f.Add(read(f, path))
	}
	f.Add(adios1.Sample(false))
	f.Add(adios1.Sample(true))
	f.Fuzz(checkBP3)
}

func readerOf(file []byte) bpformat.ReadFunc {
	return func(position, size int) []byte {
		rest := file[min(position, len(file)):]
		return rest[:min(size, len(rest))]
	}
}

func FuzzRemnants(f *testing.F) {
	for _, path := range fixtures(f, "bp4_*") {
		f.Add(read(f, path, "md.idx"), read(f, path, "md.0"))
	}
	f.Fuzz(func(t *testing.T, index, metadata []byte) {
		FindHeader(readerOf(index), readerOf(metadata), len(index))
		for at := range metadata {
			part, whole := FindPart(at, readerOf(metadata))
			if !whole {
				continue
			}
			start, end := part.Extent()
			require.True(t, start == at && start < end && end <= len(metadata))
			again, wellFormed := ParseRecord(part.AppendRecord(nil))
			require.Equal(t, part, again)
			require.Equal(t, part.Step > 0, wellFormed)
		}
	})
}

func TestStatisticsOfAnotherTypeAreDamage(t *testing.T) {
	const codeInt8, codeFloat64 = 0, 6
	word := func(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }
	items := slices.Concat(
		[]byte{tagAxes, 1, axisSize, 0}, word(1), word(1), word(0),
		[]byte{tagPayload}, word(0),
		[]byte{tagFile, 0, 0, 0, 0},
		[]byte{tagOperator, 0, codeInt8, 0, 0, 0, 16, 0}, word(8), word(8),
		[]byte{tagStatisticsMask, 1<<statisticMin | 1<<statisticMax, 0, 0, 0},
		[]byte{tagStatistics, 1, 2},
	)
	metadata := slices.Concat([]byte{6, byte(len(items)), 0, 0, 0}, items)
	s := Step{metadata: metadata, entries: []entry{{to: len(metadata), code: codeFloat64}}, names: newNames([]string{"T"}), writers: 1}
	var v bpblocks.Variable
	_, err := s.Variable("T", v.Destination())
	require.ErrorIs(t, err, errs.ErrDamaged)
	require.ErrorContains(t, err, "min and max")
}

func TestEveryByteChanged(t *testing.T) {
	eachChange := func(data []byte, check func()) {
		for i := range data {
			for _, flip := range []byte{1, 0xff} {
				data[i] ^= flip
				check()
				data[i] ^= flip
			}
		}
	}
	for _, path := range slices.Concat(fixtures(t, "bp4_local"), fixtures(t, "bp4_bzip2")) {
		index, metadata := read(t, path, "md.idx"), read(t, path, "md.0")
		eachChange(index, func() { checkBP4(t, index, metadata) })
		eachChange(metadata, func() { checkBP4(t, index, metadata) })
	}
	for _, data := range [][]byte{read(t, fixtures(t, "bp3_shapes")[0]), adios1.Sample(false)} {
		eachChange(data, func() { checkBP3(t, data) })
	}
}

func TestOperatorsBeforeRelease28(t *testing.T) {
	path := fixtures(t, "bp4_bzip2")[0]
	payload := func(operator string) (Payload, bpblocks.Block, error) {
		var x Index
		index := read(t, path, "md.idx")
		x.Extend(index[copy(x.Header[:], index):])
		copy(x.Header[32:], "271")
		position, size := x.Extent(0)
		s, err := x.DecodeStep(0, bytes.ReplaceAll(read(t, path, "md.0"), []byte("bzip2"), []byte(operator))[position:][:size])
		require.NoError(t, err)
		var v bpblocks.Variable
		_, err = s.Variable("z", v.Destination())
		require.NoError(t, err)
		p, err := s.Payload(v.Blocks[0].Location)
		return p, v.Blocks[0], err
	}
	_, _, err := payload("bzip2")
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, `"bzip2"`)
	p, block, err := payload("blosc")
	require.NoError(t, err)
	require.Len(t, p.Head, bloscHeadSize)
	require.Equal(t, 8*block.Box.Size(), word(p.Head[4:], 0))
}
