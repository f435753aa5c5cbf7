// Package salvage finds the steps that are left in a cut or damaged BP dataset, also if its index is lost.
package salvage

import (
	"context"
	"errors"
	"syscall"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Remains is a backend.Archive of every step that a dataset is known to have had, by its
// old number. At fails for one that has no variable left, and Changes for one whose
// attributes are lost. The data is yet to be checked.
type Remains struct {
	// Notes are sentences about the dataset as a whole.
	Notes []string

	files   *disk.Files
	dataset backend.Dataset
	steps   steps
	next    int
}

// steps is what the search in one format has found. Goroutines may share it.
type steps interface {
	Len() int
	At(ctx context.Context, n int) (backend.Step, error)
	Changes(ctx context.Context, n int) ([]variable.Attribute, error)
	Placement(n int) Placement
}

// Placement says how sure the place of a step's data is.
type Placement struct {
	// Doubt is why the data may not be where the step reads it.
	Doubt error
	// Inferred is set if the place was worked out, as no index gave it.
	Inferred bool
}

// Open searches a dataset. It only reads, and takes no lock. The request's
// ColumnMajor is the order of axes if the dataset no longer says.
func Open(ctx context.Context, request *backend.Request) (*Remains, error) {
	files, err := openFiles(ctx, request)
	if err != nil {
		return nil, err
	}
	r := &Remains{files: files}
	if err := r.search(ctx, request); err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return r, nil
}

func (r *Remains) search(ctx context.Context, request *backend.Request) error {
	if r.files.Plain {
		return r.openBP3(ctx)
	}
	if isBP4, err := r.searchBP4(ctx); isBP4 || err != nil {
		return err
	}
	return r.searchBP5(ctx, request)
}

// IsLoss reports whether an error is about stored bytes, and not about the program or its machine.
func IsLoss(err error) bool {
	return errors.Is(err, errs.ErrDamaged) || errors.Is(err, syscall.EIO) || errs.IsUnsupportedContent(err)
}

// Confirm returns errs.ErrRewound if a remote dataset was replaced during the search or since, which looks like loss.
func (r *Remains) Confirm(ctx context.Context) error { return r.files.Confirm(ctx) }

// Placement is for a step that At gives.
func (r *Remains) Placement(n int) Placement { return r.steps.Placement(n) }

// Len implements backend.Archive.
func (r *Remains) Len() int { return r.steps.Len() }

// At implements backend.Archive.
func (r *Remains) At(ctx context.Context, n int) (backend.Step, error) { return r.steps.At(ctx, n) }

// Names implements backend.Archive.
func (r *Remains) Names(ctx context.Context, n int) ([]string, error) {
	step, err := r.At(ctx, n)
	if err != nil {
		return nil, err
	}
	return step.Names(), nil
}

// Damage implements backend.Archive. What is wrong with the whole is in Notes.
func (*Remains) Damage(context.Context) error { return nil }

// Next implements backend.Source.
func (r *Remains) Next(ctx context.Context) (int, backend.Step, error) {
	n := r.next
	if n == r.Len() {
		return n, nil, errs.ErrEndOfStream
	}
	r.next++
	step, err := r.At(ctx, n)
	return n, step, err
}

// Release implements backend.Source.
func (*Remains) Release(context.Context) error { return nil }

// Changes implements backend.Source.
func (r *Remains) Changes(ctx context.Context, n int) ([]variable.Attribute, error) {
	return r.steps.Changes(ctx, n)
}

// Dataset implements backend.Source.
func (r *Remains) Dataset() backend.Dataset { return r.dataset }

// Traits implements backend.Source.
func (r *Remains) Traits() backend.SourceTraits {
	return backend.SourceTraits{Archive: r, Remote: r.files.IsRemote()}
}

// Close implements backend.Source.
func (r *Remains) Close(context.Context) error { return r.files.Close() }
