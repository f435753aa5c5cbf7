// Package signals says which signals ask a command to clean up and stop.
package signals

import (
	"os"
	"os/signal"
	"syscall"
)

// Stopping returns SIGINT, SIGTERM and, unless the command runs under nohup, SIGHUP.
func Stopping() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}
