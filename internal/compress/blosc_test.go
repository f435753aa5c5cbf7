package compress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress/blosc"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/blosctest"
	"github.com/paso/paso/internal/testing/testenv"
)

func bloscArray(data []byte, elementSize int) Array {
	return Array{ElementSize: elementSize, Count: []int{len(data) / elementSize}}
}

// bloscFrame frames chunks as ADIOS2 does.
func bloscFrame(size int, chunks ...[]byte) []byte {
	frame := append(binary.LittleEndian.AppendUint64([]byte{0, 1, 0, 0}, uint64(size)), 2, 23, 1, 0, 0, 0, 0)
	return append(binary.LittleEndian.AppendUint32(frame, uint32(len(chunks))), bytes.Join(chunks, nil)...)
}

// bloscFile gives data as a file does, and counts the bytes read.
func bloscFile(data []byte, read *atomic.Int64) lazy.Bytes {
	return lazy.Bytes{Size: len(data), Read: func(offset int, buffer []byte) ([]byte, error) {
		read.Add(int64(copy(buffer, data[offset:])))
		return buffer, nil
	}}
}

// bloscCuts returns where segments start, and the size.
func bloscCuts(d Decoder, size int) ([]int, error) {
	cuts := []int{0}
	for at := 0; at < size; {
		start, end, err := d.Segment(at)
		if err != nil {
			return nil, err
		}
		if start != at || end <= at || end > size {
			panic(fmt.Sprintf("the segment at %d of %d is from %d to %d", at, size, start, end))
		}
		cuts, at = append(cuts, end), end
	}
	return cuts, nil
}

func bloscDecode(frame []byte, size int) ([]byte, error) {
	d, err := Open(bloscFile(frame, new(atomic.Int64)), Array{ElementSize: 1, Count: []int{size}})
	if err != nil {
		return nil, err
	}
	cuts, err := bloscCuts(d, size)
	data := make([]byte, size)
	for i := 1; i < len(cuts) && err == nil; i++ {
		err = d.Decode(data[cuts[i-1]:cuts[i]], cuts[i-1], 1)
	}
	return data, err
}

func bloscEncode(t testing.TB, name string, parameters map[string]string, data []byte, elementSize int) []byte {
	encoder, err := NewEncoder(name, parameters)
	require.NoError(t, err)
	file := bloscFile(data, new(atomic.Int64))
	block := lazy.Bytes{Size: len(data), Read: func(offset int, buffer []byte) ([]byte, error) {
		if offset%elementSize != 0 || len(buffer)%elementSize != 0 {
			return nil, fmt.Errorf("%d bytes at %d are not whole elements", len(buffer), offset)
		}
		return file.Read(offset, buffer)
	}}
	var out Output
	require.NoError(t, encoder.Encode(&out, block, bloscArray(data, elementSize), 2))
	return bytes.Join(out.parts, nil)
}

func requireBloscHolds(t *testing.T, want, frame []byte) {
	t.Helper()
	got, err := bloscDecode(frame, len(want))
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got))
}

func TestBloscParametersReachTheChunk(t *testing.T) {
	data := blosctest.Field[float64](40000, 300, 0)
	type chunk struct{ format, shuffle, blockSize int }
	for _, c := range []struct {
		name       string
		parameters map[string]string
		want       chunk
	}{
		{"blosc", nil, chunk{1, 1, len(data)}},
		{"Blosc", map[string]string{"compressor": "blosclz", "nthreads": "4", "threshold": "0"}, chunk{1, 1, len(data)}},
		{"blosc", map[string]string{"compressor": "lz4hc", "doshuffle": "BLOSC_BITSHUFFLE", "clevel": "9"}, chunk{1, 2, len(data)}},
		{"blosc", map[string]string{"compressor": "zstd", "doshuffle": "BLOSC_NOSHUFFLE", "blocksize": "5003"}, chunk{4, 0, 5000}},
		{"ZSTD", map[string]string{"compression_level": "5"}, chunk{4, 1, len(data)}},
		{"lz4", nil, chunk{1, 1, len(data)}},
		{"zlib", nil, chunk{3, 1, len(data)}},
	} {
		frame := bloscEncode(t, c.name, c.parameters, data, 8)
		header := frame[bloscHead:]
		require.Equal(t, c.want, chunk{int(header[2] >> 5), int(header[21]), int(binary.LittleEndian.Uint32(header[8:]))}, c)
		requireBloscHolds(t, data, frame)
	}
	for name, value := range map[string]string{"compressor": "snappy", "clevel": "10", "doshuffle": "1", "nthreads": "0", "level": "1"} {
		_, err := NewEncoder("blosc", map[string]string{name: value})
		require.ErrorIs(t, err, errs.ErrInvalid)
		require.ErrorContains(t, err, name)
	}
}

