package vfstest

import (
	"maps"
	"slices"
	"syscall"
	"time"
)

// fileContents is how an open file reaches its bytes. The mutex is held.
type fileContents interface {
	size() int
	modified() time.Time
	read(dst []byte, offset int) (int, error)
	write(src []byte, offset int) error
	truncate(size int) error
	// writeBack sends the server what it does not have yet.
	writeBack() error
	// revalidate forgets what was cached and has not been written to.
	revalidate()
}

// stored is the bytes of a file on the server.
type stored struct {
	fs   *FS
	node *node
}

func (s stored) size() int           { return len(s.node.data) }
func (s stored) modified() time.Time { return s.node.modified }
func (stored) writeBack() error      { return nil }
func (stored) revalidate()           {}

func (s stored) read(dst []byte, offset int) (int, error) {
	return copy(dst, s.node.data[min(offset, s.size()):]), nil
}

func (s stored) write(src []byte, offset int) error {
	err := s.truncate(max(s.size(), offset+len(src)))
	copy(s.node.data[offset:], src)
	return err
}

func (s stored) truncate(size int) error {
	kept := min(size, s.size())
	s.node.data = slices.Grow(s.node.data[:kept], size-kept)[:size]
	clear(s.node.data[kept:])
	s.node.modified = time.Now()
	s.fs.notify(s.node)
	return nil
}

// cached is the bytes of a file as a client believes them to be. All the files
// that the client has open on one node share it.
type cached struct {
	stored    stored
	pageSize  int
	knownSize int
	knownTime time.Time
	pages     map[int]*page // by offset
}

type page struct {
	data  []byte // a whole page, with zeros past the end of the file
	dirty bool
}

func (c *cached) size() int           { return c.knownSize }
func (c *cached) modified() time.Time { return c.knownTime }

// checkHandle fails once the file has been removed from elsewhere. The server
// does not know that this client has it open, and so does not keep it.
func (c *cached) checkHandle() error {
	if remover := c.stored.node.removedBy; remover != nil && remover != c.stored.fs {
		return syscall.ESTALE
	}
	return nil
}

// pageAt returns the page that holds offset, and its bytes from there on.
func (c *cached) pageAt(offset int) (*page, []byte, error) {
	start := offset - offset%c.pageSize
	p := c.pages[start]
	if p == nil {
		if err := c.checkHandle(); err != nil {
			return nil, nil, err
		}
		p = &page{data: make([]byte, c.pageSize)}
		if _, err := c.stored.read(p.data, start); err != nil {
			return nil, nil, err
		}
		c.pages[start] = p
	}
	return p, p.data[offset-start:], nil
}

func (c *cached) read(dst []byte, offset int) (int, error) {
	length := min(len(dst), c.knownSize-offset)
	done := 0
	for done < length {
		_, data, err := c.pageAt(offset + done)
		if err != nil {
			return done, err
		}
		done += copy(dst[done:length], data)
	}
	return done, nil
}

func (c *cached) write(src []byte, offset int) error {
	for done := 0; done < len(src); {
		p, data, err := c.pageAt(offset + done)
		if err != nil {
			return err
		}
		done += copy(data, src[done:])
		p.dirty = true
		c.knownSize = max(c.knownSize, offset+done)
	}
	return nil
}

func (c *cached) truncate(size int) error {
	if err := c.checkHandle(); err != nil {
		return err
	}
	if err := c.writeBack(); err != nil {
		return err
	}
	err := c.stored.truncate(size)
	c.revalidate()
	return err
}

func (c *cached) writeBack() error {
	for start, p := range c.pages {
		if !p.dirty {
			continue
		}
		if err := c.checkHandle(); err != nil {
			return err
		}
		length := min(c.pageSize, c.knownSize-start)
		if err := c.stored.write(p.data[:length], start); err != nil {
			return err
		}
		p.dirty = false
	}
	return nil
}

func (c *cached) revalidate() {
	maps.DeleteFunc(c.pages, func(_ int, p *page) bool { return !p.dirty })
	c.knownTime = c.stored.modified()
	// As on Linux, a file with dirty pages keeps the size that this client gave it.
	if len(c.pages) == 0 {
		c.knownSize = c.stored.size()
	}
}
