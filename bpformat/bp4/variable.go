package format

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Extents of a shape that say what kind a variable is.
const (
	joinedExtent     = -2
	localValueExtent = -3
)

// Variable decodes a variable as bpformat.Records.Variable does, except in this:
//
//   - The formats do not say which rank wrote a block. The Writer of a value is its
//     place among the step's. That of an array is the number of its data file, as in
//     ADIOS2, but never less than that of the block before.
//   - Location means something only to [Step.Payload].
//   - The last block's shape counts.
//   - Char has Stats. So have the complex types, by modulus.
//   - An array with no cells and a shape of zeros may be global or local. Its Kind is left at 0.
func (s *Step) Variable(name string, into *bpformat.Variable) (found bool, err error) {
	into.Info, into.Blocks = variable.Info{}, into.Blocks[:0]
	i, found := s.names.first[name]
	if !found {
		return false, nil
	}
	d := decoder{Step: s, into: into, code: s.entries[i].code}
	into.Name = s.names.ofEntries[i]
	into.Type, err = s.entries[i].elementType()
	for more := true; more && err == nil; i, more = s.names.later[i] {
		err = d.entry(s.entries[i])
	}
	if err != nil {
		into.Blocks = into.Blocks[:0]
		return false, err
	}
	d.finish()
	return true, nil
}

// decoder gathers the blocks of one variable.
type decoder struct {
	*Step
	into     *bpformat.Variable
	code     byte
	set      set
	operator bool
	// axes is spare memory for boxes, and left how many bytes of sets there are to come.
	axes []int
	left int
}

func (d *decoder) entry(e entry) error {
	if e.code != d.code || e.code == typeStrings {
		return errs.Damaged("it has the types %d and %d", d.code, e.code)
	}
	for sets := e.sets(d.metadata); sets.more(); {
		location := sets.at<<8 | int(e.code)
		err := d.set.read(&sets, d.into.Type, false)
		if d.left = e.to - sets.at; err == nil {
			err = d.block(location)
		}
		if err != nil {
			return fmt.Errorf("block %d: %w", len(d.into.Blocks), err)
		}
	}
	return nil
}

// take returns n zeros, and allocates for the blocks to come as well. Each has at least 64 bytes.
func (d *decoder) take(n int) []int {
	if n > len(d.axes) {
		d.axes = make([]int, n*(1+min(d.left/64, 256))+d.set.dims())
	}
	taken := d.axes[:n:n]
	d.axes = d.axes[n:]
	return taken
}

// kind returns what a block shows of its variable's kind, or 0 for either kind of array.
func (s *set) kind() (kind variable.Kind, joinedAxis int) {
	switch {
	case s.dims() == 1 && s.shape(0) == localValueExtent:
		return variable.LocalValue, 0
	case s.dims() == 0 || s.has(tagValue):
		return variable.GlobalValue, 0
	}
	for axis := range s.dims() {
		switch {
		case s.shape(axis) == joinedExtent:
			return variable.JoinedArray, axis
		case s.shape(axis) != 0 || s.start(axis) != 0:
			kind = variable.GlobalArray
		case s.count(axis) != 0 && kind == 0:
			kind = variable.LocalArray
		}
	}
	return kind, 0
}

func (d *decoder) block(location int) error {
	v := d.into
	kind, axis := d.set.kind()
	if d.columnMajor && kind == variable.JoinedArray {
		axis = d.set.dims() - 1 - axis
	}
	switch {
	case len(v.Blocks) == 0, v.Kind == 0 && !kind.IsValue() && kind != variable.JoinedArray:
		v.Kind, v.JoinedAxis = kind, axis
	case kind == 0 && (v.Kind == variable.GlobalArray || v.Kind == variable.LocalArray):
	case kind != v.Kind || axis != v.JoinedAxis:
		return errs.Damaged("it is not of the same kind as the blocks before it")
	}
	if kind.IsValue() {
		return d.value()
	}
	block := bpformat.Block{Location: location, Writer: min(d.set.file, max(d.writers-1, 0))}
	if n := len(v.Blocks); n > 0 {
		block.Writer = max(block.Writer, v.Blocks[n-1].Writer)
	}
	if err := d.place(&block.Box); err != nil {
		return err
	}
	if err := d.measure(&block); err != nil {
		return err
	}
	v.Blocks = append(v.Blocks, block)
	return nil
}

