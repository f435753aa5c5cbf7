package selection

import "slices"

// Subtract returns the cells of b that are in none of the others, as boxes
// that do not overlap. The others may overlap each other and reach outside b.
func (b Box) Subtract(others []Box) []Box {
	var list Boxes
	for _, other := range others {
		list.Append(other)
	}
	return list.Gaps(b)
}

// Gaps returns the cells of a box that are in none of the list, as boxes that do not overlap. Further
// axes of the list are not looked at. For the blocks of a decomposition, with or without overlaps, its time is about linear.
func (l *Boxes) Gaps(box Box) []Box {
	if box.Size() == 0 {
		return nil
	}
	numbers := make([]int32, l.Len())
	for i := range numbers {
		numbers[i] = int32(i)
	}
	finder := gapFinder{boxes: l}
	finder.search(box, numbers)
	return finder.gaps
}

// gapFinder halves a box at the faces of others, until the faces in a part make a grid that is coarse enough to paint.
type gapFinder struct {
	boxes *Boxes
	gaps  []Box
	// faces has, for each axis, where the boxes that touch a part begin or end in it, its own ends included.
	faces [MaxDims]faces
	grid  paintGrid
}

// search looks at the boxes of the given numbers, which it puts in another order.
func (f *gapFinder) search(part Box, numbers []int32) {
	touching := 0
	for i, number := range numbers {
		box := f.boxes.At(int(number))
		if part.liesIn(box) {
			return
		}
		if part.overlaps(box) {
			numbers[i], numbers[touching] = numbers[touching], number
			touching++
		}
	}
	numbers = numbers[:touching]
	if touching == 0 {
		f.gaps = append(f.gaps, part.Clone())
		return
	}
	cutAxis := 0
	for axis := range part.Count {
		f.faces[axis].collect(f.boxes, numbers, part, axis)
		if len(f.faces[axis].at) > len(f.faces[cutAxis].at) {
			cutAxis = axis
		}
	}
	if f.searchGrid(part, numbers) {
		return
	}
	cuts := f.faces[cutAxis].at
	low, high := part.Clone(), part.Clone()
	low.Count[cutAxis] = cuts[len(cuts)/2]
	high.Start[cutAxis] += low.Count[cutAxis]
	high.Count[cutAxis] -= low.Count[cutAxis]
	f.search(low, numbers)
	f.search(high, numbers)
}

// paintPerBox bounds the work that searchGrid spends, and so its memory.
const paintPerBox = 64

// searchGrid paints the boxes on the grid that their faces make, and takes the
// gaps from that. It reports false if the grid is too fine for that to pay.
func (f *gapFinder) searchGrid(part Box, numbers []int32) bool {
	axes := len(part.Count)
	budget := paintPerBox * len(numbers)
	g := &f.grid
	cells := 1
	for axis := axes - 1; axis >= 0; axis-- {
		g.steps[axis] = cells
		g.lengths[axis] = len(f.faces[axis].at) - 1
		cells *= g.lengths[axis]
		if cells > budget {
			return false
		}
	}
	g.axes = axes
	g.painted = append(g.painted[:0], make([]bool, cells)...)
	for _, number := range numbers {
		box := f.boxes.At(int(number))
		size := 1
		for axis := range axes {
			from, to := ends(box, part, axis)
			g.first[axis] = f.faces[axis].number(from)
			g.end[axis] = f.faces[axis].number(to)
			size *= g.end[axis] - g.first[axis]
		}
		budget -= size
		if budget < 0 {
			return false
		}
		g.paint(0, 0)
	}
	for cell, isPainted := range g.painted {
		if !isPainted {
			f.takeGap(part, cell)
		}
	}
	return true
}

// takeGap adds the gap that starts at a cell of the grid, and paints it.
func (f *gapFinder) takeGap(part Box, cell int) {
	g := &f.grid
	g.selectBlank(cell)
	g.paint(0, 0)
	gap := part.Clone()
	for axis := range g.axes {
		at := f.faces[axis].at
		gap.Start[axis] += at[g.first[axis]]
		gap.Count[axis] = at[g.end[axis]] - at[g.first[axis]]
	}
	f.gaps = append(f.gaps, gap)
}

// paintGrid is an array of cells that are painted or blank, and a selection of them: from first up to end.
type paintGrid struct {
	painted                    []bool
	axes                       int
	lengths, steps, first, end [MaxDims]int
}

// paint paints the selection, from an axis on, in the part of the grid that starts at a cell.
func (g *paintGrid) paint(axis, cell int) {
	for i := g.first[axis]; i < g.end[axis]; i++ {
		if axis == g.axes-1 {
			g.painted[cell+i] = true
		} else {
			g.paint(axis+1, cell+i*g.steps[axis])
		}
	}
}

// isBlank is like paint, but only looks.
func (g *paintGrid) isBlank(axis, cell int) bool {
	if axis == g.axes {
		return !g.painted[cell]
	}
	for i := g.first[axis]; i < g.end[axis]; i++ {
		if !g.isBlank(axis+1, cell+i*g.steps[axis]) {
			return false
		}
	}
	return true
}

// selectBlank selects a blank cell, and grows that along each axis for as long as it stays blank.
func (g *paintGrid) selectBlank(cell int) {
	for axis := range g.axes {
		g.first[axis] = cell / g.steps[axis] % g.lengths[axis]
		g.end[axis] = g.first[axis] + 1
	}
	for axis := g.axes - 1; axis >= 0; axis-- {
		layers := 1 // the selection is the first of them
		for g.first[axis]+layers < g.lengths[axis] && g.isBlank(0, layers*g.steps[axis]) {
			layers++
		}
		g.end[axis] = g.first[axis] + layers
	}
}

// ends returns where a box begins and ends within a part, from the part's start.
func ends(box, part Box, axis int) (from, to int) {
	from = box.Start[axis] - part.Start[axis]
	return max(from, 0), min(from+box.Count[axis], part.Count[axis])
}

// faces is positions along one axis of a part.
type faces struct {
	at []int // rising
	// numbers has the index in at of each position. It spares a short axis the sorting and searching.
	numbers []int32
}

func (f *faces) collect(boxes *Boxes, numbers []int32, part Box, axis int) {
	length := part.Count[axis]
	f.at = append(f.at[:0], 0)
	f.numbers = f.numbers[:0]
	if length > 8*len(numbers) {
		for _, number := range numbers {
			from, to := ends(boxes.At(int(number)), part, axis)
			f.at = append(f.at, from, to)
		}
		f.at = append(f.at, length)
		slices.Sort(f.at)
		f.at = slices.Compact(f.at)
		return
	}
	f.numbers = append(f.numbers, make([]int32, length+1)...)
	f.numbers[length] = 1
	for _, number := range numbers {
		from, to := ends(boxes.At(int(number)), part, axis)
		f.numbers[from] = 1
		f.numbers[to] = 1
	}
	f.numbers[0] = 0
	for position, marked := range f.numbers {
		if marked != 0 {
			f.numbers[position] = int32(len(f.at))
			f.at = append(f.at, position)
		}
	}
}

func (f *faces) number(position int) int {
	if len(f.numbers) > 0 {
		return int(f.numbers[position])
	}
	i, _ := slices.BinarySearch(f.at, position)
	return i
}

// overlaps reports whether two boxes share a cell, going by the axes that b has.
func (b Box) overlaps(other Box) bool {
	for i := range b.Count {
		if max(b.Start[i], other.Start[i]) >= min(b.Start[i]+b.Count[i], other.Start[i]+other.Count[i]) {
			return false
		}
	}
	return true
}
