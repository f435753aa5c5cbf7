package backend

import (
	"context"
	"time"
)

type beyondTimeoutKey struct{}

// WithStepTimeout returns a context that limits the wait for a step.
func WithStepTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, beyondTimeoutKey{}, ctx), timeout)
}

// BeyondStepTimeout returns the context for fetching what is there already. Under a
// timeout that is shorter than a server's answer, no step would ever arrive.
func BeyondStepTimeout(ctx context.Context) context.Context {
	if caller, ok := ctx.Value(beyondTimeoutKey{}).(context.Context); ok {
		return caller
	}
	return ctx
}

// BeyondWaiting is BeyondStepTimeout for a remote store. A disk answers soon, so there nothing ends the context.
func BeyondWaiting(ctx context.Context, isRemote bool) context.Context {
	if isRemote {
		return BeyondStepTimeout(ctx)
	}
	return context.WithoutCancel(ctx)
}
