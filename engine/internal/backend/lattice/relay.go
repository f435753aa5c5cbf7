package lattice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/transport"
)

// access is a rank's way to the file: its own descriptor, or that of a leader
// who serves the ranks that follow it. Goroutines may share it.
type access struct {
	file   vfs.File // nil if there is a leader
	open   func() (vfs.File, error)
	comm   transport.Comm
	leader int
	// group is how many ranks have the same leader.
	group int
	// threads is how many goroutines should use it at once.
	threads int

	ctx     context.Context
	cancel  context.CancelCauseFunc
	mutex   sync.Mutex // one request at a time
	serving sync.WaitGroup
}

type operation int

const (
	done operation = iota
	read
	write
	flush

	relayTag = 0
	// goneTag is that of a leader's word that it serves no more. Under MPI nothing else would tell.
	goneTag = 1
	// pagesTag is that of the parts of pages, on their way to the owner.
	pagesTag = 2
	// farewell is how long a rank that gives up tries to say so.
	farewell = time.Second
	// maxRelayed is the most bytes in one request.
	maxRelayed = 1 << 20
)

func openAccess(ctx context.Context, request *request, path string, flag int) (a *access, err error) {
	ranks, group := request.Team, 1
	if n := request.openingRanks; n > 0 {
		group = (ranks.Size()-1)/n + 1
	}
	a = &access{comm: ranks.Comm(), leader: ranks.Rank() / group * group, group: group, threads: request.Threads}
	a.open = func() (vfs.File, error) { return request.FS.Open(path, flag) }
	a.ctx, a.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	if a.leader == ranks.Rank() {
		if ranks.Rank() > 0 { // whose node may remember that there was no such file, or an older one
			request.FS.Revalidate(filepath.Dir(path))
		}
		a.file, err = a.open()
	}
	mine := course{request.openingRanks, request.check, request.readBack}
	if _, failure := together(ctx, ranks, mine, err, sameCourse); failure != nil {
		if a.cancel(nil); a.leader == ranks.Rank() && err == nil {
			failure = errors.Join(failure, a.file.Close())
		}
		return nil, failure
	}
	for rank := a.leader + 1; a.file != nil && rank < min(a.leader+group, ranks.Size()); rank++ {
		a.serving.Go(func() {
			if a.serve(rank); a.ctx.Err() != nil {
				a.part(rank, goneTag, nil)
			}
		})
	}
	if a.file == nil {
		a.serving.Go(func() {
			if _, err := a.comm.Receive(a.leader, goneTag, nil).Wait(a.ctx); err == nil {
				a.cancel(fmt.Errorf("rank %d, which has the file open for this one, has given up", a.leader))
			}
		})
	}
	return a, nil
}

// settle lets each rank read what all have written, also on other nodes: an NFS client
// sends its pages at a sync, and learns the file's size at an open. It is collective.
func (a *access) settle(ctx context.Context, ranks *collective.Team) (err error) {
	if ranks.Alone() {
		return nil
	}
	if a.file != nil {
		err = a.file.Sync()
	}
	if err = ranks.Agree(ctx, ioCall, err); err == nil {
		err = ranks.Agree(ctx, ioCall, a.refreshSize())
	}
	return err
}

// refreshSize opens the file once more, for all its descriptors on this node.
func (a *access) refreshSize() error {
	if a.file == nil {
		return nil
	}
	again, err := a.open()
	if err != nil {
		return err
	}
	return again.Close()
}

// course is the options that decide which messages a rank waits for.
type course struct {
	Ranks    int
	Check    Check
	ReadBack bool
}

func sameCourse(courses []course) (bool, error) {
	if rank := slices.IndexFunc(courses, func(c course) bool { return c != courses[0] }); rank >= 0 {
		return false, errs.Invalid("rank %d has another LatticeRanks, LatticeCheck or LatticeReadBack than rank 0", rank)
	}
	return true, nil
}

// part sends a last message, also after a.ctx has ended.
func (a *access) part(to, tag int, b []byte) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), farewell)
	defer cancel()
	_, _ = a.comm.Send(to, tag, b).Wait(ctx) // a rank that has gone needs no telling
}

// do reads, writes or syncs. A file that ends early is damaged.
func (a *access) do(op operation, b []byte, offset int) (err error) {
	for len(b) > maxRelayed && a.file == nil {
		if err := a.do(op, b[:maxRelayed], offset); err != nil {
			return err
		}
		b, offset = b[maxRelayed:], offset+maxRelayed
	}
	switch {
	case a.file == nil:
		if err = a.ask(op, b, offset); err != nil {
			return cmp.Or(context.Cause(a.ctx), err)
		}
		return nil
	case op == flush:
		return a.file.Sync()
	case op == write:
		_, err = a.file.WriteAt(b, int64(offset))
		return err
	}
	n, err := a.file.ReadAt(b, int64(offset))
	if n < len(b) && errors.Is(err, io.EOF) {
		return errs.Damaged("%d bytes are needed at byte %d, and the file has %d", len(b), offset, n)
	}
	return err
}

func (a *access) send(to int, b []byte) error {
	_, err := a.comm.Send(to, relayTag, b).Wait(a.ctx)
	return err
}

func (a *access) receive(from int, b []byte) ([]byte, error) {
	n, err := a.comm.Receive(from, relayTag, b).Wait(a.ctx)
	return b[:n], err
}

// maxStatus has room for any error about a path.
const maxStatus = 16 << 10

func question(op operation, offset, size int) (w wire.Writer) {
	w.Ints([]int{int(op), offset, size})
	return w
}

func (a *access) ask(op operation, b []byte, offset int) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.ctx.Err(); err != nil {
		return err
	}
	err := a.send(a.leader, question(op, offset, len(b)))
	if err == nil && op == write {
		err = a.send(a.leader, b)
	}
	if err != nil {
		return err
	}
	status, err := a.receive(a.leader, make([]byte, maxStatus))
	if err == nil {
		err = wire.NewReader(status).Failure()
	}
	if err == nil && op == read {
		_, err = a.receive(a.leader, b)
	}
	return err
}

// serve returns when the rank is done, or gone. That rank reports what went wrong.
func (a *access) serve(rank int) {
	var buffer []byte
	for head := make([]byte, 64); ; {
		message, err := a.receive(rank, head)
		asked := wire.NewReader(message).Ints()
		if err != nil || len(asked) != 3 || operation(asked[0]) == done {
			return
		}
		op := operation(asked[0])
		if buffer = slices.Grow(buffer[:0], asked[2])[:asked[2]]; op == write {
			if _, err := a.receive(rank, buffer); err != nil {
				return
			}
		}
		var status wire.Writer
		failure := a.do(op, buffer, asked[1])
		if status.Error(failure); a.send(rank, status) != nil || op == read && failure == nil && a.send(rank, buffer) != nil {
			return
		}
	}
}

// close waits for the ranks that follow this one, unless ctx ends or patient is false.
func (a *access) close(ctx context.Context, patient bool) error {
	if a == nil {
		return nil
	}
	stop := func() { a.cancel(nil) }
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	if !patient || a.file == nil {
		stop()
	}
	if a.serving.Wait(); a.file == nil {
		a.part(a.leader, relayTag, question(done, 0, 0))
		return nil
	}
	return a.file.Close()
}
