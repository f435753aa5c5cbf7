// Package errs holds the kinds of error that callers tell apart with errors.Is.
// Package engine exports and documents them.
package errs

import (
	"errors"
	"fmt"
)

var (
	ErrNotReady    = errors.New("not ready")
	ErrEndOfStream = errors.New("end of stream")
	ErrWriterDied  = errors.New("writer died")
	ErrRewound     = errors.New("dataset was rewound")
	ErrDamaged     = errors.New("damaged")
	ErrNotFound    = errors.New("not found")
	ErrOutOfRange  = errors.New("out of range")
	ErrUnwritten   = errors.New("cells were never written")
	ErrLocked      = errors.New("another writer has the dataset open")
	ErrServer      = errors.New("the server has failed")
	ErrInvalid     = errors.New("invalid use")
)

type kinded struct {
	kind, message error
}

func (e *kinded) Error() string   { return e.message.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.message} }

// New formats an error as fmt.Errorf does and makes it match kind. The text
// of kind is not part of the message.
func New(kind error, format string, args ...any) error {
	return &kinded{kind, fmt.Errorf(format, args...)}
}

// Damaged reports stored bytes that cannot be right.
func Damaged(format string, args ...any) error {
	return New(ErrDamaged, "damaged: "+format, args...)
}

// Invalid reports a wrong argument or a call out of order.
func Invalid(format string, args ...any) error { return New(ErrInvalid, format, args...) }

// Unsupported reports sound input that paso cannot handle.
func Unsupported(format string, args ...any) error {
	return New(errors.ErrUnsupported, format, args...)
}

// IsUnsupportedContent reports whether paso has got at some stored bytes, and cannot handle them.
func IsUnsupportedContent(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, ErrServer)
}
