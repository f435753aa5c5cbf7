//go:build !unix

package serve

import "syscall"

// TryWrite leaves everything to a plain write on this system.
func TryWrite(syscall.RawConn, []byte) int { return 0 }
