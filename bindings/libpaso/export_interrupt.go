//go:build linux

package main

// #include <pthread.h>
// #include "failure.h"
import "C"

import (
	"context"
	"sync"
	"sync/atomic"
)

// interrupter is what a paso_interrupter stands for.
type interrupter struct {
	thread C.pthread_t
	ctx    context.Context
	cancel context.CancelFunc
}

var (
	interrupters table[interrupter]
	// interrupterOfThread maps a C.pthread_t to its *interrupter.
	interrupterOfThread sync.Map
	// interrupterCount spares calls the search while there is none.
	interrupterCount atomic.Int32
)

const errStaleInterrupter = mistake("the handle is not that of an interrupter in use")

// callContext returns the context of the call that this thread is in.
func callContext() context.Context {
	if interrupterCount.Load() > 0 {
		if found, ok := interrupterOfThread.Load(C.pthread_self()); ok {
			return found.(*interrupter).ctx
		}
	}
	return context.Background()
}

//export paso_go_begin_interruptible
func paso_go_begin_interruptible(begun *C.paso_interrupter) (failure *C.paso_failure) {
	defer catch(&failure)
	if begun == nil {
		return failureOf(isNull("the place for the interrupter"))
	}
	*begun = 0
	i := &interrupter{thread: C.pthread_self()}
	if _, found := interrupterOfThread.Load(i.thread); found {
		return failureOf(invalid("this thread has an interrupter already"))
	}
	i.ctx, i.cancel = context.WithCancel(context.Background())
	h, err := interrupters.add(i)
	if err != nil {
		return failureOf(err)
	}
	interrupterOfThread.Store(i.thread, i)
	interrupterCount.Add(1)
	*begun = C.paso_interrupter(h)
	return nil
}

//export paso_go_end_interruptible
func paso_go_end_interruptible(h C.paso_interrupter) (failure *C.paso_failure) {
	defer catch(&failure)
	i := interrupters.find(handle(h))
	if i == nil || !interrupterOfThread.CompareAndDelete(i.thread, i) {
		return failureOf(errStaleInterrupter)
	}
	interrupters.remove(handle(h))
	interrupterCount.Add(-1)
	return nil
}

//export paso_go_interrupt
func paso_go_interrupt(h C.paso_interrupter) (failure *C.paso_failure) {
	defer catch(&failure)
	i := interrupters.find(handle(h))
	if i == nil {
		return failureOf(errStaleInterrupter)
	}
	i.cancel()
	return nil
}
