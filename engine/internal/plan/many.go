package plan

import (
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// manyJobs is how many pay for a manyBlocks.
const manyJobs = 16

// manyBlocks is a request whose copies are worked out when their blocks are read.
type manyBlocks struct {
	*Request
	// Most blocks have the same extents and are wholly selected. Their copies differ only in where
	// they go, which saves half of the work. usualCount is nil if the request has a stride.
	usualCount  []int
	usualCopy   strided.Copy
	targetSteps [selection.MaxDims]int
}

func newManyBlocks(r *Request, someBlock int) *manyBlocks {
	m := &manyBlocks{Request: r.clone()}
	if r.Region.Stride == nil {
		m.usualCount = r.Variable.Boxes.At(someBlock).Count[:len(r.Count)]
		part := selection.All(m.usualCount...)
		m.usualCopy = r.layOut(part, selection.Box{Start: r.Region.Box.Start, Count: m.usualCount}, r.storedSize(), nil)
		r.placeInTarget(part, r.storedSize(), &m.targetSteps)
	}
	return m
}

// copyBuffer is memory for the copy of one job at a time.
type copyBuffer struct {
	part partBuffer
	axes []strided.Axis
	copy strided.Copy
}

func (m *manyBlocks) copyOf(block int, b *copyBuffer) *strided.Copy {
	box := m.Variable.Boxes.At(block)
	if offset, isUsual := m.offsetOf(box); isUsual {
		b.copy = m.usualCopy
		b.copy.Dst += offset
		return &b.copy
	}
	part, _ := b.part.of(m.Request, block)
	b.copy = m.layOut(part, box, m.storedSize(), b.axes[:0])
	b.axes = b.copy.Axes
	return &b.copy
}

// offsetOf returns how far from the start of the result a usual block goes.
func (m *manyBlocks) offsetOf(block selection.Box) (offset int, isUsual bool) {
	for axis, count := range m.usualCount {
		start := block.Start[axis] - m.Region.Box.Start[axis]
		if block.Count[axis] != count || start < 0 || start > m.Count[axis]-count {
			return 0, false
		}
		offset += start * m.targetSteps[axis]
	}
	return offset, m.usualCount != nil
}
