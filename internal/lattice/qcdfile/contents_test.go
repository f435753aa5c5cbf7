package qcdfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

var smallDims = []int{2, 2, 2, 4}

// diagonalLinks returns the payload of a small gauge field whose links are multiples of the unit matrix.
func diagonalLinks(t *testing.T, form sun.Form, order binary.ByteOrder, factor complex128) string {
	var link []byte
	for i := range form.Rows * form.Colours {
		var z complex128
		if i/form.Colours == i%form.Colours {
			z = factor
		}
		var err error
		link, err = binary.Append(link, order, map[int]any{32: complex64(z), 64: z}[form.Bits])
		require.NoError(t, err)
	}
	return strings.Repeat(string(link), 4*product(smallDims))
}

func whole(bits, colours int) sun.Form { return sun.Form{Bits: bits, Rows: colours, Colours: colours} }

// scidacWith returns a file of one field in float64. describing is put into its private record.
func scidacWith(describing string, count int, payload string, more ...entry) []byte {
	private := fmt.Sprintf("%s<precision>D</precision><typesize>%d</typesize><datacount>%d</datacount>", describing, len(payload)/product(smallDims)/count, count)
	records := []entry{{kind: privateFile, data: "<dims>2 2 2 4</dims>"}, {kind: privateRecord, data: private}}
	return join(slices.Concat(records, more, []entry{{scidacData, endsMessage, payload}})...)
}

func TestAGaugeFieldIsKnownUnderAnyName(t *testing.T) {
	for _, colours := range []int{2, 3, 4, 8} {
		payload := diagonalLinks(t, whole(64, colours), binary.BigEndian, 1i)
		for _, describing := range []string{
			"", "<datatype>Lattice</datatype><colors>#</colors>", "<datatype>QUDA_DNc#_GaugeField</datatype><colors>9</colors>",
			"<datatype>QDP_DN_ColorMatrix</datatype><colors>#</colors>", "<datatype>GRID_D_LorentzVector4_ColourMatrix#</datatype>", "<datatype>links</datatype>",
		} {
			for _, count := range []int{1, 4} {
				f := mustParse(t, scidacWith(strings.ReplaceAll(describing, "#", fmt.Sprint(colours)), count, payload))
				for _, f := range []*File{f, mustParse(t, render(t, f))} {
					require.Equal(t, Gauge, f.Fields[0].Kind, describing)
					assert.Equal(t, []int{4, colours, colours, 2}, f.Fields[0].Site, describing)
				}
			}
		}
	}
}

func TestOtherNumbersOfTheSameSizeAreNoGaugeField(t *testing.T) {
	unitary, other := diagonalLinks(t, whole(64, 2), binary.BigEndian, 1), diagonalLinks(t, whole(64, 2), binary.BigEndian, 2)
	assert.Empty(t, mustParse(t, scidacWith("<datatype>Clover</datatype>", 4, other)).Fields[0].Kind)
	assert.Empty(t, mustParse(t, scidacWith("<datatype>paso_D_Numbers</datatype>", 1, unitary)).Fields[0].Kind)
	assert.Equal(t, Link, mustParse(t, scidacWith("<datatype>QDP_D4_ColorMatrix</datatype>", 1, unitary)).Fields[0].Kind)
}

func TestQIOSaysSU3WhateverTheColours(t *testing.T) {
	gauge := gaugeField(smallDims, sun.WholeSU3)
	b := scidacWith("<colors>2</colors>", 4, diagonalLinks(t, whole(64, 2), binary.BigEndian, 1), entry{kind: ildgFormat, data: ildgText(&gauge)})
	assert.Equal(t, whole(64, 2), mustParse(t, b).Fields[0].Form())
}

func TestLinksTellTheOrderOfBareIEEE32(t *testing.T) {
	header := strings.NewReplacer("BIG", "", "CHECKSUM = 00c4bb26\n", "").Replace(cleanNERSC)
	for order, swap := range map[binary.ByteOrder]int{binary.BigEndian: 4, binary.LittleEndian: 0} {
		field := mustParse(t, []byte(header+diagonalLinks(t, whole(32, 3), order, 1))).Fields[0]
		assert.Equal(t, swap, field.Swap)
		assert.False(t, field.Ambiguous)
	}
}

func parseAs(t *testing.T, b []byte, text string) (*File, error) {
	layout, err := ParseLayout(text)
	require.NoError(t, err)
	return Parse(bytes.NewReader(b), len(b), layout)
}

