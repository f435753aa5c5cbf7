package bpformat

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Block is one stored block. Its axes are in row-major order, whatever the
// order of the dataset.
type Block struct {
	// Box is the block's place. In a global array it is as stored, and may
	// reach outside the shape. In a joined array it follows the block before.
	// In a local array it starts at the origin. A local value has the one cell
	// at Writer, and a global value has no axes.
	Box selection.Box
	// Writer is the rank that wrote the block.
	Writer int
	// Part is the stored step that has the block, where several are shown as one.
	Part int
	// Location is the offset in the writer's data stream for this step. It is
	// -1 for a value, and for a derived array that has no data.
	Location int
	// Size is the number of bytes stored: the cells times the element size,
	// unless Operator is set. It is 0 for a value.
	Size int
	// Operator says that the stored bytes are the output of an operator.
	Operator bool
	// Stats holds the least element of an array's block and then the greatest.
	// It is nil if they were not stored, or are known to be wrong: for an empty
	// block, a type with no order, and ADIOS2's char.
	Stats []byte
	// Value holds a value's bytes, or its text.
	Value []byte
}

// Variable is one variable in one step.
//
// A local value's Shape is the number of writers, and a joined array's is that
// of all its blocks stacked. If the writers of a global array disagree on its
// Shape, the first counts. Layout is shared and must not be changed.
type Variable struct {
	variable.Info
	// Blocks is ordered by writer, and then as they were put.
	Blocks []Block

	axes  []int // the memory of Shape and of every Box
	field int   // where in a record the last variable was
}

// take returns n zeros. Slices taken earlier stay valid if the memory moves.
func (v *Variable) take(n int) []int {
	if n > cap(v.axes)-len(v.axes) {
		v.axes = make([]int, 0, max(2*cap(v.axes)+n, 8))
	}
	start := len(v.axes)
	v.axes = v.axes[:start+n]
	taken := v.axes[start : start+n : start+n]
	clear(taken)
	return taken
}

// Variable decodes a variable, and reports whether it was written in this step.
//
// It reuses the memory of into, so the Shape, Blocks and boxes of an earlier
// call are overwritten. Stats and Value alias the records. Unless the variable
// is found and sound, into is left with no blocks.
//
// The data of a block that has any lies within its writer's DataSize.
func (r *Records) Variable(name string, into *Variable) (found bool, err error) {
	into.Info, into.Blocks, into.axes = variable.Info{}, into.Blocks[:0], into.axes[:0]
	d := variableDecoder{Records: r, into: into}
	for writer := range r.writers {
		field := r.writers[writer].find(name, &into.field)
		if field == nil {
			continue
		}
		if err := d.decode(writer, field); err != nil {
			into.Blocks = into.Blocks[:0]
			return false, fmt.Errorf("variable %q of writer %d: %w", field.name, writer, err)
		}
	}
	return d.first != nil, nil
}

// variableDecoder gathers one variable from the records of its writers.
type variableDecoder struct {
	*Records
	into *Variable
	// The first writer that has the variable defines it.
	first       *variableField
	firstWriter int
	dims        int
}

func (d *variableDecoder) decode(writer int, field *variableField) error {
	isFirst := d.first == nil
	if isFirst {
		if err := d.define(writer, field); err != nil {
			return err
		}
	} else if field.fieldName != d.first.fieldName {
		return errs.Damaged("it is %s, but writer %d has %s", field.summary(), d.firstWriter, d.first.summary())
	}
	if field.array == nil {
		return d.value(writer, field)
	}
	var a storedArray
	if err := a.open(d.writers[writer].body, field); err != nil {
		return err
	}
	if isFirst {
		d.dims = a.dims
	} else if a.dims != d.dims {
		return errs.Damaged("it has %d axes, but writer %d has %d", a.dims, d.firstWriter, d.dims)
	}
	if err := d.shape(&a, isFirst); err != nil {
		return err
	}
	return d.blocks(writer, &a)
}

