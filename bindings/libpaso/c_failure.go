//go:build linux

package main

// #include <stdlib.h>
// #include "failure.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strings"
	"syscall"
	"unsafe"

	"github.com/paso/paso/engine"
)

// statuses is in the order in which an error of several kinds gets its status: loss comes first.
var statuses = []struct {
	kind   error
	status C.paso_status
}{
	{engine.ErrDamaged, C.PASO_DAMAGED},
	{context.Canceled, C.PASO_INTERRUPTED},
	{engine.ErrRewound, C.PASO_REWOUND},
	{engine.ErrWriterDied, C.PASO_WRITER_DIED},
	{engine.ErrEndOfStream, C.PASO_END_OF_STREAM},
	{engine.ErrNotReady, C.PASO_NOT_READY},
	{engine.ErrLocked, C.PASO_LOCKED},
	{engine.ErrNotFound, C.PASO_NOT_FOUND},
	{engine.ErrOutOfRange, C.PASO_OUT_OF_RANGE},
	{engine.ErrUnwritten, C.PASO_UNWRITTEN},
	{errors.ErrUnsupported, C.PASO_UNSUPPORTED},
	{engine.ErrInvalid, C.PASO_INVALID},
}

func statusOf(err error) C.paso_status {
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			return s.status
		}
	}
	return C.PASO_FAILED
}

// failureOf returns what an export gives the loader, which frees it.
func failureOf(err error) *C.paso_failure {
	if err == nil {
		return nil
	}
	return newFailure(err)
}

func newFailure(err error) *C.paso_failure {
	message := strings.ReplaceAll(inTermsOfC.Replace(err.Error()), "\x00", `\x00`) + "\x00"
	errno, _ := errors.AsType[syscall.Errno](err)
	if errno == 0 && errors.Is(err, fs.ErrPermission) { // a server's refusal
		errno = syscall.EACCES
	}
	memory := C.malloc(C.sizeof_paso_failure + C.size_t(len(message)))
	failure := (*C.paso_failure)(memory)
	failure.status = statusOf(err)
	failure.error_number = C.int(errno)
	copy(unsafe.Slice((*byte)(unsafe.Add(memory, C.sizeof_paso_failure)), len(message)), message)
	return failure
}

// catch is deferred by every export, since a panic would end the caller's process.
func catch(failure **C.paso_failure) {
	if reason := recover(); reason != nil {
		*failure = newFailure(fmt.Errorf("a fault in paso itself; please report it: %v\n%s", reason, debug.Stack()))
	}
}
