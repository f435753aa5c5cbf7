//go:build linux

package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

func TestTheWrongLibraryIsAnError(t *testing.T) {
	mpich, openMPI := mpitest.MPICH(t), mpitest.OpenMPI(t)
	hydra := openMPI // for its network and its settings
	hydra.Prefix = mpich.Prefix
	for name, c := range map[string]struct {
		launcher mpitest.Launcher
		want     string
	}{
		"Open MPI": {hydra.With(library(openMPI, "libmpi.so.40")), "rank 0 of 1, but PMI_SIZE is 2"},
		"MPICH":    {openMPI.With(library(mpich, "libmpi.so.12")), "unsupported PMI version"}, // its own refusal, before it aborts
		"missing":  {mpich.With(library(mpich, "absent.so")), "absent.so; set PASO_MPI_LIBRARY"},
		"not MPI":  {mpich.With("PASO_MPI_LIBRARY=libm.so.6"), "libm.so.6 is not a library of MPI"},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := c.launcher.Launch(t, 2, func() error {
				run := func(context.Context, transport.Comm) error { panic("a rank ran") }
				return errors.Join(mpi.Run(t.Context(), run), mpi.Run(t.Context(), run))
			})
			assert.Error(t, err)
			assert.NotContains(t, output, "a rank ran")
			assert.Contains(t, output, c.want)
		})
	}
}

var errFull = errors.New("disk full")

func TestAFailedRankEndsTheJob(t *testing.T) {
	t.Parallel()
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		t.Parallel()
		output, err := launcher.Launch(t, 3, func() error {
			return mpi.Run(t.Context(), func(ctx context.Context, comm transport.Comm) error {
				if comm.Rank() == 1 {
					return errFull
				}
				return transport.Barrier(ctx, comm)
			})
		})
		assert.Error(t, err)
		assert.Contains(t, output, "rank 1: disk full\nrank 1 aborts the job")
	})
}

func TestRanksThatEndTogetherAllGetTheError(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		output, err := launcher.Launch(t, 3, func() error {
			fmt.Println(mpi.Run(t.Context(), func(_ context.Context, comm transport.Comm) error {
				return map[int]error{1: errFull}[comm.Rank()]
			}))
			return nil
		})
		require.NoError(t, err, output)
		assert.Equal(t, 1, strings.Count(output, "rank 1: disk full"), output)
		assert.Equal(t, 2, strings.Count(output, "rank 1 has failed"), output)
	})
}

func TestGoKeepsItsSignalsAndARankOutlivesTheOthers(t *testing.T) {
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		dir := mpitest.Dir(t)
		output, err := launcher.Launch(t, 2, func() error {
			signals := make(chan os.Signal, 1)
			signal.Notify(signals, syscall.SIGHUP, syscall.SIGUSR1)
			check := func() {
				var nowhere *int
				assert.Panics(t, func() { *nowhere = 1 })
				for _, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGUSR1} {
					require.NoError(t, syscall.Kill(os.Getpid(), s))
					assert.Equal(t, s, <-signals)
				}
			}
			comm, err := mpi.Init()
			require.NoError(t, err)
			check()
			// Rank 0 holds this lock until its process ends.
			lock, err := syscall.Open(dir, syscall.O_RDONLY, 0)
			require.NoError(t, err)
			if comm.Rank() == 0 {
				require.NoError(t, syscall.Flock(lock, syscall.LOCK_EX))
			}
			require.NoError(t, transport.Barrier(t.Context(), comm))
			require.NoError(t, mpi.Finalize())
			check()

			_, err = comm.Send(0, 0, nil).Wait(t.Context())
			assert.ErrorIs(t, err, errs.ErrInvalid)
			_, err = mpi.Init()
			assert.ErrorContains(t, err, "finalized")
			// The launcher must not take the exit of rank 0 for a crash.
			require.NoError(t, syscall.Flock(lock, syscall.LOCK_EX))
			return errors.Join(comm.Close(), mpi.Finalize())
		})
		require.NoError(t, err, output)
	})
}

func TestACancelledSendReturnsAndMayStillArrive(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		launcher.Run(t, 2, func(ctx context.Context, comm transport.Comm) error {
			data := make([]byte, 1<<20)
			if comm.Rank() == 0 {
				data[len(data)-1] = 7
				ended, cancel := context.WithCancelCause(ctx)
				cancel(errFull)
				_, err := comm.Send(1, 0, data).Wait(ended)
				assert.ErrorIs(t, err, errFull)
				return transport.Barrier(ctx, comm)
			}
			require.NoError(t, transport.Barrier(ctx, comm))
			_, err := comm.Receive(0, 0, data).Wait(ctx)
			assert.EqualValues(t, 7, data[len(data)-1])
			return err
		})
	})
}

// The buffers are mapped, so this also has memory that Go does not manage.
func TestAMessageOverTwoGiB(t *testing.T) {
	const size = 2<<30 + 4099
	marks := []int{0, 1<<30 - 1, 1 << 30, 2<<30 - 1, size - 1}
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		launcher.Run(t, 2, func(ctx context.Context, comm transport.Comm) error {
			memory, err := syscall.Mmap(-1, 0, size+100, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
			require.NoError(t, err)
			_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // only to be quick
			if comm.Rank() == 0 {
				for i, at := range marks {
					memory[at] = byte(i + 1)
				}
				_, err := comm.Send(1, 0, memory[:size]).Wait(ctx)
				return err
			}
			n, err := comm.Receive(0, 0, memory).Wait(ctx)
			assert.Equal(t, size, n)
			for i, at := range marks {
				assert.Equal(t, byte(i+1), memory[at])
			}
			return err
		})
	})
}
