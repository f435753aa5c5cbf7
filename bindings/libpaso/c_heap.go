//go:build linux

package main

// /* Where glibc's heap ends now. sbrk(0) returns it, but a call from Go would cost what this file saves. */
// extern void *__curbrk;
import "C"

import (
	"bytes"
	"math"
	"os"
	"strconv"
	"unsafe"
)

var heapStart = findHeapStart()

// findHeapStart returns the field start_brk of proc_pid_stat(5), or else an address that nothing lies behind.
func findHeapStart() uintptr {
	const firstAfterName, startBrk = 3, 47
	stat, _ := os.ReadFile("/proc/self/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startBrk-firstAfterName {
		return math.MaxUint
	}
	start, err := strconv.ParseUint(string(fields[startBrk-firstAfterName]), 10, 64)
	if err != nil || start == 0 {
		return math.MaxUint
	}
	return uintptr(start)
}

// isOnHeap reports whether memory is where malloc puts most small arrays, and so is no GPU's.
// Asking the GPU libraries takes a call into C and two locks, which is a tenth of a small put.
func isOnHeap(data unsafe.Pointer) bool {
	return heapStart <= uintptr(data) && uintptr(data) < uintptr(C.__curbrk)
}
