package plan

import (
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
)

// Cache keeps decoded segments. Without it, a walk slab by slab through a block
// that is one segment, as ADIOS2's ZFP and bzip2 are, would decode all of it for each slab.
// The zero Cache is empty. It is safe for many goroutines.
type Cache struct {
	mutex   sync.Mutex
	entries []*cached // the latest used last
	bytes   int
}

const (
	// cacheSize is what a Cache holds besides the latest segment.
	cacheSize    = 256 << 20
	cacheEntries = 32
)

type cacheKey struct{ step, part, writer, location, start, end int }

func keyOf(step int, b *backend.Block, start, end int) cacheKey {
	return cacheKey{step, b.Part, b.Writer, b.Location, start, end}
}

type cached struct {
	cacheKey
	mutex sync.Mutex
	data  []byte // nil until it has been decoded
}

// get returns a segment, which fill decodes if need be. The result must not be changed.
func (c *Cache) get(key cacheKey, fill func([]byte) error) ([]byte, error) {
	e := c.entry(key)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.data == nil {
		data := make([]byte, key.end-key.start)
		if err := fill(data); err != nil {
			return nil, err
		}
		e.data = data
	}
	return e.data, nil
}

func (c *Cache) entry(key cacheKey) *cached {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.entries, func(e *cached) bool { return e.cacheKey == key }); i >= 0 {
		e := c.entries[i]
		c.entries = append(slices.Delete(c.entries, i, i+1), e)
		return e
	}
	for c.bytes > cacheSize || len(c.entries) == cacheEntries {
		c.bytes -= c.entries[0].end - c.entries[0].start
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	e := &cached{cacheKey: key}
	c.entries, c.bytes = append(c.entries, e), c.bytes+key.end-key.start
	return e
}

// Clear forgets all segments. A step's number can come again, after a rewind.
func (c *Cache) Clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries, c.bytes = nil, 0
}
