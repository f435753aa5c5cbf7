package pages

import (
	"os"

	"golang.org/x/sys/unix"
)

// askForHuge relies on Go starting a large allocation at a page. Otherwise, and without huge pages, the kernel just refuses.
func askForHuge(buffer []byte) {
	_ = unix.Madvise(buffer[:len(buffer)&^(os.Getpagesize()-1)], unix.MADV_HUGEPAGE)
}
