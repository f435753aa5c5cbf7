package bpformat

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// sampleArray returns a global array of float64 and its only block.
func sampleArray(name string) (*variable.Info, *Block) {
	return &variable.Info{Name: name, Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{4, 6}},
		&Block{Box: selection.Box{Start: []int{1, 2}, Count: []int{2, 3}}, Location: 8, Size: 48, Stats: make([]byte, 16)}
}

const sampleDataSize = 1 << 40

func addSamples(t testing.TB, e *Encoder, prefix string, n int) {
	info, block := sampleArray("")
	for i := range n {
		info.Name = prefix + strconv.Itoa(i)
		require.NoError(t, e.Add(info, block))
	}
}

// finishRecords ends the step of each writer, and opens it.
func finishRecords(t require.TestingT, formats *Formats, writers ...*Encoder) *Records {
	var stored [][]byte
	for _, e := range writers {
		record := e.Finish(nil, sampleDataSize)
		require.Zero(t, len(record)%8)
		stored = append(stored, record)
		_, err := formats.Load(e.NewFormats(nil))
		require.NoError(t, err)
	}
	records, err := formats.Records(stored, writers[0].ColumnMajor)
	require.NoError(t, err)
	return records
}

// drawnVariable is a definition, from which a property test draws blocks.
type drawnVariable struct {
	variable.Info
	dims            int
	stats, operator bool
}

func drawAxes(t *rapid.T, n int) []int {
	return rapid.SliceOfN(rapid.IntRange(0, 5), n, n).Draw(t, "axes")
}

func drawFilled(t *rapid.T, n int) []byte {
	return rapid.SliceOfN(rapid.ByteMin(1), n, n).Draw(t, "bytes")
}

func drawVariable(t *rapid.T, name string) drawnVariable {
	v := drawnVariable{dims: rapid.IntRange(1, 3).Draw(t, "dims"), operator: rapid.Bool().Draw(t, "operator")}
	v.Name, v.Kind = name, variable.Kind(rapid.IntRange(1, 5).Draw(t, "kind"))
	v.Type = variable.Type(rapid.IntRange(1, 16).Filter(func(code int) bool {
		if v.Kind.IsValue() {
			return code < int(variable.Char)
		}
		return code != int(variable.String)
	}).Draw(t, "type"))
	v.stats = v.Type.IsOrdered() && rapid.Bool().Draw(t, "stats")
	if v.Type == variable.Struct {
		v.Layout = particleLayout()
	}
	if v.Kind == variable.JoinedArray {
		v.JoinedAxis = rapid.IntRange(0, v.dims-1).Draw(t, "axis")
	}
	return v
}

// put adds a drawn block, and does to want what a reader should then see.
func (v drawnVariable) put(t *rapid.T, e *Encoder, writer, writers int, want *decoded) {
	block := writtenBlock{Block{Location: NoLocation}, writer}
	if v.Kind.IsValue() {
		size := v.Type.Size()
		if v.Type == variable.String {
			size = rapid.IntRange(0, 9).Draw(t, "length")
		}
		block.Value = drawFilled(t, size)
		if v.Kind == variable.LocalValue {
			block.Box, want.Shape = selection.Box{Start: []int{writer}, Count: []int{1}}, []int{writers}
		}
		require.NoError(t, e.Add(&v.Info, &block.Block))
		want.Blocks = append(slices.DeleteFunc(want.Blocks, func(b writtenBlock) bool { return b.Writer == writer }), block)
		return
	}
	block.Box = selection.Box{Start: drawAxes(t, v.dims), Count: drawAxes(t, v.dims)}
	block.Location, block.Size = rapid.IntRange(-1, 1<<33).Draw(t, "location"), block.Box.Size()*v.ElementSize()
	block.Operator = v.operator
	if v.operator {
		block.Size = rapid.IntRange(0, 99).Draw(t, "size")
	}
	if v.stats {
		block.Stats = drawFilled(t, 2*v.Type.Size())
	}
	if v.Kind != variable.LocalArray {
		v.Shape = drawAxes(t, v.dims)
	}
	require.NoError(t, e.Add(&v.Info, &block.Block))

	if len(want.Blocks) == 0 || want.Blocks[0].Writer == writer {
		want.Shape = v.Shape
	}
	if v.Kind != variable.GlobalArray {
		clear(block.Box.Start)
	}
	if block.Box.Size() == 0 {
		block.Stats = nil
	}
	want.Blocks = append(want.Blocks, block)
}

