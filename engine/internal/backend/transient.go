package backend

import (
	"sync"

	"github.com/paso/paso/internal/base/errs"
)

// Transient is a Step whose memory is reused or unmapped once it is released. Whoever
// uses what Read returns holds the step meanwhile, in case another goroutine ends it.
type Transient interface {
	// Hold fails if the step has been released. Otherwise Unhold must follow. Holds may nest.
	Hold() error
	Unhold()
}

// Lifetime implements Transient for a step that embeds it.
type Lifetime struct{ holders sync.RWMutex }

// Hold implements Transient.
func (l *Lifetime) Hold() error {
	if !l.holders.TryRLock() {
		return errs.Invalid("another goroutine called EndStep or Close during this read")
	}
	return nil
}

// Unhold implements Transient.
func (l *Lifetime) Unhold() { l.holders.RUnlock() }

// Expire refuses all further holds, and waits for the present ones. It is called once.
func (l *Lifetime) Expire() { l.holders.Lock() }
