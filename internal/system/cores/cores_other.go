//go:build !linux

package cores

import "runtime"

func allowed() []byte { return firstCores(runtime.NumCPU()) }
func online() int     { return runtime.NumCPU() }
func quotas() []pool  { return nil }