func stackJoined(v *decoded) {
	v.Shape[v.JoinedAxis] = 0
	for _, block := range v.Blocks {
		block.Box.Start[v.JoinedAxis] = v.Shape[v.JoinedAxis]
		v.Shape[v.JoinedAxis] += block.Box.Count[v.JoinedAxis]
	}
}

// finishWithStandIns ends a step as a dataset's writer does, and opens its records.
func finishWithStandIns(t *rapid.T, formats *Formats, standIns *StandIns, writers []*Encoder) *Records {
	var entries []byte
	contributions := make([]Contribution, len(writers))
	for i, e := range writers {
		contributions[i].Variables = e.Finish(nil, sampleDataSize)
		entries = e.NewFormats(entries)
	}
	entries, err := standIns.Add(contributions, entries)
	require.NoError(t, err)
	_, err = formats.Load(entries)
	require.NoError(t, err)
	var stored [][]byte
	for _, c := range contributions {
		stored = append(stored, c.Variables)
	}
	records, err := formats.Records(stored, writers[0].ColumnMajor)
	require.NoError(t, err)
	return records
}

func TestWhatIsEncodedIsDecoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var formats Formats
		var got decoded
		standIns := NewStandIns(new(Formats), slices.Values([]*Records{}))
		variables := make([]drawnVariable, rapid.IntRange(1, 70).Draw(t, "variables"))
		for i := range variables {
			variables[i] = drawVariable(t, fmt.Sprintf("8_10_a/b [%d]", i))
		}
		writers, columnMajor := make([]*Encoder, rapid.IntRange(1, 3).Draw(t, "writers")), rapid.Bool().Draw(t, "columnMajor")
		for i := range writers {
			writers[i] = &Encoder{ColumnMajor: columnMajor, Alone: len(writers) == 1}
		}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			if rapid.IntRange(0, 3).Draw(t, "restart") == 3 { // after which the fields are in other places
				for i, e := range writers {
					writers[i] = &Encoder{ColumnMajor: columnMajor, Alone: e.Alone}
				}
			}
			want := map[string]*decoded{}
			for writer, e := range writers {
				for range rapid.IntRange(0, 2*len(variables)).Draw(t, "blocks") {
					v := rapid.SampledFrom(variables).Draw(t, "variable")
					if want[v.Name] == nil {
						want[v.Name] = &decoded{Info: v.Info}
					}
					v.put(t, e, writer, len(writers), want[v.Name])
				}
			}
			if rapid.IntRange(0, 4).Draw(t, "discard") == 4 {
				for _, e := range writers {
					e.Discard()
				}
				clear(want)
			}
			records := finishWithStandIns(t, &formats, standIns, writers)
			require.Equal(t, slices.Sorted(maps.Keys(want)), records.Names())
			for _, v := range variables {
				found, err := records.Variable(v.Name, got.destination())
				require.NoError(t, err)
				require.Equal(t, want[v.Name] != nil, found)
				if !found {
					continue
				}
				if v.Kind == variable.JoinedArray {
					stackJoined(want[v.Name])
				}
				require.Equal(t, want[v.Name].Info, got.Info)
				require.Equal(t, want[v.Name].Blocks, got.Blocks)
			}
		}
	})
}

