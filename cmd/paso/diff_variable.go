package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// slabBytes is how much of an array diff holds at a time.
const slabBytes = 4 << 20

// A comparison is that of one variable in one step.
type comparison struct {
	*differ
	info     *variable.Info
	inA, inB *engine.Array
	isValue  bool // on either side

	// In a local array, these say which block is being compared.
	id    *int
	block engine.Selector
}

func (d *differ) compareVariable(ctx context.Context, a, b *variable.Info) error {
	c := comparison{differ: d, info: a, isValue: a.Kind.IsValue() || b.Kind.IsValue()}
	if typeA, typeB := describeType(a), describeType(b); typeA != typeB && !readsAsArray(a, b) && !readsAsArray(b, a) {
		c.note("type", "").between(typeA, typeB)
		return nil
	}
	var errA, errB error
	c.inA, errA = d.a.inquire(ctx, a.Name)
	c.inB, errB = d.b.inquire(ctx, b.Name)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	if a.Kind == variable.LocalArray {
		return c.compareBlocks(ctx)
	}
	return c.compareArray(ctx, a.Shape, b.Shape)
}

// readsAsArray reports whether a local value shows to readers as the array does, which a copy may have made of it.
func readsAsArray(value, array *variable.Info) bool {
	return value.Kind == variable.LocalValue && array.Kind == variable.GlobalArray && value.Type == array.Type
}

// describeType returns the same text for variables whose cells can be compared.
func describeType(info *variable.Info) string {
	kind := info.Kind
	element := info.Type.String()
	if kind == variable.JoinedArray { // which is only another way to place blocks
		kind = variable.GlobalArray
	}
	if kind.IsValue() && info.Type == variable.Char { // BP5 does not keep them apart
		element = variable.Int8.String()
	}
	if info.Layout != nil {
		element += fmt.Sprintf(" %v in %d bytes", info.Layout.Fields, info.Layout.Size)
	}
	return fmt.Sprintf("%v of %s", kind, element)
}

func (c *comparison) note(what, only string) *difference {
	return c.report.note(topic{What: what, Name: c.info.Name, Only: only}, c.a.step)
}

func (c *comparison) compareBlocks(ctx context.Context) error {
	a, errA := c.inA.Blocks(ctx, engine.AtStep(c.a.step))
	b, errB := c.inB.Blocks(ctx, engine.AtStep(c.b.step))
	err := cmp.Or(errA, errB)
	if err == nil && len(a) != len(b) {
		c.note("blocks", "").between(strconv.Itoa(len(a)), strconv.Itoa(len(b)))
	}
	for id := 0; err == nil && id < min(len(a), len(b)) && !c.settled(); id++ {
		c.id = new(id)
		c.block = engine.BlockID(id)
		err = c.compareArray(ctx, a[id].Box.Count, b[id].Box.Count)
	}
	return err
}

// compareArray compares the cells that both sides have, and counts those that only one has.
func (c *comparison) compareArray(ctx context.Context, shape, shapeB []int) error {
	if !slices.Equal(shape, shapeB) {
		where := ""
		if c.id != nil {
			where = fmt.Sprintf(" in block %d", *c.id)
		}
		c.note("shape", "").between(fmt.Sprint(shape)+where, fmt.Sprint(shapeB)+where)
		return nil
	}
	chosen := c.choice
	if c.isValue || slices.Contains(shape, 0) {
		chosen.box = nil
	}
	cells, err := chosen.regionOf(c.info.Name, shape)
	if err != nil {
		return err
	}
	holesA, errA := c.inA.Unwritten(ctx, c.a.selectors(c.block, cells)...)
	holesB, errB := c.inB.Unwritten(ctx, c.b.selectors(c.block, cells)...)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	// Holes are dealt with as boxes, since a sparse array can have more cells than there is time to visit.
	all := selection.All(cells.AppendShape(nil)...)
	c.noteOneSided("A", cells, all.Subtract(slices.Concat(holesA, all.Subtract(holesB))))
	c.noteOneSided("B", cells, all.Subtract(slices.Concat(holesB, all.Subtract(holesA))))
	compare := c.compareNumbers
	if c.info.Type == variable.String {
		compare = c.compareStrings
	}
	for _, written := range all.Subtract(slices.Concat(holesA, holesB)) {
		for slab := range written.Slabs(slabBytes / max(c.info.ElementSize(), 1)) {
			if c.settled() {
				return nil
			}
			if err := compare(ctx, cells.Narrow(slab)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) noteOneSided(only string, cells selection.Region, boxes []selection.Box) {
	for _, box := range boxes {
		c.note("cells", only).add(box.Size(), &cellPair{Step: c.a.step, Block: c.id, Position: cells.Narrow(box).Box.Start}, nil)
	}
}

func (c *comparison) compareStrings(ctx context.Context, slab selection.Region) error {
	a, errA := c.inA.Values(ctx, c.a.r, c.a.selectors(c.block, slab)...)
	b, errB := c.inB.Values(ctx, c.b.r, c.b.selectors(c.block, slab)...)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	if found := findUnequal(a, b); found.count > 0 {
		first := c.cellAt(slab, found.first.cell)
		first.A.Value, first.B.Value = a[found.first.cell], b[found.first.cell]
		c.note("values", "").add(found.count, first, first)
	}
	return nil
}

func (c *comparison) compareNumbers(ctx context.Context, slab selection.Region) error {
	size := selection.All(slab.AppendShape(nil)...).Size() * c.info.ElementSize()
	if err := cmp.Or(c.a.read(ctx, c.inA, size, c.block, slab), c.b.read(ctx, c.inB, size, c.block, slab)); err != nil {
		return err
	}
	c.progress.Bytes += int64(size)
	c.draw(c.progress)
	if found := c.tolerance.compare(fieldsOf(c.info), c.info.ElementSize(), c.a.bytes, c.b.bytes); found.count > 0 {
		c.note("values", "").add(found.count, c.describe(slab, found.first), c.describe(slab, found.largest))
	}
	return nil
}

// cellAt says where the ith cell of a slab is.
func (c *comparison) cellAt(slab selection.Region, i int) *cellPair {
	position := make([]int, len(slab.Box.Count))
	for axis, n := range slices.Backward(slab.AppendShape(nil)) {
		position[axis] = slab.Position(axis, i%n)
		i /= n
	}
	return &cellPair{Step: c.a.step, Block: c.id, Position: position}
}

// describe returns a mismatch in the slab of numbers that was read last.
func (c *comparison) describe(slab selection.Region, m mismatch) *cellPair {
	cell := c.cellAt(slab, m.cell)
	t := m.field.Type
	cell.A.Value = variable.NewValue(t, c.a.bytes[m.offset:][:t.Size()])
	cell.B.Value = variable.NewValue(t, c.b.bytes[m.offset:][:t.Size()])
	cell.distance = m.distance
	cell.Distance = jsonValue{valueOf(variable.Float64, m.distance)}
	cell.Field = m.field.Name
	if m.field.Count > 1 {
		cell.Field += fmt.Sprintf("[%d]", (m.offset%c.info.ElementSize()-m.field.Offset)/t.Size())
	}
	return cell
}
