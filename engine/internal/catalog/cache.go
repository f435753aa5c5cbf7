package catalog

import (
	"slices"
	"sync"
)

// MemoryLimit bounds the steps, variables and segments that a Catalog keeps, besides those that were used last.
const MemoryLimit = 512 << 20

const (
	// A step is kept while it is among the latest recentSteps, and those take no more than
	// recentLimit. After that it stays only if the reader has come back to it. So one walk
	// through the steps keeps few, and a walk for each variable reads each step twice at most.
	recentSteps = 4
	recentLimit = 64 << 20
	maxSegments = 32
	// A reader that jumps about keeps so many small steps. Reading one again adds half to a small Get.
	scatteredSlots = 8192
	jumpsToScatter = 64
)

// cache keeps what can be read again, within a limit.
type cache struct {
	mutex       sync.Mutex
	limit, used int

	small     *Step   // the latest that is not large
	recent    []*Step // the latest last
	seen      map[int]bool
	revisited map[int]*Step

	jumps     int     // to a small step that does not follow the last
	scattered []*Step // small steps, each in the slot of its number

	segments []*segment // the latest used last
	layouts  []*layout  // the latest used last
}

func (c *cache) step(n int) *Step {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.findStep(n)
}

func (c *cache) findStep(n int) *Step {
	if c.small != nil && c.small.Number == n {
		return c.small
	}
	if c.scattered != nil {
		if step := c.scattered[n%scatteredSlots]; step != nil && step.Number == n {
			return step
		}
	}
	for _, step := range c.recent {
		if step.Number == n {
			return step
		}
	}
	return c.revisited[n]
}

// addStep returns the step to use, which is another if two goroutines have read it at once.
func (c *cache) addStep(step *Step) *Step {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !step.isLarge {
		c.addSmall(step)
		return step
	}
	if other := c.findStep(step.Number); other != nil {
		return other
	}
	if c.seen == nil {
		c.seen = map[int]bool{}
		c.revisited = map[int]*Step{}
	}
	if c.seen[step.Number] {
		c.revisited[step.Number] = step
	} else {
		c.seen[step.Number] = true
		c.recent = append(c.recent, step)
	}
	step.cached = true
	c.used += step.size
	c.trim(step)
	return step
}

// addSmall gives a slot also to a step that follows the last. A step holds on to the metadata
// that was read ahead with it, and those of a walk share that.
func (c *cache) addSmall(step *Step) {
	if c.small != nil && step.Number != c.small.Number+1 {
		c.jumps++
	}
	c.small = step
	if c.jumps < jumpsToScatter {
		return
	}
	if c.scattered == nil {
		c.scattered = make([]*Step, scatteredSlots)
	}
	c.scattered[step.Number%scatteredSlots] = step
}

// grow counts more bytes that a step holds on to.
func (c *cache) grow(step *Step, size int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	step.size += size
	if step.cached {
		c.used += size
		c.trim(step)
	}
}

// trim drops what there is no room for, but not the step that is in use.
func (c *cache) trim(inUse *Step) {
	recentSize := 0
	for _, step := range c.recent {
		recentSize += step.size
	}
	for len(c.recent) > recentSteps || len(c.recent) > 2 && recentSize > recentLimit {
		recentSize -= c.recent[0].size
		c.dropStep(c.recent[0])
	}
	for len(c.segments) > maxSegments || len(c.segments) > 1 && c.used > c.limit {
		c.dropSegments(1)
	}
	// A map's order is random. Dropping the oldest would keep nothing of use to walks that do not fit.
	for _, step := range c.revisited {
		if c.used <= c.limit || len(c.revisited) <= 2 {
			break
		}
		if step != inUse {
			c.dropStep(step)
		}
	}
}

func (c *cache) dropStep(step *Step) {
	c.recent = slices.DeleteFunc(c.recent, func(other *Step) bool { return other == step })
	delete(c.revisited, step.Number)
	if step.cached {
		c.used -= step.size
	}
	step.cached = false
}

func (c *cache) dropSegments(n int) {
	for _, s := range c.segments[:n] {
		c.used -= s.key.End - s.key.Start
	}
	c.segments = slices.Delete(c.segments, 0, n)
}

// forget drops step n, if it is kept.
func (c *cache) forget(n int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.small != nil && c.small.Number == n {
		c.small = nil
	}
	if c.scattered != nil {
		c.scattered[n%scatteredSlots] = nil
	}
	if step := c.findStep(n); step != nil {
		c.dropStep(step)
	}
}

func (c *cache) forgetSegments() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.dropSegments(len(c.segments))
}
