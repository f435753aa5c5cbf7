package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable"
)

func TestFixturesReadAsStockReadThem(t *testing.T) {
	records, err := filepath.Glob(testenv.Fixture("*/*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, records)
	for _, record := range records {
		stem := strings.TrimSuffix(record, ".json")
		name := filepath.Base(filepath.Dir(stem)) + "/" + filepath.Base(stem)
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "2.8.3/bp5") {
				_, err := play.Read(t.Context(), engine.DeclareIO("reader"), stem+".bp", engine.Read)
				apiRefused(t, err, errors.ErrUnsupported, "ADIOS2 2.8")
				return
			}
			want := loadRecord(t, record)
			checkFixture(t, name, stem+".bp", want)
			if !strings.Contains(name, "/bp5") {
				checkFixture(t, name, olderConvert(t, stem+".bp"), want)
			}
		})
	}
}

func checkFixture(t *testing.T, name, path string, want []recordedStep) {
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		got, err := play.Read(t.Context(), engine.DeclareIO("reader"), path, mode)
		require.NoError(t, err)
		if !strings.Contains(name, "/bp5") {
			got = asStockReadsOlder(t, name, got)
		}
		require.Len(t, got.Steps, len(want), "%s, mode %v", path, mode)
		for n, step := range got.Steps {
			recorded := recordStep(step)
			if e, ok := recorded.Vars["s_char"]; ok && want[n].Vars["s_char"].Type == "char" && filepath.Base(path) == "run.bp" {
				e.Type = "char" // which a copy in BP5 cannot tell from int8
				recorded.Vars["s_char"] = e
			}
			for name, e := range recorded.Vars {
				if want[n].Vars[name].LocalValues != nil && e.Blocks != nil && filepath.Base(path) == "run.bp" {
					recorded.Vars[name] = e.asLocalValues() // which a copy makes an array, if only some ranks wrote them
				}
			}
			require.Equal(t, want[n], recorded, "%s, mode %v, step %d", path, mode, n)
		}
	}
}

// asStockReadsOlder adds the quirks of stock's BP4 and BP3 readers to what paso read.
func asStockReadsOlder(t *testing.T, name string, h history.History) history.History {
	last := h.Attributes(len(h.Steps) - 1)
	for n := range h.Steps {
		h.Steps[n].Attributes = last // stock shows the last values in every step
	}
	if holes, ok := h.Steps[0].Variable("holes"); ok {
		// Stock reads a block by its box, and so gets a cell of the block that overlaps it.
		require.Equal(t, int64(12), holes.Blocks[0].At(holes.Type, 2).Int64())
		copy(holes.Blocks[0].Data[8:], holes.Blocks[1].Data)
	}
	if strings.HasSuffix(name, "bp3_shapes") { // whose empty step makes stock lose the last
		require.Len(t, h.Steps, 5)
		return h.First(4)
	}
	return h
}

// A recordedStep is a step of a fixture's .json file. In place of each number it
// has a value of the Go type that holds it exactly.
type recordedStep struct {
	Vars, Attrs map[string]recordedEntry
}

type recordedEntry struct {
	Type        string
	Value       any
	LocalValues any `json:"local_values"`
	Shape       []int
	Blocks      []recordedBlock
}

func (e recordedEntry) asLocalValues() recordedEntry {
	values := make([]any, e.Shape[0])
	for _, block := range e.Blocks {
		copy(values[block.Start[0]:], block.Values.([]any))
	}
	return recordedEntry{Type: e.Type, LocalValues: values}
}

type recordedBlock struct {
	Start, Count []int
	Values       any
}

var recordedTypes = map[variable.Type]string{
	variable.Int8: "i8", variable.Int16: "i16", variable.Int32: "i32", variable.Int64: "i64",
	variable.Uint8: "u8", variable.Uint16: "u16", variable.Uint32: "u32", variable.Uint64: "u64",
	variable.Float32: "f32", variable.Float64: "f64", variable.LongDouble: "f80",
	variable.Complex64: "c64", variable.Complex128: "c128", variable.String: "string", variable.Char: "char",
}

func loadRecord(t *testing.T, path string) []recordedStep {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var steps []recordedStep
	require.NoError(t, decoder.Decode(&steps))
	for _, step := range steps {
		for _, entries := range []map[string]recordedEntry{step.Vars, step.Attrs} {
			for name, e := range entries {
				e.Value, e.LocalValues = exactly(t, e.Type, e.Value), exactly(t, e.Type, e.LocalValues)
				for i, b := range e.Blocks {
					e.Blocks[i].Values = exactly(t, e.Type, b.Values)
				}
				entries[name] = e
			}
		}
	}
	return steps
}

// exactly turns each real number in a JSON value into the float64 that it stands
// for. Integers stay text, since some need all 64 bits.
func exactly(t *testing.T, elementType string, value any) any {
	switch x := value.(type) {
	case []any:
		for i := range x {
			x[i] = exactly(t, elementType, x[i])
		}
	case json.Number:
		if bits, isReal := map[string]int{"f32": 32, "c64": 32, "f64": 64, "f80": 64, "c128": 64}[elementType]; isReal {
			f, err := strconv.ParseFloat(x.String(), bits)
			require.NoError(t, err)
			return f
		}
	}
	return value
}

func recordStep(step history.Step) recordedStep {
	r := recordedStep{map[string]recordedEntry{}, map[string]recordedEntry{}}
	for _, v := range step.Variables {
		if v.Type != variable.Struct { // stock's reader did not list those
			r.Vars[v.Name] = recordVariable(v)
		}
	}
	for _, a := range step.Attributes {
		e := recordedEntry{Type: recordedTypes[a.Type], Value: recordElements(a.Len(), a.At)}
		if !a.IsArray {
			e.Value = recordElement(a.At(0))
		}
		r.Attrs[a.Name] = e
	}
	return r
}

func recordVariable(v history.Variable) recordedEntry {
	e := recordedEntry{Type: recordedTypes[v.Type]}
	switch v.Kind {
	case variable.GlobalValue:
		e.Value = recordElement(v.Blocks[0].At(v.Type, 0))
	case variable.LocalValue:
		e.LocalValues = recordElements(len(v.Blocks), func(i int) variable.Value { return v.Blocks[i].At(v.Type, 0) })
	default:
		e.Shape = v.Shape
		for _, b := range v.Blocks {
			block := recordedBlock{Count: b.Box.Count}
			block.Values = recordElements(b.Box.Size(), func(i int) variable.Value { return b.At(v.Type, i) })
			if v.Kind != variable.LocalArray {
				block.Start = b.Box.Start
			}
			e.Blocks = append(e.Blocks, block)
		}
	}
	return e
}

func recordElements(n int, at func(int) variable.Value) []any {
	elements := make([]any, n)
	for i := range elements {
		elements[i] = recordElement(at(i))
	}
	return elements
}

func recordElement(v variable.Value) any {
	switch v.Type() {
	case variable.String:
		return v.String()
	case variable.Float32, variable.Float64, variable.LongDouble:
		return v.Float64()
	case variable.Complex64, variable.Complex128:
		return []any{real(v.Complex128()), imag(v.Complex128())}
	case variable.Uint64:
		return json.Number(strconv.FormatUint(v.Uint64(), 10))
	}
	return json.Number(strconv.FormatInt(v.Int64(), 10))
}
