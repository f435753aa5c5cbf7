// Package mpi makes the ranks of an MPI job a [transport.Comm].
//
// It needs no cgo: it loads MPICH, Open MPI, one of their kin or a library with the
// standard ABI when the program runs, on Linux, so one binary serves every site. It chooses
// the library that suits the launcher, unless the environment variable
// PASO_MPI_LIBRARY names one. A program that imports it is linked to the C
// library at run time.
//
// Goroutines move between threads and may share a Comm, so MPI runs at the level
// MPI_THREAD_MULTIPLE.
//
// # When a context ends
//
// A Receive is taken back, or finished if its message has begun to arrive. Either
// way its buffer is the caller's again. MPI cannot take back a Send: Wait returns,
// but the message may yet be delivered, from the same memory. Leave that unchanged,
// and mapped, until Finalize. The same goes for the data given to
// [transport.Broadcast].
package mpi

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"sync"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/launcher"
	"github.com/paso/paso/transport"
)

// process has the one MPI that a process can have.
var process struct {
	sync.Mutex
	lib *library
}

// whenAbsent says what to do if the process has no running MPI.
type whenAbsent int

const (
	startIfAbsent whenAbsent = iota
	failIfAbsent
)

// connect returns the running library.
func connect(absent whenAbsent) (*library, error) {
	process.Lock()
	defer process.Unlock()
	if process.lib == nil {
		lib, err := load(absent)
		if err != nil {
			return nil, err
		}
		process.lib = lib
	}
	return process.lib, process.lib.prepare(absent)
}

// Launched reports whether mpirun, mpiexec, srun or jsrun started this process as a
// rank. It loads nothing.
func Launched() bool {
	_, found := launcher.Find()
	return found
}

// Init starts MPI, unless the application has, and returns a new Comm of all
// ranks of the job. It is collective. If MPI does not see the ranks that the
// launcher started, the library is the wrong one, and that is an error.
//
// Most programs call [Run] instead.
func Init() (transport.Comm, error) {
	lib, err := connect(startIfAbsent)
	if err != nil {
		return nil, err
	}
	return lib.duplicate(lib.world)
}

// Finalize ends MPI if [Init] started it, and otherwise leaves that to the
// application. It is collective, and every other call on a Comm must have
// returned. MPI cannot be started again.
func Finalize() error {
	process.Lock()
	defer process.Unlock()
	if process.lib == nil {
		return nil
	}
	return process.lib.stop()
}

// Adopt returns a Comm of the ranks of an MPI_Comm that the application has.
// It is collective. The Comm is a duplicate: its messages never mix with the
// application's, and closing it leaves the original open. The application must
// have started MPI with MPI_THREAD_MULTIPLE.
func Adopt(handle uintptr) (transport.Comm, error) {
	lib, err := connect(failIfAbsent)
	if err != nil {
		return nil, err
	}
	return lib.duplicate(lib.narrow(handle))
}

// AdoptFortran is [Adopt] for the integer by which Fortran knows a communicator.
func AdoptFortran(handle int32) (transport.Comm, error) {
	lib, err := connect(failIfAbsent)
	if err != nil {
		return nil, err
	}
	return lib.duplicate(lib.fromFortran(handle))
}

// LocalRank returns the caller's number among the ranks of comm that have its
// host name, by which a rank can choose a GPU. It is collective, and works on any Comm.
func LocalRank(ctx context.Context, comm transport.Comm) (int, error) {
	host, hostErr := os.Hostname() // on failure the others still need this rank in Split
	hash := fnv.New64a()
	hash.Write([]byte(host))
	local, err := comm.Split(ctx, int(uint(hash.Sum64())>>1), 0)
	if err != nil {
		return 0, err
	}
	return local.Rank(), errors.Join(hostErr, local.Close())
}

// grace is how long a rank that has failed waits for the others to end.
const grace = 3 * time.Second

// Run calls [Init], rank and [Finalize].
//
// If rank fails anywhere, and all ranks end within three seconds of that, Run
// returns an error on each: its own, or one that names a rank that failed.
// Otherwise the others may be waiting for the one that failed, so it prints its
// error and aborts the job with status 1.
func Run(ctx context.Context, rank func(ctx context.Context, comm transport.Comm) error) error {
	lib, err := connect(startIfAbsent)
	if err != nil {
		return err
	}
	// The last round has a Comm to itself, since rank may leave its own in any state.
	control, err := lib.duplicate(lib.world)
	if err != nil {
		return err
	}
	comm, err := lib.duplicate(lib.world)
	if err == nil {
		err = rank(ctx, comm)
		err = errors.Join(err, comm.Close())
	}
	if err != nil {
		err = fmt.Errorf("rank %d: %w", control.Rank(), err)
	}
	failed, roundErr := lowestFailedRank(control, err)
	if roundErr != nil || lib.isSplitWaiting() {
		fmt.Fprintln(os.Stderr, errors.Join(err, fmt.Errorf("rank %d aborts the job, as other ranks may be waiting for it", control.Rank())))
		lib.abortJob()
	}
	if err == nil && failed < control.Size() {
		err = fmt.Errorf("rank %d has failed", failed)
	}
	return errors.Join(err, control.Close(), Finalize())
}

// lowestFailedRank waits for all ranks. If none has failed, it returns their number.
func lowestFailedRank(comm transport.Comm, own error) (int, error) {
	ctx := context.Background()
	first := []int{comm.Size()}
	if own != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, grace)
		defer cancel()
		first[0] = comm.Rank()
	}
	err := transport.AllReduce(ctx, comm, transport.Min, first)
	return first[0], err
}

var errFinalized = errs.Invalid("MPI has been finalized")
