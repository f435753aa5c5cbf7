package bpformat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// twoFormats returns an mmd.0, where its second entry starts, and a record for each.
func twoFormats(t *testing.T) (entries []byte, second int, records [2][]byte) {
	var e Encoder
	for i := range records {
		addSamples(t, &e, "v", i+1)
		records[i], second = e.Finish(nil, sampleDataSize), len(entries)
		entries = e.NewFormats(entries)
	}
	return entries, second, records
}

func TestLoadStopsAtATornEntry(t *testing.T) {
	entries, second, records := twoFormats(t)
	for n := second; n < len(entries); n++ {
		var formats Formats
		used, err := formats.Load(entries[:n])
		require.NoError(t, err)
		require.Equal(t, second, used)
		_, err = formats.Records(records[1:], false)
		require.ErrorIs(t, err, ErrUnknownFormat)
		require.ErrorIs(t, err, errs.ErrDamaged)

		_, err = formats.Load(entries[used:])
		require.NoError(t, err)
		_, err = formats.Records(records[:], false)
		require.NoError(t, err)
	}
}

func TestLoadSkipsADamagedEntry(t *testing.T) {
	entries, second, records := twoFormats(t)
	description, err := ffs.Trim(entries[formatHeadSize:second])
	require.NoError(t, err)
	for at := range formatHeadSize + len(description) {
		var formats Formats
		damaged := bytes.Clone(entries)
		damaged[at] ^= 0x40
		_, err := formats.Load(damaged)
		require.ErrorIs(t, err, errs.ErrDamaged, "byte %d", at)
		if isLength := at/8 == 1; !isLength {
			require.ErrorContains(t, err, "at byte 0")
			_, err = formats.Records(records[1:], false)
			require.NoError(t, err)
		}
	}
}

func TestLoadWhileOthersDecode(t *testing.T) {
	var e Encoder
	var readers sync.WaitGroup
	stored := [][]byte{steadyStep(t, &e, 2)()}
	formats := loadedFormats(t, e.NewFormats(nil))
	for step := range 20 {
		readers.Go(func() {
			records, err := formats.Records(stored, false)
			assert.True(t, err == nil && has(records, "variable1"))
		})
		addSamples(t, &e, strconv.Itoa(step), 1)
		finishRecords(t, formats, &e)
	}
	readers.Wait()
}

func TestWritersMustAgree(t *testing.T) {
	for want, change := range map[string]func(*variable.Info, *Block){
		"it is a global array of int64, but writer 1 has a global array of float64": func(i *variable.Info, _ *Block) { i.Type = variable.Int64 },
		"it is a local array of float64, but writer 1 has a global":                 func(i *variable.Info, _ *Block) { i.Kind = variable.LocalArray },
		"it has 1 axes, but writer 1 has 2":                                         func(i *variable.Info, b *Block) { i.Shape, b.Box = []int{3}, selection.All(3) },
	} {
		var idle, first, second Encoder
		addSamples(t, &first, "T", 1)
		info, block := sampleArray("T0")
		change(info, block)
		require.NoError(t, second.Add(info, block))
		_, err := finishRecords(t, new(Formats), &idle, &first, &second).Variable("T0", new(decoded).destination())
		assert.ErrorIs(t, err, errs.ErrDamaged)
		assert.ErrorContains(t, err, `variable "T0" of writer 2: damaged: `+want)
	}
}

func TestFieldNames(t *testing.T) {
	name, ok := parseFieldName("BPG-8-eD1hKzEA-8_10_sum_1")
	assert.True(t, ok)
	assert.Equal(t, fieldName{name: "sum_1", kind: variable.GlobalArray, typ: variable.Float64, size: 8}, name)
	for _, bad := range []string{"BPg", "BP?_x", "BPg-x", "BPG_8_x", "BPG_8_266_x", "BPG-9-short", "BPG_8_16_02_x"} {
		_, ok := parseFieldName(bad)
		assert.False(t, ok, bad)
	}
}

func TestAttributesCannotMultiplyOneArray(t *testing.T) {
	attributes := make([]variable.Attribute, 100)
	for i := range attributes {
		attributes[i] = variable.Attribute{Name: "a", Type: variable.Uint8, IsArray: true}
	}
	attributes[0].Data = make([]byte, 10_000)
	var e Encoder
	record := e.AppendAttributes(nil, attributes)
	formats := loadedFormats(t, e.NewFormats(nil))
	got, err := formats.Attributes(record)
	require.NoError(t, err)
	require.Equal(t, attributes, got)

	entries := record[24+attributeLists.Size:]
	for i := range attributes {
		copy(entries[i*attributeEntrySize:], entries[:attributeEntrySize])
	}
	_, err = formats.Attributes(record)
	assert.ErrorIs(t, err, errs.ErrDamaged)
}

