package engine

import (
	"context"
	"errors"
)

// Load reads a variable from a dataset on disk in one call, for scripts. Without
// [AtStep] it reads the first step that has the variable. It returns the
// cells, and the extents of what is selected in one step, which must be the
// same in each.
func Load[T any](ctx context.Context, path, name string, selectors ...Selector) (cells []T, shape []int, err error) {
	r, err := DeclareIO("load").Open(ctx, path, ReadRandomAccess)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	v, err := InquireVariable[T](r, name)
	if err != nil {
		return nil, nil, err
	}
	shape, _, err = v.stepShape("Load", selectors)
	if err == nil {
		cells, err = v.Read(ctx, r, selectors...)
	}
	if err != nil {
		return nil, nil, err
	}
	return cells, shape, nil
}
