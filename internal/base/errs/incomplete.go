package errs

import "errors"

type incomplete struct{ error }

func (e incomplete) Unwrap() error { return e.error }

// Incomplete marks a failure that bytes which are still on their way to a file
// would explain: the file is too short, or has zeros in their place.
func Incomplete(err error) error { return incomplete{err} }

func IsIncomplete(err error) bool {
	_, marked := errors.AsType[incomplete](err)
	return marked
}