func TestAddRefusesWhatCannotBeStored(t *testing.T) {
	for name, spoil := range map[string]func(*variable.Info, *Block){
		"no name":        func(i *variable.Info, _ *Block) { i.Name = "" },
		"NUL in name":    func(i *variable.Info, _ *Block) { i.Name = "a\x00b" },
		"long name":      func(i *variable.Info, _ *Block) { i.Name = strings.Repeat("x", maxFieldName+1) },
		"no kind":        func(i *variable.Info, _ *Block) { i.Kind = 0 },
		"string array":   func(i *variable.Info, _ *Block) { i.Type = variable.String },
		"no layout":      func(i *variable.Info, _ *Block) { i.Type = variable.Struct },
		"short value":    func(i *variable.Info, _ *Block) { i.Kind = variable.GlobalValue },
		"joined axis":    func(i *variable.Info, _ *Block) { i.Kind, i.JoinedAxis = variable.JoinedArray, 2 },
		"short shape":    func(i *variable.Info, _ *Block) { i.Shape = i.Shape[:1] },
		"negative shape": func(i *variable.Info, _ *Block) { i.Shape[0] = -2 },
		"short stats":    func(_ *variable.Info, b *Block) { b.Stats = b.Stats[:8] },
		"no start":       func(_ *variable.Info, b *Block) { b.Box.Start = nil },
		"end overflows":  func(_ *variable.Info, b *Block) { b.Box.Start[0] = math.MaxInt },
		"NUL in string": func(i *variable.Info, b *Block) {
			i.Type, i.Kind, b.Value = variable.String, variable.LocalValue, []byte{'a', 0}
		},
		"field outside": func(i *variable.Info, _ *Block) {
			i.Type, i.Layout = variable.Struct, particleLayout()
			i.Layout.Size--
		},
	} {
		var e Encoder
		info, block := sampleArray("T")
		spoil(info, block)
		assert.ErrorIs(t, e.Add(info, block), errs.ErrInvalid, name)
		assert.Empty(t, finishRecords(t, new(Formats), &e).Names(), name)
	}
}

func TestAVariableKeepsItsDefinition(t *testing.T) {
	for name, change := range map[string]func(*variable.Info, *Block){
		"type":     func(i *variable.Info, _ *Block) { i.Type = variable.Int64 },
		"kind":     func(i *variable.Info, _ *Block) { i.Kind = variable.LocalArray },
		"axes":     func(i *variable.Info, b *Block) { i.Shape, b.Box = []int{3}, selection.All(3) },
		"stats":    func(_ *variable.Info, b *Block) { b.Stats = nil },
		"operator": func(_ *variable.Info, b *Block) { b.Operator = true },
	} {
		e := Encoder{Alone: true}
		info, block := sampleArray("T0")
		change(info, block)
		require.NoError(t, e.Add(info, block))
		e.Discard()
		addSamples(t, &e, "T", 1)
		require.ErrorIs(t, e.Add(info, block), errs.ErrInvalid, name)
		e.Finish(nil, 0)
		require.ErrorIs(t, e.Add(info, block), errs.ErrInvalid, name)
	}

	var e Encoder
	info, block := sampleArray("p")
	info.Type, info.Layout = variable.Struct, particleLayout()
	require.NoError(t, e.Add(info, block))
	info.Layout.Fields[0].Type = variable.Float32
	assert.ErrorIs(t, e.Add(info, block), errs.ErrInvalid)
}

func TestRecordsOfALoneWriterFollowTheStep(t *testing.T) {
	e := Encoder{Alone: true}
	addSamples(t, &e, "once", 100_000)
	records := finishRecords(t, new(Formats), &e)
	require.Len(t, records.Names(), 100_000)
	require.True(t, has(records, "once99999"))

	for step := range 2000 {
		addSamples(t, &e, "always", 2)
		addSamples(t, &e, strconv.Itoa(step), 1)
		require.Less(t, len(e.Finish(nil, 0)), 2000)
		require.Less(t, len(e.NewFormats(nil)), 2000)
	}
	assert.Less(t, len(e.slots), 500)
}

