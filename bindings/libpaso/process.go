//go:build linux

package main

// #cgo LDFLAGS: -Wl,--wrap=sigaction -Wl,--wrap=pthread_create
// #include "process.h"
import "C"

import (
	"strings"

	"github.com/paso/paso/engine"
)

// guardAgainstLostPeers keeps a write to a stream's closed socket from ending the program by SIGPIPE.
func guardAgainstLostPeers(io *engine.IO) {
	if strings.EqualFold(io.EngineType(), "SST") {
		C.paso_guard_broken_pipes()
	}
}

// Stacks have sizes that are powers of two, so a frame of just over 4 MiB makes one of 8 MiB.
// That is what a thread has by default. Its pages take no memory until they are used.
type hugeFrame [4<<20 + 1]byte

// absentFrame stays nil, so that a hugeFrame is made room for, but never written.
var absentFrame *hugeFrame

// paso_go_grow_stack makes room for the program's signal handlers on the stack of the goroutine
// that serves the calling thread. The thread keeps that goroutine for life, and runs no other.
// The engine is linked with gcshrinkstackoff=1, or else the garbage collector would take the room back.
//
//export paso_go_grow_stack
//go:noinline
func paso_go_grow_stack() {
	if absentFrame != nil {
		passOnStack(*absentFrame)
	}
}

//go:noinline
func passOnStack(hugeFrame) {}
