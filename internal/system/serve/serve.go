// Package serve runs a goroutine for each connection to some listeners, and ends them all together.
package serve

import (
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/paso/paso/internal/system/forks"
)

// maxStrangers limits the connections that have not been admitted yet. One more closes the oldest.
const maxStrangers = 1024

// Group is listeners and their connections. The zero Group is ready.
type Group struct {
	running, lingering sync.WaitGroup

	mutex     sync.Mutex
	listeners []net.Listener
	conns     map[*Conn]bool
	strangers []*Conn
	closed    bool
}

// Conn is a connection of a group.
type Conn struct {
	net.Conn
	group *Group
}

// Accept calls handle for each connection to l, and closes the connection when handle returns.
func (g *Group) Accept(l net.Listener, handle func(*Conn)) {
	g.listeners = append(g.listeners, l)
	g.running.Go(func() {
		for {
			conn, err := l.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of descriptors, for now
				time.Sleep(10 * time.Millisecond)
			default:
				forks.Exclude(underlying(conn))
				g.Go(conn, handle)
			}
		}
	})
}

// Go is Accept for one connection that is open already.
func (g *Group) Go(conn net.Conn, handle func(*Conn)) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.closed {
		HangUp(conn)
		return
	}
	if g.conns == nil {
		g.conns = map[*Conn]bool{}
	}
	if len(g.strangers) == maxStrangers {
		HangUp(g.strangers[0].Conn)
		g.strangers = slices.Delete(g.strangers, 0, 1)
	}
	c := &Conn{conn, g}
	g.conns[c] = true
	g.strangers = append(g.strangers, c)
	g.running.Go(func() {
		handle(c)
		HangUp(conn)
		c.Admit()
		g.mutex.Lock()
		defer g.mutex.Unlock()
		delete(g.conns, c)
	})
}

// Admit says that the peer has identified itself.
func (c *Conn) Admit() {
	c.group.mutex.Lock()
	defer c.group.mutex.Unlock()
	c.group.strangers = slices.DeleteFunc(c.group.strangers, func(other *Conn) bool { return other == c })
}

// Linger makes Close wait, for a while, until done has been called.
func (c *Conn) Linger() (done func()) {
	c.group.mutex.Lock()
	defer c.group.mutex.Unlock()
	if c.group.closed {
		return func() {}
	}
	c.group.lingering.Add(1)
	return sync.OnceFunc(c.group.lingering.Done)
}

// Close stops accepting, gives lingering connections the time of patience to finish, closes
// all, and waits for their goroutines.
func (g *Group) Close(patience time.Duration) {
	g.mutex.Lock()
	g.closed = true
	g.mutex.Unlock()
	for _, l := range g.listeners {
		_ = l.Close() // nothing is lost with a listener
	}
	timer := time.AfterFunc(patience, g.hangUpAll)
	g.lingering.Wait()
	timer.Stop()
	g.hangUpAll()
	g.running.Wait()
}

func (g *Group) hangUpAll() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for c := range g.conns {
		HangUp(c.Conn)
	}
}

// HangUp closes a connection. It never waits, as closing TLS would for a peer that does not read.
func HangUp(conn net.Conn) {
	_ = underlying(conn).Close() // the peer finds out either way
}
