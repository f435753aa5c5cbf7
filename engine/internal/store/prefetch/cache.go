// Package prefetch reads the files of a remote store in few requests, and makes many of them at once.
//
// A reader that knows what it will read says so with [Expect]. What others will read is guessed from what they have read.
// Either way the bytes come into a [Cache], from which [File.ReadAt] takes them.
package prefetch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paso/paso/engine/internal/store"
)

const (
	// InFlight is how many requests a Cache makes at once.
	InFlight = 64
	// Gap is the most bytes that are fetched only to save a request. With InFlight
	// of them under way, and 20 ms for each, one costs as much as Gap does at 100 MB/s.
	Gap = 32 << 10
)

// Cache has bytes of the files of one dataset. Goroutines may share it.
type Cache struct {
	ctx      context.Context
	cancel   context.CancelFunc
	fetchers sync.WaitGroup

	mayGrow    atomic.Bool
	hasChanged atomic.Bool
	arrivals   atomic.Int64

	// The mutex is also that of the files and their segments.
	mutex   sync.Mutex
	files   map[string]*File
	opened  []store.File
	began   time.Time // when the first file was opened, by the server's clock
	queue   []*segment
	running int
	// shelves has the segments that have no users.
	shelves   [len(shelfLimits)]shelf
	announced int
	// guessing is the number of files for which something has been guessed.
	guessing int
}

// filesMade gives the files of all caches an order.
var filesMade atomic.Int64

// NewCache returns an empty one, which must be closed.
func NewCache() *Cache {
	ctx, cancel := context.WithCancel(context.Background())
	return &Cache{ctx: ctx, cancel: cancel, files: map[string]*File{}}
}

// File returns the file at a location, which need not exist. The first read opens it.
func (c *Cache) File(location store.Location) *File {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	f := c.files[location.Name]
	if f == nil {
		f = &File{cache: c, location: location, number: filesMade.Add(1), size: unknownSize}
		c.files[location.Name] = f
	}
	return f
}

// AllowGrowth makes a read of a file that has changed go on in the new version, where it
// would have failed with errs.ErrRewound. The caller must find out that the file has only grown.
func (c *Cache) AllowGrowth() { c.mayGrow.Store(true) }

// Arrivals returns how many files, and new versions of them, have been opened. One is counted before any of its bytes can be read.
func (c *Cache) Arrivals() int64 { return c.arrivals.Load() }

// HasChanged reports whether some file is known to have been written since the first was opened.
func (c *Cache) HasChanged() bool { return c.hasChanged.Load() }

// Forget drops all bytes, and the knowledge that a file is missing.
func (c *Cache) Forget() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, f := range c.files {
		f.absence = nil
		f.withdraw(func(span) bool { return true })
		for _, s := range slices.Backward(f.segments) {
			c.drop(s)
		}
	}
}

// Close ends all requests, and waits for that. Later reads fail with fs.ErrClosed.
func (c *Cache) Close() (err error) {
	c.mutex.Lock()
	c.cancel()
	c.mutex.Unlock()
	c.fetchers.Wait()
	c.Forget()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, file := range c.opened {
		err = errors.Join(err, file.Close())
	}
	c.opened = nil
	return err
}

func (c *Cache) isClosed() bool { return c.ctx.Err() != nil }

// enqueue has a segment fetched. The caller holds the mutex.
func (c *Cache) enqueue(s *segment) {
	c.queue = append(c.queue, s)
	if c.running < InFlight {
		c.running++
		c.fetchers.Go(c.fetchQueue)
	}
}

func (c *Cache) fetchQueue() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for len(c.queue) > 0 {
		s := c.queue[0]
		c.queue[0] = nil
		c.queue = c.queue[1:]
		if s.isWanted() {
			c.fetch(s)
		}
	}
	c.running--
}

// fetch lets go of the mutex while it waits.
func (c *Cache) fetch(s *segment) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	s.cancel = cancel
	c.mutex.Unlock()
	buffer := newBuffer(s.size())
	n, err := s.file.request(ctx, buffer, s.start)
	c.mutex.Lock()
	s.bytes = buffer[:n]
	s.err = err
	s.cancel = nil
	s.isDone = true
	close(s.done)
	if s.users == 0 && (s.isDropped || err != nil) {
		c.drop(s)
	}
}
