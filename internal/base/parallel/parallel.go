// Package parallel spreads numbered tasks over cores.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Tasks hands out the numbers of tasks in rising order, each once.
type Tasks struct {
	next  atomic.Int64
	count int64
}

// Next returns a task, or false when none is left or a worker has failed.
func (t *Tasks) Next() (int, bool) {
	i := t.next.Add(1) - 1
	return int(i), i < t.count
}

// Do runs work on up to the given number of goroutines, the caller's among
// them, to get through count tasks. It returns when all have, with the first error.
func Do(count, workers int, work func(*Tasks) error) error {
	var (
		tasks = Tasks{count: int64(count)}
		group sync.WaitGroup
		once  sync.Once
		first error
	)
	run := func() {
		if err := work(&tasks); err != nil {
			tasks.next.Store(tasks.count)
			once.Do(func() { first = err })
		}
	}
	for range min(workers, count) - 1 {
		group.Go(run)
	}
	run()
	group.Wait()
	return first
}
