package devicetest

import (
	"cmp"
	"context"
	"errors"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
)

type queue struct {
	device *Device
	work   []func() error
	err    error // of work that has been done, for the next wait
}

var errClosed = errors.New("the queue is closed")

// NewQueue implements device.Driver.
func (d *Device) NewQueue() (device.Queue, error) {
	q := &queue{device: d}
	err := d.operation("new queue", func() error {
		d.queues[q] = true
		d.counters.Queues++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

// Enter implements device.Driver.
func (d *Device) Enter() (leave func(), err error) {
	err = d.operation("enter", func() error {
		d.counters.Entered++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.counters.Entered--
	}, nil
}

// Synchronize implements device.Driver.
func (d *Device) Synchronize() error {
	return d.operation("synchronize", func() error {
		d.counters.Synchronizations++
		for q := range d.queues {
			q.run()
		}
		return nil
	})
}

func (q *queue) run() {
	for _, do := range q.work {
		q.err = cmp.Or(q.err, do())
	}
	q.work = nil
}

// wait does the queue's work, and then last.
func (q *queue) wait(name string, last func() error) error {
	d := q.device
	d.mutex.Lock()
	defer d.mutex.Unlock()
	err := d.turn()
	if !d.queues[q] {
		err = errClosed
	}
	if err == nil {
		q.run()
		err = cmp.Or(q.err, last())
	}
	q.work, q.err = nil, nil
	return d.describe(name, err)
}

func (q *queue) Move(dst, src device.Memory, c strided.Copy) error {
	d, kept := q.device, c.Clone()
	return d.operation("move", func() error {
		_, _, dstErr := d.reach(dst)
		_, _, srcErr := d.reach(src)
		switch err := cmp.Or(dstErr, srcErr); {
		case err != nil:
			return err
		case !d.queues[q]:
			return errClosed
		case c.Size() == 0 || c.Src+c.Span() > src.Size() || c.Dst+c.DstSpan() > dst.Size():
			return errors.New("the copy is empty, or out of bounds")
		}
		q.work = append(q.work, func() error { return d.move(dst, src, &kept) })
		return nil
	})
}

func (d *Device) move(dst, src device.Memory, c *strided.Copy) error {
	to, toDevice, dstErr := d.reach(dst)
	from, fromDevice, srcErr := d.reach(src)
	switch err := cmp.Or(dstErr, srcErr); {
	case err != nil:
		return err
	case toDevice && fromDevice:
		d.counters.WithinDevice += c.Size()
	case toDevice:
		d.counters.ToDevice += c.Size()
	case fromDevice:
		d.counters.ToHost += c.Size()
	}
	c.Do(to, from)
	return nil
}

func (q *queue) reduce(name string, src device.Memory, take func([]byte)) error {
	return q.wait(name, func() error {
		bytes, _, err := q.device.reach(src)
		if err == nil {
			q.device.counters.Reductions++
			take(bytes)
		}
		return err
	})
}

func (q *queue) Sum(typ element.Type, src device.Memory, c strided.Copy) (total kernel.Total, err error) {
	err = q.reduce("sum", src, func(bytes []byte) { total = c.Sum(typ, bytes) })
	return total, err
}

func (q *queue) Range(typ element.Type, src device.Memory, c strided.Copy) (bounds kernel.Range, err error) {
	err = q.reduce("range", src, func(bytes []byte) { bounds = c.Range(typ, bytes) })
	return bounds, err
}

func (q *queue) Flush(context.Context) error { return q.wait("flush", func() error { return nil }) }

func (q *queue) Close() error {
	d, err := q.device, q.wait("close", func() error { return nil })
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.queues[q] {
		delete(d.queues, q)
		d.counters.Queues--
	}
	return err
}
