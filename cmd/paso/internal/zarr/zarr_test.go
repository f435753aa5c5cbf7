package zarr

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/selection"
)

func TestChunksAreOfASensibleSizeWithLittlePadding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a := &Array{Type: Float64, OuterAxes: 1}
		for room := 1 << 40; len(a.Shape) < 8 && room > 1; room /= a.Shape[len(a.Shape)-1] {
			a.Shape = append(a.Shape, 1+random.IntN(max(room>>random.IntN(41), 1)))
		}
		g := newGrid(a)
		bytes := product(g.chunk) * a.CellBytes()
		require.LessOrEqual(t, bytes, chunkBytes, a.Shape)
		require.LessOrEqual(t, product(g.shard), chunksPerShard, a.Shape)
		if g.isSharded() {
			require.Greater(t, bytes, chunkBytes/8, a.Shape)
		}
		for axis, extent := range a.Shape {
			require.LessOrEqual(t, g.count[axis]*g.chunk[axis], extent+extent/8, a.Shape)
		}
	}
}

func TestGridsOfUsualArrays(t *testing.T) {
	for _, c := range []struct{ shape, chunk, shard []int }{
		{[]int{20000}, []int{20000}, []int{20000}},
		{[]int{20000, 100}, []int{1250, 100}, []int{20000, 100}},
		{[]int{100, 512, 512, 512}, []int{1, 32, 64, 64}, []int{1, 256, 512, 512}},
		{[]int{10, 1000000, 3}, []int{1, 32259, 3}, []int{10, 1000029, 3}},
		// A batch has whole rows, or else a chunk's worth of each.
		{[]int{1, 512, 65536}, []int{1, 64, 2048}, []int{1, 512, 65536}},
		{[]int{1, 1024, 1 << 20}, []int{1, 32, 4096}, []int{1, 64, 1 << 20}},
		{[]int{1, 4096, 4096, 4096}, []int{1, 32, 32, 128}, []int{1, 32, 512, 4096}},
		{[]int{1, 4096, 16384, 2}, []int{1, 128, 512, 2}, []int{1, 2048, 16384, 2}},
		{[]int{3, 0, 2}, []int{3, 1, 2}, []int{3, 1, 2}},
	} {
		g := newGrid(&Array{Type: Float64, Shape: c.shape, OuterAxes: 1})
		assert.Equal(t, c.chunk, g.chunk)
		assert.Equal(t, c.shard, g.shardShape())
	}
}

func offsetOf(position, shape []int) (offset int) {
	for axis, extent := range shape {
		offset = offset*extent + position[axis]
	}
	return offset
}

// counting is an array whose cells have their own offsets.
func counting(shape ...int) *Array {
	read := func(_ context.Context, box selection.Box, out Cells) error {
		data := out.Data[:0]
		for row := range box.Slabs(box.Count[len(shape)-1]) {
			first := offsetOf(row.Start, shape)
			for i := range row.Size() {
				data = binary.LittleEndian.AppendUint32(data, uint32(first+i))
			}
		}
		return nil
	}
	return &Array{Type: Uint32, Shape: shape, OuterAxes: 1, Read: read}
}

func withoutChecksum(t *testing.T, stored []byte) []byte {
	end := len(stored) - 4
	require.Equal(t, crc32.Checksum(stored[:end], crc32.MakeTable(crc32.Castagnoli)), binary.LittleEndian.Uint32(stored[end:]))
	return stored[:end]
}

