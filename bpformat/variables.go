package bpformat

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Variable decodes a variable, and reports whether it was written in this step.
//
// If the writers of a global array disagree on its Shape, the first counts.
// The data of a block that has any lies within its writer's DataSize.
func (r *Records) Variable(name string, into Destination) (found bool, err error) {
	var d variableDecoder // a literal would be built elsewhere and copied
	d.records = r
	d.into.Info = into.Info // field by field, it stays in registers
	d.into.Boxes = into.Boxes
	d.into.Collector = into.Collector
	var layout *recordLayout
	var last int
	for writer := range r.writers {
		record := &r.writers[writer]
		if record.layout != layout { // writers mostly share one
			layout = record.layout
			last = layout.lastField(name, into.Hint)
		}
		field := record.writtenField(last)
		if field == nil {
			continue
		}
		if err := d.decode(writer, field); err != nil {
			return false, fmt.Errorf("variable %q of writer %d: %w", field.name, writer, err)
		}
	}
	return d.first != nil, nil
}

// variableDecoder gathers one variable from the records of its writers.
type variableDecoder struct {
	records *Records
	into    Destination
	// The first writer that has the variable defines it.
	first       *variableField
	firstWriter int
	axes        int
}

func (d *variableDecoder) decode(writer int, field *variableField) error {
	switch {
	case d.first == nil:
		if err := d.define(writer, field); err != nil {
			return err
		}
	case field != d.first && field.fieldName != d.first.fieldName:
		return errs.Damaged("it is %s, but writer %d has %s", field.summary(), d.firstWriter, d.first.summary())
	}
	if field.array == nil {
		return d.addValue(writer, field)
	}
	return d.addArray(writer, field)
}

func (n fieldName) summary() string {
	if n.typ == variable.Struct {
		return fmt.Sprintf("a %v of struct %v", n.kind, n.element)
	}
	return fmt.Sprintf("a %v of %v", n.kind, n.typ)
}

func (d *variableDecoder) define(writer int, field *variableField) error {
	d.first = field
	d.firstWriter = writer
	info := d.into.Info
	info.Name = field.name
	info.Type = field.typ
	info.Kind = field.kind
	if info.Kind == variable.LocalValue {
		info.Shape = d.into.NewShape(1)
		info.Shape[0] = len(d.records.writers)
	}
	if info.Type != variable.Struct {
		return nil
	}
	format, err := d.records.formats.usable(field.element)
	if err != nil {
		return err
	}
	info.Layout, err = format.element()
	if err == nil && info.Layout.Size != field.size {
		return errs.Damaged("its elements have %d bytes, but their struct has %d", field.size, info.Layout.Size)
	}
	return err
}

func (d *variableDecoder) addValue(writer int, field *variableField) error {
	body := d.records.writers[writer].body
	if field.typ != variable.String {
		d.into.AddValue(writer, body[field.offset:][:field.size])
		return nil
	}
	text, ok := body.Text(ffs.Word(body, field.offset))
	if !ok {
		return errs.Damaged("its text does not end inside the record")
	}
	d.into.AddValue(writer, text)
	return nil
}

func (d *variableDecoder) addArray(writer int, field *variableField) error {
	var lists arrayLists
	if err := lists.open(d.records.writers[writer].body, field); err != nil {
		return err
	}
	if err := d.readShape(writer, &lists); err != nil {
		return err
	}
	if len(d.records.writers) == 1 && lists.blocks > 1 {
		d.into.ShareStats(lists.stats)
	}
	// Each later writer probably has a block too.
	if expected := lists.blocks + len(d.records.writers) - writer - 1; expected > 1 {
		d.into.Grow(expected, d.axes, len(lists.stats)/max(lists.blocks, 1))
	}
	for i := 0; i < lists.blocks; {
		count, err := d.addRun(writer, &lists, i)
		if err != nil {
			return err
		}
		i += count
	}
	return nil
}

// addRun adds a writer's block i and those like it that follow, and returns their number.
func (d *variableDecoder) addRun(writer int, lists *arrayLists, i int) (int, error) {
	box := d.into.Boxes.Add(d.axes)
	if err := d.readBox(box, lists, i); err != nil {
		return 0, err
	}
	place, pair, err := d.placeOf(writer, box.Count, lists, i)
	if err != nil {
		return 0, err
	}
	count, step := lists.run(i, d.records.writers[writer].dataSize-place.Size)
	var stats []byte
	if pair > 0 {
		stats = lists.stats[i*pair:][:count*pair]
	}
	if count == 1 {
		d.into.AddPlace(place, stats)
		return 1, nil
	}
	for later := i + 1; later < i+count; later++ {
		if err := d.readBox(d.into.Boxes.Add(d.axes), lists, later); err != nil {
			return 0, err
		}
	}
	d.into.AddRun(place, step, count, stats)
	return count, nil
}

// arrayLists is one writer's lists for an array. Each has its full length, or
// is nil if the array has no such list.
type arrayLists struct {
	axes, blocks                                   int
	shape, counts, starts, locations, sizes, stats []byte
}

