package play

import (
	"context"
	"errors"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
)

// withCopy lends use a copy of data in a space.
func withCopy(space memspace.Space, data []byte, use func(memspace.Buffer[byte]) error) error {
	buffer, err := memspace.New[byte](space, len(data))
	if err != nil {
		return err
	}
	if err = memspace.Copy(nil, buffer, memspace.Wrap(data)); err == nil {
		err = use(buffer)
	}
	return errors.Join(err, buffer.Free())
}

// GetThrough fills out with cells of an array by way of a buffer in a space, or directly if that is nil.
func GetThrough(ctx context.Context, space memspace.Space, r *engine.Engine, name string, out []byte, selectors ...engine.Selector) error {
	v, err := engine.InquireBytes(r, name)
	if err != nil {
		return err
	}
	if space == nil {
		return v.Get(ctx, r, out, selectors...)
	}
	return withCopy(space, out, func(buffer memspace.Buffer[byte]) error {
		return errors.Join(v.GetBuffer(ctx, r, buffer, selectors...), memspace.Copy(nil, memspace.Wrap(out), buffer))
	})
}
