package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/variable"
)

// dataset is a Reader and its files. Its methods are those of a backend.Archive:
// the Reader's, with their failures dealt with by Files.Try.
type dataset struct {
	Reader
	files *Files
	guard *guard
	// format is the number of the Reader's among formats.
	formats []Format
	format  int
	// isPeek is set if no step is to be loaded.
	isPeek bool
}

func newDataset(files *Files, formats []Format, format int) *dataset {
	reader := formats[format].New(files)
	files.guard.protect(reader)
	return &dataset{Reader: reader, files: files, guard: &files.guard, formats: formats, format: format}
}

var errPlainFile = errs.Unsupported("it is a plain file, but not of format BP3, and a BP4 or BP5 dataset is a directory")

// openIndex reads the index, by the first of the formats that recognizes it. Unless it is a peek, steps will be loaded.
func openIndex(ctx context.Context, place Place, formats []Format, isPeek bool) (_ *dataset, err error) {
	files, err := OpenFiles(ctx, place)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, files.Close())
		}
	}()
	// The header is awaited here, or it might arrive between one format's look and the next one's.
	if !files.Plain {
		if err := files.ReadHeader(ctx, make([]byte, HeaderSize)); err != nil {
			return nil, err
		}
	}
	format, err := recognize(ctx, files, formats)
	if err != nil {
		return nil, err
	}
	d := newDataset(files, formats, format)
	d.isPeek = isPeek
	firstFiles := new(prefetch.Expectation)
	if !isPeek && files.IsRemote() && !files.Plain {
		firstFiles = files.expectFirstFiles(formats[format].HasFormatsFile)
		defer firstFiles.Release()
	}
	if err := d.Refresh(ctx); err != nil {
		return nil, err
	}
	firstFiles.Wait(ctx)
	d.guard.noteFirstData()
	return d, nil
}

// recognize returns the number of the first of the formats that the files are meant to be of.
func recognize(ctx context.Context, files *Files, formats []Format) (int, error) {
	for i, format := range formats {
		if isMeant, err := format.Recognizes(ctx, files); isMeant || err != nil {
			return i, err
		}
	}
	return 0, cmp.Or(files.CheckNotForeign(ctx), errPlainFile)
}

// openDataset is openIndex for a reader that goes on to the steps.
func openDataset(ctx context.Context, place Place, formats []Format) (*dataset, error) {
	d, err := openIndex(ctx, place, formats, false)
	if err != nil {
		return nil, err
	}
	if err := d.guard.noteRefresh(ctx); err != nil {
		return nil, errors.Join(err, d.files.Close())
	}
	return d, nil
}

// creationTime is how long a writer is given to put the header into an empty md.idx.
const creationTime = 100 * time.Millisecond

// awaitDataset opens a dataset, and waits so long for a writer to create it.
func awaitDataset(ctx context.Context, place Place, formats []Format, patience time.Duration) (*dataset, error) {
	began := time.Now()
	isRemote := place.Store.Traits().Remote
	longest := longestPause
	if isRemote {
		longest = longestRemotePause
	}
	for pause := longest / 50; ; pause = min(2*pause, longest) {
		d, err := openDataset(ctx, place, formats)
		if isInFlux(err) && (!isRemote || errors.Is(err, errs.ErrRewound)) {
			place.inside(IndexFile).RefreshName()
			d, err = openDataset(ctx, place, formats)
		}
		if errors.Is(err, ErrNoHeader) {
			patience = max(patience, creationTime)
		} else if patience == 0 || !isInFlux(err) {
			return d, err
		}
		if waited := time.Since(began); waited >= patience {
			return nil, fmt.Errorf("after waiting %v: %w", waited.Round(time.Millisecond), err)
		}
		if err := vfs.Sleep(ctx, pause); err != nil {
			return nil, fmt.Errorf("waiting for a writer to create the dataset: %w", err)
		}
	}
}

// isInFlux reports whether a failure to open a dataset may be the work of a writer that is creating it.
func isInFlux(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errs.ErrRewound)
}

func (d *dataset) traits(archive backend.Archive) backend.SourceTraits {
	return backend.SourceTraits{
		Archive:       archive,
		Remote:        d.files.IsRemote(),
		NoFlattenMark: d.formats[d.format].NoFlattenMark,
		Marker:        d,
	}
}

func (d *dataset) At(ctx context.Context, n int) (step backend.Step, err error) {
	err = d.files.Try(ctx, n, func() (err error) {
		step, _, err = d.Load(ctx, n)
		return err
	})
	return step, err
}

func (d *dataset) Names(ctx context.Context, n int) (names []string, err error) {
	err = d.files.Try(ctx, n, func() (err error) {
		names, err = d.Reader.Names(ctx, n)
		return err
	})
	return names, err
}

func (d *dataset) Changes(ctx context.Context, n int) (changes []variable.Attribute, err error) {
	err = d.files.Try(ctx, n, func() (err error) {
		changes, err = d.Reader.Changes(ctx, n)
		return err
	})
	return changes, err
}

func (d *dataset) Damage(ctx context.Context) error {
	return d.files.Try(ctx, d.Len(), func() error {
		if err := d.LostSteps(ctx); err != nil || d.Len() == 0 || d.isPeek {
			return err
		}
		last := d.Len() - 1
		if err := d.files.CheckStored(ctx, d.Reader, last); err != nil {
			return &backend.StepError{Step: last, Err: err}
		}
		return d.OtherDamage()
	})
}

func (*dataset) Release(context.Context) error { return nil }

// awaitLastStep returns when the metadata of the last step has arrived, or will not.
func (d *dataset) awaitLastStep(ctx context.Context) error {
	last := d.Len() - 1
	if last < 0 || !d.guard.mayBeLate() {
		return nil
	}
	_, err := d.At(ctx, last)
	if err == nil {
		_, err = d.Changes(ctx, last)
	}
	if errors.Is(err, errs.ErrRewound) || err != nil && ctx.Err() != nil {
		return err
	}
	return d.guard.renewWitness(ctx)
}
