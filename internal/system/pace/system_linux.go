package pace

import (
	"time"

	"golang.org/x/sys/unix"
)

// yield offers the core to another process.
func yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// nap is for times below a millisecond, which time.Sleep would round up to one.
func nap(d time.Duration) {
	length := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&length, nil) // a signal only makes it shorter
}