func TestTakingTurnsMakesNoNewFormats(t *testing.T) {
	e := Encoder{Alone: true}
	round := func() {
		for i, n := range []int{1000, 2, 300, 0, 300, 2} {
			addSamples(t, &e, strconv.Itoa(i)+"/", n)
			require.Less(t, len(e.Finish(nil, 0)), 2000+300*n)
		}
	}
	round()
	round()
	e.NewFormats(nil)
	settled := slices.Clone(e.plans)
	round()
	assert.Empty(t, e.NewFormats(nil))
	assert.ElementsMatch(t, settled, e.plans)
}

func TestOneWriterOfSeveralNeverMovesAField(t *testing.T) {
	var e Encoder
	var formats Formats
	addSamples(t, &e, "a", 100)
	before := finishRecords(t, &formats, &e).writers[0].layout
	addSamples(t, &e, "b", 1)
	after := finishRecords(t, &formats, &e).writers[0].layout
	require.Len(t, after.fields, 101)
	assert.Equal(t, before.fields, after.fields[:100])
}

func TestFormatSizeIsLimited(t *testing.T) {
	var e Encoder
	var err error
	info, block := sampleArray("")
	long := string(bytes.Repeat([]byte("x"), maxFieldName-4))
	for i := 0; err == nil && i < 2000; i++ {
		info.Name = long + strconv.Itoa(i)
		err = e.Add(info, block)
	}
	require.ErrorIs(t, err, errs.ErrInvalid)
	assert.True(t, has(finishRecords(t, new(Formats), &e), long+"1000"))
	assert.ErrorIs(t, e.Add(info, block), errs.ErrInvalid, "earlier steps count too")
}

// steadyStep returns a function that encodes a step of n arrays.
func steadyStep(t testing.TB, e *Encoder, n int) func() []byte {
	infos, blocks := make([]*variable.Info, n), make([]*Block, n)
	for i := range n {
		infos[i], blocks[i] = sampleArray("variable" + strconv.Itoa(i))
	}
	var record []byte
	return func() []byte {
		for i := range infos {
			if err := e.Add(infos[i], blocks[i]); err != nil {
				t.Fatal(err)
			}
		}
		record = e.Finish(record[:0], sampleDataSize)
		return record
	}
}

func TestSteadyStepsAllocateOnlyTheirRecords(t *testing.T) {
	testenv.CountsAllocations(t)
	var e Encoder
	step := steadyStep(t, &e, 100)
	stored := [][]byte{step()}
	formats := loadedFormats(t, e.NewFormats(nil))
	assert.Zero(t, testing.AllocsPerRun(10, func() { step() }))
	assert.Equal(t, 1.0, testing.AllocsPerRun(10, func() {
		records, _ := formats.Records(stored, false)
		records.Names()
	}))
}

func TestStepsWithTheSameVariablesShareTheirNames(t *testing.T) {
	var first, second Encoder
	var formats Formats
	names := func(ofFirst, ofSecond int) []string {
		addSamples(t, &first, "b", ofFirst)
		addSamples(t, &second, "a", ofSecond)
		return finishRecords(t, &formats, &first, &second).Names()
	}
	all := names(2, 2)
	require.Equal(t, []string{"a0", "a1", "b0", "b1"}, all)
	assert.Equal(t, []string{"a0", "b0", "b1"}, names(2, 1))
	assert.Equal(t, []string{"a0", "a1"}, names(0, 2))
	assert.Same(t, &all[0], &names(2, 2)[0])
}

func BenchmarkEncode1000Variables(b *testing.B) {
	step := steadyStep(b, new(Encoder), 1000)
	b.SetBytes(int64(len(step())))
	b.ReportAllocs()
	for b.Loop() {
		step()
	}
}
