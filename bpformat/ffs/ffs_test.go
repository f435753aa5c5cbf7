package ffs

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/testenv"
)

// stockFormats returns the descriptions in every mmd.0 of the releases in a folder.
func stockFormats(t testing.TB) map[ID][]byte {
	paths, err := filepath.Glob(testenv.Fixture("2.[19]*/*.bp/mmd.0"))
	require.NoError(t, err)
	formats := map[ID][]byte{}
	for _, path := range paths {
		b, err := os.ReadFile(path)
		require.NoError(t, err)
		for len(b) > 0 {
			end := 16 + IDSize + le.Uint64(b[8:])
			formats[ID(b[16:])], err = Trim(b[16+IDSize : end])
			require.NoError(t, err)
			b = b[end:]
		}
	}
	require.NotEmpty(t, formats)
	return formats
}

func TestStockFormatsAreRebuiltExactly(t *testing.T) {
	for id, description := range stockFormats(t) {
		require.Equal(t, id, IDOf(description))
		format, err := Parse(description)
		require.NoError(t, err)
		require.Equal(t, description, Describe(format.Structs...), "format %v", id)
	}
}

// The values are those that the hash's author publishes.
func TestLookup3(t *testing.T) {
	for text, want := range map[string][2]uint32{
		"":                               {0xdeadbeef, 0xdeadbeef},
		"Four score and seven years ago": {0x17770551, 0xce7226e6},
	} {
		first, second := lookup3([]byte(text))
		assert.Equal(t, want, [2]uint32{first, second})
	}
}

func TestLargeFormat(t *testing.T) {
	top := Struct{Name: "wide", Size: 8 * 20000}
	for i := range 20000 {
		top.Fields = append(top.Fields, Field{"f" + strconv.Itoa(i), Integer, 8, 8 * i})
	}
	format, err := Parse(Describe(top))
	require.NoError(t, err)
	assert.Equal(t, []Struct{top}, format.Structs)
}

var note = Struct{Name: "note", Size: 24, Fields: []Field{{"n", Integer, 8, 0}, {"data", "char[n]", 1, 8}, {"title", String, 8, 16}}}

func TestOtherMachinesAreRefusedByName(t *testing.T) {
	for _, c := range []struct {
		at    int
		value byte
		want  string
	}{{2, 1, "big-endian"}, {3, 1, "2.8"}, {3, 3, "version 3"}, {headSize + 3, 1, "little-endian"}, {headSize + 16, 4, "32-bit"}} {
		description := Describe(note)
		description[c.at] = c.value
		_, err := Parse(description)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestFieldsCannotMultiplyOneName(t *testing.T) {
	description := Describe(Struct{Name: strings.Repeat("x", 1000), Fields: make([]Field, 100)})
	for i := range 100 {
		copy(description[headSize+structHeadSize+i*fieldEntrySize:], description[headSize+4:][:4])
	}
	_, err := Parse(description)
	assert.ErrorIs(t, err, errs.ErrDamaged)
}

func TestFieldCount(t *testing.T) {
	for typ, want := range map[string]int{
		"float": 1, "float[3]": 3, "float[3][2]": 6,
		"float[n]": 0, "char[16][n]": 0, "*T": 0, "(*T)[n]": 0, "float[2000000000][2000000000]": 0,
	} {
		count, inPlace := Field{Type: typ}.Count()
		if assert.Equal(t, want > 0, inPlace, typ) && inPlace {
			assert.Equal(t, want, count, typ)
		}
	}
}

func TestRecordBounds(t *testing.T) {
	description := Describe(note)
	builder := NewBuilder([]byte("odd"), IDOf(description), note.Size)
	builder.SetWord(0, 2)
	SetText(&builder, 16, "hi")
	copy(builder.At(builder.SetArray(8, 2)), "ab")
	record := builder.Finish()[3:]
	require.Len(t, record, 24+24+8+8)

	format, err := Parse(description)
	require.NoError(t, err)
	body, err := format.Body(record)
	require.NoError(t, err)
	at, err := format.Top().Offsets(note.Fields[2], note.Fields[1])
	require.NoError(t, err)
	title, _ := body.Text(Word(body, at[0]))
	data, _ := body.Array(Word(body, at[1]), 2, 1)
	assert.Equal(t, "hi ab", string(title)+" "+string(data))

	for _, bad := range [][2]uint64{{0, 1}, {32, 1}, {8, 1 << 61}, {math.MaxUint64, 1}} {
		_, ok := body.Array(bad[0], bad[1], 8)
		assert.False(t, ok, bad)
	}
	for _, bad := range []uint64{32, 35, math.MaxUint64} {
		_, ok := body.Text(bad)
		assert.False(t, ok, bad)
	}
	for n := range 24 + len(body) {
		_, err := format.Body(record[:n])
		assert.ErrorIs(t, err, errs.ErrDamaged)
	}
}

func TestRecordWithoutPointersHasNoLength(t *testing.T) {
	format, err := Parse(Describe(Struct{Name: "plain", Size: 8, Fields: note.Fields[:1]}))
	require.NoError(t, err)
	body, err := format.Body(append(bytes.Repeat([]byte{0}, 16), "12345678"...))
	require.NoError(t, err)
	assert.Equal(t, "12345678", string(body))
}

func FuzzParse(f *testing.F) {
	for _, description := range stockFormats(f) {
		f.Add(description)
	}
	f.Fuzz(func(t *testing.T, description []byte) {
		format, err := Parse(description)
		if err != nil {
			require.True(t, errors.Is(err, errs.ErrDamaged) || errors.Is(err, errors.ErrUnsupported), err)
			return
		}
		again, err := Parse(Describe(format.Structs...))
		require.NoError(t, err)
		require.Equal(t, format, again)
	})
}
