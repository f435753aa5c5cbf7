package wire

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"github.com/paso/paso/internal/base/errs"
)

// kinds are what errors.Is still finds after an error has travelled. New ones go at the end.
var kinds = []error{
	errs.ErrNotReady, errs.ErrEndOfStream, errs.ErrWriterDied, errs.ErrRewound, errs.ErrDamaged,
	errs.ErrNotFound, errs.ErrOutOfRange, errs.ErrUnwritten, errs.ErrLocked, errs.ErrInvalid,
	errors.ErrUnsupported, context.Canceled, context.DeadlineExceeded,
	fs.ErrNotExist, fs.ErrPermission, syscall.ENOSPC, syscall.EDQUOT, syscall.EIO, errs.ErrServer,
}

// Error appends an error, which may be nil.
func (w *Writer) Error(err error) {
	w.Bool(err != nil)
	if err == nil {
		return
	}
	mask := 0
	for i, kind := range kinds {
		if errors.Is(err, kind) {
			mask |= 1 << i
		}
	}
	w.Int(mask)
	w.String(err.Error())
}

// Failure reads what Writer.Error wrote.
func (r *Reader) Failure() error {
	if !r.Bool() {
		return nil
	}
	var matched []error
	mask := r.Int()
	for i, kind := range kinds {
		if mask&(1<<i) != 0 {
			matched = append(matched, kind)
		}
	}
	return &receivedError{r.Text(), matched}
}

type receivedError struct {
	text  string
	kinds []error
}

func (e *receivedError) Error() string   { return e.text }
func (e *receivedError) Unwrap() []error { return e.kinds }
