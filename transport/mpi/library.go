package mpi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/launcher"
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

// load finds the MPI that the process has already or else opens one.
func load(absent whenAbsent) (*library, error) {
	if errPlatform != nil {
		return nil, errPlatform
	}
	lib := &library{path: "the application's MPI library"}
	for _, name := range launcher.Names() {
		expose(name)
	}
	if symbol("MPI_Initialized") == 0 {
		if absent == failIfAbsent {
			return nil, errNotStarted
		}
		var err error
		keepSignals(func() { lib.path, err = openLibrary() })
		if err != nil {
			return nil, err
		}
	}
	lib.abi = detectABI()
	return lib, lib.bind()
}

var errNotStarted = errs.Invalid("there is no communicator to adopt: the application has not started MPI")

func (l *library) bind() error {
	type binding struct {
		address *uintptr
		name    string
	}
	bindings := []binding{
		{&l.initialized, "MPI_Initialized"}, {&l.isFinalized, "MPI_Finalized"},
		{&l.initThread, "MPI_Init_thread"}, {&l.queryThread, "MPI_Query_thread"},
		{&l.finalize, "MPI_Finalize"}, {&l.abort, "MPI_Abort"},
		{&l.commRank, "MPI_Comm_rank"}, {&l.commSize, "MPI_Comm_size"},
		{&l.commDup, "MPI_Comm_dup"}, {&l.commSplit, "MPI_Comm_split"},
		{&l.commFree, "MPI_Comm_free"}, {&l.commTestInter, "MPI_Comm_test_inter"},
		{&l.setErrhandler, "MPI_Comm_set_errhandler"}, {&l.errorString, "MPI_Error_string"}, {&l.errorClass, "MPI_Error_class"},
		{&l.isend, "MPI_Isend"}, {&l.irecv, "MPI_Irecv"}, {&l.test, "MPI_Test"},
		{&l.cancel, "MPI_Cancel"}, {&l.testCancelled, "MPI_Test_cancelled"},
		{&l.requestFree, "MPI_Request_free"}, {&l.elements, "MPI_Get_elements_x"},
		{&l.typeHindexed, "MPI_Type_create_hindexed"}, {&l.typeCommit, "MPI_Type_commit"}, {&l.typeFree, "MPI_Type_free"},
	}
	if l.fortranToC != "" {
		bindings = append(bindings, binding{&l.commFromFortran, l.fortranToC})
	}
	for _, b := range bindings {
		*b.address = symbol(b.name)
		if *b.address == 0 {
			return errs.Unsupported("%s is not a library of MPI 3 or later: it has no %s", l.path, b.name)
		}
	}
	return nil
}

// callForInt returns the int that a function writes through its last argument. It is
// for those that cannot fail on a sound handle.
func callForInt(function uintptr, arguments ...argument) int32 {
	var answer int32
	call(function, append(arguments, out(&answer))...)
	return answer
}

// prepare makes sure that MPI is running, and fit for use.
func (l *library) prepare(absent whenAbsent) error {
	switch {
	case callForInt(l.isFinalized) != 0:
		return errFinalized
	case callForInt(l.initialized) != 0:
		return l.checkThreads()
	case absent == failIfAbsent:
		return errNotStarted
	}
	if err := l.start(); err != nil {
		return err
	}
	started, _ := launcher.Find()
	rank, size := callForInt(l.commRank, in(l.world)), callForInt(l.commSize, in(l.world))
	if err := cmp.Or(started.Check(l.path, int(rank), int(size)), l.checkThreads()); err != nil {
		return errors.Join(err, l.stop())
	}
	// Errors that belong to no communicator go to one of these, by MPI's version.
	return cmp.Or(l.returnErrors(l.world), l.returnErrors(l.self))
}

func (l *library) checkThreads() error {
	if callForInt(l.queryThread) < l.threadMultiple {
		return errs.Unsupported("%s runs below MPI_THREAD_MULTIPLE, which goroutines need: "+
			"an application that starts MPI itself must ask MPI_Init_thread for that level", l.path)
	}
	return nil
}

// start starts MPI on a thread that is kept to end it, as the standard requires.
func (l *library) start() error {
	results := make(chan error)
	stop := make(chan struct{})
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
	if l.isSplitWaiting() {
		return errs.Invalid("cannot finalize MPI while a Split waits for other ranks")
	}
	if l.finalized.Swap(true) {
		return nil
	}
	return l.finish()
}

func (l *library) isSplitWaiting() bool { return l.blocked.Load() > 0 }

func (l *library) abortJob() {
	call(l.abort, in(l.world), in(1))
	os.Exit(1) // MPI_Abort promises only its best attempt
}

func (l *library) returnErrors(handle uintptr) error {
	return l.errorOf("MPI_Comm_set_errhandler", call(l.setErrhandler, in(handle), in(l.errorsReturn)))
}

func (l *library) fromFortran(handle int32) uintptr {
	if l.fortranToC == "" {
		return uintptr(uint32(handle))
	}
	return invoke(l.commFromFortran, []uintptr{uintptr(handle)})
}

// errorOf returns MPI's own words for an error code, or nil for success.
func (l *library) errorOf(function string, code int32) error {
	if code == 0 {
		return nil
	}
	var text [maxErrorString]byte
	callForInt(l.errorString, in(code), out(&text))
	words, _, _ := bytes.Cut(text[:], []byte{0})
	return fmt.Errorf("%s of %s: %s", function, l.name, words)
}
