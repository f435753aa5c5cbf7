package lattice

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/vfs"
	"github.com/paso/paso/internal/wire"
	"github.com/paso/paso/transport"
)

// access is a rank's way to the file: its own descriptor, or that of a leader
// who serves the ranks that follow it. Goroutines may share it.
type access struct {
	file   vfs.File // nil if there is a leader
	comm   transport.Comm
	leader int

	ctx     context.Context
	cancel  context.CancelFunc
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
	// maxRelayed is the most bytes in one request.
	maxRelayed = 1 << 20
)

func openAccess(ctx context.Context, request *backend.Request, path string, flag int) (a *access, err error) {
	ranks, group := request.Team, 1
	if n := request.Lattice.Ranks; n > 0 {
		group = (ranks.Size()-1)/n + 1
	}
	a = &access{comm: ranks.Comm(), leader: ranks.Rank() / group * group}
	a.ctx, a.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if a.leader == ranks.Rank() {
		a.file, err = request.FS.Open(path, flag)
	}
	if failure := ranks.Agree(ctx, "Open", err); failure != nil {
		if a.cancel(); a.leader == ranks.Rank() && err == nil {
			failure = errors.Join(failure, a.file.Close())
		}
		return nil, failure
	}
	for rank := a.leader + 1; a.file != nil && rank < min(a.leader+group, ranks.Size()); rank++ {
		a.serving.Go(func() { a.serve(rank) })
	}
	return a, nil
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
		return a.ask(op, b, offset)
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

func (a *access) ask(op operation, b []byte, offset int) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var w wire.Writer
	w.Ints([]int{int(op), offset, len(b)})
	err := a.send(a.leader, w)
	if err == nil && op == write {
		err = a.send(a.leader, b)
	}
	if err != nil || op == done {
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
	defer a.cancel()
	defer context.AfterFunc(ctx, a.cancel)()
	if !patient {
		a.cancel()
	}
	if a.file == nil {
		_ = a.ask(done, nil, 0) // a leader that has gone needs no telling
		return nil
	}
	a.serving.Wait()
	return a.file.Close()
}
