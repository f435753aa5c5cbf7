package format

import (
	"encoding/binary"
	"fmt"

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
//   - Char has statistics. So have the complex types, by modulus, unless ADIOS 1 wrote them.
//   - An array with no cells and a shape of zeros may be global or local. Its Kind is left at 0.
func (s *Step) Variable(name string, into bpformat.Destination) (found bool, err error) {
	first, found := s.names.first[name]
	if !found {
		return false, nil
	}
	info := into.Info
	info.Name = s.names.ofEntries[first]
	if info.Type, err = s.entries[first].elementType(); err != nil {
		return false, err
	}
	d := decoder{step: s, into: into, first: first}
	for i, more := first, true; more; i, more = s.names.later[i] {
		if err := d.addEntry(s.entries[i]); err != nil {
			return false, err
		}
	}
	switch info.Kind {
	case variable.LocalArray:
		info.Shape = nil
	case variable.LocalValue:
		info.Shape = into.NewShape(1)
		info.Shape[0] = into.Boxes.Len()
	}
	return true, nil
}

// decoder gathers the blocks of one variable.
type decoder struct {
	step  *Step
	into  bpformat.Destination
	first int32 // entry
	set   set   // of the block at hand
	// writer is that of the block before.
	writer int
	// usesOperator is valid once knowsOperator is set.
	usesOperator, knowsOperator bool
}

func (d *decoder) addEntry(e entry) error {
	if code := d.step.entries[d.first].code; e.code != code || e.code == typeStrings {
		return errs.Damaged("it has the types %d and %d", code, e.code)
	}
	for sets := e.sets(d.step.metadata); sets.more(); {
		number := d.into.Boxes.Len()
		location := sets.at<<8 | int(e.code)
		err := d.step.readBlock(&d.set, &sets, d.into.Info.Type)
		if err == nil {
			err = d.addBlock(location)
		}
		if err != nil {
			return fmt.Errorf("block %d: %w", number, err)
		}
	}
	return nil
}

// readBlock decodes the next set of a variable, and leaves it as ADIOS2 would have written it.
func (s *Step) readBlock(block *set, sets *cursor, typ variable.Type) error {
	if err := block.read(sets, typ, oneElement); err != nil {
		return err
	}
	if s.release.isADIOS1() {
		block.undoTransform()
	}
	if s.namesTime {
		block.dropTimeAxis(s.columnMajor)
	}
	if s.dataInside {
		block.file = 0
	}
	return nil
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

func (d *decoder) addBlock(location int) error {
	info := d.into.Info
	kind, axis := d.set.kind()
	if d.step.columnMajor && kind == variable.JoinedArray {
		axis = d.set.dims() - 1 - axis
	}
	switch {
	case d.into.Boxes.Len() == 0, info.Kind == 0 && !kind.IsValue() && kind != variable.JoinedArray:
		info.Kind = kind
		info.JoinedAxis = axis
	case kind == 0 && (info.Kind == variable.GlobalArray || info.Kind == variable.LocalArray):
	case kind != info.Kind || axis != info.JoinedAxis:
		return errs.Damaged("it is not of the same kind as the blocks before it")
	}
	if kind.IsValue() {
		return d.addValue()
	}
	box, err := d.addBox()
	if err != nil {
		return err
	}
	return d.addPlace(location, box.Count)
}

func (d *decoder) addValue() error {
	if !d.set.has(tagValue) {
		return errs.Damaged("it has no value")
	}
	value := d.set.value
	if d.into.Info.Type == variable.String {
		value = value[2:] // without its length
	}
	d.into.AddValue(d.into.Boxes.Len(), value)
	return nil
}

// addBox also brings the variable's shape up to date.
func (d *decoder) addBox() (selection.Box, error) {
	info := d.into.Info
	axes := d.set.dims()
	if axes > selection.MaxDims || info.Shape != nil && axes != len(info.Shape) || info.Type == variable.String {
		return selection.Box{}, errs.Damaged("it is an array of %v with %d axes, which does not fit the variable", info.Type, axes)
	}
	if info.Shape == nil {
		info.Shape = d.into.NewShape(axes)
		clear(info.Shape)
	}
	box := d.into.Boxes.Add(axes)
	signs := 0
	for stored := range axes {
		axis := stored
		if d.step.columnMajor {
			axis = axes - 1 - stored
		}
		start := d.set.start(stored)
		count := d.set.count(stored)
		length := d.set.shape(stored)
		if info.Kind == variable.JoinedArray && axis == info.JoinedAxis {
			start = info.Shape[axis]
			length = start + count
		}
		box.Start[axis] = start
		box.Count[axis] = count
		info.Shape[axis] = length
		signs |= start | count | (start + count) | length
	}
	if signs < 0 {
		return box, errs.Damaged("it has start %v and count %v in shape %v", box.Start, box.Count, info.Shape)
	}
	return box, nil
}

func (d *decoder) addPlace(location int, count []int) error {
	s := &d.set
	elementSize := d.into.Info.Type.Size()
	cells, ok := selection.Size(count...)
	switch {
	case !ok || cells > maxPosition/elementSize:
		return errs.Damaged("it has the count %v, which is too large", count)
	case !s.has(tagPayload) || !s.has(tagFile) || s.position < 0 || s.position > maxPosition || s.storedSize < 0 || s.storedSize > maxPosition:
		return errs.Damaged("it has no place in a data file")
	}
	d.writer = max(d.writer, min(s.file, d.step.writers-1))
	place := bpformat.Place{Location: location, Size: cells * elementSize, Writer: d.writer}
	if cells == 0 {
		place.Operator = d.anyBlockHasOperator() // as in BP5, the empty blocks go with the rest
		d.into.AddPlace(place, nil)
		return nil
	}
	if s.has(tagOperator) {
		place.Operator = true
		place.Size = s.storedSize
		if d.step.release.oldFrames() {
			place.Size += bloscHeadSize
		}
	}
	if d.step.dataInside && s.position+place.Size > d.step.dataEnd {
		return errs.Damaged("it needs %d bytes from byte %d on, and the data end at byte %d", place.Size, s.position, d.step.dataEnd)
	}
	statistics := s.statistics()
	if len(statistics) != 0 && len(statistics) != 2*elementSize { // an operator's item may name another type
		return errs.Damaged("it has %d bytes for a min and max of %v", len(statistics), d.into.Info.Type)
	}
	d.into.AddPlace(place, statistics)
	return nil
}

// anyBlockHasOperator looks at the blocks that have cells, also those to come.
func (d *decoder) anyBlockHasOperator() bool {
	for i, more := d.first, true; more && !d.knowsOperator; i, more = d.step.names.later[i] {
		var block set
		sets := d.step.entries[i].sets(d.step.metadata)
		for sets.more() && d.step.readBlock(&block, &sets, d.into.Info.Type) == nil { // addEntry reports a failure
			d.usesOperator = d.usesOperator || block.has(tagOperator) && block.cells() > 0
		}
	}
	d.knowsOperator = true
	return d.usesOperator
}

// Payload is where the bytes of an array's block are: first Head, and the rest in a data file.
type Payload struct {
	Head           []byte
	File, Position int
}

// bloscHeadSize is what ADIOS2 2.8 put in front of a Blosc block: the operator's
// code 0, version 1, two zeros, u64 raw size, and three bytes for Blosc's version.
const bloscHeadSize = 15

// Payload finds the block to which Variable has given a Location.
func (s *Step) Payload(location int) (Payload, error) {
	var block set
	typ := types[byte(location)]
	err := s.readBlock(&block, &cursor{bytes: s.metadata, at: location >> 8}, typ)
	p := Payload{File: block.file, Position: block.position}
	switch {
	case err != nil || !block.has(tagOperator) || block.cells() == 0:
		return p, err
	case s.release.isADIOS1():
		return p, errs.Unsupported("the data went through the transform %q of ADIOS 1, which neither paso nor ADIOS2 undoes", block.operator)
	case !s.release.oldFrames():
		return p, nil
	case string(block.operator) != "blosc":
		return p, errs.Unsupported("the data went through the operator %q of an ADIOS2 older than 2.8; of those, paso reads only Blosc", block.operator)
	}
	p.Head = binary.LittleEndian.AppendUint64([]byte{0, 1, 0, 0}, uint64(block.cells()*typ.Size()))
	p.Head = append(p.Head, 1, 0, 0)
	return p, nil
}
