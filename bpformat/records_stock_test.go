package bpformat

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable"
)

// stockMetadata is the records of a dataset that ADIOS2 wrote, cut out of its
// files without the help of this package.
type stockMetadata struct {
	mmd                   []byte
	columnMajor           bool
	variables, attributes [][][]byte // by step and writer
}

func readStockMetadata(t testing.TB, path string) stockMetadata {
	read := func(name string) []byte {
		b, err := os.ReadFile(filepath.Join(path, name))
		require.NoError(t, err)
		return b
	}
	word := func(b []byte, i int) int { return int(binary.LittleEndian.Uint64(b[8*i:])) }
	index, md, writers := read("md.idx"), read("md.0"), 0
	m := stockMetadata{mmd: read("mmd.0"), columnMajor: index[40] == 'y'}
	for index = index[64:]; len(index) > 0; index = index[9+word(index[1:], 0):] {
		if index[0] == 'w' {
			writers = word(index[9:], 0)
			continue
		}
		sizes := md[word(index[9:], 0)+8:]
		rest, records := sizes[16*writers:], make([][]byte, 2*writers)
		for i := range records {
			records[i], rest = rest[:word(sizes, i)], rest[word(sizes, i):]
		}
		m.variables, m.attributes = append(m.variables, records[:writers]), append(m.attributes, records[writers:])
	}
	return m
}

