package disk

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// These are the Reader's methods, with their failures put through Recover. Those
// of a backend.Archive have no context. They seldom wait, and then only for the
// grace, because Open and Next have waited for the last step's metadata.

func (d *dataset) load(ctx context.Context, n int) (step backend.Step, metadata []byte, err error) {
	load := func() (err error) {
		step, metadata, err = d.Load(n)
		return err
	}
	if err = load(); err != nil {
		err = d.files.Recover(ctx, n, err, load)
	}
	return step, metadata, err
}

// Has implements backend.Archive.
func (d *dataset) Has(n int, name string) (has bool, err error) {
	look := func() (err error) {
		has, err = d.Reader.Has(n, name)
		return err
	}
	if err = look(); err != nil {
		err = d.files.Recover(context.Background(), n, err, look)
	}
	return has, err
}

// Changes implements backend.Source.
func (d *dataset) Changes(n int) ([]variable.Attribute, error) {
	return d.changes(context.Background(), n)
}

func (d *dataset) changes(ctx context.Context, n int) (changes []variable.Attribute, err error) {
	read := func() (err error) {
		changes, err = d.Reader.Changes(n)
		return err
	}
	if err = read(); err != nil {
		err = d.files.Recover(ctx, n, err, read)
	}
	return changes, err
}

// Damage implements backend.Archive.
func (d *dataset) Damage() error {
	if err := d.Reader.Damage(); err != nil {
		return d.files.Recover(context.Background(), d.Len(), err, d.Reader.Damage)
	}
	return nil
}

// awaitLastStep returns when the metadata of the last step has arrived, or will not.
func (d *dataset) awaitLastStep(ctx context.Context) error {
	last := d.Len() - 1
	if last < 0 || !d.files.run.mayBeLate() {
		return nil
	}
	_, _, err := d.load(ctx, last)
	if err == nil {
		_, err = d.changes(ctx, last)
	}
	if errors.Is(err, errs.ErrRewound) || err != nil && ctx.Err() != nil {
		return err
	}
	return d.renewWitness()
}
