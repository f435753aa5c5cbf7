//go:build unix

package testenv

import (
	"errors"
	"syscall"
)

func becomeNobody() error {
	const nobody = 65534
	return errors.Join(syscall.Setgid(nobody), syscall.Setuid(nobody))
}
