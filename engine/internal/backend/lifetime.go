package backend

import (
	"sync"

	"github.com/paso/paso/internal/base/errs"
)

// Lifetime is that of data whose memory is reused or unmapped once its step is released. Whoever uses
// what a read returns holds it meanwhile, in case another goroutine ends the step. A nil Lifetime never ends.
type Lifetime struct{ holders sync.RWMutex }

// Hold fails if the step has been released. Otherwise Unhold must follow. Holds may nest.
func (l *Lifetime) Hold() error {
	if l != nil && !l.holders.TryRLock() {
		return errs.Invalid("another goroutine called EndStep or Close during this read")
	}
	return nil
}

// Unhold ends a Hold.
func (l *Lifetime) Unhold() {
	if l != nil {
		l.holders.RUnlock()
	}
}

// Expire refuses all further holds, and waits for the present ones. It is called once.
func (l *Lifetime) Expire() { l.holders.Lock() }
