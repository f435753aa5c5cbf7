//go:build !unix

package testenv

import "errors"

func becomeNobody() error { return errors.ErrUnsupported }
