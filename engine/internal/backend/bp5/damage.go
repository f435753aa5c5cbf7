package bp5

import (
	"context"

	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
)

// OtherDamage implements disk.Reader.
func (d *dataset) OtherDamage() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.formatsError
}

// LostSteps returns an error if there were steps behind those that the index has.
// What an open or killed writer has left unfinished is not damage; nor are the
// zeros that a power cut can leave in its place.
func (d *dataset) LostSteps(ctx context.Context) error {
	if d.tailError != nil && (!d.active() || !d.zeroTail) {
		return errs.In(indexFile, errs.Incomplete(d.tailError))
	}
	if d.active() {
		return nil
	}
	size, err := disk.Present(d.files.Meta.Size(ctx, disk.MetadataNumber))
	surplus := size - disk.MetadataEnd(d, d.Len())
	switch {
	case err != nil:
		return err
	case d.indexSize > d.index.Size():
		err = errs.Damaged("it ends inside the record at byte %d", d.index.Size())
	case surplus > 0:
		err = errs.Damaged("it ends after %d steps, but %s has %d bytes more", d.Len(), metadataFile, surplus)
	default:
		return nil
	}
	if !d.files.IndexUnchanged(ctx, d.header[:], d.indexSize) {
		return nil
	}
	return errs.In(indexFile, err)
}
