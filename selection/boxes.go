package selection

import "slices"

// Boxes is a list of boxes with one number of axes, in one piece of memory.
// The zero Boxes is empty. Unlike a Box, it is changed by some of its methods.
type Boxes struct {
	axes, length int
	numbers      []int // the start and then the count of each box
}

// Len returns the number of boxes.
func (l *Boxes) Len() int { return l.length }

// At returns box i, which shares the list's memory.
func (l *Boxes) At(i int) Box {
	n := l.axes
	numbers := l.numbers[2*n*i:][:2*n]
	return Box{Start: numbers[:n:n], Count: numbers[n : 2*n : 2*n]}
}

// Grow makes room for more boxes of so many axes.
func (l *Boxes) Grow(boxes, axes int) { l.numbers = slices.Grow(l.numbers, 2*axes*boxes) }

// Add appends a box, and returns it for the caller to fill in. It holds arbitrary numbers.
func (l *Boxes) Add(axes int) Box {
	start := 2 * axes * l.length
	middle := start + axes
	end := middle + axes
	if end > cap(l.numbers) {
		l.Grow(1, axes)
	}
	l.axes = axes
	l.length++
	l.numbers = l.numbers[:end]
	return Box{Start: l.numbers[start:middle:middle], Count: l.numbers[middle:end:end]}
}

// Append appends a copy of a box.
func (l *Boxes) Append(box Box) {
	added := l.Add(len(box.Count))
	for axis, count := range box.Count {
		added.Start[axis] = box.Start[axis]
		added.Count[axis] = count
	}
}

// Truncate keeps the first n boxes, and the memory of the others.
func (l *Boxes) Truncate(n int) {
	l.length = n
	l.numbers = l.numbers[:2*l.axes*n]
}

// Equal reports whether two lists have the same boxes in the same order.
func (l *Boxes) Equal(other *Boxes) bool {
	return l.length == other.length && slices.Equal(l.numbers, other.numbers)
}

// Overlapping appends the numbers of the boxes that share a cell with box, in
// order. It looks at each, and only at as many of their axes as box has.
func (l *Boxes) Overlapping(found []int, box Box) []int {
	for i := range l.length {
		if box.overlaps(l.At(i)) {
			found = append(found, i)
		}
	}
	return found
}
