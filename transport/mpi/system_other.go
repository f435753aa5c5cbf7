//go:build !linux || !(amd64 || arm64 || ppc64le || riscv64)

package mpi

import (
	"runtime"

	"github.com/paso/paso/internal/base/errs"
)

var errPlatform = errs.Unsupported("paso loads MPI on 64-bit Linux only, not on %s/%s; transport.Run has ranks that need no MPI", runtime.GOOS, runtime.GOARCH)

// As load returns errPlatform, nothing reaches these.

func open(string) error                 { return errPlatform }
func expose(string)                     {}
func symbol(string) uintptr             { return 0 }
func invoke(uintptr, []uintptr) uintptr { panic(errPlatform) }
func keepSignals(f func())              { f() }
func runExitHandlers(uintptr)           {}
