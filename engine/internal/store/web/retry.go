package web

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/paso/paso/internal/system/vfs"
)

// Policy says how long a request is kept at. Whenever bytes of the file arrive, all of it starts afresh.
type Policy struct {
	// Attempts is the most that are made. None is started later than Patience after the first.
	Attempts int
	Patience time.Duration
	// Pause is the longest wait before the second attempt. It doubles with each further one.
	Pause time.Duration
	// Stall is how long a server may send nothing. It doubles each time that it has run out.
	Stall time.Duration
}

// DefaultPolicy gives up on a failing server after 6 to 13 seconds, and on a silent one after 70.
var DefaultPolicy = Policy{Attempts: 8, Patience: time.Minute, Pause: 100 * time.Millisecond, Stall: 10 * time.Second}

// temporary is a failure that another attempt may not have.
type temporary struct {
	error
	// needsContact is set if it is likely a mistake in the URL, unless the server has answered before.
	needsContact bool
	// wait is what the server has asked for with Retry-After.
	wait time.Duration
}

func (t *temporary) Unwrap() error { return t.error }

var errStalled = errors.New("stalled")

// attempt is one try at a request.
type attempt struct {
	// watchdog ends the attempt unless it is reset within stall.
	watchdog *time.Timer
	stall    time.Duration
	// hasAdvanced is set once it has brought bytes that the next attempt need not ask for.
	hasAdvanced bool
}

func (a *attempt) noteActivity() { a.watchdog.Reset(a.stall) }

func (a *attempt) run(ctx context.Context, try func(context.Context, *attempt) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.watchdog = time.AfterFunc(a.stall, func() { cancel(errStalled) })
	defer a.watchdog.Stop()
	err := try(ctx, a)
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		return &temporary{error: fmt.Errorf("the server has %w: it sent nothing for %v", errStalled, a.stall)}
	}
	return err
}

// retry calls try until it succeeds, fails for good, or the policy or ctx ends it.
func (s *Store) retry(ctx context.Context, try func(context.Context, *attempt) error) error {
	policy := s.Client.policy
	stall := policy.Stall
	start := time.Now()
	failures := 0
	for ctx.Err() == nil {
		current := &attempt{stall: stall}
		err := current.run(ctx, try)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			break
		}
		failure, isTemporary := errors.AsType[*temporary](err)
		switch {
		case !isTemporary:
			return err
		case failure.needsContact && !s.hasAnswered.Load():
			return failure.error
		case current.hasAdvanced:
			stall = policy.Stall
			start = time.Now()
			failures = 0
			continue
		case failure.wait > policy.Patience:
			return fmt.Errorf("%w, and asks to wait for %v", failure.error, failure.wait)
		case errors.Is(err, errStalled):
			stall *= 2
		}
		pause := failure.wait + withJitter(policy.Pause<<failures)
		failures++
		if failures >= policy.Attempts || time.Since(start) > policy.Patience {
			return fmt.Errorf("gave up after %d attempts: %w", failures, failure.error)
		}
		if err := vfs.Sleep(ctx, pause); err != nil {
			return fmt.Errorf("%w while waiting to try again: %v", err, failure) //nolint:errorlint // only the context has ended it
		}
	}
	return ctx.Err()
}

// withJitter keeps requests that have failed together from coming back together.
func withJitter(pause time.Duration) time.Duration {
	return pause/2 + rand.N(pause/2+1)
}

// retryAfter returns the wait that an answer asks for, in seconds or as a date, or 0.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}
