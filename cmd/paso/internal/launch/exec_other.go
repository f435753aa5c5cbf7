//go:build !linux

package launch

import "errors"

var errSystem = errors.New("paso run needs Linux")

// DropIn fails, as Exec does.
func DropIn() (string, error) { return "", errSystem }

// Exec fails: only glibc's loader can be redirected.
func Exec([]string) error {
	return &Error{StatusCannotRun, errSystem}
}
