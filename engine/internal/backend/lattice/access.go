package lattice

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/transport"
)

// access is a rank's way to the file: its own descriptor, or that of a leader
// who serves the ranks that follow it. Goroutines may share it.
type access struct {
	request *request
	path    string
	// These are nil if there is a leader, and output also for a reader.
	file   readable
	output vfs.File
	// remote is file, if that is in a remote store.
	remote *remoteFile
	// requestSize is how much to read at a time, in a pass over a field.
	requestSize int
	// kept has the file's bytes from keptFrom on, as they were at Open.
	kept     []byte
	keptFrom int
	// live is nil for a file that cannot change. modified is when it had last changed at Open.
	live     store.Live
	modified time.Time

	comm   transport.Comm
	leader int
	// groupSize is how many ranks have the same leader.
	groupSize int

	ctx     context.Context
	cancel  context.CancelCauseFunc
	mutex   sync.Mutex // one request at a time
	serving sync.WaitGroup
}

// readable is a store.File, or a writer's own file.
type readable interface {
	ReadAt(ctx context.Context, buffer []byte, offset int) (int, error)
	Close() error
}

type readableOutput struct{ vfs.File }

func (f readableOutput) ReadAt(_ context.Context, buffer []byte, offset int) (int, error) {
	return f.File.ReadAt(buffer, int64(offset))
}

// maxRequestSize bounds the buffers of a pass, of which each thread has its own.
const maxRequestSize = 8 << 20

// openInput takes the version of a remote file that the header is from.
func (a *access) openInput(ctx context.Context, version string) error {
	location, err := store.Locate(ctx, a.request.FS, a.path)
	if err != nil {
		return err
	}
	if location.Store.Traits().Remote {
		a.remote = newRemoteFile(location)
		a.remote.Require(version)
		a.file = a.remote
		return nil
	}
	file, err := location.Open(ctx)
	if err != nil {
		return err
	}
	a.file = file
	a.requestSize = min(file.RequestSize(), maxRequestSize)
	a.live = file.Live()
	if a.live != nil {
		a.modified, err = a.live.Modified()
	}
	return err
}

// checkUnmodified goes by the file system's clock, for a file that has no checksum.
func (a *access) checkUnmodified() error {
	if a.live == nil {
		return nil
	}
	modified, err := a.live.Modified()
	if err == nil && !modified.Equal(a.modified) {
		return errs.Damaged("the file has changed since it was opened, at %s", modified.Format(time.DateTime))
	}
	return err
}

// keep reads a range of the file, and answers later reads of it from memory.
func (a *access) keep(ctx context.Context, part byteRange) error {
	kept := make([]byte, part.end-part.start)
	if err := a.readAt(ctx, kept, part.start); err != nil {
		return err
	}
	a.kept = kept
	a.keptFrom = part.start
	return nil
}

func (a *access) openOutput(context.Context) error {
	file, err := a.request.FS.Open(a.path, os.O_RDWR)
	if err != nil {
		return err
	}
	a.output = file
	a.file = readableOutput{file}
	return nil
}

// openAccess has the leaders call open, which is openInput or openOutput. It is collective.
func openAccess(ctx context.Context, request *request, path string, open func(*access, context.Context) error) (*access, error) {
	ranks := request.Team
	a := &access{request: request, path: path, requestSize: backend.PieceSize, comm: ranks.Comm(), groupSize: 1}
	if request.openingRanks > 0 && !ranks.CallerOnly() { // leaders serve in the background
		a.groupSize = (ranks.Size()-1)/request.openingRanks + 1
	}
	a.leader = ranks.Rank() / a.groupSize * a.groupSize
	var failure error
	if a.leader == ranks.Rank() {
		// Another rank's node may remember that there was no such file, or an older one.
		if ranks.Rank() > 0 && urls.Scheme(path) == "" {
			request.FS.Revalidate(filepath.Dir(path))
		}
		failure = open(a, ctx)
	}
	mine := sharedOptions{Ranks: request.openingRanks, Check: request.check, ReadBack: request.readBack}
	if _, err := together(ctx, ranks, mine, failure, checkSameOptions); err != nil {
		if a.file != nil {
			err = errors.Join(err, a.file.Close())
		}
		return nil, err
	}
	a.startRelay(ctx)
	return a, nil
}

// sharedOptions are those that decide which messages a rank waits for.
type sharedOptions struct {
	Ranks    int
	Check    Check
	ReadBack bool
}

func checkSameOptions(all []sharedOptions) (bool, error) {
	if rank := slices.IndexFunc(all, func(o sharedOptions) bool { return o != all[0] }); rank >= 0 {
		return false, errs.Invalid("rank %d has another LatticeRanks, LatticeCheck or LatticeReadBack than rank 0", rank)
	}
	return true, nil
}

// makeWritesVisible lets each rank read what all have written, also on other nodes: an NFS
// client sends its pages at a sync, and learns the file's size at an open. It is collective.
func (a *access) makeWritesVisible(ctx context.Context) (err error) {
	ranks := a.request.Team
	if ranks.Alone() {
		return nil
	}
	if a.output != nil {
		err = a.output.Sync()
	}
	if err := ranks.Agree(ctx, ioCall, err); err != nil {
		return err
	}
	return ranks.Agree(ctx, ioCall, a.refreshSize())
}

// refreshSize opens the file once more, for all its descriptors on this node.
func (a *access) refreshSize() error {
	if a.output == nil {
		return nil
	}
	again, err := a.request.FS.Open(a.path, os.O_RDWR)
	if err != nil {
		return err
	}
	return again.Close()
}

// readAt fills b. A file that ends early is damaged.
func (a *access) readAt(ctx context.Context, b []byte, offset int) error {
	if a.file == nil {
		return a.relay(read, b, offset)
	}
	if at := offset - a.keptFrom; at >= 0 && at+len(b) <= len(a.kept) {
		copy(b, a.kept[at:])
		return nil
	}
	n, err := a.file.ReadAt(ctx, b, offset)
	if n < len(b) && errors.Is(err, io.EOF) {
		return errs.Damaged("%d bytes are needed at byte %d, and the file has %d", len(b), offset, n)
	}
	return err
}

func (a *access) writeAt(b []byte, offset int) error {
	if a.file == nil {
		return a.relay(write, b, offset)
	}
	_, err := a.output.WriteAt(b, int64(offset))
	return err
}

func (a *access) sync() error {
	if a.file == nil {
		return a.relay(flush, nil, 0)
	}
	return a.output.Sync()
}

// close waits for the ranks that follow this one, unless ctx ends or the team is broken.
func (a *access) close(ctx context.Context) error {
	stop := func() { a.cancel(nil) }
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	if a.file == nil || a.request.Team.Broken() != nil {
		stop()
	}
	a.serving.Wait()
	if a.file == nil {
		a.sendLast(a.leader, relayTag, question(done, 0, 0))
		return nil
	}
	return a.file.Close()
}

// readerAt lets package qcdfile read a file.
type readerAt struct {
	ctx  context.Context
	file readable
}

func (r readerAt) ReadAt(buffer []byte, offset int64) (int, error) {
	return r.file.ReadAt(r.ctx, buffer, int(offset))
}