func requireKindedError(t *testing.T, err error) {
	if err != nil && !errors.Is(err, errs.ErrDamaged) && !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("error of no kind: %v", err)
	}
}

// checkAnyVariables requires that a record is refused, or keeps every promise.
func checkAnyVariables(t *testing.T, formats *Formats, record []byte) {
	records, err := formats.Records([][]byte{record, record}, len(record)%16 == 0)
	requireKindedError(t, err)
	if err != nil {
		return
	}
	var v decoded
	for _, name := range records.Names() {
		found, err := records.Variable(name, v.destination())
		requireKindedError(t, err)
		sound := found == (err == nil)
		for _, b := range v.Blocks {
			sound = sound && endsInRange(b.Box.Start, b.Box.Count) && b.Size >= 0 &&
				(b.Location == NoLocation || b.Size == 0 || b.Location >= 0 && b.Size <= records.DataSize(b.Writer)-b.Location) &&
				(b.Stats == nil || len(b.Stats) == 2*v.Type.Size()) &&
				(!v.Kind.IsValue() || variable.NewValue(v.Type, b.Value).IsValid())
		}
		if !sound {
			t.Fatalf("unsound: %+v", v)
		}
	}
}

func checkAnyAttributes(t *testing.T, formats *Formats, record []byte) {
	attributes, err := formats.Attributes(record)
	requireKindedError(t, err)
	for _, a := range attributes {
		if a.Len()*a.Type.Size() != len(a.Data) || !a.IsArray && (a.Len() != 1 || !a.At(0).IsValid()) {
			t.Fatalf("unsound: %+v", a)
		}
	}
}

func TestEveryWordOfARecordCanBeWrong(t *testing.T) {
	for _, name := range []string{"basic", "local", "struct", "attrs", "attrs_old"} {
		m := readStockMetadata(t, testenv.Fixture(fmt.Sprintf("2.12.1/bp5_%s.bp", name)))
		formats := loadedFormats(t, m.mmd)
		for _, record := range [][]byte{m.variables[0][0], m.attributes[0][0]} {
			for at := 0; at+8 <= len(record); at += 8 {
				for _, word := range []uint64{0, 1, 33, uint64(len(record) - 25), 1 << 61, math.MaxInt64, math.MaxUint64} {
					damaged := bytes.Clone(record)
					binary.LittleEndian.PutUint64(damaged[at:], word)
					checkAnyVariables(t, formats, damaged)
					checkAnyAttributes(t, formats, damaged)
				}
			}
		}
	}
}

// fuzzRecords varies a record and its format. It mends the ID, without which no
// changed format would be used.
func fuzzRecords(f *testing.F, pick func(stockMetadata) []byte, check func(*testing.T, *Formats, []byte)) {
	for _, path := range stockDatasets(f) {
		m := readStockMetadata(f, path)
		if record := pick(m); len(record) > 0 {
			description, err := ffs.Trim(m.mmd[bytes.Index(m.mmd, record[:ffs.IDSize])+ffs.IDSize:])
			require.NoError(f, err)
			f.Add(description, record[ffs.IDSize:])
		}
	}
	element, err := describeElement(particleLayout())
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, description, rest []byte) {
		formats, id := loadedFormats(t, appendFormat(nil, ffs.IDOf(element), element)), ffs.IDOf(description)
		_, err := formats.Load(appendFormat(nil, id, description))
		requireKindedError(t, err)
		if err == nil {
			_, err = formats.lookUp(id).element()
			requireKindedError(t, err)
		}
		check(t, formats, append(id[:], rest...))
	})
}

func FuzzVariableRecord(f *testing.F) {
	fuzzRecords(f, func(m stockMetadata) []byte { return m.variables[0][0] }, checkAnyVariables)
}

func FuzzAttributeRecord(f *testing.F) {
	fuzzRecords(f, func(m stockMetadata) []byte { return m.attributes[0][0] }, checkAnyAttributes)
}

func FuzzLoadFormats(f *testing.F) {
	for _, name := range []string{"basic", "struct", "attrs"} {
		f.Add(readStockMetadata(f, testenv.Fixture("2.12.1/bp5_"+name+".bp")).mmd)
	}
	f.Fuzz(func(t *testing.T, entries []byte) {
		var formats Formats
		used, err := formats.Load(entries)
		requireKindedError(t, err)
		again, _ := formats.Load(entries[used:])
		require.Zero(t, again)
	})
}
