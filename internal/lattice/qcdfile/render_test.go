package qcdfile

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

func TestRewriteKeepsFieldsAndNotes(t *testing.T) {
	for name := range samples(t) {
		t.Run(name, func(t *testing.T) {
			f := mustParse(t, sample(t, name))
			again := mustParse(t, render(t, f))
			require.Len(t, again.Fields, len(f.Fields))
			for i, got := range again.Fields {
				want := f.Fields[i]
				want.Has, want.Ambiguous, want.Plaquette, want.LinkTrace = got.Has, got.Ambiguous, got.Plaquette, got.LinkTrace
				assert.Equal(t, want, got)
			}
			for note, texts := range f.Notes {
				// Grid's means are padded with blanks.
				assert.Subset(t, strings.Split(squeeze(again.Notes[note]), "\n"), strings.Split(squeeze(texts), "\n"), note)
			}
		})
	}
}

func squeeze(texts []string) string { return strings.ReplaceAll(strings.Join(texts, "\n"), " ", "") }

func TestRecordsAreQIOs(t *testing.T) {
	// Version 1.1 of the private record renames one element.
	newer := strings.NewReplacer("<scidacRecord><version>1.0", "<scidacRecord><version>1.1", "globaldata", "recordtype")
	for _, name := range []string{"milc_4x4x4x4.ildg", "milc_8x8x8x8_colorvector.scidac", "qio_8x4x4x4_three_fields.scidac"} {
		b := sample(t, name)
		want, got := split(t, b), split(t, render(t, mustParse(t, b)))
		require.Len(t, got, len(want), name)
		for i, w := range want {
			w.data = newer.Replace(w.data)
			if strings.HasSuffix(w.kind, "binary-data") {
				w.data = strings.Repeat("\x00", len(w.data))
			}
			if before, _, named := strings.Cut(got[i].data, "<variable>"); named {
				got[i].data = before + "</scidacRecord>\x00"
			}
			assert.Equal(t, w, got[i], name)
		}
	}
}

func outline(t *testing.T, b []byte) (lines []string) {
	for _, e := range split(t, b) {
		if e.kind != gridNorm {
			lines = append(lines, fmt.Sprintf("%s %04x", e.kind, e.flags))
		}
	}
	return lines
}

func TestRecordsAreGrids(t *testing.T) {
	for _, name := range []string{"fermions_2x4x2x6", "propagator_2x4x2x6", "complex5d_2x2x4x2x6"} {
		b := sample(t, "grid-written/"+name+".scidac")
		f := mustParse(t, b)
		f.GridOrder = true
		copied := render(t, f)
		want, got := outline(t, b), outline(t, copied)
		assert.Equal(t, want, got[len(got)-len(want):], name)
		assert.Equal(t, dataOf(t, b, gridFormat), dataOf(t, copied, gridFormat), name)
		private := elements(dataOf(t, copied, privateRecord))
		for element, texts := range elements(dataOf(t, b, privateRecord)) {
			if element != "version" {
				assert.Equal(t, texts, private[element], "%s of %s", element, name)
			}
		}
	}
}

func TestSciDACHasGridsOrderOnlyOnRequest(t *testing.T) {
	fromGrid := small(SciDAC, Notes{"gauge/" + gridNote: {staleGrid}, otherNote: {"xlf-info", "beta = 6"}})
	assert.Equal(t, []string{
		privateRecord + " 8000", userRecord + " 0000", gridFormat + " 0000", "xlf-info 0000", scidacData + " 0000", checksum + " 4000",
	}, outline(t, render(t, fromGrid))[2:])

	forGrid := small(SciDAC, nil)
	forGrid.GridOrder = true
	b, theirs := render(t, forGrid), sample(t, "grid-written/propagator_2x4x2x6.scidac")
	assert.Equal(t, outline(t, theirs), outline(t, b)[2:])
	assert.ElementsMatch(t, slices.Collect(maps.Keys(elements(dataOf(t, theirs, gridFormat)))), slices.Collect(maps.Keys(elements(dataOf(t, b, gridFormat)))))
	assert.Equal(t, forGrid.Fields[0].Dims, mustParse(t, b).Fields[0].Dims)
}

func TestGlobalArraysAloneGetALatticeOfOneSite(t *testing.T) {
	b := render(t, &File{Format: SciDAC, Fields: []Field{{Name: "masses", Site: []int{3}, Bits: 64}}})
	assert.Equal(t, "1", elements(dataOf(t, b, privateFile)).First("dims"))
	assert.Empty(t, mustParse(t, b).Fields[0].Dims)
}

func TestFieldWithoutNotes(t *testing.T) {
	b := render(t, small(ILDG, nil))
	for _, e := range split(t, b) {
		if e.kind != ildgData && e.kind != ildgName {
			assert.NoError(t, xml.Unmarshal([]byte(strings.TrimSuffix(e.data, "\x00")), &struct{}{}), e.kind)
		}
	}
	header := string(render(t, small(NERSC, Notes{nerscNote: {"sequence_number ="}})))
	for _, key := range []string{"HDR_VERSION", "SEQUENCE_NUMBER", "FLOATING_POINT", "CHECKSUM", "PLAQUETTE", "LINK_TRACE"} {
		assert.Regexp(t, "\n"+key+` = \S`, header)
	}
	theirs := sample(t, "milc_4x4x4x4.ildg")
	assert.Equal(t, outline(t, theirs), outline(t, b))
	for _, element := range []string{"datatype", "precision", "colors", "spins", "typesize", "datacount"} {
		assert.Equal(t, elements(dataOf(t, theirs, privateRecord))[element], elements(dataOf(t, b, privateRecord))[element], element)
	}
}

