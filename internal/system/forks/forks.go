// Package forks marks the descriptors that a forked child must not keep.
//
// A lock or a connection lasts until the last process closes it. Go's children always exec, which
// closes them. A C or Python program may fork and go on, so there libpaso's loader closes what is marked.
package forks

import "syscall"

// Exclude marks a file, a connection or a listener. It ignores one that has no descriptor.
func Exclude(owner any) {
	conn, ok := owner.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(mark) // it fails only if the descriptor is closed already
	}
}
