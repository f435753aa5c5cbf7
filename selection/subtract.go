package selection

import "slices"

// Subtract returns the cells of b that are in none of the others, as boxes
// that do not overlap. The others may overlap each other and reach outside b.
func (b Box) Subtract(others []Box) []Box {
	if b.Size() == 0 {
		return nil
	}
	return b.subtract(others, nil)
}

// subtract halves b at the median face of the others until each part is wholly
// in or out. For the blocks of a domain decomposition that takes about n log n.
func (b Box) subtract(others, left []Box) []Box {
	var touching []Box
	for _, other := range others {
		if other.Contains(b) {
			return left
		}
		if b.overlaps(other) {
			touching = append(touching, other)
		}
	}
	if len(touching) == 0 {
		return append(left, b.Clone())
	}
	axis, at := b.medianFace(touching)
	low, high := b.Clone(), b.Clone()
	low.Count[axis] = at - b.Start[axis]
	high.Start[axis], high.Count[axis] = at, b.Count[axis]-low.Count[axis]
	return high.subtract(touching, low.subtract(touching, left))
}

func (b Box) overlaps(other Box) bool {
	for i := range b.Count {
		if max(b.Start[i], other.Start[i]) >= min(b.Start[i]+b.Count[i], other.Start[i]+other.Count[i]) {
			return false
		}
	}
	return true
}

// medianFace looks at the faces of the others that cut through b, and returns
// the middle one on the axis that has most.
func (b Box) medianFace(others []Box) (axis, at int) {
	var most []int
	for i := range b.Count {
		var faces []int
		for _, other := range others {
			for _, face := range [2]int{other.Start[i], other.Start[i] + other.Count[i]} {
				if b.Start[i] < face && face < b.Start[i]+b.Count[i] {
					faces = append(faces, face)
				}
			}
		}
		if len(faces) > len(most) {
			axis, most = i, faces
		}
	}
	slices.Sort(most)
	return axis, most[len(most)/2]
}
