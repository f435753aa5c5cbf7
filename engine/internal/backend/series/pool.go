package series

import (
	"context"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
)

// pool keeps a few members open, and closes the least recently used. Goroutines may share it.
// One waits if all are in use, which is never for longer than a call into a member takes.
type pool struct {
	limit int

	mutex   sync.Mutex
	changed sync.Cond // a member was opened, closed or left idle
	recent  []*opened // the last used last
	closed  bool
}

// opened is a member from one opening until its closing.
type opened struct {
	backend.Archive // nil while it is being opened
	member          *member
	users           int
}

func newPool(limit int) *pool {
	p := &pool{limit: limit}
	p.changed.L = &p.mutex
	return p
}

// acquire returns a member that stays open until release. For one member, open is never called twice at once.
func (p *pool) acquire(ctx context.Context, m *member, open func() (backend.Archive, error)) (*opened, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for !p.closed {
		i := p.indexOf(m)
		switch {
		case i >= 0 && p.recent[i].Archive != nil:
			o := p.recent[i]
			o.users++
			p.recent = append(slices.Delete(p.recent, i, i+1), o)
			return o, nil
		case i < 0 && len(p.recent) < p.limit:
			return p.add(m, open)
		case i >= 0 || !p.closeIdle(ctx):
			if err := parallel.Await(ctx, &p.changed); err != nil {
				return nil, err
			}
		}
	}
	return nil, errs.Invalid("another goroutine called Close during this read")
}

func (p *pool) indexOf(m *member) int {
	return slices.IndexFunc(p.recent, func(o *opened) bool { return o.member == m })
}

// add lets go of the mutex while it opens, so that other members can be read meanwhile.
func (p *pool) add(m *member, open func() (backend.Archive, error)) (*opened, error) {
	o := &opened{member: m, users: 1}
	p.recent = append(p.recent, o)
	p.mutex.Unlock()
	archive, err := open()
	p.mutex.Lock()
	p.changed.Broadcast()
	if err != nil {
		i := p.indexOf(m)
		p.recent = slices.Delete(p.recent, i, i+1)
		return nil, err
	}
	o.Archive = archive
	return o, nil
}

func (p *pool) release(o *opened) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	o.users--
	if o.users == 0 {
		p.changed.Broadcast()
	}
}

// closeIdle closes the least recently used member that is idle, if there is one.
func (p *pool) closeIdle(ctx context.Context) bool {
	i := slices.IndexFunc(p.recent, func(o *opened) bool { return o.users == 0 })
	if i >= 0 {
		p.closeAt(ctx, i)
	}
	return i >= 0
}

func (p *pool) closeAt(ctx context.Context, i int) {
	_ = p.recent[i].Close(ctx) // closing what was only read cannot lose anything
	p.recent = slices.Delete(p.recent, i, i+1)
	p.changed.Broadcast()
}

// forget closes a member, which nobody is using, so that it is opened afresh.
func (p *pool) forget(ctx context.Context, m *member) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if i := p.indexOf(m); i >= 0 {
		p.closeAt(ctx, i)
	}
}

// close waits for the calls in flight, and closes all members.
func (p *pool) close(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closed = true
	for len(p.recent) > 0 {
		if !p.closeIdle(ctx) {
			p.changed.Wait()
		}
	}
}