func (d *decoder) value() error {
	v := d.into
	if !d.set.has(tagValue) {
		return errs.Damaged("it has no value")
	}
	block := bpformat.Block{Writer: len(v.Blocks), Location: -1, Value: d.set.value}
	if v.Type == variable.String {
		block.Value = block.Value[2:]
	}
	if v.Kind == variable.LocalValue {
		axes := d.take(2)
		axes[0], axes[1] = block.Writer, 1
		block.Box = selection.Box{Start: axes[:1:1], Count: axes[1:]}
	}
	v.Blocks = append(v.Blocks, block)
	return nil
}

// place fills in a block's box, and the variable's shape.
func (d *decoder) place(box *selection.Box) error {
	v, s, dims := d.into, &d.set, d.set.dims()
	if dims > selection.MaxDims || v.Shape != nil && dims != len(v.Shape) || v.Type == variable.String {
		return errs.Damaged("it is an array of %v with %d axes, which does not fit the variable", v.Type, dims)
	}
	axes := d.take(2 * dims)
	if box.Start, box.Count = axes[:dims:dims], axes[dims:]; v.Shape == nil {
		v.Shape = d.take(dims)
	}
	signs := 0
	for stored := range dims {
		axis := stored
		if d.columnMajor {
			axis = dims - 1 - stored
		}
		start, count, extent := s.start(stored), s.count(stored), s.shape(stored)
		if v.Kind == variable.JoinedArray && axis == v.JoinedAxis {
			start, extent = v.Shape[axis], v.Shape[axis]+count
		}
		box.Start[axis], box.Count[axis], v.Shape[axis] = start, count, extent
		signs |= start | count | (start + count) | extent
	}
	if signs < 0 {
		return errs.Damaged("it has start %v and count %v in shape %v", box.Start, box.Count, v.Shape)
	}
	return nil
}

// measure fills in a block's size and statistics.
func (d *decoder) measure(block *bpformat.Block) error {
	s, typ := &d.set, d.into.Type
	cells, ok := selection.Size(block.Box.Count...)
	switch {
	case !ok || cells > maxPosition/typ.Size():
		return errs.Damaged("it has the count %v, which is too large", block.Box.Count)
	case !s.has(tagPayload) || !s.has(tagFile) || s.position < 0 || s.position > maxPosition || s.storedSize < 0 || s.storedSize > maxPosition:
		return errs.Damaged("it has no place in a data file")
	case cells == 0:
		return nil
	}
	if block.Size, block.Operator = cells*typ.Size(), s.has(tagOperator); block.Operator {
		if block.Size, d.operator = s.storedSize, true; d.oldFrames {
			block.Size += bloscHeadSize
		}
	}
	if block.Stats = s.bounds; s.min != nil && s.max != nil {
		block.Stats = slices.Concat(s.min, s.max)
	}
	return nil
}

func (d *decoder) finish() {
	v := d.into
	switch v.Kind {
	case variable.LocalArray:
		v.Shape = nil
	case variable.LocalValue:
		v.Shape = []int{len(v.Blocks)}
	}
	for i := 0; d.operator && i < len(v.Blocks); i++ {
		// As in BP5, the empty blocks go with the rest.
		v.Blocks[i].Operator = v.Blocks[i].Operator || v.Blocks[i].Size == 0
	}
}

// Payload is where the bytes of an array's block are: first Head, and the rest in a data file.
type Payload struct {
	Head           []byte
	File, Position int
}

// bloscHeadSize is what ADIOS2 2.8 put in front of a Blosc block: the operator's
// code 0, version 1, two zeros, u64 raw size, and three bytes for Blosc's version.
const bloscHeadSize = 15

// Payload finds a block that Variable has given.
func (s *Step) Payload(block *bpformat.Block) (Payload, error) {
	var stored set
	sets, typ := cursor{bytes: s.metadata, at: block.Location >> 8}, types[byte(block.Location)]
	err := stored.read(&sets, typ, false)
	p := Payload{File: stored.file, Position: stored.position}
	switch {
	case err != nil || !s.oldFrames || !block.Operator || block.Size == 0:
		return p, err
	case string(stored.operator) != "blosc":
		return p, errs.Unsupported("the data went through the operator %q of an ADIOS2 older than 2.8; of those, paso reads only Blosc", stored.operator)
	}
	p.Head = append(binary.LittleEndian.AppendUint64([]byte{0, 1, 0, 0}, uint64(block.Box.Size()*typ.Size())), 1, 0, 0)
	return p, nil
}