func TestBloscStoresTinyAndIncompressibleBlocksAsTheyAre(t *testing.T) {
	noise := make([]byte, 1<<20+8)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	require.NoError(t, err)
	for threshold, data := range map[string][]byte{"0": make([]byte, 120), "2000000": noise} {
		frame := bloscEncode(t, "zstd", map[string]string{"threshold": threshold}, data, 8)
		require.True(t, bytes.Equal(append(bloscFrame(len(data)), data...), frame))
		requireBloscHolds(t, data, frame)
	}
	for level, data := range map[string][]byte{"0": make([]byte, 128), "1": noise} {
		frame := bloscEncode(t, "zstd", map[string]string{"clevel": level}, data, 8)
		require.True(t, bytes.Equal(data, frame[bloscHead+blosc.HeaderSize:]))
		requireBloscHolds(t, data, frame)
	}
}

func TestBloscInSeveralChunks(t *testing.T) {
	judge := blosctest.Start(t, testenv.ADIOS211(t))
	const maxChunk = 100003
	data := blosctest.Field[float64](37501, 0, 1e-3)

	encoder, err := NewEncoder("zstd", map[string]string{"blocksize": "30000"})
	require.NoError(t, err)
	encoder.(*bloscEncoder).maxChunk = maxChunk
	var out Output
	require.NoError(t, encoder.Encode(&out, lazy.InMemory(data), bloscArray(data, 8), 2))
	frame, err := out.Read(0, make([]byte, out.Size()))
	require.NoError(t, err)
	requireBloscHolds(t, data, frame)
	var chunks, parts [][]byte
	for rest := frame[bloscHead:]; len(rest) > 0; {
		chunk := rest[:binary.LittleEndian.Uint32(rest[12:])]
		chunks, parts, rest = append(chunks, chunk), append(parts, judge.Ask(t, chunk, "expand", len(data))), rest[len(chunk):]
	}
	require.Len(t, chunks, 4)
	require.True(t, bytes.Equal(frame, bloscFrame(len(data), chunks...)))
	require.True(t, bytes.Equal(data, bytes.Join(parts, nil)))

	chunks = nil
	for part := range slices.Chunk(data, maxChunk) {
		chunks = append(chunks, judge.Ask(t, part, "compress", "blosclz", 1, 1, 8, 0))
	}
	requireBloscHolds(t, data, bloscFrame(len(data), chunks...))

	whole := judge.Ask(t, data, "compress", "lz4", 1, 1, 8, 0)
	requireBloscHolds(t, data, append(bloscFrame(len(data))[:bloscOldHead], whole...))
}

func TestBloscReadsOneBlockForOneByte(t *testing.T) {
	judge := blosctest.Start(t, testenv.ADIOS211(t))
	judge.Threads = 4
	data := blosctest.Field[float32](1<<20, 0, 1e-3)
	var read atomic.Int64
	d, err := Open(bloscFile(bloscFrame(len(data), judge.Ask(t, data, "compress", "zstd", 1, 1, 4, 0)), &read), bloscArray(data, 4))
	require.NoError(t, err)
	require.Less(t, read.Load(), int64(100))

	start, end, err := d.Segment(2000001)
	require.NoError(t, err)
	require.Equal(t, [2]int{15 << 17, 16 << 17}, [2]int{start, end})
	got := make([]byte, end-start)
	require.NoError(t, d.Decode(got, start, 1))
	require.True(t, bytes.Equal(data[start:end], got))
	require.Less(t, read.Load(), int64(len(got)))
}

