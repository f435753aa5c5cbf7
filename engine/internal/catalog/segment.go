package catalog

import (
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/model"
)

// SegmentKey names a range of the decoded bytes of a block that went through an operator.
type SegmentKey struct {
	Block      model.Place
	Start, End int
}

type segment struct {
	step  int
	key   SegmentKey
	mutex sync.Mutex
	data  []byte // nil until it has been decoded
}

// Segment returns decoded bytes, which decode fills in if need be. They must not be changed.
//
// Without it, a walk slab by slab through a block that is one segment, as ADIOS2's
// ZFP and bzip2 are, would decode all of it for each slab.
func (s *Step) Segment(key SegmentKey, decode func([]byte) error) ([]byte, error) {
	kept := s.cache.segment(s, key)
	kept.mutex.Lock()
	defer kept.mutex.Unlock()
	if kept.data == nil {
		data := make([]byte, key.End-key.Start)
		if err := decode(data); err != nil {
			return nil, err
		}
		kept.data = data
	}
	return kept.data, nil
}

func (c *cache) segment(step *Step, key SegmentKey) *segment {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := c.indexOfSegment(step, key)
	if i >= 0 {
		return moveToEnd(c.segments, i)
	}
	added := &segment{step: step.Number, key: key}
	c.segments = append(c.segments, added)
	c.used += key.End - key.Start
	c.trim(step)
	return added
}

// moveToEnd marks item i as the latest used, and returns it.
func moveToEnd[T any](list []T, i int) T {
	item := list[i]
	copy(list[i:], list[i+1:])
	list[len(list)-1] = item
	return item
}

// HasSegment reports whether Segment is likely to need no decoding.
func (s *Step) HasSegment(key SegmentKey) bool {
	s.cache.mutex.Lock()
	defer s.cache.mutex.Unlock()
	return s.cache.indexOfSegment(s, key) >= 0
}

func (c *cache) indexOfSegment(step *Step, key SegmentKey) int {
	return slices.IndexFunc(c.segments, func(s *segment) bool { return s.step == step.Number && s.key == key })
}