func TestBinaryHeadersAreTheSame(t *testing.T) {
	for name, size := range map[string]int{"milc_4x4x4x4.milc": milcHeader, "openqcd_8x8x4x12.openqcd": openQCDHeader} {
		b := sample(t, name)
		assert.Equal(t, b[:size], render(t, mustParse(t, b))[:size], name)
	}
}

const staleGrid = `<FieldMetaData><dimension><elem>8</elem><elem>8</elem><elem>8</elem><elem>8</elem></dimension><plaquette>0.1</plaquette>
<checksum>77</checksum><ensemble_label>IEEE64 run</ensemble_label><floating_point>IEEE64LITTLE</floating_point></FieldMetaData>`

func TestStaleValuesGo(t *testing.T) {
	const info = "<u:usqcdInfo><u:Plaq>0.1</u:Plaq><u:linktr>0.2</u:linktr></u:usqcdInfo>"
	for _, format := range []Format{ILDG, SciDAC} {
		f := small(format, Notes{
			"gauge/" + gridNote: {staleGrid}, "gauge/" + recordNote: {info}, fileNote: {info},
			"gauge/" + datatypeNote: {"USQCD_D3_ColorMatrix", "4", "3", ""},
		})
		field, length := &f.Fields[0], len(render(t, f))
		require.True(t, f.StatesPlaquette(field))
		field.Plaquette, field.LinkTrace, field.Sums.SciDAC = FormatMean(0.5), FormatMean(-1e-300), [2]uint32{1, 1 << 31}
		b := render(t, f)
		assert.Len(t, b, length, "the layout is fixed before the values are known")
		assert.Equal(t, Notes{
			"elem": {"2", "2", "2", "4"}, "plaquette": {"5.0000000000000000e-01"}, "checksum": {"0"},
			"ensemble_label": {"IEEE64 run"}, "floating_point": {"IEEE32BIG"},
		}, elements(dataOf(t, b, gridFormat)))
		for _, kind := range []string{userFile, userRecord} {
			assert.Equal(t, "5.0000000000000000e-01", elements(dataOf(t, b, kind)).First("plaq"))
		}
		assert.Equal(t, "USQCD_F3_ColorMatrix", elements(dataOf(t, b, privateRecord)).First("datatype"))
	}
}

func TestLIMEKeepsWhatItIsGiven(t *testing.T) {
	notes := Notes{
		otherNote: {"xlf-info", "beta = 6", "counts", "\x01\x02\x00\x00"}, lfnNote: {"lfn://a", "lfn://b"}, nerscNote: {"ENSEMBLE_ID = a", "B = c"},
		"gauge/" + dateNote: {"</date><typesize>8</typesize>"},
	}
	f := small(ILDG, notes)
	f.Fields = append(f.Fields, f.Fields[0].In(sun.Form{Bits: 64, Rows: 2}))
	f.Fields[1].Name = "</variable><precision>&"
	got := mustParse(t, render(t, f))
	assert.Subset(t, got.Notes, notes)
	assert.Equal(t, f.Fields[1].Name, got.Fields[1].Name)
	assert.Equal(t, sun.Form{Bits: 64, Rows: 2, Colours: 3}, got.Fields[1].Form())
}

func TestSciDACKeepsEveryKind(t *testing.T) {
	for kind, site := range SiteShapes(3) {
		for _, dims := range [][]int{{3}, {1, 2, 1, 2}, {2, 1, 1, 1, 3}} {
			field := Field{Name: "f", Kind: kind, Dims: dims, Site: site, Bits: 64, Integer: len(site) == 1 && kind != Complex}
			// A note from a field of another kind does not stay.
			f := &File{Format: SciDAC, Fields: []Field{field}, Notes: Notes{"f/" + datatypeNote: {"QDP_F_Real", "1", "", ""}}}
			got := mustParse(t, render(t, f)).Fields[0]
			assert.Equal(t, kind, got.Kind)
			assert.Equal(t, site, got.Site, kind)
		}
	}
}

func TestNotesCannotInject(t *testing.T) {
	files := []*File{{Format: NERSC}, small(ILDG, Notes{"gauge/" + dateNote: {"\x00"}}), small(ILDG, Notes{fileNote: {strings.Repeat("a", maxText)}})}
	for _, line := range []string{"A = b\nCHECKSUM = 0", "A\rB", "end_header", "A = END_ HEADER", " dimension_1=8", "A\x00"} {
		files = append(files, small(NERSC, Notes{nerscNote: {line}}), small(ILDG, Notes{nerscNote: {line}}))
	}
	for _, records := range [][]string{{checksum, "x"}, {" ILDG-binary-data", "x"}, {checksum + "\x00a", "x"}, {strings.Repeat("a", 128), "x"}, {"alone"}} {
		files = append(files, small(SciDAC, Notes{otherNote: records}))
	}
	for i, f := range files {
		_, err := f.Render()
		assert.ErrorIs(t, err, errs.ErrInvalid, "file %d", i)
	}
}

func TestGeneratorsGoThroughSciDAC(t *testing.T) {
	state := Field{Name: "rng", Kind: Sitmo, Dims: []int{2, 2, 2, 4}, Site: SiteShapes(0)[Sitmo], Bits: 64, Integer: true}
	serial := state
	serial.Name, serial.Dims = "rng.serial", []int{1}
	f := mustParse(t, render(t, &File{Format: SciDAC, Fields: []Field{state, serial}}))
	assert.Equal(t, serial.Dims, f.Fields[1].Dims)
	f.Format = NERSC
	assert.Contains(t, string(render(t, f)), "DATATYPE = SITMO\n")
}
