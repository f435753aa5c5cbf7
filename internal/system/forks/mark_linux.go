package forks

import "golang.org/x/sys/unix"

// mark chooses the signal that O_ASYNC would send. That has no effect on these descriptors,
// goes away with them, and no program chooses this one. bindings/libpaso/loader/descriptors.c looks for it.
func mark(fd uintptr) {
	const unusedSignal = 16                               // SIGSTKFLT
	_, _ = unix.FcntlInt(fd, unix.F_SETSIG, unusedSignal) // without the mark, a child keeps it until it exits
}
