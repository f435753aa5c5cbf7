package main

// #include "paso.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/paso/paso/memspace"
)

// deviceBuffer returns the caller's memory as a buffer if it is a GPU's.
func deviceBuffer(data unsafe.Pointer, size int, memory C.paso_memory) (buffer memspace.Buffer[byte], onDevice bool, err error) {
	if memory == C.PASO_DEVICE_MEMORY {
		err = fmt.Errorf("device memory: %w", errors.ErrUnsupported)
	}
	return buffer, false, err
}