func (n fieldName) summary() string {
	if n.typ == variable.Struct {
		return fmt.Sprintf("a %v of struct %v", n.kind, n.element)
	}
	return fmt.Sprintf("a %v of %v", n.kind, n.typ)
}

func (d *variableDecoder) define(writer int, field *variableField) error {
	d.first, d.firstWriter = field, writer
	v := d.into
	v.Name, v.Type, v.Kind = field.name, field.typ, field.kind
	if v.Kind == variable.LocalValue {
		v.Shape = v.take(1)
		v.Shape[0] = len(d.writers)
	}
	if v.Type != variable.Struct {
		return nil
	}
	format, err := d.formats.usable(field.element)
	if err != nil {
		return err
	}
	if v.Layout, err = format.element(); err == nil && v.Layout.Size != field.size {
		return errs.Damaged("its elements have %d bytes, but their struct has %d", field.size, v.Layout.Size)
	}
	return err
}

func (d *variableDecoder) value(writer int, field *variableField) error {
	body, end := d.writers[writer].body, field.offset+field.size
	block := Block{Writer: writer, Location: noLocation, Value: body[field.offset:end:end]}
	if field.typ == variable.String {
		var ok bool
		if block.Value, ok = body.Text(ffs.Word(body, field.offset)); !ok {
			return errs.Damaged("its text does not end inside the record")
		}
	}
	if field.kind == variable.LocalValue {
		axes := d.into.take(2)
		axes[0], axes[1] = writer, 1
		block.Box = selection.Box{Start: axes[:1:1], Count: axes[1:]}
	}
	d.into.Blocks = append(d.into.Blocks, block)
	return nil
}

// storedArray is one writer's lists for an array. Each has its full length, or
// is nil if the array has no such list.
type storedArray struct {
	dims, blocks                                   int
	shape, counts, starts, locations, sizes, stats []byte
}

func (a *storedArray) open(body ffs.Body, field *variableField) error {
	s, at := body[field.offset:], field.array.at
	dims, blocks, entries := ffs.Word(s, at[arrayDims]), ffs.Word(s, at[arrayBlocks]), ffs.Word(s, at[arrayEntries])
	if dims == 0 || dims > selection.MaxDims {
		return errs.Damaged("it has %d axes, and an array has 1 to %d", dims, selection.MaxDims)
	}
	if blocks > uint64(len(body)) || entries != dims*blocks {
		return errs.Damaged("%d blocks of %d axes cannot have %d extents in a record of %d bytes", blocks, dims, entries, len(body))
	}
	a.dims, a.blocks = int(dims), int(blocks)
	sound := true
	list := func(offset int, count uint64, size int) []byte {
		b, ok := body.Array(ffs.Word(s, offset), count, size)
		sound = sound && ok
		return b
	}
	a.counts, a.locations = list(at[arrayCounts], entries, 8), list(at[arrayLocations], blocks, 8)
	if field.kind != variable.LocalArray {
		a.shape = list(at[arrayShape], dims, 8)
	}
	if field.kind == variable.GlobalArray {
		a.starts = list(at[arrayStarts], entries, 8)
	}
	if field.array.operator {
		a.sizes = list(at[arraySizes], blocks, 8)
	}
	if field.array.statsOf != 0 && ffs.Word(s, field.array.statsAt) != 0 {
		a.stats = list(field.array.statsAt, blocks, 2*field.size)
	}
	if !sound {
		return errs.Damaged("a list for its %d blocks is missing or lies outside the record", blocks)
	}
	return nil
}

// readAxes fills dst in row-major order. Numbers from 2^63 up come out negative.
func (r *Records) readAxes(dst []int, stored []byte) {
	for i := range dst {
		dst[i] = int(ffs.Word(stored, 8*i))
	}
	if r.columnMajor {
		slices.Reverse(dst)
	}
}

