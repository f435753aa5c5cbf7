package bp5

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sort"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// keptPart is what stays of a dataset when a writer opens it.
type keptPart struct {
	log            bpformat.Log
	index, formats int // lengths of those files
	// data has the new lengths of the data files that dropped steps had written to.
	data map[int]int
	// schema is what the kept steps define.
	schema *model.Schema
}

// planAppend works out what to keep, and changes nothing. It returns nil for
// nothing. It never drops a published step that the caller did not ask it to.
func planAppend(ctx context.Context, dir directory, steps int) (_ *keptPart, err error) {
	d, err := openDataset(ctx, dir)
	if errors.Is(err, disk.ErrNoHeader) {
		if empty, err := isEmpty(dir, metadataFile); empty || err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.files.Close()) }()
	if steps < 0 || steps > d.Len() {
		if err := d.LostSteps(ctx); err != nil {
			return nil, d.advise(ctx, d.Len(), err)
		}
	}
	if steps < 0 {
		steps = max(d.Len()+steps+1, 0)
	}
	steps = min(steps, d.Len())
	if steps == 0 {
		return nil, nil
	}
	if err := d.files.CheckStored(ctx, d, steps-1); err != nil {
		return nil, d.advise(ctx, steps-1, errs.InStep(steps-1, err))
	}
	if err := d.loadFormats(ctx); err != nil {
		return nil, err
	}
	if err := d.checkFormatsTail(ctx, steps); err != nil {
		return nil, err
	}
	formats, err := d.neededFormats(ctx, steps)
	if err != nil {
		return nil, err
	}
	last, err := d.load(ctx, steps-1)
	if err != nil {
		return nil, err
	}
	cuts := d.dataCuts(ctx, steps)
	if err := d.cutUnlisted(cuts, last.entry.IndexEnd()); err != nil {
		return nil, err
	}
	schema, err := d.schema(ctx, last)
	return &keptPart{
		log:     bpformat.Log{Header: d.header, Step: steps, Position: disk.MetadataEnd(d, steps)},
		index:   last.entry.IndexEnd(),
		formats: formats,
		data:    cuts,
		schema:  schema,
	}, err
}

func isEmpty(dir directory, name string) (empty bool, err error) {
	err = dir.with(name, os.O_RDONLY, func(f vfs.File) error {
		size, err := f.Size()
		empty = err == nil && size == 0
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return empty, err
}

// advise adds to an error how to go on from the last intact step below the given one.
func (d *dataset) advise(ctx context.Context, steps int, damage error) error {
	if !errors.Is(damage, errs.ErrDamaged) {
		return damage
	}
	for steps > 0 && d.files.CheckStored(ctx, d, steps-1) != nil {
		steps--
	}
	return fmt.Errorf("%w; nothing was changed, and AppendAfterSteps=%d would keep the steps before the damage", damage, steps)
}

// checkFormatsTail makes sure that no kept step needs the torn end of mmd.0, which is about to be cut.
func (d *dataset) checkFormatsTail(ctx context.Context, steps int) error {
	size, err := disk.Present(d.files.Meta.Size(ctx, disk.FormatsNumber))
	for n := 0; err == nil && size > d.formatsSize && n < steps; n++ {
		if _, err = d.load(ctx, n); err == nil {
			_, err = d.Changes(ctx, n)
		}
		if errors.Is(err, errs.ErrDamaged) && !errors.Is(err, bpformat.ErrUnknownFormat) {
			err = nil // damage that the cut makes no worse
		}
	}
	return err
}

// neededFormats returns how much of mmd.0 to keep. A power cut can leave a damaged
// entry of a step that is lost or dropped. That goes, with all behind it, if the
// kept steps do without, or else the dataset would count as damaged for ever.
func (d *dataset) neededFormats(ctx context.Context, steps int) (int, error) {
	if !errors.Is(d.formatsError, errs.ErrDamaged) {
		return d.formatsSize, nil
	}
	entries, err := d.files.ReadMeta(ctx, nil, disk.FormatsNumber, 0, d.formatsSize)
	if err != nil {
		return 0, err
	}
	length := sort.Search(len(entries), func(n int) bool {
		_, err := new(bpformat.Formats).Load(entries[:n+1])
		return errors.Is(err, errs.ErrDamaged)
	})
	all := d.formats
	defer func() { d.formats = all }()
	d.formats = new(bpformat.Formats)
	size, _ := d.formats.Load(entries[:length]) // whatever is left to complain of stays as it is
	for n := range steps {
		if _, err := d.Changes(ctx, n); err != nil || d.files.CheckStored(ctx, d, n) != nil {
			return d.formatsSize, nil
		}
	}
	return size, nil
}

// dataCuts returns how long each data file must stay for the first steps. It
// goes by where their blocks end, since the index of a dropped step may be what
// is damaged. A file that it cannot be sure about is left alone.
func (d *dataset) dataCuts(ctx context.Context, steps int) map[int]int {
	unknown := map[int]bool{}
	cuts := map[int]int{}
	for n := steps; n < d.Len(); n++ {
		entry := d.index.Entry(n)
		for writer := range entry.Writers() {
			file, _, _ := entry.Locate(writer, 0)
			unknown[file] = true
		}
	}
	for n := steps - 1; n >= 0 && len(unknown) > 0; n-- {
		s, err := d.load(ctx, n)
		if err != nil {
			return cuts
		}
		ends, err := s.DataEnds()
		if err != nil {
			return cuts
		}
		for file, end := range ends {
			if unknown[file] {
				cuts[file] = end
				delete(unknown, file)
			}
		}
	}
	for file := range unknown {
		cuts[file] = 0
	}
	return cuts
}

// cutUnlisted empties the data files that an index of the given length no longer lists, such as those of
// a run that was killed in its first step. With bytes in them they would pass for a user's, and be in the way.
func (d *dataset) cutUnlisted(cuts map[int]int, indexLength int) error {
	var kept bpformat.Index
	err := kept.Extend(d.index.Records()[:indexLength-bpformat.HeaderSize])
	listed := kept.DataFiles()
	for file := range d.index.DataFiles() {
		if !listed[file] {
			cuts[file] = 0
		}
	}
	return err
}

// cutData removes the data of dropped steps.
func (k *keptPart) cutData(dir directory) error {
	for file, size := range k.data {
		err := dir.with(disk.DataFile(file), os.O_RDWR, func(f vfs.File) error { return shorten(f, size) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
