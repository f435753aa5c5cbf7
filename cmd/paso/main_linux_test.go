package main

import (
	"context"
	"os"
	"os/signal"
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

func TestAHangUpLeavesTimeToCleanUp(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the test runs under nohup")
	}
	ctx := untilSignal()
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	<-ctx.Done()
}
