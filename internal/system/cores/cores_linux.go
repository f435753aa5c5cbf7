package cores

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// allowed spells out the cores that a launcher has bound the process to.
func allowed() string {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(unix.Getpid(), &set) // which leaves it empty if it fails
	return fmt.Sprintf("%x", set)
}
