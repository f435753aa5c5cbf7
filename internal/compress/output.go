package compress

import (
	"slices"
	"sort"
	"sync"
)

// Output is a frame in the making, in parts. Its memory is kept from one block to the next.
type Output struct {
	mutex sync.Mutex
	slabs [][]byte // the first `used` hold parts
	used  int

	parts [][]byte
	ends  []int // of each part, in the frame

	loss string
	// noExtreme is true for the segments that are known to have neither the least nor the greatest value.
	noExtreme []bool
}

const (
	slabSize = 4 << 20
	// keptSlabs bounds what an Output holds on to between blocks.
	keptSlabs = 16
)

// Take returns memory for a part, not cleared, that lasts until Reset. Several goroutines may call it at once.
func (o *Output) Take(size int) []byte {
	if size > slabSize/2 {
		return make([]byte, size)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.used == 0 || size > slabSize-len(o.slabs[o.used-1]) {
		o.used++
		if o.used > len(o.slabs) {
			o.slabs = append(o.slabs, make([]byte, 0, slabSize))
		}
		o.slabs[o.used-1] = o.slabs[o.used-1][:0]
	}
	slab := &o.slabs[o.used-1]
	at := len(*slab)
	*slab = (*slab)[:at+size]
	return (*slab)[at : at+size : at+size]
}

// Keep returns a copy of data in memory from Take.
func (o *Output) Keep(data []byte) []byte { return append(o.Take(len(data))[:0], data...) }

// Append adds parts to the frame without copying them. They may still be changed until Encode returns.
func (o *Output) Append(parts ...[]byte) {
	for _, part := range parts {
		o.parts = append(o.parts, part)
		o.ends = append(o.ends, o.Size()+len(part))
	}
}

// Size returns the bytes of the frame so far.
func (o *Output) Size() int {
	if len(o.ends) == 0 {
		return 0
	}
	return o.ends[len(o.ends)-1]
}

// Read is Bytes.Read of the frame.
func (o *Output) Read(offset int, buffer []byte) ([]byte, error) {
	done := 0
	for i := sort.SearchInts(o.ends, offset+1); done < len(buffer); i++ {
		start := o.ends[i] - len(o.parts[i])
		rest := o.parts[i][offset+done-start:]
		if done == 0 && len(rest) >= len(buffer) {
			return rest[:len(buffer)], nil
		}
		done += copy(buffer[done:], rest)
	}
	return buffer, nil
}

// Reset empties the frame.
func (o *Output) Reset() {
	o.loss = ""
	o.noExtreme = nil
	clear(o.parts)
	o.parts = o.parts[:0]
	o.ends = o.ends[:0]
	o.used = 0
	o.slabs = slices.Delete(o.slabs, min(len(o.slabs), keptSlabs), len(o.slabs))
}
