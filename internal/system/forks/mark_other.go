//go:build !linux

package forks

// mark does nothing, as libpaso is for Linux alone.
func mark(uintptr) {}
