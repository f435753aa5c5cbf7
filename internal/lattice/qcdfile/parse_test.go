package qcdfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
)

const cleanNERSC = `BEGIN_HEADER
DATATYPE = 4D_SU3_GAUGE_3x3
DIMENSION_1 = 2
DIMENSION_2 = 2
DIMENSION_3 = 2
DIMENSION_4 = 4
CHECKSUM = 00c4bb26
PLAQUETTE = 0.59
FLOATING_POINT = IEEE32BIG
END_HEADER
`

// nerscWith edits the header, whose payload looks like white space.
func nerscWith(edits ...string) []byte {
	return []byte(strings.NewReplacer(edits...).Replace(cleanNERSC) + strings.Repeat("\n", smallPayload))
}

// limeWith edits the types and texts of a rendered file.
func limeWith(t testing.TB, format Format, edits ...string) []byte {
	entries, edit := split(t, render(t, small(format, nil))), strings.NewReplacer(edits...)
	for i, e := range entries {
		if e.kind != ildgData && e.kind != scidacData {
			entries[i].kind, entries[i].data = edit.Replace(e.kind), edit.Replace(e.data)
		}
	}
	return join(entries...)
}

func TestSamples(t *testing.T) {
	for name, want := range samples(t) {
		field := mustParse(t, sample(t, name)).Fields[0]
		assert.Equal(t, want.Dims, field.Dims, name)
		if want.Offset != 0 {
			assert.Equal(t, want.Offset, field.Offset, name)
		}
	}
}

func TestUntidyNERSCHeaders(t *testing.T) {
	want := mustParse(t, nerscWith()).Fields[0]
	for name, edits := range map[string][]string{
		"CRLF":           {"\n", "\r\n"},
		"BOM":            {"BEGIN", "\ufeff\n BEGIN"},
		"no blanks":      {" = ", "="},
		"blanks":         {" = ", "\t=   ", "\n", " \n"},
		"empty lines":    {"\nD", "\n\nD"},
		"NULs":           {"\n", "\x00\n"},
		"lower case":     {cleanNERSC, strings.ToLower(cleanNERSC)},
		"short sum":      {"00c4bb26", "  C4BB26"},
		"0x":             {"00c4bb26", "0xc4bb26"},
		"no precision":   {"FLOATING_POINT = IEEE32BIG\n", ""},
		"a key repeated": {"END_", "floating_point = ieee32big\nEND_"},
		"free text":      {"END_", "MILC_INFO = ---BEGIN---\nchecksum = \"0 0\"\nplaquette = 1.7\nMILC_INFO = ---END---\nEND_"},
	} {
		t.Run(name, func(t *testing.T) {
			b := nerscWith(edits...)
			f := mustParse(t, b)
			want.Offset = len(b) - smallPayload
			assert.Equal(t, want, f.Fields[0])
			assert.Subset(t, mustParse(t, render(t, f)).Notes[nerscNote], f.Notes[nerscNote])
		})
	}
}

func TestUntidyXML(t *testing.T) {
	for name, edits := range map[string][]string{
		"namespace":  {"<?", "<?", "</", "</q:", "<", "<q:"},
		"spacing":    {"</", " \r\n</", "><", ">\r\n\t<", "<lx>", "<lx >\n "},
		"BOM":        {"<?", "\ufeff<?"},
		"NULs":       {"\x00", "\x00\x00\x00"},
		"no NUL":     {"\x00", ""},
		"case":       {"lx>", "LX>", "dims>", "Dims>", "su3gauge", "SU3GAUGE", ">F<", ">f<", "scidac-checksum", "SciDAC-checksum "},
		"comment":    {"<version>", "<!-- <lx>8</lx>\n<dims>1</dims> --><version>"},
		"optional":   {"<field>su3gauge</field>", "", "<volfmt>0</volfmt>", "", "<recordtype>0</recordtype>", ""},
		"attributes": {"<lx>", `<lx unit="a">`, "<typesize>", `<typesize unit="B">`},
	} {
		for _, format := range []Format{ILDG, SciDAC} {
			t.Run(name+" "+string(format), func(t *testing.T) {
				want, got := mustParse(t, limeWith(t, format)).Fields[0], mustParse(t, limeWith(t, format, edits...)).Fields[0]
				want.Offset = got.Offset
				assert.Equal(t, want, got)
			})
		}
	}
}

