//go:build !linux

package pace

import "time"

func yield()              {}
func nap(d time.Duration) { time.Sleep(d) }