// stockDatasets leaves out release 2.8, whose BP5 is another format.
func stockDatasets(t testing.TB) []string {
	paths, err := filepath.Glob(testenv.Fixture("2.[19]*/bp5_*.bp"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func loadedFormats(t testing.TB, entries []byte) *Formats {
	var formats Formats
	used, err := formats.Load(entries)
	require.NoError(t, err)
	require.Equal(t, len(entries), used)
	return &formats
}

// stockReading is a step as ADIOS2's own reader reported it.
type stockReading struct {
	Vars map[string]struct {
		Type        string
		Shape       []int
		Value       any
		LocalValues []any `json:"local_values"`
		Blocks      []struct {
			Start, Count []int
			Values       []any
		}
	}
	Attrs map[string]struct {
		Type  string
		Value any
	}
}

var stockTypeNames = strings.Fields("none i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 f80 c64 c128 string char")

// asReported returns a value as it is in a stockReading.
func asReported(v variable.Value) any {
	switch v.Type() {
	case variable.String:
		return v.String()
	case variable.Complex64, variable.Complex128:
		return []any{real(v.Complex128()), imag(v.Complex128())}
	}
	return v.Float64()
}

func TestRecordsMatchWhatStockRead(t *testing.T) {
	for _, path := range stockDatasets(t) {
		if report, err := os.ReadFile(strings.TrimSuffix(path, ".bp") + ".json"); err == nil {
			t.Run(strings.TrimPrefix(path, testenv.Fixture("")), func(t *testing.T) { checkStockDataset(t, path, report) })
		}
	}
}

func checkStockDataset(t *testing.T, path string, report []byte) {
	var steps []stockReading
	require.NoError(t, json.Unmarshal(report, &steps))
	m := readStockMetadata(t, path)
	formats, attributes := loadedFormats(t, m.mmd), map[string]variable.Attribute{}
	require.Len(t, m.variables, len(steps))
	for step, want := range steps {
		records, err := formats.Records(m.variables[step], m.columnMajor)
		require.NoError(t, err)
		checkStockVariables(t, want, records, filepath.Base(path))
		for _, record := range m.attributes[step] {
			changed, err := formats.Attributes(record)
			require.NoError(t, err)
			for _, a := range changed {
				attributes[a.Name] = a
			}
		}
		checkStockAttributes(t, want, attributes)
	}
}

func checkStockVariables(t *testing.T, step stockReading, records *Records, dataset string) {
	var v decoded
	var names []string
	for _, name := range records.Names() {
		found, err := records.Variable(name, v.destination())
		require.NoError(t, err)
		require.True(t, found && has(records, name))
		if v.Type == variable.Struct {
			continue // not in the reports
		}
		names = append(names, name)
		want := step.Vars[name]
		require.Equal(t, want.Type, stockTypeNames[v.Type], name)
		if !v.Kind.IsValue() {
			require.Equal(t, want.Shape, v.Shape, name)
			require.Len(t, v.Blocks, len(want.Blocks), name)
		}
		var values []any
		for i, block := range v.Blocks {
			if v.Kind.IsValue() {
				values = append(values, asReported(variable.NewValue(v.Type, block.Value)))
				continue
			}
			stock := want.Blocks[i]
			require.Equal(t, stock.Count, block.Box.Count, name)
			if v.Kind != variable.LocalArray {
				require.Equal(t, stock.Start, block.Box.Start, name)
			}
			hasStats := v.Type.IsOrdered() && v.Type != variable.Char && block.Box.Size() > 0 && dataset != "bp5_nostats.bp"
			require.Equal(t, hasStats, block.Stats != nil, name)
			if !block.Operator {
				require.Equal(t, block.Box.Size()*v.Type.Size(), block.Size, name)
				checkStockStats(t, v.Type, stock.Values, block.Stats)
			}
		}
		switch v.Kind {
		case variable.GlobalValue:
			require.Equal(t, want.Value, values[0], name)
		case variable.LocalValue:
			require.Equal(t, want.LocalValues, values, name)
		}
	}
	require.Equal(t, slices.Sorted(maps.Keys(step.Vars)), names)
}

func checkStockStats(t *testing.T, typ variable.Type, values []any, stats []byte) {
	if stats == nil || len(values) == 0 {
		return
	}
	var numbers []float64
	for _, x := range values {
		numbers = append(numbers, x.(float64))
	}
	require.Equal(t, slices.Min(numbers), variable.NewValue(typ, stats[:typ.Size()]).Float64())
	require.Equal(t, slices.Max(numbers), variable.NewValue(typ, stats[typ.Size():]).Float64())
}

func checkStockAttributes(t *testing.T, step stockReading, attributes map[string]variable.Attribute) {
	require.Len(t, attributes, len(step.Attrs))
	for name, want := range step.Attrs {
		a, values := attributes[name], []any{}
		for i := range a.Len() {
			values = append(values, asReported(a.At(i)))
		}
		require.Equal(t, want.Type, stockTypeNames[a.Type], name)
		if a.IsArray {
			require.Equal(t, want.Value, values, name)
		} else {
			require.Equal(t, []any{want.Value}, values, name)
		}
	}
}

func TestStructIsDescribedAsStockDoes(t *testing.T) {
	m := readStockMetadata(t, testenv.Fixture("2.12.1/bp5_struct.bp"))
	records, err := loadedFormats(t, m.mmd).Records(m.variables[0], false)
	require.NoError(t, err)
	var v decoded
	_, err = records.Variable("p", v.destination())
	require.NoError(t, err)
	require.Equal(t, particleLayout(), v.Layout)

	var e Encoder
	require.NoError(t, e.Add(&v.Info, &v.Blocks[0].Block))
	e.Finish(nil, records.DataSize(0))
	formats := e.NewFormats(nil)
	assert.True(t, bytes.Contains(formats, []byte("BPG_24_16_020000239eb6d297c817960b_p\x00MetaArray\x00")))
	assert.True(t, bytes.HasSuffix(m.mmd, formats[:formatHeadSize+144]))
}

func TestAttributesAreWrittenAsStockDoes(t *testing.T) {
	assert.Equal(t, "0200008d72b6d67f54032261", attributesID.String())
	m := readStockMetadata(t, testenv.Fixture("2.12.1/bp5_attrs.bp"))
	formats := loadedFormats(t, m.mmd)
	attributes, err := formats.Attributes(m.attributes[0][0])
	require.NoError(t, err)
	var e Encoder
	again, err := formats.Attributes(e.AppendAttributes(nil, attributes))
	require.NoError(t, err)
	assert.Equal(t, attributes, again)
	assert.True(t, bytes.Contains(m.mmd, e.NewFormats(nil)))
	assert.Empty(t, e.AppendAttributes(nil, nil))
}

func TestRelease28IsRefusedByName(t *testing.T) {
	m := readStockMetadata(t, testenv.Fixture("2.8.3/bp5_basic.bp"))
	var formats Formats
	_, loadErr := formats.Load(m.mmd)
	_, recordsErr := formats.Records(m.variables[0], false)
	for _, err := range []error{loadErr, recordsErr} {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, "ADIOS2 2.8")
	}
}

func particleLayout() *variable.Layout {
	return &variable.Layout{Name: "particle", Size: 24, Fields: []variable.Field{
		{Name: "id", Type: variable.Int32, Count: 1},
		{Name: "pos", Type: variable.Float32, Offset: 4, Count: 3},
		{Name: "mass", Type: variable.Float64, Offset: 16, Count: 1},
	}}
}
