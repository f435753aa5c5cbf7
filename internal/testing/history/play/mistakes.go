package play

import (
	"errors"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Mistake is a misuse of Put, after which EndStep must discard the step on every rank.
type Mistake string

// The last two change a variable that the dataset has.
const (
	ShortSlice   Mistake = "short slice"
	LongSlice    Mistake = "long slice"
	RetriedPut   Mistake = "retried Put"
	OutsideShape Mistake = "block outside the shape"
	OtherType    Mistake = "other type"
	OtherAxes    Mistake = "other axes"
)

// Mistakes lists them all.
var Mistakes = []Mistake{ShortSlice, LongSlice, RetriedPut, OutsideShape, OtherType, OtherAxes}

// Make makes the mistake in the open step of w, which io opened to write h. stored is a variable
// of an earlier step. The error may be nil: some mistakes show only when the ranks compare notes.
func (m Mistake) Make(io *engine.IO, w *engine.Engine, h history.History, stored history.Variable) error {
	p := player{io: io, w: w, columnMajor: h.ColumnMajor}
	info := variable.Info{Name: "never stored", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{2, 3}}
	box := selection.All(info.Shape...)
	switch m {
	case ShortSlice:
		return p.putZeros(info, box, box.Size()-1)
	case LongSlice:
		return p.putZeros(info, box, box.Size()+1)
	case RetriedPut:
		return errors.Join(p.putZeros(info, box, box.Size()-1), p.putZeros(info, box, box.Size()))
	case OutsideShape:
		box.Start = []int{0, 1}
	case OtherType:
		info, box = stored.Info, stored.Blocks[0].Box
		info.Type = otherType(info.Type)
	case OtherAxes:
		info.Name = stored.Name
		info.Shape = slices.Repeat([]int{1}, len(stored.Blocks[0].Box.Count)+1)
		if stored.Type != variable.String {
			info.Type = stored.Type
		}
		box = selection.All(info.Shape...)
	}
	io.RemoveVariable(info.Name)
	defer io.RemoveVariable(info.Name)
	return p.putZeros(info, box, box.Size())
}

func (p player) putZeros(info variable.Info, box selection.Box, elements int) error {
	block := history.Block{Block: variable.Block{Box: box}, Data: make([]byte, elements*info.Type.Size())}
	return byType[info.Type].put(p, info, block)
}

// DefineWithOtherType defines an attribute of the same name as a, but not the same type.
func DefineWithOtherType(io *engine.IO, a variable.Attribute) error {
	t := otherType(a.Type)
	return byType[t].define(io, variable.Attribute{Name: a.Name, Type: t, IsArray: a.IsArray, Data: make([]byte, t.Size())})
}

func otherType(t variable.Type) variable.Type {
	if t == variable.Float64 {
		return variable.Int64
	}
	return variable.Float64
}
