package bpstep

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// payload has the methods that a Packer calls when it packs into Memory.
type payload struct {
	backend.Payload
	bytes []byte
}

func (p *payload) Piece(offset int, scratch []byte) ([]byte, error) {
	return p.bytes[offset:][:len(scratch)], nil
}

func (p *payload) StorePiece(offset int, scratch []byte, out backend.Storer, at int) error {
	return out.Store(p.bytes[offset:][:len(scratch)], at)
}

var statistics = []byte{0, 255}

func (*payload) Stats() []byte { return statistics }

// countedMemory counts its fetches.
type countedMemory struct {
	Memory
	fetches int
}

func (m *countedMemory) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	m.fetches++
	return m.Memory.Fetch(ctx, writer, offset, buffer)
}

// sample is a step with one joined array of bytes, "u".
type sample struct {
	Step
	memory countedMemory
	packer *Packer
	puts   []backend.Put
	blocks [][]byte
	u      model.Variable
}

// newSample deals blocks of the given sizes out to so many writers.
func newSample(t testing.TB, seal bpformat.Seal, writers int, sizes ...int) *sample {
	s := &sample{}
	s.packer = NewPacker(&s.memory, backend.Request{Team: new(collective.Team)}, 1)
	s.Step = Step{Seal: seal, Bytes: &s.memory}
	info := &variable.Info{Name: "u", Type: variable.Uint8, Kind: variable.JoinedArray, Shape: []int{0}}
	random := rand.NewChaCha8([32]byte{})
	for i, size := range sizes {
		bytes := make([]byte, size)
		_, _ = random.Read(bytes)
		block := model.Block{Box: selection.All(size), Place: model.Place{Size: size, Writer: int32(i * writers / len(sizes))}}
		s.blocks = append(s.blocks, bytes)
		s.puts = append(s.puts, backend.Put{Info: info, Block: block, Payload: &payload{bytes: bytes}})
	}
	contributions, entries := s.pack(t)
	var records [][]byte
	for _, c := range contributions {
		records = append(records, c.Variables)
	}
	var formats bpformat.Formats
	_, err := formats.Load(entries)
	require.NoError(t, err)
	s.Records, err = formats.Records(records, false)
	require.NoError(t, err)
	found, err := s.Decode("u", &s.u)
	require.NoError(t, err)
	require.True(t, found)
	return s
}

func (s *sample) pack(t testing.TB) ([]bpformat.Contribution, []byte) {
	s.packer.Begin(s.Seal)
	for i := range s.puts {
		if err := s.packer.Put(&s.puts[i]); err != nil {
			t.Fatal(err)
		}
	}
	contributions, formats, err := s.packer.Finish(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return contributions, formats
}

func (s *sample) readNeighbours(t *testing.T) ([][]byte, error) {
	var places []model.Place
	for i := range s.u.Len() {
		places = append(places, s.u.Place(i))
	}
	bytes := make([][]byte, len(places))
	return bytes, s.Traits().Neighbours.ReadNeighbours(t.Context(), places, bytes, new(backend.Scratch)[:])
}

var checksums = bpformat.Seal{Checksums: true, Salt: 7}

func TestAnyStretchOfABlockReadsAsItWasPut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scratch := new(backend.Scratch)[:]
	for _, seal := range []bpformat.Seal{{}, checksums} {
		s := newSample(t, seal, 3, 1, 4096, 4097, smallBlock-1, smallBlock, 3*backend.PieceSize+5)
		start := 0
		for i, want := range s.blocks {
			block := s.u.Block(i)
			assert.Equal(t, selection.Box{Start: []int{start}, Count: []int{len(want)}}, block.Box)
			assert.Equal(t, int32(i/2), block.Writer)
			assert.Equal(t, statistics, block.Stats)
			require.NoError(t, s.Stored(t.Context(), block.Place))
			start += len(want)
			for range 20 {
				offset := random.IntN(len(want))
				size := 1 + random.IntN(min(len(want)-offset, backend.PieceSize))
				got, err := s.Read(t.Context(), block.Place, backend.Stretch{Offset: offset, Size: size, Scratch: scratch})
				require.NoError(t, err)
				require.Equal(t, want[offset:][:size], got)
			}
		}
		assert.Equal(t, []int{start}, s.u.Shape)
	}
}

func TestNeighboursTakeOneFetch(t *testing.T) {
	for _, seal := range []bpformat.Seal{{}, checksums} {
		s := newSample(t, seal, 1, 3, 8, 5000, 4096, 1)
		got, err := s.readNeighbours(t)
		require.NoError(t, err)
		assert.Equal(t, s.blocks, got)
		assert.Equal(t, 1, s.memory.fetches)
	}
}

func TestEveryChangedByteOfABlockOrItsTableIsDamage(t *testing.T) {
	s := newSample(t, checksums, 1, 3, 20, 9)
	for i := range s.u.Len() {
		place := s.u.Place(i)
		for at := range place.Size + checksums.TableSize(place.Size) {
			s.memory.Bytes[place.Location+at] ^= 1
			_, err := s.readNeighbours(t)
			require.ErrorIs(t, err, errs.ErrDamaged)
			_, err = s.Read(t.Context(), place, backend.Stretch{Size: 1, Scratch: new(backend.Scratch)[:]})
			require.ErrorIs(t, err, errs.ErrDamaged)
			s.memory.Bytes[place.Location+at] ^= 1
		}
	}
}

func TestABlockThatIsCutShortIsDamage(t *testing.T) {
	s := newSample(t, checksums, 1, 16, 16)
	s.memory.Bytes = s.memory.Bytes[:s.u.Place(1).Location+16] // without its table
	require.NoError(t, s.Stored(t.Context(), s.u.Place(0)))
	require.ErrorIs(t, s.Stored(t.Context(), s.u.Place(1)), errs.ErrDamaged)
	_, err := s.readNeighbours(t)
	require.ErrorIs(t, err, errs.ErrDamaged)
}

func TestAVariableThatIsNotFoundIsLeftEmpty(t *testing.T) {
	s := newSample(t, checksums, 1, 8)
	found, err := s.Decode("v", &s.u)
	require.NoError(t, err)
	assert.False(t, found)
	assert.Zero(t, s.u.Len())
	assert.Equal(t, model.NoData, bpformat.NoLocation)
}

func TestSteadyStepsAllocateNothing(t *testing.T) {
	testenv.CountsAllocations(t)
	s := newSample(t, checksums, 2, 8, 16, 24, 32)
	assert.Zero(t, testing.AllocsPerRun(10, func() { s.pack(t) }))
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		s.Names()
		_, _ = s.Decode("u", &s.u)
	}))
	assert.Equal(t, 4, s.u.Len())
}

func BenchmarkDecode(b *testing.B) {
	for name, c := range map[string]struct{ writers, blocks int }{
		"one block": {1, 1}, "100000 blocks": {1, 100_000}, "4096 writers": {4096, 4096},
	} {
		b.Run(name, func(b *testing.B) {
			s := newSample(b, checksums, c.writers, slices.Repeat([]int{8}, c.blocks)...)
			b.ReportAllocs()
			for b.Loop() {
				_, _ = s.Decode("u", &s.u)
			}
		})
	}
}
