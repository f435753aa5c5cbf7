package native

import (
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine/internal/sst/hub"
	"github.com/paso/paso/internal/device"
)

// importKey names a writer's slab as one of this process's devices has it.
type importKey struct {
	driver device.Driver
	handle string
}

// OnDevice returns a block where the writer has it on a device, if the given one can reach that.
func (f *fetcher) OnDevice(a *hub.Announcement, writer, offset, size int, driver device.Driver) (device.Memory, bool) {
	part := &a.Parts[writer]
	i := slices.IndexFunc(part.Slabs, func(s hub.Slab) bool { return s.Offset == offset && s.Size == size && size <= s.Room })
	if i < 0 {
		return device.Memory{}, false
	}
	// Whatever fails here is left to the way through the host, which works or explains.
	if local, _ := f.mapped(context.Background(), a.Step, writer, part); local == nil {
		return device.Memory{}, false
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	imports, key := f.ranks[writer].imports, importKey{driver, string(part.Slabs[i].Handle)}
	m, tried := imports[key]
	if !tried {
		m, _ = driver.Import(part.Slabs[i].Handle, part.Slabs[i].Room)
		imports[key] = m
	}
	return m, m.Size() >= size
}

// bringToHost has the writer fetch a step's slabs from its device, if a range needs that.
func (f *fetcher) bringToHost(ctx context.Context, step, writer int, part *hub.Part, offset, size int) error {
	i := slices.IndexFunc(part.Slabs, func(s hub.Slab) bool { return s.Overlaps(offset, size) })
	if i < 0 {
		return nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	rank := f.ranks[writer]
	if rank.onHost == part {
		return nil
	}
	segment, err := f.receive(ctx, writer, frame(fetch, step, part.Slabs[i].Offset, 1), 0)
	if segment == nil {
		return errors.Join(errors.New("the step did not leave the writer's device"), err)
	}
	rank.onHost = part
	return segment.Close()
}
