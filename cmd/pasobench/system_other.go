//go:build !linux

package main

import (
	"errors"
	"os"
)

var errNeedsLinux = errors.New("this measurement needs Linux")

func peakMemory(*os.ProcessState) (int, error) { return 0, errNeedsLinux }

func withMapping(*os.File, int64, int, func([]byte)) error { return errNeedsLinux }