func (a *arrayLists) open(body ffs.Body, field *variableField) error {
	members := body[field.offset:]
	at := field.array.at
	axes := ffs.Word(members, at[arrayDims])
	blocks := ffs.Word(members, at[arrayBlocks])
	entries := ffs.Word(members, at[arrayEntries])
	if axes == 0 || axes > selection.MaxDims {
		return errs.Damaged("it has %d axes, and an array has 1 to %d", axes, selection.MaxDims)
	}
	if blocks > uint64(len(body)) || entries != axes*blocks {
		return errs.Damaged("%d blocks of %d axes cannot have %d extents in a record of %d bytes", blocks, axes, entries, len(body))
	}
	a.axes = int(axes)
	a.blocks = int(blocks)
	sound := true
	list := func(offset int, count uint64, size int) []byte {
		b, ok := body.Array(ffs.Word(members, offset), count, size)
		sound = sound && ok
		return b
	}
	a.counts = list(at[arrayCounts], entries, 8)
	a.locations = list(at[arrayLocations], blocks, 8)
	if field.kind != variable.LocalArray {
		a.shape = list(at[arrayShape], axes, 8)
	}
	if field.kind == variable.GlobalArray {
		a.starts = list(at[arrayStarts], entries, 8)
	}
	if field.array.operator {
		a.sizes = list(at[arraySizes], blocks, 8)
	}
	if field.array.statsOf != 0 && ffs.Word(members, field.array.statsAt) != 0 {
		a.stats = list(field.array.statsAt, blocks, 2*field.size)
	}
	if !sound {
		return errs.Damaged("a list for its %d blocks is missing or lies outside the record", blocks)
	}
	return nil
}

// run returns how many blocks from i on have one count, and lie at even steps up to the
// last location. Most blocks do, and taking them together saves half of the decoding.
func (a *arrayLists) run(i, last int) (count, step int) {
	if i+1 == a.blocks || a.sizes != nil {
		return 1, 0
	}
	location := int(ffs.Word(a.locations, 8*i))
	step = int(ffs.Word(a.locations, 8*i+8)) - location
	size := 8 * a.axes
	count = 1
	for next := i + 1; next < a.blocks && location >= 0 && step > 0 && step <= last-location; next++ {
		location += step
		if int(ffs.Word(a.locations, 8*next)) != location || !bytes.Equal(a.counts[next*size:][:size], a.counts[i*size:][:size]) {
			break
		}
		count++
	}
	return count, step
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

// readShape takes the first writer's shape, and compares each later one's with it.
func (d *variableDecoder) readShape(writer int, lists *arrayLists) error {
	info := d.into.Info
	if writer != d.firstWriter {
		return d.compareShape(lists)
	}
	d.axes = lists.axes
	if lists.shape == nil {
		return nil
	}
	info.Shape = d.into.NewShape(d.axes)
	var err error
	info.JoinedAxis, err = d.decodeShape(info.Shape, lists)
	return err
}

func (d *variableDecoder) compareShape(lists *arrayLists) error {
	if lists.axes != d.axes {
		return errs.Damaged("it has %d axes, but writer %d has %d", lists.axes, d.firstWriter, d.axes)
	}
	if d.first.kind != variable.JoinedArray {
		return nil
	}
	var shape [selection.MaxDims]int
	axis, err := d.decodeShape(shape[:d.axes], lists)
	if err == nil && axis != d.into.Info.JoinedAxis {
		return errs.Damaged("it is joined along axis %d, but writer %d has axis %d", axis, d.firstWriter, d.into.Info.JoinedAxis)
	}
	return err
}

// decodeShape gives a joined axis the length 0.
func (d *variableDecoder) decodeShape(shape []int, lists *arrayLists) (joinedAxis int, err error) {
	d.records.readAxes(shape, lists.shape)
	if d.first.kind == variable.JoinedArray {
		joinedAxis = slices.Index(shape, joinedExtent)
		if joinedAxis < 0 {
			return 0, errs.Damaged("it is a joined array with no joined axis")
		}
		shape[joinedAxis] = 0
	}
	if slices.Min(shape) < 0 {
		return 0, errs.Damaged("its shape is %v", slices.Clone(shape)) // the copy keeps shape off the heap
	}
	return joinedAxis, nil
}

// readBox fills the box of a writer's block i.
func (d *variableDecoder) readBox(box selection.Box, lists *arrayLists, i int) error {
	d.records.readAxes(box.Count, lists.counts[8*i*lists.axes:])
	if lists.starts != nil {
		d.records.readAxes(box.Start, lists.starts[8*i*lists.axes:])
	} else {
		clear(box.Start)
	}
	if info := d.into.Info; info.Kind == variable.JoinedArray {
		box.Start[info.JoinedAxis] = info.Shape[info.JoinedAxis]
		info.Shape[info.JoinedAxis] += box.Count[info.JoinedAxis]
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

// placeOf returns where a writer's block i is stored, and how many bytes of statistics it has.
func (d *variableDecoder) placeOf(writer int, count []int, lists *arrayLists, i int) (_ Place, pair int, _ error) {
	size, ok := storedSize(count, d.first.size)
	if !ok {
		return Place{}, 0, errs.Damaged("block %d has the count %v, which is too large", i, count)
	}
	if lists.stats != nil && size > 0 {
		pair = 2 * d.first.size
	}
	hasOperator := lists.sizes != nil
	if hasOperator {
		size = int(ffs.Word(lists.sizes, 8*i))
	}
	location := int(ffs.Word(lists.locations, 8*i))
	dataSize := d.records.writers[writer].dataSize
	if size < 0 || location < NoLocation || location >= 0 && size > 0 && size > dataSize-location {
		return Place{}, 0, errs.Damaged("block %d needs %d bytes at %d, but the data has %d", i, uint64(size), uint64(location), dataSize)
	}
	return Place{Location: location, Size: size, Writer: writer, Operator: hasOperator}, pair, nil
}