func TestExtentsAreLayoutEnoughForLinks(t *testing.T) {
	for _, form := range []sun.Form{whole(32, 2), whole(64, 2), whole(32, 3), whole(64, 3), whole(64, 5), {Bits: 64, Rows: 2, Colours: 3}, {Bits: 32, Rows: 3, Colours: 4}} {
		layout := "2x2x2x4"
		if form.Rows < form.Colours {
			layout += ":reduced"
		}
		big, little := diagonalLinks(t, form, binary.BigEndian, 1), diagonalLinks(t, form, binary.LittleEndian, 1)
		for _, c := range []struct {
			file, layout string
			offset, swap int
		}{
			{string(join(entry{kind: ildgData, data: big})), layout, limeHeader, form.Bits / 8},
			{big, layout, 0, form.Bits / 8},
			{"BEGIN_HEADER" + little, layout + ":offset12", 12, 0},
		} {
			f, err := parseAs(t, []byte(c.file), c.layout)
			require.NoError(t, err, form)
			want := gaugeField(smallDims, form)
			want.Offset = c.offset
			want.Swap = c.swap
			assert.Equal(t, []Field{want}, f.Fields)
		}
	}
}

func TestALayoutThatDoesNotFitIsRefused(t *testing.T) {
	su2, fat := []byte(diagonalLinks(t, whole(64, 2), binary.BigEndian, 1)), []byte(diagonalLinks(t, whole(64, 3), binary.BigEndian, 2))
	for _, c := range []struct {
		file            []byte
		layout, message string
	}{
		{su2, "2x2x2x8", "not unitary"},
		{su2, "2x2x2x5", "are no lattice.Gauge field"},
		{su2, "2x2x2x4:su3", "are no lattice.Gauge field"},
		{su2, "2x2x2x4:little", "not unitary"},
		{su2, "2x2x2x4:offset9999", "to start at byte 9999"},
		{fat, "2x2x2x4", "not unitary"},
		{nerscWith(), "4x2x2x2", "the file states [2 2 2 4]"},
	} {
		_, err := parseAs(t, c.file, c.layout)
		assert.ErrorIs(t, err, errs.ErrInvalid, c.layout)
		assert.ErrorContains(t, err, c.message, c.layout)
	}
	for layout, site := range map[string][]int{"2x2x2x4:float64": {4, 3, 3, 2}, "2x2x2x12:spinor": {4, 3, 2}, "2x2x9:Propagator:SU2:float32": {4, 4, 2, 2, 2}} {
		f, err := parseAs(t, fat, layout)
		require.NoError(t, err, layout)
		assert.Equal(t, site, f.Fields[0].Site)
	}
	for _, layout := range []string{"4,4", "4x0", "4x-4", "1x1x1x1x1x1", "4x4:su1", "4x4:su33", "4x4:float16", "4x4:", "4x4:spinor:reduced", "4x4:reduced:real", "99999999999x99999999999"} {
		_, err := ParseLayout(layout)
		assert.ErrorIs(t, err, errs.ErrInvalid, layout)
	}
}

func FuzzLayout(f *testing.F) {
	for _, text := range []string{"1x1x1x1", "1x1:su2:reduced:float32", "2x3:spinor:little:offset24"} {
		f.Add(text, make([]byte, 576))
	}
	f.Fuzz(func(t *testing.T, text string, b []byte) {
		layout, err := ParseLayout(text)
		if err != nil {
			require.ErrorIs(t, err, errs.ErrInvalid)
			return
		}
		file, err := Parse(bytes.NewReader(b), len(b), layout)
		if err != nil {
			require.True(t, isRefusal(err) || errors.Is(err, errs.ErrInvalid), "%v", err)
			return
		}
		for _, field := range file.Fields {
			require.Positive(t, field.Size())
			require.LessOrEqual(t, field.Offset+field.Size(), len(b))
		}
	})
}

func TestOldMILCLayout(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		header, err := binary.Append(nil, order, []int32{oldMILCMagic, 2, 2, 2, 4, 0, 0})
		require.NoError(t, err)
		field := mustParse(t, append(header, make([]byte, smallPayload)...)).Fields[0]
		assert.Equal(t, smallDims, field.Dims)
		assert.Equal(t, len(header), field.Offset)
		assert.Equal(t, order == binary.BigEndian, field.Swap != 0)
	}
}

func TestALineEndMayFollowTheLastRecord(t *testing.T) {
	b := limeWith(t, ILDG)
	assert.Equal(t, mustParse(t, b), mustParse(t, append(b, '\n')))
}
