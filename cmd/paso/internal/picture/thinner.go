package picture

import (
	"math"
	"slices"
)

// A Thinner shortens a line without changing its looks. Of the points that follow each other in one
// column of pixels it keeps the first, the last, the extremes, and a gap of each kind. So no spike is lost.
type Thinner struct {
	// Log makes a gap of a value that is 0 or less.
	Log bool

	curve  Curve
	column int
	added  int
	kept   [roles]keptPoint
}

// The roles for which a point is kept.
const (
	firstPoint = iota
	lastPoint
	lowestPoint
	highestPoint
	nanGap
	infiniteGap
	notPositiveGap
	roles
)

type keptPoint struct {
	number int // from 1, so that 0 is none
	x, y   float64
}

// Add takes the next point, which lies in a column.
func (t *Thinner) Add(column int, x, y float64) {
	if column != t.column {
		t.endColumn()
		t.column = column
	}
	t.added++
	p := keptPoint{t.added, x, y}
	if t.kept[firstPoint].number == 0 {
		t.kept[firstPoint] = p
	}
	t.kept[lastPoint] = p
	switch {
	case math.IsNaN(y):
		t.kept[nanGap] = p
	case math.IsInf(y, 0):
		t.kept[infiniteGap] = p
	case t.Log && y <= 0:
		t.kept[notPositiveGap] = p
	case t.kept[lowestPoint].number == 0:
		t.kept[lowestPoint] = p
		t.kept[highestPoint] = p
	case y < t.kept[lowestPoint].y:
		t.kept[lowestPoint] = p
	case y > t.kept[highestPoint].y:
		t.kept[highestPoint] = p
	}
}

// AddGap breaks the line after the last point.
func (t *Thinner) AddGap(x float64) { t.Add(t.column, x, math.NaN()) }

func (t *Thinner) endColumn() {
	slices.SortFunc(t.kept[:], func(a, b keptPoint) int { return a.number - b.number })
	before := 0
	for _, p := range t.kept {
		if p.number > before {
			t.curve.Add(p.x, p.y)
		}
		before = p.number
	}
	clear(t.kept[:])
}

// Curve returns the points that are kept, under a name.
func (t *Thinner) Curve(name string) Curve {
	t.endColumn()
	t.curve.Name = name
	return t.curve
}
