package mpi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/paso/paso/internal/errs"
)

// library is a loaded MPI.
type library struct {
	abi
	functions
	path string

	// finish ends an MPI that paso started, and is nil for the application's.
	finish    func() error
	finalized atomic.Bool
	// blocked counts the threads inside a blocking call.
	blocked atomic.Int32
	slots   slots
}

// functions has the addresses of the MPI functions of the same names.
type functions struct {
	initialized, isFinalized, initThread, queryThread, finalize, abort uintptr
	commRank, commSize, commDup, commSplit, commFree, commTestInter    uintptr
	setErrhandler, errorString, errorClass, commFromFortran            uintptr
	isend, irecv, test, cancel, testCancelled, requestFree, elements   uintptr
	typeHindexed, typeCommit, typeFree                                 uintptr
}

// load finds the MPI that the process has already or, if mayOpen, opens one.
func load(mayOpen bool) (*library, error) {
	if errPlatform != nil {
		return nil, errPlatform
	}
	lib := &library{path: "the application's MPI library"}
	for _, name := range allNames {
		expose(name)
	}
	if symbol("MPI_Initialized") == 0 {
		if !mayOpen {
			return nil, errNotStarted
		}
		var err error
		keepSignals(func() { lib.path, err = openFirst() })
		if err != nil {
			return nil, err
		}
	}
	lib.abi = detectABI()
	return lib, lib.bind()
}

var errNotStarted = errs.Invalid("there is no communicator to adopt: the application has not started MPI")

func openFirst() (string, error) {
	launcher, _ := findLauncher()
	var first error
	for _, path := range launcher.candidates() {
		err := open(path)
		if err == nil {
			return path, nil
		}
		// A library that is there and does not load says more than one that is not there.
		if _, missing := os.Stat(path); missing == nil {
			return "", fmt.Errorf("loading the MPI library %s: %w", path, err)
		}
		first = cmp.Or(first, err)
	}
	wanted := cmp.Or(os.Getenv(libraryVariable), strings.Join(launcher.libraries, " or "))
	return "", errs.New(errs.ErrNotFound, "cannot load %s; set %s to the path of the MPI library: %w", wanted, libraryVariable, first)
}

func (l *library) bind() error {
	var missing []string
	find := func(name string) uintptr {
		address := symbol(name)
		if address == 0 {
			missing = append(missing, name)
		}
		return address
	}
	l.functions = functions{
		initialized: find("MPI_Initialized"), isFinalized: find("MPI_Finalized"),
		initThread: find("MPI_Init_thread"), queryThread: find("MPI_Query_thread"),
		finalize: find("MPI_Finalize"), abort: find("MPI_Abort"),
		commRank: find("MPI_Comm_rank"), commSize: find("MPI_Comm_size"),
		commDup: find("MPI_Comm_dup"), commSplit: find("MPI_Comm_split"),
		commFree: find("MPI_Comm_free"), commTestInter: find("MPI_Comm_test_inter"),
		setErrhandler: find("MPI_Comm_set_errhandler"),
		errorString:   find("MPI_Error_string"), errorClass: find("MPI_Error_class"),
		isend: find("MPI_Isend"), irecv: find("MPI_Irecv"), test: find("MPI_Test"),
		cancel: find("MPI_Cancel"), testCancelled: find("MPI_Test_cancelled"),
		requestFree: find("MPI_Request_free"), elements: find("MPI_Get_elements_x"),
		typeHindexed: find("MPI_Type_create_hindexed"),
		typeCommit:   find("MPI_Type_commit"), typeFree: find("MPI_Type_free"),
	}
	if l.fortranToC != "" {
		l.commFromFortran = find(l.fortranToC)
	}
	if missing != nil {
		return errs.Unsupported("%s is not a library of MPI 3 or later: it has no %s", l.path, missing[0])
	}
	return nil
}

// ask returns the int that a function writes through its last argument. It is
// for those that cannot fail on a sound handle.
func ask(function uintptr, arguments ...argument) int32 {
	var answer int32
	call(function, append(arguments, out(&answer))...)
	return answer
}

// prepare sees that MPI is running, and fit for use.
func (l *library) prepare(mayStart bool) error {
	switch {
	case ask(l.isFinalized) != 0:
		return errFinalized
	case ask(l.initialized) != 0:
		return l.checkThreads()
	case !mayStart:
		return errNotStarted
	}
	if err := l.start(); err != nil {
		return err
	}
	launcher, _ := findLauncher()
	rank, size := ask(l.commRank, in(l.world)), ask(l.commSize, in(l.world))
	if err := cmp.Or(launcher.check(l.path, int(rank), int(size)), l.checkThreads()); err != nil {
		return errors.Join(err, l.stop())
	}
	// Errors that belong to no communicator go to one of these, by MPI's version.
	return cmp.Or(l.returnErrors(l.world), l.returnErrors(l.self))
}

func (l *library) checkThreads() error {
	if ask(l.queryThread) < l.threadMultiple {
		return errs.Unsupported("%s runs below MPI_THREAD_MULTIPLE, which goroutines need: "+
			"an application that starts MPI itself must ask MPI_Init_thread for that level", l.path)
	}
	return nil
}

// start starts MPI on a thread that is kept to end it, as the standard requires.
func (l *library) start() error {
	results, stop := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var code, provided int32
		keepSignals(func() { code = call(l.initThread, in(0), in(0), in(l.threadMultiple), out(&provided)) })
		if code != 0 {
			results <- fmt.Errorf("MPI_Init_thread of %s failed with code %d", l.path, code)
			return
		}
		results <- nil
		<-stop
		keepSignals(func() {
			code = call(l.finalize)
			runExitHandlers(symbol("PMPI_Finalize")) // MPI_Finalize may be a profiler's
		})
		if code != 0 {
			results <- fmt.Errorf("MPI_Finalize of %s failed with code %d", l.path, code)
		}
		close(results)
	}()
	err := <-results
	if err == nil {
		l.finish = func() error {
			close(stop)
			return <-results
		}
	}
	return err
}

func (l *library) stop() error {
	if l.finish == nil {
		return nil
	}
	if l.isStuck() {
		return errs.Invalid("cannot finalize MPI while a Split waits for other ranks")
	}
	if l.finalized.Swap(true) {
		return nil
	}
	return l.finish()
}

func (l *library) isStuck() bool { return l.blocked.Load() > 0 }

func (l *library) abortJob() {
	call(l.abort, in(l.world), in(1))
	os.Exit(1) // MPI_Abort promises only its best attempt
}

func (l *library) returnErrors(handle uintptr) error {
	return l.failure("MPI_Comm_set_errhandler", call(l.setErrhandler, in(handle), in(l.errorsReturn)))
}

func (l *library) fromFortran(handle int32) uintptr {
	if l.fortranToC == "" {
		return uintptr(uint32(handle))
	}
	return invoke(l.commFromFortran, []uintptr{uintptr(handle)})
}

// failure returns MPI's own words for an error code, or nil for success.
func (l *library) failure(function string, code int32) error {
	if code == 0 {
		return nil
	}
	var text [maxErrorString]byte
	ask(l.errorString, in(code), out(&text))
	words, _, _ := bytes.Cut(text[:], []byte{0})
	return fmt.Errorf("%s of %s: %s", function, l.name, words)
}
