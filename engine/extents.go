package engine

import (
	"slices"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/errs"
)

// MemoryShape returns the shape of the array that a Get with these selectors
// fills. The slowest axis comes first, even with [ColumnMajor]. If several steps
// are selected, a first axis counts them, and the rest must be the same in each.
func (v *handle) MemoryShape(selectors ...Selector) ([]int, error) {
	var shape []int
	steps := 0
	err := v.visit("MemoryShape", selectors, func(q *plan.Request) error {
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
	switch {
	case err != nil:
		return nil, err
	case steps != 1:
		shape = slices.Insert(shape, 0, steps)
	}
	return shape, nil
}
