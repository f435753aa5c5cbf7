package native

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/shm"
)

// claim returns the start of a frame of the given size.
func claim(k kind, size uint32) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, size), byte(k))
}

func encoded(k kind, encode func(*wire.Writer)) []byte {
	w := newFrame(nil, k)
	encode(&w)
	return finishFrame(w, 0)
}

func announcement(number, step, parts int) []byte {
	return encoded(announce, func(w *wire.Writer) {
		w.Int(number)
		(&hub.Announcement{Step: step, Parts: make([]hub.Part, parts)}).Encode(w, hub.Pushed)
	})
}

func TestFrameShowsEveryFlipAndCut(t *testing.T) {
	whole := numbersFrame(release, 3, 1000)
	require.Equal(t, []byte{3, 0, 0, 0, 7, 6, 0xd0, 0x0f}, whole[:8])
	r, err := expect(bytes.NewReader(whole), release, maxRequest)
	require.NoError(t, err)
	require.Equal(t, []int{3, 1000}, []int{r.Int(), r.Int()})
	for bit := range 8 * len(whole) {
		flipped := bytes.Clone(whole)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, damaged := range [][]byte{flipped, whole[:bit/8]} {
			_, _, err := readFrame(bytes.NewReader(damaged), maxRequest)
			require.Error(t, err, "bit %d", bit)
		}
	}
}

func TestClaimedLengthsCostNoMemory(t *testing.T) {
	var many wire.Writer
	many.Int(0)
	many.Bytes(nil)
	many.Bytes(make([]byte, 1<<20)) // a million empty attribute records
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := readFrame(bytes.NewReader(claim(announce, maxAnnouncement)), maxAnnouncement)
	require.ErrorIs(t, err, io.EOF)
	_, err = hub.DecodeAnnouncement(wire.NewReader(many), 4)
	require.ErrorIs(t, err, errs.ErrDamaged)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
}

func TestRingWrapsFillsAndDistrusts(t *testing.T) {
	r := ring{&shm.Segment{Bytes: make([]byte, ringHead+ringBytes)}}
	for i := range 200 {
		message := bytes.Repeat([]byte{byte(i), 1, 2}, 997*(i%40))
		require.True(t, r.put(message))
		require.False(t, r.put(make([]byte, ringBytes-len(message)-7)))
		got, err := r.get()
		require.NoError(t, err)
		require.True(t, bytes.Equal(message, got) && r.empty())
	}
	require.True(t, r.put(nil))
	r.copyIn(r.load(readAt), []byte{255, 255, 255, 127})
	_, err := r.get()
	require.ErrorIs(t, err, errs.ErrDamaged)
	r.store(readAt, 1<<62)
	require.False(t, r.put(nil))
}

// FuzzFrame also gives its input to each body's decoder, which the checksum would keep it from.
func FuzzFrame(f *testing.F) {
	for _, seed := range [][]byte{
		numbersFrame(fetch, 8, 8, 4, 64, 3, 512), announcement(0, 0, 2), encoded(welcome, (&Welcome{Reader: 1, Endpoints: make([]Endpoint, 2)}).Encode),
	} {
		f.Add(seed)
		f.Add(seed[frameHead : len(seed)-4])
	}
	var source, packed backend.Scratch
	f.Fuzz(func(t *testing.T, input []byte) {
		if k, body, err := readFrame(bytes.NewReader(input), maxAnnouncement); err == nil {
			require.True(t, bytes.HasPrefix(input, finishFrame(append(newFrame(nil, k), body...), 0)))
		}
		if m, err := decodeWelcome(wire.NewReader(input)); err == nil {
			require.NotEmpty(t, m.Endpoints)
		}
		if a, err := (&session{ranks: 2}).decode(input); err == nil {
			require.Len(t, a.Parts, 2)
			require.GreaterOrEqual(t, a.Step, 0)
		}
		if runs, ok := decodeRuns(wire.NewReader(input[:min(len(input), maxRequest)])); ok {
			runs.Src = 0
			runs.Do(packed[:runs.Size():runs.Size()], source[:runs.Span():runs.Span()])
		}
	})
}