// shape takes the first writer's shape, and checks each one's joined axis.
func (d *variableDecoder) shape(a *storedArray, isFirst bool) error {
	v := d.into
	if a.shape == nil || !isFirst && v.Kind != variable.JoinedArray {
		return nil
	}
	shape := v.take(a.dims)
	d.readAxes(shape, a.shape)
	if v.Kind == variable.JoinedArray {
		axis := slices.Index(shape, joinedExtent)
		switch {
		case axis < 0:
			return errs.Damaged("it is a joined array with no joined axis")
		case !isFirst && axis != v.JoinedAxis:
			return errs.Damaged("it is joined along axis %d, but writer %d has axis %d", axis, d.firstWriter, v.JoinedAxis)
		}
		v.JoinedAxis, shape[axis] = axis, 0
	}
	if slices.Min(shape) < 0 {
		return errs.Damaged("its shape is %v", shape)
	}
	if isFirst {
		v.Shape = shape
	}
	return nil
}

func (d *variableDecoder) blocks(writer int, a *storedArray) error {
	v, dims, before := d.into, a.dims, len(d.into.Blocks)
	axes := v.take(2 * dims * a.blocks)
	v.Blocks = slices.Grow(v.Blocks, a.blocks)[:before+a.blocks]
	for i := range a.blocks {
		block := &v.Blocks[before+i]
		*block = Block{Writer: writer}
		block.Box.Start, block.Box.Count, axes = axes[:dims:dims], axes[dims:2*dims:2*dims], axes[2*dims:]
		if err := d.place(block.Box, a, i); err != nil {
			return err
		}
		if err := d.locate(block, a, i); err != nil {
			return err
		}
	}
	return nil
}

// place fills the box of a writer's block i.
func (d *variableDecoder) place(box selection.Box, a *storedArray, i int) error {
	d.readAxes(box.Count, a.counts[8*i*a.dims:])
	if v := d.into; v.Kind == variable.JoinedArray {
		box.Start[v.JoinedAxis] = v.Shape[v.JoinedAxis]
		v.Shape[v.JoinedAxis] += box.Count[v.JoinedAxis]
	} else if a.starts != nil {
		d.readAxes(box.Start, a.starts[8*i*a.dims:])
	}
	if !endsInRange(box.Start, box.Count) {
		return errs.Damaged("block %d has start %v and count %v", i, box.Start, box.Count)
	}
	return nil
}

// endsInRange reports whether no start, count or sum of the two is negative.
func endsInRange(start, count []int) bool {
	signs := 0
	for axis, n := range count {
		signs |= start[axis] | n | (start[axis] + n)
	}
	return signs >= 0
}

// storedSize returns the bytes that a block's elements take, if an int holds that.
func storedSize(count []int, elementSize int) (int, bool) {
	cells, ok := selection.Size(count...)
	overflow, size := bits.Mul64(uint64(cells), uint64(elementSize))
	return int(size), ok && overflow == 0 && size <= math.MaxInt
}

// locate fills in where a writer's block i is stored, and its statistics.
func (d *variableDecoder) locate(block *Block, a *storedArray, i int) error {
	size, ok := storedSize(block.Box.Count, d.first.size)
	if !ok {
		return errs.Damaged("block %d has the count %v, which is too large", i, block.Box.Count)
	}
	if pair := 2 * d.first.size; a.stats != nil && size > 0 {
		block.Stats = a.stats[i*pair:][:pair:pair]
	}
	if block.Operator = a.sizes != nil; block.Operator {
		size = int(ffs.Word(a.sizes, 8*i))
	}
	block.Location, block.Size = int(ffs.Word(a.locations, 8*i)), size
	dataSize := d.writers[block.Writer].dataSize
	if size < 0 || block.Location < noLocation || block.Location >= 0 && size > 0 && size > dataSize-block.Location {
		return errs.Damaged("block %d needs %d bytes at %d, but the data has %d", i, uint64(size), uint64(block.Location), dataSize)
	}
	return nil
}
