//go:build !linux

package launch

import "errors"

// Exec fails: only glibc's loader can be redirected.
func Exec([]string) error {
	return &Error{StatusCannotRun, errors.New("paso run needs Linux")}
}