// cellAt reads as the specification says.
func cellAt(t *testing.T, folder string, position []int) uint32 {
	text, err := os.ReadFile(filepath.Join(folder, "zarr.json"))
	require.NoError(t, err)
	var d document
	require.NoError(t, json.Unmarshal(text, &d))
	shard, chunk := d.ChunkGrid.Configuration.ChunkShape, d.Codecs[0].Configuration.ChunkShape
	name := "c"
	var chunks, inShard, inChunk []int
	for axis, i := range position {
		name += fmt.Sprint(".", i/shard[axis])
		chunks = append(chunks, shard[axis]/chunk[axis])
		inShard = append(inShard, i%shard[axis]/chunk[axis])
		inChunk = append(inChunk, i%chunk[axis])
	}
	file, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	entry := withoutChecksum(t, file[len(file)-16*product(chunks)-4:])[16*offsetOf(inShard, chunks):]
	stored := file[binary.LittleEndian.Uint64(entry):][:binary.LittleEndian.Uint64(entry[8:])]
	decoder, err := zstd.NewReader(nil)
	require.NoError(t, err)
	defer decoder.Close()
	cells, err := decoder.DecodeAll(withoutChecksum(t, stored), nil)
	require.NoError(t, err)
	require.Len(t, cells, 4*product(chunk))
	return binary.LittleEndian.Uint32(cells[4*offsetOf(inChunk, chunk):])
}

func TestEachCellIsWhereTheMetadataSays(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, shape := range [][]int{{300001}, {2, 1001, 703}, {1001, 3, 101}, {1, 200003, 3}, {5, 131, 127, 129}} {
		folder := t.TempDir()
		var done, total int64
		nodes := []Node{{Path: "g"}, {Path: "g/u", Array: counting(shape...)}}
		require.NoError(t, Write(t.Context(), folder, nil, nodes, func(d, all int64) { done, total = d, all }))
		assert.Equal(t, []int64{total, total}, []int64{done, int64(4 * product(shape))})
		for range 8 {
			var position []int
			for _, extent := range shape {
				position = append(position, min(random.IntN(extent*3/2+1), extent-1))
			}
			assert.EqualValues(t, offsetOf(position, shape), cellAt(t, filepath.Join(folder, "g", "u"), position), "%v of %v", position, shape)
		}
	}
}

func TestAFailedReadEndsTheWrite(t *testing.T) {
	broken := errors.New("broken")
	a := &Array{Type: Uint8, Shape: []int{1 << 50}, Read: func(_ context.Context, box selection.Box, _ Cells) error {
		if box.Start[0] == 0 {
			return broken
		}
		return nil
	}}
	folder := t.TempDir()
	require.ErrorIs(t, Write(t.Context(), folder, nil, []Node{{Path: "u", Array: a}}, func(int64, int64) {}), broken)
	assert.NoFileExists(t, filepath.Join(folder, MetadataFile))
}

func TestNoPathLeavesTheStoreOrMeetsAnother(t *testing.T) {
	for _, path := range []string{"", "..", "../x", "/x", "a//b", "a/.", "a\\b", "a\x00", "zarr.json", "__x", string(slices.Repeat([]byte("n"), 256))} {
		assert.Error(t, Write(t.Context(), t.TempDir(), nil, []Node{{Path: path}}, nil), path)
	}
	// This is what T and t are on a file system that ignores case.
	assert.ErrorContains(t, Write(t.Context(), t.TempDir(), nil, []Node{{Path: "t"}, {Path: "t"}}, nil), "letter case")
}

func TestSurveyKnowsAStoreAtEveryPointOfItsRemoval(t *testing.T) {
	folder := t.TempDir()
	nodes := []Node{{Path: "c"}, {Path: "c/u", Array: counting(3)}}
	require.NoError(t, Write(t.Context(), folder, nil, nodes, func(int64, int64) {}))
	require.NoError(t, os.MkdirAll(filepath.Join(folder, "c", "u", "c", "0"), 0o755))
	for _, name := range []string{"c/u/c/0/1", "c.0"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), nil, 0o644))
	}
	for left := 9; left > 0; left-- {
		own, others, err := Survey(folder)
		require.NoError(t, err)
		require.Len(t, own, left)
		require.Equal(t, []string{"c.0"}, others)
		require.NoError(t, os.Remove(filepath.Join(folder, own[0])))
	}
}
