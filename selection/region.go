package selection

// Region is every Stride-th cell of a Box along each axis, starting with the
// first. Packed together, those cells make an array of their own: the result.
type Region struct {
	Box Box
	// Stride has a number of 1 or more for each axis. If it is nil, every cell is taken.
	Stride []int
}

// StrideOf returns the stride along one axis.
func (r *Region) StrideOf(axis int) int {
	if r.Stride == nil {
		return 1
	}
	return r.Stride[axis]
}

// takenBelow returns how many cells along an axis the region takes before a position.
func (r *Region) takenBelow(axis, position int) int {
	cells := min(position-r.Box.Start[axis], r.Box.Count[axis])
	if cells <= 0 || r.Stride == nil {
		return max(cells, 0)
	}
	return (cells-1)/r.Stride[axis] + 1
}

// AppendShape appends the shape of the result.
func (r *Region) AppendShape(shape []int) []int {
	for axis, count := range r.Box.Count {
		shape = append(shape, r.takenBelow(axis, r.Box.Start[axis]+count))
	}
	return shape
}

// Part fills in part with the cells of the result that lie in block, and reports
// whether there are any. Further axes of block are not looked at.
func (r *Region) Part(part, block Box) bool {
	hasCells := true
	for axis := range r.Box.Count {
		first := r.takenBelow(axis, block.Start[axis])
		end := r.takenBelow(axis, block.Start[axis]+block.Count[axis])
		part.Start[axis] = first
		part.Count[axis] = end - first
		hasCells = hasCells && end > first
	}
	return hasCells
}

// Position returns where the cell at an index of the result is, along one axis of the array.
func (r *Region) Position(axis, index int) int { return r.Box.Start[axis] + index*r.StrideOf(axis) }

// Narrow returns the region whose result is a part of this one's. The part must have cells.
func (r *Region) Narrow(part Box) Region {
	box := part.Clone()
	for axis, count := range part.Count {
		box.Start[axis] = r.Position(axis, part.Start[axis])
		box.Count[axis] = (count-1)*r.StrideOf(axis) + 1
	}
	return Region{Box: box, Stride: r.Stride}
}
