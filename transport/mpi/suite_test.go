package mpi_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/internal/testing/commtest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// library returns the setting that makes paso load one of an installation's libraries.
func library(of mpitest.Launcher, name string) string {
	return "PASO_MPI_LIBRARY=" + filepath.Join(of.Prefix, "lib", name)
}

// eachABI adds the standard ABI, which MPICH ships too, to the two launchers.
func eachABI(t *testing.T, test func(t *testing.T, launcher mpitest.Launcher)) {
	mpitest.Each(t, test)
	t.Run("Standard", func(t *testing.T) {
		mpich := mpitest.MPICH(t)
		test(t, mpich.With(library(mpich, "libmpi_abi.so.1")))
	})
}

func TestSuite(t *testing.T) {
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		for n := 1; n <= 4; n++ {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				launcher.Run(t, n, func(ctx context.Context, comm transport.Comm) error {
					assert.True(t, mpi.Launched())
					assert.Equal(t, n, comm.Size())
					local, err := mpi.LocalRank(ctx, comm)
					assert.NoError(t, err)
					assert.Equal(t, comm.Rank(), local)
					return commtest.Run(ctx, t, comm)
				})
			})
		}
	})
}
