package blosc

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/blosctest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var codecsByName = map[string]Codec{"lz4": LZ4, "lz4hc": LZ4HC, "zlib": Zlib, "zstd": Zstd}

func inMemory(data []byte) Source {
	return func(offset, size int, _ *[]byte) ([]byte, error) {
		return data[offset : offset+size : offset+size], nil
	}
}

var errTooLarge = errors.New("too large for a test")

// expand decodes a chunk from its end, so that a write past a segment shows.
func expand(chunk []byte) ([]byte, error) {
	c, err := Open(inMemory(chunk), 0, len(chunk))
	if err != nil {
		return nil, err
	}
	if c.Size() > 16<<20 {
		return nil, errTooLarge
	}
	data := bytes.Repeat([]byte{0xa5}, c.Size())
	for left := len(data); left > 0; {
		start, end := c.Segment(left - 1)
		if err := c.Decode(data[start:end], start); err != nil {
			return nil, err
		}
		left = start
	}
	return data, nil
}

func compress(t testing.TB, o Options, data []byte, elementSize, threads int) []byte {
	in := Input{Source: inMemory(data), Size: len(data), ElementSize: elementSize}
	parts, err := o.Compress(in, threads, func(size int) []byte { return bytes.Repeat([]byte{0xa5}, size) })
	require.NoError(t, err)
	return bytes.Join(parts, nil)
}

func requireHolds(t *testing.T, want, chunk []byte, what ...any) {
	t.Helper()
	got, err := expand(chunk)
	require.NoError(t, err, fmt.Sprintln(what...))
	require.True(t, bytes.Equal(want, got), fmt.Sprintln(what...))
}

func withJudges(t *testing.T, test func(*testing.T, *blosctest.Judge)) {
	for release, find := range blosctest.Releases {
		t.Run(release, func(t *testing.T) { test(t, blosctest.Start(t, find(t))) })
	}
}

// A sample is data with a way to compress it.
type sample struct {
	data        []byte
	elementSize int
	Options
}

func (s sample) String() string {
	return fmt.Sprintf("%d bytes in elements of %d, %+v", len(s.data), s.elementSize, s.Options)
}

// samples has every shuffle with many element sizes and lengths. Levels and block sizes take turns.
func samples() (all []sample) {
	for _, elementSize := range []int{1, 2, 3, 4, 8, 16, 24, 255} {
		for _, size := range []int{1, 200, 4099, 70001} {
			data := blosctest.Mixture((size + elementSize - 1) / elementSize * elementSize)
			for shuffle := range BitShuffle + 1 {
				turn := len(all)
				all = append(all, sample{data, elementSize, Options{
					Shuffle: shuffle, Level: []int{1, 5, 1, 2, 0, 3, 9}[turn%7], BlockSize: []int{0, 1000, 0, 16384, 5003}[turn%5],
				}})
			}
		}
	}
	for shuffle := range BitShuffle + 1 {
		all = append(all,
			sample{blosctest.Field[float32](150001, 0, 1e-3), 4, Options{Shuffle: shuffle, Level: 1}},
			sample{blosctest.Field[float64](70003, 300, 1e-2), 8, Options{Shuffle: shuffle, Level: 2}},
			sample{blosctest.Mixture(400000), 1, Options{Shuffle: shuffle, Level: 1, BlockSize: 1 << 20}},
			sample{make([]byte, 300000), 4, Options{Shuffle: shuffle, Level: 1}})
	}
	return all
}

func TestReadsWhatCBloscWrites(t *testing.T) {
	test := func(t *testing.T, judge *blosctest.Judge) {
		for i, s := range samples() {
			judge.Threads = 1 + i/16%2*2
			// Asked for blocks that are not whole elements, C-Blosc2 3.2 writes what it cannot read itself.
			s.BlockSize -= s.BlockSize % s.elementSize
			data := s.data
			if i%2 == 1 && len(data) > s.BlockSize+3 {
				data = data[:len(data)-3] // a full chunk of ADIOS2's ends within an element
			}
			for _, codec := range []string{"blosclz", "lz4", "lz4hc", "zlib", "zstd"} {
				chunk := judge.Ask(t, data, "compress", codec, s.Level, int(s.Shuffle), s.elementSize, s.BlockSize)
				requireHolds(t, data, chunk, codec, s)
			}
		}
	}
	withJudges(t, test)
	t.Setenv("BLOSC_BLOSC1_COMPAT", "1")
	t.Run("short headers", func(t *testing.T) { withJudges(t, test) })
}

func TestCBloscReadsWhatWeWrite(t *testing.T) {
	withJudges(t, func(t *testing.T, judge *blosctest.Judge) {
		for i, s := range samples() {
			judge.Threads = 1 + i/16%2
			for _, s.Codec = range codecsByName {
				chunk := compress(t, s.Options, s.data, s.elementSize, 2)
				require.True(t, bytes.Equal(s.data, judge.Ask(t, chunk, "expand", len(s.data))), s)
			}
		}
	})
}

func TestChunkIsTheSameOnAnyThreadsAndNeverGrows(t *testing.T) {
	for _, s := range samples() {
		for _, s.Codec = range codecsByName {
			chunk := compress(t, s.Options, s.data, s.elementSize, 1)
			require.True(t, bytes.Equal(chunk, compress(t, s.Options, s.data, s.elementSize, 3)), s)
			require.LessOrEqual(t, len(chunk), HeaderSize+len(s.data), s)
			requireHolds(t, s.data, chunk, s)
		}
	}
}

func TestFiltersOfCBlosc(t *testing.T) {
	const zstd, always, never = 5, 1, 2
	data := blosctest.Mixture(300007)
	withJudges(t, func(t *testing.T, judge *blosctest.Judge) {
		for _, split := range []int{always, never} {
			for _, filters := range [][]any{{0, 0, 0, 0}, {1, 0, 0, 0}, {1, 0, 2, 0}, {2, 0, 1, 0}, {0, 0, 2, 0}, {0, 0, 1, 2}} {
				requireHolds(t, data, judge.Ask(t, data, append([]any{"filters", zstd, split, 0, 8}, filters...)...), split, filters)
			}
		}
		truncated := judge.Ask(t, data[:80000], "filters", zstd, always, 0, 8, filterTruncate, 20, 1, 0)
		requireHolds(t, judge.Ask(t, truncated, "expand", 80000), truncated)

		for name, request := range map[string][]any{
			"delta":      {"filters", zstd, always, 0, 8, filterDelta, 0, 1, 0},
			"bytedelta":  {"filters", zstd, always, 0, 8, 1, 0, 35, 8},
			"dictionary": {"filters", zstd, always, 1, 8, 0, 0, 1, 0},
		} {
			_, err := expand(judge.Ask(t, blosctest.Field[float64](1<<18, 300, 0), request...))
			require.ErrorIs(t, err, errors.ErrUnsupported, name)
			require.ErrorContains(t, err, name)
		}
	})
}

func TestSpecialValuesOfCBlosc(t *testing.T) {
	const size = 24 * 30000
	withJudges(t, func(t *testing.T, judge *blosctest.Judge) {
		for _, c := range [][2]int{{specialZero, 4}, {specialNaN, 4}, {specialNaN, 8}, {specialValue, 8}, {specialValue, 3}} {
			chunk := judge.Ask(t, raw.Bytes([]float64{math.Pi}), "special", c[0], c[1], size)
			requireHolds(t, judge.Ask(t, chunk, "expand", size), chunk, c)
		}
		_, err := expand(judge.Ask(t, nil, "special", specialUnset, 4, size))
		require.ErrorIs(t, err, errs.ErrDamaged)
	})
}
