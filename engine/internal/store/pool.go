package store

import (
	"container/list"
	"context"
	"errors"
	"io/fs"
	"sync"
	"syscall"

	"github.com/paso/paso/internal/base/parallel"
)

// Pool reads numbered files, of which there may be more than a process can have
// open. It opens them on demand and closes the least recently used. Goroutines
// may share it; a read waits if the limit is reached and every file is in use.
type Pool struct {
	open func(ctx context.Context, n int) (File, error)

	mutex   sync.Mutex
	changed sync.Cond // a file was opened, closed or left idle
	files   map[int]*pooled
	recent  list.List // of the *pooled in files, the last used first
	limit   int
	closed  bool
}

type pooled struct {
	File   // nil while it is being opened
	number int
	users  int
	place  *list.Element
}

// NewPool returns a pool that keeps at most limit files open, and fewer if the
// process runs out of descriptors. Goroutines may call open at the same time.
func NewPool(open func(ctx context.Context, n int) (File, error), limit int) *Pool {
	p := &Pool{open: open, limit: max(limit, 1), files: map[int]*pooled{}}
	p.changed.L = &p.mutex
	return p
}

// ReadAt is File.ReadAt of file n.
func (p *Pool) ReadAt(ctx context.Context, n int, buffer []byte, offset int) (int, error) {
	f, err := p.acquire(ctx, n)
	if err != nil {
		return 0, err
	}
	defer p.release(f)
	return f.ReadAt(ctx, buffer, offset)
}

// Size is File.Size of file n.
func (p *Pool) Size(ctx context.Context, n int) (int, error) {
	f, err := p.acquire(ctx, n)
	if err != nil {
		return 0, err
	}
	defer p.release(f)
	return f.Size(ctx)
}

// Revalidate calls Live.Revalidate on the files that are open.
func (p *Pool) Revalidate() {
	var open []*pooled
	p.mutex.Lock()
	for _, f := range p.files {
		if f.File != nil && f.Live() != nil {
			f.users++
			open = append(open, f)
		}
	}
	p.mutex.Unlock()
	for _, f := range open {
		f.Live().Revalidate()
		p.release(f)
	}
}

// Close waits for reads in flight and closes every file. Later reads fail with fs.ErrClosed.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closed = true
	for len(p.files) > 0 {
		if !p.evict() {
			p.changed.Wait()
		}
	}
}

func (p *Pool) acquire(ctx context.Context, n int) (*pooled, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for !p.closed {
		f := p.files[n]
		switch {
		case f != nil && f.File != nil:
			f.users++
			p.recent.MoveToFront(f.place)
			return f, nil
		case f == nil && len(p.files) < p.limit:
			isLastTry := p.limit == 1 // the pool holds no descriptor to give up
			f, err := p.add(ctx, n)
			if isLastTry || !isOutOfDescriptors(err) {
				return f, err
			}
			// Half of what is open leaves some for the rest of the program.
			p.limit = max(min(len(p.files), p.limit)/2, 1)
		case f != nil || !p.evict():
			if err := parallel.Await(ctx, &p.changed); err != nil {
				return nil, err
			}
		}
	}
	return nil, fs.ErrClosed
}

func (p *Pool) release(f *pooled) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f.users--
	if f.users == 0 {
		p.changed.Broadcast()
	}
}

// add opens file n. It lets go of the mutex meanwhile, because an open on a
// parallel file system can take milliseconds.
func (p *Pool) add(ctx context.Context, n int) (*pooled, error) {
	f := &pooled{number: n, users: 1}
	f.place = p.recent.PushFront(f)
	p.files[n] = f
	p.mutex.Unlock()
	file, err := p.open(ctx, n)
	p.mutex.Lock()
	if err != nil {
		p.remove(f)
		return nil, err
	}
	f.File = file
	p.changed.Broadcast()
	return f, nil
}

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// evict closes the least recently used idle file, if there is one.
func (p *Pool) evict() bool {
	for place := p.recent.Back(); place != nil; place = place.Prev() {
		if f := place.Value.(*pooled); f.users == 0 {
			_ = f.Close() // closing a file that was only read cannot lose anything
			p.remove(f)
			return true
		}
	}
	return false
}

func (p *Pool) remove(f *pooled) {
	p.recent.Remove(f.place)
	delete(p.files, f.number)
	p.changed.Broadcast()
}
