package engine

import (
	"slices"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
)

// MemoryShape returns the shape of the array that a Get with these selectors
// fills. The slowest axis comes first, even with [ColumnMajor]. If several steps
// are selected, a first axis counts them, and the rest must be the same in each.
func (v *handle) MemoryShape(selectors ...Selector) ([]int, error) {
	shape, steps, err := v.stepShape("MemoryShape", selectors)
	switch {
	case err != nil:
		return nil, err
	case steps != 1:
		shape = slices.Insert(shape, 0, steps)
	}
	return shape, nil
}

// stepShape returns the shape that a Get fills for each step, and how many steps it reads.
func (v *handle) stepShape(call string, selectors []Selector) (shape []int, steps int, err error) {
	err = v.visit(call, selectors, func(q *plan.Request) error {
		extents := q.InOrder(q.Count)
		if len(q.Within.Count) > 0 {
			extents = q.Within.Count
		}
		if steps++; steps == 1 {
			shape = slices.Clone(extents)
		} else if !slices.Equal(shape, extents) {
			return inVariable(q.Number, v.info.Name,
				errs.Invalid("its extents change from %v to %v; read each step", v.order.dims(shape), v.order.dims(extents)))
		}
		return nil
	})
	return shape, steps, err
}
