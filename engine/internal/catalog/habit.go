package catalog

import (
	"context"
	"sync"
)

const (
	// The steps that are foreseen at once grow fourfold from leastForeseen to mostForeseen.
	leastForeseen = 4
	mostForeseen  = 128
	// foreseenBytes bounds them for all variables together.
	foreseenBytes = 48 << 20
)

// habits knows in which steps each variable has been read.
type habits struct {
	mutex  sync.Mutex
	byName map[string]*habit
}

type habit struct {
	last, stride int
	// Steps have been foreseen up to reach, and depth of them at once.
	reach, depth int
}

// foresee notes that so many bytes of a variable are read in step n. It returns the steps from first to last that are newly likely to follow.
func (h *habits) foresee(name string, n, bytes int) (first, last, stride int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	own := h.byName[name]
	switch {
	case own == nil:
		if h.byName == nil {
			h.byName = map[string]*habit{}
		}
		h.byName[name] = &habit{last: n}
	case n == own.last:
	case n < own.last || n-own.last != own.stride:
		*own = habit{last: n, stride: n - own.last}
	case n+own.depth/2*own.stride < own.reach:
		own.last = n
	default:
		own.last = n
		own.depth = min(max(4*own.depth, leastForeseen), mostForeseen, foreseenBytes/len(h.byName)/max(bytes, 1))
		first = max(own.reach, n) + own.stride
		own.reach = n + own.depth*own.stride
		return first, own.reach, own.stride
	}
	return 0, -1, 1
}

// EachForeseen notes that so many bytes of a variable are being read in the step. If that has happened at
// even distances, it shows the variable in some of the next steps, each once. It stops at any failure, which their reads will meet.
func (s *Step) EachForeseen(ctx context.Context, name string, bytes int, visit func(*Variable)) {
	c := s.catalog
	if c == nil || c.archive == nil || c.series != nil { // whose next steps may be in a member that is not open
		return
	}
	first, last, stride := c.memory.habits.foresee(name, s.Number, bytes)
	var spare Variable
	for n := first; n <= last && n < c.Len(); n += stride {
		stored, err := c.archive.At(ctx, n) // and not c.At, which would forget the steps in use
		if err != nil {
			return
		}
		if v, _ := LoneStep(stored).Decode(ctx, name, &spare); v != nil {
			visit(v)
		}
	}
}
