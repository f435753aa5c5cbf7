package engine_test

import (
	"context"
	"sync"
)

// onWait returns a context that calls event when a call first prepares to wait for the context's end.
func onWait(ctx context.Context, event func()) context.Context {
	return waitedContext{ctx, sync.OnceFunc(event)}
}

type waitedContext struct {
	context.Context
	event func()
}

func (c waitedContext) Done() <-chan struct{} {
	c.event()
	return c.Context.Done()
}
