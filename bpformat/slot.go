package bpformat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

const (
	maxFieldName   = 1<<16 - 1
	maxElementSize = 1<<31 - 1 // ADIOS2 keeps it in a C int
	// maxFieldBytes leaves room in a description for all but the variables' fields.
	maxFieldBytes = ffs.MaxDescription - 1<<17
)

// definition is what a variable's field in a record has room for.
type definition struct {
	arrayForm
	typ  variable.Type
	kind variable.Kind
	dims uint8
}

// definitionOf checks that a block can be stored, and says what it is a block of.
func definitionOf(info *variable.Info, block *Block) (definition, error) {
	def := definition{typ: info.Type, kind: info.Kind}
	switch {
	case !info.Type.IsValid() || info.Kind < variable.GlobalValue || info.Kind > variable.JoinedArray,
		info.Type == variable.Struct && info.Kind.IsValue(),
		info.Type == variable.String && !info.Kind.IsValue():
		return def, errs.Invalid("a %v of %v cannot be stored", info.Kind, info.Type)
	case info.Kind.IsValue():
		return def, checkValueBytes(info.Type, block.Value)
	}
	def.dims = uint8(len(block.Box.Count))
	def.operator = block.Operator
	if block.Stats != nil && info.Type.IsOrdered() {
		def.statsOf = info.Type
		if len(block.Stats) != 2*info.Type.Size() {
			return def, errs.Invalid("%d bytes are not the min and max of %v", len(block.Stats), info.Type)
		}
	}
	if block.Location < NoLocation || block.Size < 0 {
		return def, errs.Invalid("a block cannot have %d bytes at %d", block.Size, block.Location)
	}
	return def, checkBlockAxes(info, &block.Box)
}

func checkValueBytes(t variable.Type, value []byte) error {
	switch {
	case t != variable.String && len(value) != t.Size():
		return errs.Invalid("%d bytes are not one %v", len(value), t)
	case t == variable.String && bytes.IndexByte(value, 0) >= 0:
		return errs.Invalid("a string cannot hold a NUL")
	}
	return nil
}

func checkBlockAxes(info *variable.Info, box *selection.Box) error {
	dims := len(box.Count)
	shaped := info.Kind != variable.LocalArray
	placed := info.Kind == variable.GlobalArray
	joined := info.Kind == variable.JoinedArray
	switch {
	case dims == 0 || dims > selection.MaxDims:
		return errs.Invalid("a block has %d axes, and must have 1 to %d", dims, selection.MaxDims)
	case shaped && len(info.Shape) != dims:
		return errs.Invalid("a block has %d axes, but the shape has %d", dims, len(info.Shape))
	case placed && len(box.Start) != dims:
		return errs.Invalid("a block has %d axes, but its start has %d", dims, len(box.Start))
	case joined && (info.JoinedAxis < 0 || info.JoinedAxis >= dims):
		return errs.Invalid("an array of %d axes cannot be joined along axis %d", dims, info.JoinedAxis)
	}
	signs := 0
	for axis, n := range box.Count {
		signs |= n
		if shaped && (!joined || axis != info.JoinedAxis) {
			signs |= info.Shape[axis]
		}
	}
	if signs < 0 || placed && !endsInRange(box.Start, box.Count) {
		return errs.Invalid("a block's start, count or shape is negative or too large")
	}
	return nil
}

func checkFieldName(name string) error {
	if name == "" || len(name) > maxFieldName || strings.Contains(name, "\x00") {
		return errs.Invalid("the name %.80q must have 1 to %d bytes and no NUL", name, maxFieldName)
	}
	return nil
}

func sameLayout(a, b *variable.Layout) bool {
	return b != nil && a.Name == b.Name && a.Size == b.Size && slices.Equal(a.Fields, b.Fields)
}

// slot is a variable that an Encoder knows, and its blocks in this step.
type slot struct {
	name string
	definition
	blocks int
	// words holds an array's shape, and then a row for each block.
	words []int
	// bytes holds a value, or the statistics of each block.
	bytes []byte

	plans int       // how many of the encoder's plans have the variable
	field ffs.Field // with no offset, which is a plan's to give

	// For an array of structs:
	layout      *variable.Layout
	element     ffs.ID
	description []byte
}

// The words of a row. In a global array, the start follows the count.
const (
	rowLocation = iota
	rowSize
	rowCount
)

func (s *slot) rowLength() int {
	if s.kind == variable.GlobalArray {
		return rowCount + 2*int(s.dims)
	}
	return rowCount + int(s.dims)
}

func (s *slot) clear() {
	s.blocks = 0
	s.words = s.words[:0]
	s.bytes = s.bytes[:0]
}

func newSlot(info *variable.Info, def definition) (*slot, error) {
	if err := checkFieldName(info.Name); err != nil {
		return nil, err
	}
	s := &slot{name: strings.Clone(info.Name), definition: def}
	if def.typ == variable.Struct {
		var err error
		if s.description, err = describeElement(info.Layout); err != nil {
			return nil, err
		}
		s.element = ffs.IDOf(s.description)
		s.layout = &variable.Layout{Name: info.Layout.Name, Size: info.Layout.Size, Fields: slices.Clone(info.Layout.Fields)}
	}
	s.field.Name = fieldName{s.name, def.kind, def.typ, info.ElementSize(), s.element}.String()
	if def.kind.IsValue() {
		s.field.Type = ffsTypes[def.typ]
		s.field.Size = widthOf(def.typ)
	} else {
		s.field.Type = def.name()
		s.field.Size = def.size()
	}
	return s, nil
}
