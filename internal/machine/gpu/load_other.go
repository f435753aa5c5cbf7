//go:build !linux

package gpu

import "github.com/paso/paso/internal/base/errs"

var errSystem = errs.Unsupported("paso drives GPUs on Linux only")

func openLibrary([]string) (uintptr, error)   { return 0, errSystem }
func lookUp(uintptr, string) (uintptr, error) { return 0, errSystem }
func invoke(uintptr, ...uintptr) uintptr      { return 0 }
func goString(uintptr) string                 { return "" }
