package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/selection"
)

// batchBytes is how much of a variable is read at once for a line, a histogram or particles.
const batchBytes = 4 << 20

// A batch is some values, and those that they are drawn against, if any.
type batch struct {
	// first is the place of its first cell among those of the cut, if that has one free axis.
	first int
	x, y  []float64
}

// Samples are the values of one curve. They can be gone through again and again, in little memory.
type samples struct {
	// cells counts also the unwritten ones, which each may pass over.
	cells          int
	wholeX, wholeY bool
	each           func(visit func(batch)) error
}

// samplesOf returns the values of some cuts. Unless xs is nil, it has a cut that pairs with each.
func (s *subject) samplesOf(ctx context.Context, xs, ys []cut) samples {
	var found samples
	for i, y := range ys {
		found.cells += y.taken().Size()
		found.wholeY = y.isWhole()
		found.wholeX = xs != nil && xs[i].isWhole()
	}
	found.each = func(visit func(batch)) error {
		xReader, yReader := numberReader{subject: s}, numberReader{subject: s}
		for i, y := range ys {
			elementSize := y.info.ElementSize()
			if xs != nil {
				elementSize = max(elementSize, xs[i].info.ElementSize())
			}
			err := y.eachWrittenSlab(ctx, batchBytes/max(elementSize, 8), func(slab selection.Box) (err error) {
				var b batch
				if len(y.free) == 1 {
					b.first = slab.Start[y.free[0]]
				}
				if b.y, err = yReader.read(ctx, y, slab); err == nil && xs != nil {
					b.x, err = xReader.read(ctx, xs[i], slab)
				}
				if err == nil {
					visit(b)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	return found
}

// eachWrittenSlab passes over what no block covers, so that the time follows the data and not the shape.
func (c cut) eachWrittenSlab(ctx context.Context, cells int, visit func(selection.Box) error) error {
	taken := c.taken().Clone()
	written := []selection.Box{taken}
	if taken.Size() > cells {
		holes, err := c.unwritten(ctx, taken)
		if err != nil {
			return err
		}
		// Many small holes are quicker read than avoided.
		holes = slices.DeleteFunc(holes, func(hole selection.Box) bool { return hole.Size() < cells })
		written = taken.Subtract(holes)
		slices.SortFunc(written, func(a, b selection.Box) int { return slices.Compare(a.Start, b.Start) })
	}
	for _, part := range written {
		for slab := range part.Slabs(cells) {
			if err := cmp.Or(ctx.Err(), visit(slab)); err != nil {
				return err
			}
		}
	}
	return nil
}

// samplesInMemory returns those of a series.
func samplesInMemory(c picture.Curve, wholeX, wholeY bool) samples {
	return samples{cells: len(c.Y), wholeX: wholeX, wholeY: wholeY, each: func(visit func(batch)) error {
		visit(batch{x: c.X, y: c.Y})
		return nil
	}}
}

// A survey is what a first pass finds out, so that a second can put the values in their bins.
type survey struct {
	// x has all that are within the limits, and y those of the points that are.
	x, y picture.Extent
	// turns counts how often x changes its direction, and repeats how often it stays as it is.
	turns, repeats int
}

func (j *plotJob) survey(curves []samples) (survey, error) {
	var found survey
	for _, curve := range curves {
		before := math.NaN()
		direction := 0
		err := curve.each(func(b batch) {
			for i, y := range b.y {
				if !j.histogram {
					x := b.x[i]
					if !j.acrossLimits.Admit(x) {
						continue
					}
					found.x.Add(x)
					direction = found.move(before, x, direction)
					before = x
				}
				if j.limits.Admit(y) {
					found.y.Add(y)
				}
			}
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// move counts a step of x, and returns its direction.
func (s *survey) move(from, to float64, directionBefore int) int {
	direction := cmp.Compare(to, from)
	switch {
	case math.IsNaN(from):
		return 0
	case direction == 0:
		s.repeats++
		return directionBefore
	case direction == -directionBefore:
		s.turns++
	}
	return direction
}

// join makes a survey serve another frame too.
func (s *survey) join(other survey) {
	s.x.Join(other.x)
	s.y.Join(other.y)
	s.turns += other.turns
	s.repeats += other.repeats
}
