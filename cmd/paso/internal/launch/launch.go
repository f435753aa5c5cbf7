// Package launch starts a program so that it gets paso's libraries when it asks for ADIOS2's.
//
// It only names a library in LD_AUDIT. That library, from bindings/run, does the rest in the
// program and in each of its children.
package launch

// The statuses with which shells report a program that did not start.
const (
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// Error says why a program did not start.
type Error struct {
	Status int
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
