package main

import (
	"context"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// If the second signal kills, it takes the test with it.
func TestTwoSignalsAtOnceLeaveTimeToCleanUp(t *testing.T) {
	ctx := untilSignal()
	runtime.LockOSThread() // a signal to this thread arrives before Tgkill returns
	defer runtime.UnlockOSThread()
	for range 20 {
		require.NoError(t, syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGTERM))
		<-ctx.Done()
		runtime.Gosched()
	}
	require.ErrorIs(t, ctx.Err(), context.Canceled)
}
