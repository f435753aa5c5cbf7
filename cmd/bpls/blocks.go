package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// decomposition prints a variable block by block.
func (t *textView) decomposition(ctx context.Context, e *entry) {
	// ADIOS2's bpls sizes the columns for the first shape. For a local array it takes
	// the first block, and from then on what it dumped last.
	extents := e.Shape
	for nth, step := range e.Steps {
		if t.isCutOff {
			return
		}
		blocks, err := e.blocks(ctx, step)
		if err != nil {
			t.complain(err)
			continue
		}
		label := nth
		if t.data.isOlder() {
			label = step
		}
		if !t.byStep {
			t.out.printf("%s       step %*d: ", t.margin, indexWidth(len(e.Steps)), label)
		}
		if e.Kind == variable.GlobalValue {
			t.instances(blocks)
			continue
		}
		if !t.byStep {
			t.out.printf("\n")
		}
		if extents == nil && len(blocks) > 0 {
			extents = blocks[0].Box.Count
		}
		if last := t.arrayBlocks(ctx, e, nth, blocks, extents); last != nil && e.Kind == variable.LocalArray {
			extents = last
		}
	}
}

// arrayBlocks prints the blocks of the variable's nth step, and returns the
// extents of the last box that it dumped.
func (t *textView) arrayBlocks(ctx context.Context, e *entry, nth int, blocks []variable.Block, extents []int) (last []int) {
	window, chosen := t.window.inStep(nth, len(e.Steps))
	for id, block := range blocks {
		line := append(t.out.AvailableBuffer(), t.margin...)
		line = appendPadded(append(line, "         block "...), id, indexWidth(len(blocks)))
		line = appendRanges(append(line, ": "...), e.Kind, block.Box, extents)
		if t.long {
			least, greatest := e.shownBounds(block.Min, block.Max)
			line = t.appendMinMax(line, least, greatest)
		}
		t.out.write(append(line, '\n'))
		if !t.dump || !chosen {
			continue
		}
		box, inside := window.clippedTo(block.Box.Count)
		if e.Kind != variable.LocalArray {
			t.sliceLine(box, block.Box.Count)
		}
		if inside {
			rows := t.newRows(e.Info, box)
			err := e.readBlock(ctx, e.Steps[nth], id, block, box, rows.put)
			rows.end()
			t.complain(err)
			last = box.Count
		}
		if t.isCutOff {
			break
		}
	}
	return last
}

// appendRanges gives a block's first and last index on each axis, in columns that fit extents.
func appendRanges(line []byte, kind variable.Kind, box selection.Box, extents []int) []byte {
	line = append(line, '[')
	for axis, count := range box.Count {
		width := 1
		start := box.Start[axis]
		if axis < len(extents) {
			width = indexWidth(extents[axis])
		}
		if axis > 0 {
			line = append(line, ", "...)
		}
		switch {
		case count == 0:
			line = fmt.Appendf(line, "%-*s", 2*width+1, "null")
		case kind == variable.LocalArray:
			line = appendPadded(append(line, "0:"...), count-1, width)
		default:
			line = append(appendPadded(line, start, width), ':')
			line = appendPadded(line, start+count-1, width)
		}
	}
	return append(line, ']')
}

// appendPadded is %*d for a number that is not negative. With fmt, a list of many blocks takes twice as long.
func appendPadded(line []byte, number, width int) []byte {
	for range width - indexWidth(number+1) {
		line = append(line, ' ')
	}
	return strconv.AppendInt(line, int64(number), 10)
}

// instances prints what each writer gave for a global value.
func (t *textView) instances(blocks []variable.Block) {
	switch {
	case t.byStep:
	case len(blocks) == 1:
		t.out.printf(" = %s\n", t.style.appendData(nil, blocks[0].Min))
	default:
		t.out.printf("%d instances available\n", len(blocks))
	}
	if !t.dump {
		return
	}
	for id, block := range blocks {
		columns := max(1, t.columns)
		if t.byStep && block.Min.Type() == variable.String {
			columns = 1
		}
		switch {
		case id%columns != 0:
		case !t.byStep:
			t.out.printf("%15s", "")
		case !t.noIndex:
			t.out.printf("    (%*d)    ", indexWidth(len(blocks)), id)
		}
		end := ' '
		if (id+1)%columns == 0 || id == len(blocks)-1 {
			end = '\n'
		}
		t.out.printf("%s%c", t.style.appendData(nil, block.Min), end)
	}
}
