package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/internal/signals"
)

// runInNamespace starts this program again, in a new network namespace that has only loopback.
func runInNamespace(cmd *cobra.Command, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	unshare := "-n"
	if os.Geteuid() != 0 {
		unshare = "-rn"
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals.Stopping()...)
	defer stop()
	child := exec.CommandContext(ctx, "unshare", append([]string{unshare, "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self}, args...)...)
	child.Stdout = cmd.OutOrStdout()
	child.Stderr = cmd.ErrOrStderr()
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) } // so that it clears up
	if err := child.Run(); err != nil {
		return fmt.Errorf("running in a network namespace, with unshare and ip: %w", err)
	}
	return nil
}

// onlyLoopback refuses interfaces that lead off the host. ADIOS2's SST listens
// on all of them, and calls a name server and an outside format server.
func onlyLoopback(interfaces []net.Interface) error {
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("interface %s is up, and ADIOS2's SST is run only where there is nothing but loopback", i.Name)
		}
	}
	return nil
}
