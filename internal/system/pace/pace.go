// Package pace spaces the polls of a wait for an MPI message.
package pace

import (
	"runtime"
	"time"
)

const (
	// hardPolls follow each other without a pause, for some microseconds.
	hardPolls = 32
	// awake is how long a wait then keeps polling, but gives way to whoever wants the core.
	awake = time.Millisecond
	// After that it sleeps for this share of the time so far, which bounds what it adds to the wait.
	napShare   = 16
	longestNap = time.Millisecond
	// A poll that takes as long as busyPoll has moved data. A long message may move
	// only while it is polled, so the wait stays awake for afterWork more.
	busyPoll  = 10 * time.Microsecond
	afterWork = 50 * time.Microsecond
)

// Pacer spaces the polls of one wait. MPI's own Wait spins, which starves the
// ranks that share its core, and cannot be interrupted.
type Pacer struct {
	// LockedThread says that the goroutine has a thread to itself, so that giving way to another means waking a thread.
	LockedThread bool

	polls int
	start time.Time
	// These count from start.
	lastPoll, awakeUntil time.Duration
}

// Pause is called between polls, and reports whether the wait is past the hard ones.
func (p *Pacer) Pause() bool {
	p.polls++
	if p.polls < hardPolls {
		return false
	}
	if p.polls == hardPolls {
		p.start = time.Now()
		p.awakeUntil = awake
	}
	now := time.Since(p.start)
	if now-p.lastPoll >= busyPoll {
		p.awakeUntil = max(p.awakeUntil, now+afterWork)
	}
	if p.polls%hardPolls == 0 && !p.LockedThread || now >= p.awakeUntil {
		runtime.Gosched() // a rank bound to one core has one thread for all its goroutines
	}
	length := now / napShare
	switch {
	case now < p.awakeUntil:
		yield()
	case length < longestNap:
		nap(length)
	default:
		time.Sleep(longestNap)
	}
	p.lastPoll = time.Since(p.start)
	return true
}
