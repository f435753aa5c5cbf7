package engine

import "github.com/paso/paso/internal/base/errs"

// The kinds of error, for errors.Is.
var (
	// ErrNotReady means that the time to wait ran out. Nothing was lost: call again.
	ErrNotReady = errs.ErrNotReady
	// ErrEndOfStream means that the writer closed the dataset and all its steps were read.
	ErrEndOfStream = errs.ErrEndOfStream
	// ErrWriterDied means that all steps were read, and that the writer ended without Close.
	ErrWriterDied = errs.ErrWriterDied
	// ErrRewound means that a writer dropped steps that this reader has seen, as
	// a restart does. The next BeginStep gives the first step that took their place.
	// In mode ReadRandomAccess, open the dataset again.
	ErrRewound = errs.ErrRewound
	// ErrDamaged means that stored bytes are missing or fail their checksum.
	ErrDamaged = errs.ErrDamaged
	// ErrNotFound means that there is no such dataset, variable or attribute, or not in that step.
	ErrNotFound = errs.ErrNotFound
	// ErrOutOfRange means that a selection lies outside the shape, blocks or steps.
	ErrOutOfRange = errs.ErrOutOfRange
	// ErrUnwritten means that a selection has cells that no block covers. See [Fill].
	ErrUnwritten = errs.ErrUnwritten
	// ErrLocked means that another writer has the dataset open.
	ErrLocked = errs.ErrLocked
	// ErrServer means that the server of a URL cannot be reached, or does not send what it is asked for. The dataset may be sound.
	ErrServer = errs.ErrServer
	// ErrInvalid means a wrong type, a short buffer, another wrong argument, or a call out of order.
	ErrInvalid = errs.ErrInvalid
)

// These are for a program that has ignored the error of a constructor.
var (
	errNilEngine   = errs.Invalid("the Engine is nil; check the error of Open")
	errNilVariable = errs.Invalid("the Variable is nil; check the error of DefineVariable or InquireVariable")
)

// named puts the dataset's name before an error, which may be nil.
func (e *Engine) named(err error) error { return errs.In(e.path, err) }
