package parallel

import (
	"context"
	"sync"
)

// Await is changed.Wait that also returns when ctx ends. The next call then gives its error.
func Await(ctx context.Context, changed *sync.Cond) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() {
		changed.L.Lock()
		defer changed.L.Unlock()
		changed.Broadcast()
	})
	defer stop()
	changed.Wait()
	return nil
}
