package native

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/machine/device"
)

// importKey names a writer's slab as one of this process's devices has it.
type importKey struct {
	driver device.Driver
	handle string
}

// OnDevice implements hub.Shortcuts.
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
	rank := f.ranks[writer]
	key := importKey{driver, string(part.Slabs[i].Handle)}
	m, tried := rank.imports[key]
	if !tried {
		if rank.lease == nil {
			rank.lease = f.takeLease(writer, part.Retired)
		}
		if rank.lease != nil {
			m, _ = driver.Import(part.Slabs[i].Handle, part.Slabs[i].Room)
		}
		rank.imports[key] = m
	}
	return m, m.Size() >= size
}

// takeLease returns a connection until whose end the writer frees none of its present slabs, or nil.
func (f *fetcher) takeLease(writer, retired int) net.Conn {
	conn := dialLocal(f.welcome.Endpoints[writer])
	if conn == nil {
		return nil
	}
	err := f.ask(conn, numbersFrame(lease, retired))
	if err == nil {
		_, err = expect(conn, lease, maxRequest)
	}
	if err != nil {
		_ = conn.Close() // it has failed already
		return nil
	}
	return conn
}

// grantLease lasts until the reader hangs up, which may be after the server has closed.
// So it watches a copy of the socket.
func (s *Server) grantLease(conn *net.UnixConn, retired int) {
	socket, err := conn.File()
	if err != nil {
		return
	}
	end := s.store.Lease(retired)
	_, _ = conn.Write(numbersFrame(lease)) // if this fails, the reader has hung up
	go func() {
		_, _ = socket.Read(make([]byte, 1))
		_ = socket.Close() // nothing is under way on it
		end()
	}()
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
	segment, err := f.receiveSegment(ctx, writer, numbersFrame(fetch, step, part.Slabs[i].Offset, 1), 0)
	if segment == nil {
		return errors.Join(errors.New("the writer could not copy the step from its device to the host"), err)
	}
	rank.onHost = part
	return segment.Close()
}
