package compress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/png"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/machine/raw"
)

const sampleCells = 4321

func line(n int) Array { return Array{Type: element.Float64, ElementSize: 8, Count: []int{n}} }

func sample() []byte {
	cells := make([]float64, sampleCells)
	for i := range cells {
		cells[i] = float64(i / 100)
	}
	return raw.Bytes(cells)
}

// sampleFrames returns the sample as each operator stores it.
func sampleFrames(t testing.TB) map[string][]byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, &image.Gray{Pix: sample(), Stride: 8, Rect: image.Rect(0, 0, 8, sampleCells)}))
	frames := map[string][]byte{"png": append(append(appendHead(nil, codePNG), make([]byte, pngFile-headSize)...), file.Bytes()...)}
	for name, parameters := range map[string]map[string]string{"zstd": nil, "lz4": nil, "zlib": nil, "bzip2": nil, "none": nil, "zfp": {"precision": "64"}} {
		e, err := NewEncoder(name, parameters)
		require.NoError(t, err)
		var out Output
		require.NoError(t, Encode(&out, e, lazy.InMemory(sample()), line(sampleCells), 2))
		frames[name] = make([]byte, out.Size())
		require.NoError(t, lazy.Bytes{Read: out.Read}.Fill(frames[name], 0))
	}
	return frames
}

func decodeAll(frame []byte, a Array) ([]byte, error) {
	d, err := Open(lazy.InMemory(frame), a)
	cells := make([]byte, a.Size())
	for end := 0; err == nil && end < len(cells); {
		var start int
		if start, end, err = d.Segment(end); err == nil {
			err = d.Decode(cells[start:end], start, 2)
		}
	}
	return cells, err
}

func TestAHugeClaimIsRefusedBeforeAllocating(t *testing.T) {
	word := func(n int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
	for name, frame := range sampleFrames(t) {
		cells, err := decodeAll(frame, line(sampleCells))
		require.NoError(t, err, name)
		require.True(t, bytes.Equal(sample(), cells), name)

		// The frame and the metadata agree on the lie.
		const huge = 1 << 36
		frame = bytes.Replace(bytes.Replace(frame, word(8*sampleCells), word(8*huge), 1), word(sampleCells), word(huge), 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err = Open(lazy.InMemory(frame), line(huge))
		runtime.ReadMemStats(&after)
		assert.ErrorIs(t, err, errs.ErrDamaged, name)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), name)
	}
}

func FuzzFrames(f *testing.F) {
	for _, frame := range sampleFrames(f) {
		if len(frame) < 8*sampleCells {
			f.Add(frame, uint16(sampleCells))
		}
	}
	f.Add(append(binary.LittleEndian.AppendUint64(appendHead(nil, codeNone), 8), "8 bytes."...), uint16(1))
	f.Add(append(appendHead(nil, codePlugin), "\x01\x0aPluginName\x01x"...), uint16(1))
	f.Fuzz(func(t *testing.T, frame []byte, cells uint16) {
		_, err := decodeAll(frame, line(max(int(cells), 1)))
		if err != nil && !errors.Is(err, errs.ErrDamaged) && !errors.Is(err, errors.ErrUnsupported) {
			t.Fatal(err)
		}
	})
}
