//go:build amd64 || arm64 || ppc64le || riscv64

package mpi

import (
	"debug/elf"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// errPlatform is why MPI cannot be loaded on this system.
var errPlatform error

// open loads a library for good. Its symbols are global because Open MPI's plug-ins look for them.
func open(path string) error {
	_, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return err
}

// expose makes the symbols of a library global if the process has loaded it.
func expose(name string) {
	const noLoad = 4 // RTLD_NOLOAD
	_, _ = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL|noLoad)
}

// symbol returns an address, or 0. It searches the whole process, as the linker
// does for a C program: the application may have its own copy of one of Open
// MPI's variables, and a profiler its own MPI functions.
func symbol(name string) uintptr {
	address, _ := purego.Dlsym(purego.RTLD_DEFAULT, name)
	return address
}

func invoke(function uintptr, words []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, words...)
	return result
}

// keepSignals calls f and then puts the signal handlers back as they were.
// MPI libraries install their own for SEGV, BUS, HUP and more, which would turn
// a panic that Go recovers from, or a signal that it handles, into a crash.
func keepSignals(f func()) {
	type action [4]uint64 // room for the kernel's struct sigaction
	sigaction := func(signal int, set, get *action) {
		const maskBytes = 8
		// It fails only for KILL and STOP, which nobody can have changed.
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(get)), maskBytes, 0, 0)
	}
	var saved [32]action // the real-time signals after these belong to the C library
	for signal := 1; signal < len(saved); signal++ {
		sigaction(signal, nil, &saved[signal])
	}
	f()
	for signal := 1; signal < len(saved); signal++ {
		sigaction(signal, &saved[signal], nil)
	}
}

// runExitHandlers runs what the library that holds a function gave to atexit,
// which a Go program's exit does not. MPICH says goodbye to the launcher there, and
// without that the first rank to exit counts as crashed and the others are killed.
//
// The C++ ABI files a library's handlers under its __dso_handle. That symbol is
// hidden, but it is a variable that holds its own address. For any other such
// variable, __cxa_finalize finds nothing to do.
func runExitHandlers(function uintptr) {
	var info struct{ file, base, name, address unsafe.Pointer } // Dl_info
	if call(symbol("dladdr"), in(function), out(&info)) == 0 {
		return
	}
	header := (*elf.Header64)(info.base)
	if elf.Type(header.Type) != elf.ET_DYN {
		return
	}
	for _, segment := range unsafe.Slice((*elf.Prog64)(unsafe.Add(info.base, header.Phoff)), header.Phnum) {
		if elf.ProgType(segment.Type) != elf.PT_LOAD || elf.ProgFlag(segment.Flags)&elf.PF_W == 0 {
			continue
		}
		for offset := (segment.Vaddr + 7) &^ 7; offset+8 <= segment.Vaddr+segment.Filesz; offset += 8 {
			if word := (*uintptr)(unsafe.Add(info.base, offset)); *word == address(word) {
				call(symbol("__cxa_finalize"), in(*word))
			}
		}
	}
}