func TestAnotherCodesPlaquetteIsItsOwn(t *testing.T) {
	const user = "<run><plaq>1.78</plaq></run>"
	f := mustParse(t, render(t, small(ILDG, Notes{"gauge/" + recordNote: {user}})))
	assert.Empty(t, f.Fields[0].Plaquette)
	assert.Equal(t, user, f.Notes.First("gauge/"+recordNote))
}

func patched(b []byte, at int, with ...byte) []byte {
	b = slices.Clone(b)
	copy(b[at:], with)
	return b
}

func TestRefusalsNameTheCause(t *testing.T) {
	ildg, milc, open := limeWith(t, ILDG), render(t, small(MILC, nil)), render(t, small(OpenQCD, nil))
	records := split(t, ildg)
	otherSum := entry{checksum, endsMessage, "<suma>1</suma><sumb>2</sumb>"}
	for message, b := range map[string][]byte{
		`DIMENSION_4 as both "4" and "8"`:               nerscWith("END_", "dimension_4=8\nEND_"),
		"has no DIMENSION_3":                            nerscWith("DIMENSION_3 = 2\n", ""),
		"has no DATATYPE":                               nerscWith("DATATYPE", "TYPE"),
		`"4D_SU2_GAUGE_3X3"`:                            nerscWith("SU3", "SU2"),
		`"IEEE16BIG"`:                                   nerscWith("IEEE32", "IEEE16"),
		`CHECKSUM is "100c4bb26"`:                       nerscWith("00c4", "100c4"),
		"[2 2 2 0], with":                               nerscWith("= 4\n", "= 0\n"),
		"[-2 -2 -2 -4], with":                           nerscWith("= 2\n", "= -2\n", "= 4\n", "= -4\n"),
		"[2 2 2 4611686018427387908], with":             nerscWith("= 4\n", "= 4611686018427387908\n"),
		`"99999999999999999999"`:                        nerscWith("= 4\n", "= 99999999999999999999\n"),
		"9216 bytes, and the file has 9217":             append(nerscWith(), 0),
		"no END_HEADER in the first 262144":             nerscWith("END_", strings.Repeat("A = b\n", 1<<18)+"END_"),
		`lx as both "2" and "4"`:                        limeWith(t, ILDG, "<ly>", "<lx>4</lx><ly>"),
		"ildg-format has no lt":                         limeWith(t, ILDG, "<lt>4</lt>", ""),
		"[2 2 2 4], and " + privateFile + " has [4 2":   limeWith(t, ILDG, "2 2 2 4", "4 2 2 2"),
		"18432 bytes, and the file has 9216":            limeWith(t, ILDG, ">32<", ">64<"),
		"typesize -72 and datacount -4":                 limeWith(t, SciDAC, ">72<", ">-72<", "count>4", "count>-4"),
		"typesize 4611686018427387976":                  limeWith(t, SciDAC, ">72<", ">4611686018427387976<"),
		"split over files":                              limeWith(t, SciDAC, "<volfmt>0", "<volfmt>1"),
		"one part of a field":                           limeWith(t, SciDAC, ">1.1</version><spacetime>", ">1.0</version><multifile>2</multifile><spacetime>"),
		"states 18446744073709551615 bytes":             patched(ildg, 8, bytes.Repeat([]byte{255}, 8)...),
		"needs 144 bytes, and the file has 3 left":      slices.Concat(ildg, []byte("end")),
		"starts with 456789ab":                          slices.Concat(ildg, make([]byte, 512)),
		"before the checksum":                           join(records[:7]...),
		"without the payload":                           join(slices.Concat(records, records[4:5])...),
		"describes the payload at byte":                 join(records[0], records[1], records[6]),
		"--layout 16x16x16x32":                          join(records[6]),
		"2 to 32 colours, not 33":                       nerscWith("SU3_GAUGE_3x3", "SU33_GAUGE"),
		"[00000000 00000000] and [00000001 00000002]":   slices.Concat(ildg, join(otherSum)),
		"two ildg-format records":                       slices.Concat(join(entry{kind: ildgFormat, data: "<lx>1</lx>"}), ildg),
		"65537 records":                                 bytes.Repeat(join(entry{kind: "x"}), maxRecords+1),
		"has 96 bytes, and the file has 50":             milc[:50],
		"older layout":                                  patched(milc, 0, binary.BigEndian.AppendUint32(nil, 59354)...),
		"an order of its own":                           patched(milc, 87, 1),
		"[-1 2 2 4]":                                    patched(milc, 4, 255, 255, 255, 255),
		"openQCD file: damaged: extents [2 2 2 4] need": open[:len(open)-8],
		"the file has 0 bytes":                          nil,
	} {
		_, err := parse(b)
		assert.ErrorContains(t, err, message)
		assert.True(t, isRefusal(err), "%v", err)
	}
}

