package pinned

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/machine/device"
)

// maxSlots bounds the pinned memory for one device, to 18 MiB.
const maxSlots = 64

// pool has the slots for one device.
type pool struct {
	inUse   chan struct{} // has a token for each slot in use
	free    []*Slot
	tickets int
}

var (
	mutex sync.Mutex // for pools and all that is in them
	pools = map[device.Driver]*pool{}
)

// Ticket keeps the pools of some devices alive. The zero Ticket has none, and goroutines may share it.
type Ticket struct{ drivers []device.Driver }

// Add makes sure that a device has a pool, until Close.
func (t *Ticket) Add(driver device.Driver) {
	mutex.Lock()
	defer mutex.Unlock()
	if slices.Contains(t.drivers, driver) {
		return
	}
	if pools[driver] == nil {
		pools[driver] = &pool{inUse: make(chan struct{}, maxSlots)}
	}
	pools[driver].tickets++
	t.drivers = append(t.drivers, driver)
}

// Close frees the pools that no other ticket has. Its holder must have no slot in use.
func (t *Ticket) Close() (err error) {
	var unused []*Slot
	mutex.Lock()
	for _, driver := range t.drivers {
		p := pools[driver]
		p.tickets--
		if p.tickets == 0 {
			unused = append(unused, p.free...)
			delete(pools, driver)
		}
	}
	t.drivers = nil
	mutex.Unlock()
	for _, s := range unused {
		err = errors.Join(err, s.Queue.Close(), s.memory.Region().Free())
	}
	return err
}

// With calls use with a slot, once one is free. The caller has a Ticket for the device, and no other slot.
func With(driver device.Driver, use func(*Slot) error) (err error) {
	mutex.Lock()
	p := pools[driver]
	mutex.Unlock()
	p.inUse <- struct{}{}
	defer func() { <-p.inUse }()
	s := p.pop()
	if s == nil {
		if s, err = newSlot(driver); err != nil {
			return err
		}
	}
	defer p.push(s)
	return use(s)
}

func (p *pool) pop() (s *Slot) {
	mutex.Lock()
	defer mutex.Unlock()
	if last := len(p.free) - 1; last >= 0 {
		s = p.free[last]
		p.free = p.free[:last]
	}
	return s
}

func (p *pool) push(s *Slot) {
	mutex.Lock()
	defer mutex.Unlock()
	p.free = append(p.free, s)
}

func newSlot(driver device.Driver) (*Slot, error) {
	queue, err := driver.NewQueue()
	if err != nil {
		return nil, err
	}
	memory, err := driver.AllocPinned(len(backend.Scratch{}))
	if err != nil {
		return nil, cmp.Or(err, queue.Close())
	}
	return &Slot{Scratch: (*backend.Scratch)(memory.Bytes()), Queue: queue, memory: memory}, nil
}
