package vfs

import (
	"container/list"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// Pool reads numbered files, of which there may be more than a process can have
// open. It opens them on demand and closes the least recently used. Goroutines
// may share it; a read waits if the limit is reached and every file is in use.
type Pool struct {
	fs   FS
	name func(n int) string

	mu      sync.Mutex
	changed sync.Cond // a file was opened, closed or left idle
	files   map[int]*pooled
	recent  list.List // of the *pooled in files, the last used first
	open    int       // also counts files being opened, and forgotten ones in use
	limit   int
	closed  bool
}

type pooled struct {
	file   File // nil while it is being opened
	number int
	users  int
	place  *list.Element // nil once forgotten: the last user then closes the file
}

// NewPool returns a pool that keeps at most limit files open, and fewer if the
// process runs out of descriptors. name gives the name of a file; goroutines
// may call it at the same time.
func NewPool(fs FS, name func(n int) string, limit int) *Pool {
	p := &Pool{fs: fs, name: name, limit: max(limit, 1), files: map[int]*pooled{}}
	p.changed.L = &p.mu
	return p
}

// ReadAt reads from file n as an io.ReaderAt does.
func (p *Pool) ReadAt(n int, dst []byte, offset int64) (int, error) {
	f, err := p.acquire(n)
	if err != nil {
		return 0, err
	}
	defer p.release(f)
	return f.file.ReadAt(dst, offset)
}

// Size returns the present size of file n.
func (p *Pool) Size(n int) (int64, error) {
	f, err := p.acquire(n)
	if err != nil {
		return 0, err
	}
	defer p.release(f)
	return f.file.Size()
}

// Revalidate calls File.Revalidate on the files that are open.
func (p *Pool) Revalidate() {
	var open []*pooled
	p.mu.Lock()
	for _, f := range p.files {
		if f.file != nil {
			f.users++
			open = append(open, f)
		}
	}
	p.mu.Unlock()
	for _, f := range open {
		f.file.Revalidate()
		p.release(f)
	}
}

// Reset forgets the open files, so that later calls open their names anew.
// Reads in flight finish on the old files.
func (p *Pool) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forgetAll()
}

// Close waits for reads in flight and closes every file. Later reads fail with
// fs.ErrClosed. The error is always nil: closing a file that was only read
// cannot lose anything.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.forgetAll()
	for p.open > 0 {
		p.changed.Wait()
	}
	return nil
}

func (p *Pool) acquire(n int) (*pooled, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.closed {
		f := p.files[n]
		switch {
		case f != nil && f.file != nil:
			f.users++
			p.recent.MoveToFront(f.place)
			return f, nil
		case f == nil && p.open < p.limit:
			lastTry := p.limit == 1 // the pool holds no descriptor to give up
			f, err := p.add(n)
			if lastTry || !outOfDescriptors(err) {
				return f, err
			}
			// Half of what is open leaves some for the rest of the program.
			p.limit = max(min(p.open, p.limit)/2, 1)
		case f != nil || !p.evict():
			p.changed.Wait()
		}
	}
	return nil, &fs.PathError{Op: "read", Path: p.name(n), Err: fs.ErrClosed}
}

func (p *Pool) release(f *pooled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f.users--; f.users == 0 {
		p.settle(f)
	}
}

// add opens file n. It lets go of the mutex meanwhile, because an open on a
// parallel file system can take milliseconds.
func (p *Pool) add(n int) (*pooled, error) {
	f := &pooled{number: n, users: 1}
	f.place = p.recent.PushFront(f)
	p.files[n] = f
	p.open++
	p.mu.Unlock()
	file, err := p.fs.Open(p.name(n), os.O_RDONLY)
	p.mu.Lock()
	if err != nil {
		f.users = 0
		p.forget(f)
		return nil, err
	}
	f.file = file
	p.changed.Broadcast()
	return f, nil
}

func outOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// evict closes the least recently used idle file, if there is one.
func (p *Pool) evict() bool {
	for place := p.recent.Back(); place != nil; place = place.Prev() {
		if f := place.Value.(*pooled); f.users == 0 {
			p.forget(f)
			return true
		}
	}
	return false
}

func (p *Pool) forgetAll() {
	for _, f := range p.files {
		p.forget(f)
	}
}

func (p *Pool) forget(f *pooled) {
	if f.place != nil {
		p.recent.Remove(f.place)
		delete(p.files, f.number)
		f.place = nil
	}
	if f.users == 0 {
		p.settle(f)
	}
}

// settle deals with a file that has no users.
func (p *Pool) settle(f *pooled) {
	if f.place == nil {
		if f.file != nil {
			_ = f.file.Close() // see Close
		}
		p.open--
	}
	p.changed.Broadcast()
}
