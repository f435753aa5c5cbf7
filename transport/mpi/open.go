package mpi

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/launcher"
)

// openLibrary loads the MPI that suits the launcher, and returns its name.
func openLibrary() (string, error) {
	transportErr := openGPUTransport()
	started, _ := launcher.Find()
	path, err := openFirst(started.Candidates())
	switch {
	case err != nil && path != "":
		return "", fmt.Errorf("loading the MPI library %s: %w", path, err)
	case err != nil:
		wanted := cmp.Or(os.Getenv(launcher.LibraryVariable), "an MPI library")
		return "", errs.New(errs.ErrNotFound, "cannot load %s; set %s to the path of the MPI library: %w", wanted, launcher.LibraryVariable, err)
	case transportErr != nil && launcher.IsCray(path):
		// A node without GPUs has the variable too, and lacks the driver that the transport needs.
		if rank := os.Getenv(started.RankVariable); rank == "" || rank == "0" {
			slog.Warn("paso: MPI runs without GPU support, since its GPU transport library does not load", "error", transportErr)
		}
		return path, os.Setenv(launcher.GPUSupportVariable, "0")
	}
	return path, nil
}

// openGPUTransport loads the one that Cray's MPI needs, if any. A site may have installed
// those for several makers' GPUs, of which only one finds its driver.
func openGPUTransport() error {
	var reason error
	for _, path := range launcher.GPUTransports() {
		err := open(path)
		if err == nil {
			return nil
		}
		if reason == nil || exists(path) {
			reason = err
		}
	}
	return reason
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// openFirst loads the first of the libraries that there is. If that fails, it returns its path with the error.
func openFirst(paths []string) (string, error) {
	var first error
	for _, path := range paths {
		err := open(path)
		if err == nil {
			return path, nil
		}
		// A library that is there and does not load says more than one that is not there.
		if exists(path) {
			return path, err
		}
		first = cmp.Or(first, err)
	}
	return "", first
}
