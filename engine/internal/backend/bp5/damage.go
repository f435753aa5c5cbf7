package bp5

import (
	"fmt"

	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
)

// Damage implements backend.Archive.
func (d *dataset) Damage() error {
	if err := d.LostSteps(); err != nil || d.Len() == 0 {
		return err
	}
	last := d.Len() - 1
	if err := d.checkStored(last); err != nil {
		return fmt.Errorf("step %d: %w", last, err)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.formatsError
}

// LostSteps returns an error if there were steps behind those that the index has.
// What an open or killed writer has left unfinished is not damage; nor are the
// zeros that a power cut can leave in its place.
func (d *dataset) LostSteps() error {
	if d.tailError != nil && (!d.active() || !d.zeroTail) {
		return disk.In(indexFile, errs.Incomplete(d.tailError))
	}
	if d.active() {
		return nil
	}
	size, err := disk.PresentSize(d.Meta.Size(disk.MetadataNumber))
	switch surplus := size - disk.MetadataEnd(d, d.Len()); {
	case err != nil:
		return err
	case d.indexSize > d.index.Size():
		err = errs.Damaged("it ends inside the record at byte %d", d.index.Size())
	case surplus > 0:
		err = errs.Damaged("it ends after %d steps, but %s has %d bytes more", d.Len(), metadataFile, surplus)
	default:
		return nil
	}
	if !d.Quiet(d.header[:], d.indexSize) {
		return nil
	}
	return disk.In(indexFile, err)
}

// checkStored returns nil if step n has sound metadata, and files that are long enough for its blocks.
func (d *dataset) checkStored(n int) error {
	s, err := d.load(n)
	if err != nil {
		return err
	}
	ends, err := s.dataEnds()
	if err != nil {
		return err
	}
	for file, end := range ends {
		if err := d.Holds(file, end); err != nil {
			return err
		}
	}
	return nil
}
