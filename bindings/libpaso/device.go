//go:build linux

package main

// #cgo LDFLAGS: -ldl
// #include "device.h"
// #include "failure.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/memspace/hip"
)

var laterLibrary = sync.OnceValue(func() *uintptr { return (*uintptr)(unsafe.Pointer(C.paso_later_library())) })

// locate spares most programs without a GPU the call into C, which adds half to the time of a small put.
func locate(data unsafe.Pointer) C.paso_place {
	if later := laterLibrary(); later != nil && atomic.LoadUintptr(later) == 0 {
		return C.paso_place{vendor: C.PASO_NO_VENDOR}
	}
	return C.paso_locate(C.uintptr_t(uintptr(data)))
}

// deviceBuffer returns the caller's memory as a buffer if it is a GPU's.
func deviceBuffer(data unsafe.Pointer, size int, memory C.paso_memory) (buffer memspace.Buffer[byte], onDevice bool, err error) {
	place := locate(data)
	saidToBeOnDevice := memory == C.PASO_DEVICE_MEMORY
	switch {
	case place.vendor == C.PASO_NO_VENDOR && saidToBeOnDevice:
		return buffer, false, invalid("the memory at %p is said to be on a GPU, but neither CUDA nor HIP has allocated it", data)
	case place.vendor == C.PASO_NO_VENDOR, place.is_pinned != 0 && !saidToBeOnDevice:
		return buffer, false, nil
	}

	open := cuda.Open
	if place.vendor == C.PASO_HIP {
		open = hip.Open
	}
	card, err := open(int(place.device))
	if err != nil {
		return buffer, false, err
	}
	buffer, err = gpu.Adopt[byte](card, uintptr(data), size)
	if err != nil || buffer.Space() != memspace.Host {
		return buffer, true, err
	}
	if saidToBeOnDevice { // it is pinned, and kernels may be writing to it
		err = card.Synchronize()
	}
	return buffer, false, err
}

//export paso_go_memory_of
func paso_go_memory_of(pointer unsafe.Pointer, memory *C.paso_memory) *C.paso_failure {
	if memory == nil {
		return failureOf(isNull("the place for the kind of memory"))
	}
	place := locate(pointer)
	*memory = C.PASO_DEVICE_MEMORY
	if place.vendor == C.PASO_NO_VENDOR || place.is_pinned != 0 {
		*memory = C.PASO_HOST_MEMORY
	}
	return nil
}

//export paso_go_is_only_on_device
func paso_go_is_only_on_device(pointer unsafe.Pointer, answer *C.int) (failure *C.paso_failure) {
	defer catch(&failure)
	if answer == nil {
		return failureOf(isNull("the place for the answer"))
	}
	*answer = 0
	if pointer == nil || isOnHeap(pointer) || locate(pointer).is_managed != 0 {
		return nil
	}
	_, onDevice, err := deviceBuffer(pointer, 1, C.PASO_DETECT_MEMORY)
	*answer = flag(onDevice && err == nil)
	return failureOf(err)
}