func isRefusal(err error) bool {
	return errors.Is(err, errs.ErrDamaged) || errors.Is(err, errors.ErrUnsupported)
}

func TestEveryShortFileIsRefused(t *testing.T) {
	for _, format := range formats {
		b := render(t, small(format, nil))
		for size := range len(b) - 7 { // LIME's last padding holds nothing
			if size < 200 || size%8 == 0 {
				_, err := parse(b[:size])
				require.True(t, isRefusal(err), "%s cut to %d bytes: %v", format, size, err)
			}
		}
	}
}

func TestAgrees(t *testing.T) {
	for stated, want := range map[string]bool{
		"0.59485": true, "0.595": true, "5.9485E-01": true, "0.59485D+00": true, FormatMean(0.5948501): true,
		"0.594853": false, "0.596": false, "NaN": false, "Inf": false, "0e9": false, "": false,
	} {
		assert.Equal(t, want, Agrees(stated, 0.5948501), stated)
	}
}

// checkAny demands that bytes are refused, or have fields that lie within them and that a copy has too.
func checkAny(t *testing.T, b []byte) {
	f, err := parse(b)
	if err != nil {
		require.True(t, isRefusal(err), "%v", err)
		return
	}
	for _, field := range f.Fields {
		require.Positive(t, field.Size())
		require.LessOrEqual(t, field.Offset+field.Size(), len(b))
	}
	if _, err := f.Render(); err != nil {
		require.ErrorIs(t, err, errs.ErrInvalid)
		return
	}
	again := mustParse(t, render(t, f))
	require.Len(t, again.Fields, len(f.Fields))
	for i, field := range again.Fields {
		want := f.Fields[i]
		require.Equal(t, [][]int{want.Dims, want.Site, {want.Bits, want.Offset}}, [][]int{field.Dims, field.Site, {field.Bits, field.Offset}})
	}
}

// mutate changes bytes outside the payloads.
func mutate(t *testing.T, b []byte, rounds int) {
	random, fields := rand.New(rand.NewPCG(1, uint64(len(b)))), mustParse(t, b).Fields
	var places []int
	at := 0
	for _, field := range append(fields, Field{Offset: len(b)}) {
		for ; at < field.Offset; at++ {
			if b[at] != 0 || at < 100 {
				places = append(places, at)
			}
		}
		at += field.Size()
	}
	const likely = "0129-<>/= \n\x00\xff"
	for range rounds {
		at := places[random.IntN(len(places))]
		old := b[at]
		b[at] = likely[random.IntN(len(likely))]
		if random.IntN(2) == 0 {
			b[at] = old ^ 1<<random.IntN(8)
		}
		checkAny(t, b)
		b[at] = old
	}
}

func TestMutatedHeaders(t *testing.T) {
	for _, format := range formats {
		mutate(t, render(t, small(format, nil)), 300)
	}
}

func TestMutatedSamples(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(samples(t))) {
		t.Run(name, func(t *testing.T) { mutate(t, sample(t, name), 60) })
	}
}

func FuzzParse(f *testing.F) {
	for _, format := range formats {
		file := small(format, Notes{"gauge/" + gridNote: {staleGrid}})
		if format != OpenQCD {
			file.Fields[0].Dims = []int{1, 1, 1, 1}
		}
		f.Add(render(f, file))
	}
	f.Fuzz(checkAny)
}
