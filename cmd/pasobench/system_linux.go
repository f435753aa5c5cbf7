package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// peakMemory returns the most bytes that an ended process had resident. That
// includes the pages of any file that it mapped.
func peakMemory(state *os.ProcessState) (int, error) {
	return int(state.SysUsage().(*syscall.Rusage).Maxrss) << 10, nil
}

// evictFile drops a file from the page cache, which lets go only of pages that are on the disk.
func evictFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close())
}

// withMapping calls f with a part of a file.
func withMapping(file *os.File, offset int64, size int, f func([]byte)) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < offset+int64(size) {
		return fmt.Errorf("%s is too short for this workload", file.Name())
	}
	mapped, err := syscall.Mmap(int(file.Fd()), offset, size, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("mapping %s: %w", file.Name(), err)
	}
	f(mapped)
	return syscall.Munmap(mapped)
}
