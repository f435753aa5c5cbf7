package native

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/internal/system/shm"
)

// fetcher gets data from the writer's ranks.
type fetcher struct {
	contact  Contact
	welcome  Welcome
	settings hub.Settings

	mutex sync.Mutex
	ranks map[int]*writerRank
	// idle has the TCP connections that are not in use, oldest first. Each
	// carries one batch at a time, so batches overlap by using several.
	idle []idleConn
}

func newFetcher(contact Contact, welcome Welcome, settings hub.Settings) *fetcher {
	return &fetcher{contact: contact, welcome: welcome, settings: settings, ranks: map[int]*writerRank{}}
}

// maxIdle bounds a reader's descriptors, however many ranks the writer has.
const maxIdle = 64

type idleConn struct {
	net.Conn
	writer int
}

// writerRank is the shared memory of one rank.
type writerRank struct {
	isRemote bool
	retired  int
	segments map[int]*shm.Segment
	// imports has the slabs on devices, empty where they cannot be reached.
	imports map[importKey]device.Memory
	// lease keeps the writer from freeing them.
	lease net.Conn
	// onHost is the part whose slabs were last brought to the host.
	onHost *hub.Part
}

// Fetch implements hub.Upstream.
func (f *fetcher) Fetch(ctx context.Context, a *hub.Announcement, writer, offset int, buffer []byte) ([]byte, error) {
	if local, err := f.Local(ctx, a, writer, offset, len(buffer)); local != nil || err != nil {
		return local, err
	}
	return buffer, f.fetchRemote(ctx, a.Step, writer, strided.Copy{Src: offset, Run: len(buffer)}, buffer)
}

// Gather implements hub.Shortcuts.
func (f *fetcher) Gather(ctx context.Context, a *hub.Announcement, writer int, runs strided.Copy, packed []byte) (bool, error) {
	if local, err := f.Local(ctx, a, writer, runs.Src, runs.Span()); local != nil || err != nil {
		return false, err
	}
	return true, f.fetchRemote(ctx, a.Step, writer, runs, packed)
}

// Local implements hub.Shortcuts.
func (f *fetcher) Local(ctx context.Context, a *hub.Announcement, writer, offset, size int) (data []byte, err error) {
	part := &a.Parts[writer]
	data = part.Data
	if len(data) == 0 {
		data, err = f.mapped(ctx, a.Step, writer, part)
		if data != nil && err == nil {
			err = f.bringToHost(ctx, a.Step, writer, part, offset, size)
		}
		if err != nil {
			return nil, hub.FetchFailed(ctx, err, f.settings.PeerTimeout)
		}
	}
	switch {
	case data == nil:
		return nil, nil
	case offset < 0 || size > len(data)-offset:
		return nil, errs.Damaged("the block needs %d bytes at offset %d of a step that has %d", size, offset, len(data))
	}
	return data[offset:][:size:size], nil
}

// mapped returns a part's shared memory, or nil if the rank is on another host.
func (f *fetcher) mapped(ctx context.Context, step, writer int, part *hub.Part) (_ []byte, err error) {
	if part.Segment == 0 || f.settings.NoSharedMemory {
		return nil, nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	rank := f.ranks[writer]
	if rank == nil {
		rank = &writerRank{segments: map[int]*shm.Segment{}, imports: map[importKey]device.Memory{}}
		f.ranks[writer] = rank
	}
	// Nothing looks at a mapping that goes here: a step's first fetch from the rank comes first.
	if err := rank.unmapOutdated(part); err != nil {
		return nil, err
	}
	segment := rank.segments[part.Segment]
	if segment == nil {
		if rank.isRemote {
			return nil, nil
		}
		segment, err = f.receiveSegment(ctx, writer, numbersFrame(fetch, step, 0, 0), part.Size)
		if segment == nil {
			rank.isRemote = err == nil
			return nil, err
		}
		rank.segments[part.Segment] = segment
	}
	return segment.Bytes[:max(part.Size, 0)], nil
}

// unmapOutdated lets go of the segments that the writer has given up, or has made longer.
func (r *writerRank) unmapOutdated(part *hub.Part) error {
	if part.Retired != r.retired {
		r.retired = part.Retired
		return r.unmap()
	}
	if segment := r.segments[part.Segment]; segment != nil && len(segment.Bytes) < part.Size {
		delete(r.segments, part.Segment)
		return segment.Close()
	}
	return nil
}

// receiveSegment asks for the segment of a step. Segments are reused, so this is rare.
func (f *fetcher) receiveSegment(ctx context.Context, writer int, request []byte, size int) (*shm.Segment, error) {
	segment, err := f.receiveSegmentOnce(ctx, writer, request, size)
	if worthRepeating(ctx, err) {
		return f.receiveSegmentOnce(ctx, writer, request, size)
	}
	return segment, err
}

// worthRepeating reports whether a request may have failed only by its connection. The
// writer hangs up on a new one that is slow to say hello, as it is if either end is stopped just then.
func worthRepeating(ctx context.Context, err error) bool {
	var broken *net.OpError
	switch {
	case ctx.Err() != nil:
		return false
	case errors.Is(err, io.EOF):
		return true
	}
	return errors.As(err, &broken) && (broken.Op == "dial" || !errors.Is(err, os.ErrDeadlineExceeded))
}

func (f *fetcher) receiveSegmentOnce(ctx context.Context, writer int, request []byte, size int) (segment *shm.Segment, err error) {
	conn := dialLocal(f.welcome.Endpoints[writer])
	if conn == nil {
		return nil, nil
	}
	defer serve.HangUp(conn)
	stop := context.AfterFunc(ctx, func() { serve.HangUp(conn) })
	defer stop()
	if err = f.ask(conn, request); err == nil {
		segment, err = shm.Receive(conn, shm.ReadOnly)
	}
	if err == nil {
		_, err = readAnswer(conn)
	}
	if err == nil && (segment == nil || len(segment.Bytes) < size) {
		err = errors.New("the step's shared memory did not arrive whole")
	}
	if err != nil && segment != nil {
		return nil, errors.Join(err, segment.Close())
	}
	return segment, err
}

// ask sends the one request of a new connection.
func (f *fetcher) ask(conn net.Conn, request []byte) error {
	_, err := conn.Write(append(f.contact.helloFrame(f.welcome.Reader), request...))
	return err
}

func readAnswer(in io.Reader) (crc uint32, err error) {
	r, err := expect(in, fetched, maxRequest)
	if err != nil {
		return 0, err
	}
	err = r.Failure()
	return uint32(r.Int()), errors.Join(err, r.Err())
}

func (r *writerRank) unmap() (err error) {
	for _, segment := range r.segments {
		err = errors.Join(err, segment.Close())
	}
	for _, m := range r.imports {
		if m.Region() != nil {
			err = errors.Join(err, m.Region().Free())
		}
	}
	if r.lease != nil {
		err = errors.Join(err, r.lease.Close())
		r.lease = nil
	}
	clear(r.segments)
	clear(r.imports)
	return err
}

func (f *fetcher) close() (err error) {
	for _, conn := range f.idle {
		_ = conn.Close() // the writer may have gone first
	}
	for _, rank := range f.ranks {
		err = errors.Join(err, rank.unmap())
	}
	return err
}
