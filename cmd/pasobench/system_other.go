//go:build !linux

package main

import (
	"context"
	"errors"
	"os"
)

var errNeedsLinux = errors.New("this measurement needs Linux")

func peakMemory(*os.ProcessState) (int, error) { return 0, errNeedsLinux }

func evictFile(string) error { return errNeedsLinux }

type link struct{ kind string }

func newLink(context.Context) (*link, error) { return nil, errNeedsLinux }

func (*link) close() {}

func (*link) at(int, func() error) error { return errNeedsLinux }

func (*link) roundTrip(context.Context) (float64, error) { return 0, errNeedsLinux }

func withMapping(*os.File, int64, int, func([]byte)) error { return errNeedsLinux }
