package qcdfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

func parse(b []byte) (*File, error) { return Parse(bytes.NewReader(b), len(b), nil) }

func mustParse(t testing.TB, b []byte) *File {
	t.Helper()
	f, err := parse(b)
	require.NoError(t, err)
	return f
}

// render returns a whole file, with payloads of zeros.
func render(t testing.TB, f *File) []byte {
	t.Helper()
	chunks, err := f.Render()
	require.NoError(t, err)
	b := make([]byte, f.Length)
	for _, chunk := range chunks {
		copy(b[chunk.Offset:], chunk.Bytes)
	}
	return b
}

// small returns a file of a 2x2x2x4 gauge field.
func small(format Format, notes Notes) *File {
	field := gaugeField([]int{2, 2, 2, 4}, milcForm)
	field.Swap = 4
	if format == OpenQCD {
		field.Bits, field.Swap = 64, 0
	}
	return &File{Format: format, Fields: []Field{field}, Notes: notes}
}

const smallPayload = 32 * 288

var formats = []Format{NERSC, ILDG, SciDAC, MILC, OpenQCD}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	b, err := os.ReadFile(testenv.Shared(t, "data", "lattice", name))
	require.NoError(t, err)
	return b
}

type expected struct {
	Dims   []int
	Offset int `json:"payload_offset"`
}

// samples lists the files that other codes wrote, but for the one without a header.
func samples(t testing.TB) map[string]expected {
	t.Helper()
	var all struct{ Files map[string]expected }
	require.NoError(t, json.Unmarshal(sample(t, "expected.json"), &all))
	delete(all.Files, "grid-written/gauge_2x4x2x6_ieee32.raw")
	require.NotEmpty(t, all.Files)
	return all.Files
}

// entry is a LIME record, which the tests take apart and put together by themselves.
type entry struct {
	kind  string
	flags uint16
	data  string
}

func split(t testing.TB, b []byte) (entries []entry) {
	t.Helper()
	for len(b) > 0 {
		require.Equal(t, []byte{0x45, 0x67, 0x89, 0xab, 0, 1}, b[:6])
		size := int(binary.BigEndian.Uint64(b[8:]))
		end := 144 + (size+7)/8*8
		require.Empty(t, bytes.Trim(b[144+size:end], "\x00"), "padding")
		entries = append(entries, entry{strings.TrimRight(string(b[16:144]), "\x00"), binary.BigEndian.Uint16(b[6:]), string(b[144:][:size])})
		b = b[end:]
	}
	return entries
}

func join(entries ...entry) (b []byte) {
	for _, e := range entries {
		b = binary.BigEndian.AppendUint16(append(b, 0x45, 0x67, 0x89, 0xab, 0, 1), e.flags)
		b = binary.BigEndian.AppendUint64(b, uint64(len(e.data)))
		b = slices.Concat(b, []byte(e.kind), make([]byte, 128-len(e.kind)), []byte(e.data), make([]byte, -len(e.data)&7))
	}
	return b
}

func dataOf(t testing.TB, b []byte, kind string) string {
	t.Helper()
	entries := split(t, b)
	i := slices.IndexFunc(entries, func(e entry) bool { return e.kind == kind })
	require.GreaterOrEqual(t, i, 0, kind)
	return entries[i].data
}