func TestBloscRefusesFramesThatDoNotAddUp(t *testing.T) {
	data := blosctest.Field[float32](1000, 300, 0)
	frame := bloscEncode(t, "zstd", map[string]string{"blocksize": "1024"}, data, 4)
	for cut := range len(frame) {
		_, err := bloscDecode(frame[:cut], len(data))
		require.ErrorIs(t, err, errs.ErrDamaged, cut)
	}
	_, err := bloscDecode(append(bytes.Clone(frame), 0), len(data))
	require.ErrorIs(t, err, errs.ErrDamaged)

	table := bloscHead + blosc.HeaderSize
	for name, offset := range map[string]int{
		"size": 4, "high half of the size": 8, "chunks": 19, "chunk's size": bloscHead + 4, "block size": bloscHead + 8,
		"stored size": bloscHead + 12, "first offset": table, "second offset": table + 4, "stream's length": table + 16,
	} {
		right := binary.LittleEndian.Uint32(frame[offset:])
		for _, wrong := range []uint32{right - 1, right + 1, right + 4, 1<<31 - 1, 1 << 31} {
			bad := bytes.Clone(frame)
			binary.LittleEndian.PutUint32(bad[offset:], wrong)
			_, err := bloscDecode(bad, len(data))
			require.ErrorIs(t, err, errs.ErrDamaged, "%s is %d", name, wrong)
		}
	}

	// The array is as huge as the frame says, but there are no offsets for so many blocks.
	const huge = 1<<31 - 1024
	chunk := bytes.Clone(frame[bloscHead:])
	binary.LittleEndian.PutUint32(chunk[4:], huge)
	_, err = Open(lazy.InMemory(bloscFrame(huge, chunk)), Array{ElementSize: 1, Count: []int{huge}})
	require.ErrorIs(t, err, errs.ErrDamaged)

	for offset, value := range map[int]byte{1: 2, bloscHead: 7, bloscHead + 2: 2<<5 | 5, bloscHead + 16: 160, bloscHead + 30: 1} {
		bad := bytes.Clone(frame)
		bad[offset] = value
		_, err := bloscDecode(bad, len(data))
		require.ErrorIs(t, err, errors.ErrUnsupported, offset)
	}
}

// stockBloscFrames returns the frames in a dataset that ADIOS2 2.11 wrote, each of 1024 bytes
// with another codec or shuffle. It finds them by their first 12 bytes.
func stockBloscFrames(t testing.TB) (frames [][]byte) {
	data, err := os.ReadFile(testenv.Fixture("2.11.0/bp5_blosc.bp/data.0"))
	require.NoError(t, err)
	start := bloscFrame(1024)[:12]
	for _, rest := range bytes.Split(data, start)[1:] {
		frame := append(bytes.Clone(start), rest...)
		frames = append(frames, frame[:bloscHead+binary.LittleEndian.Uint32(frame[bloscHead+12:])])
	}
	require.Len(t, frames, 5)
	return frames
}

func TestBloscReadsStockFrames(t *testing.T) {
	want := bytes.Repeat(raw.Bytes([]int32{0, 1, 2, 3, 4, 5, 6, 7}), 32)
	for _, frame := range stockBloscFrames(t) {
		requireBloscHolds(t, want, frame)
	}
}

func FuzzBloscFrame(f *testing.F) {
	data := blosctest.Mixture(1024)
	f.Add(append(bloscFrame(len(data)), data...))
	for _, name := range []string{"zstd", "lz4", "zlib"} {
		first, second := bloscEncode(f, name, nil, data[:768], 4), bloscEncode(f, name, nil, data[768:], 2)
		f.Add(bloscFrame(len(data), first[bloscHead:], second[bloscHead:]))
		f.Add(slices.Delete(bloscEncode(f, name, nil, data, 4), bloscOldHead, bloscHead))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		_, err := bloscDecode(append([]byte{codeBlosc}, frame[min(len(frame), 1):]...), len(data))
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			require.ErrorIs(t, err, errs.ErrDamaged)
		}
	})
}
