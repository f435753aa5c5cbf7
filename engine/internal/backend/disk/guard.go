package disk

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// guard keeps a reader to the steps that the index had when it was last looked at.
// A writer can take those away in two ways, and the guard records which as the dataset's fate.
//
// It can put other files at the path. So a file that is opened late counts only
// if the index is still the same afterwards. A snapshot can change in no other way.
//
// It can cut live files and write other steps in the same places, often of the same
// sizes. Whichever steps it drops, the last is among them. So what has no checksum
// counts only if the witness, a few probes of the last step, is in place afterwards.
//
// Goroutines may share a guard, except while the index is being refreshed.
type guard struct {
	files *Files
	// reader is nil for a writer or a repair, which take the steps as they are.
	reader Reader
	// live is that of the index. If it is nil, version is the index's.
	live      store.Live
	version   string
	confirmed confirmation
	// cached is set if this node may not see at once what others write.
	cached     bool
	unfinished bool
	// indexSize is how much of the index is known, since the time in listed.
	indexSize int
	listed    time.Time

	witness *witness // nil while there is no step, and for a finished snapshot
	// passed is the step that a follower is at, or -1. It may outlast later ones.
	passed            int
	passedFingerprint uint32

	// quietSince is a time of modification of the index, at which the witness was in place.
	quietSince atomic.Int64
	// borrowed is set while the witness is one that only another rank has seen in place.
	borrowed atomic.Bool
	fates    atomic.Uint32
}

// fate is something that has happened to a dataset since it was opened.
type fate uint32

const (
	// replaced means that the path leads to other files. Those that are open may still be read.
	replaced fate = 1 << iota
	// rewound means that a step is gone, and lookalike that only its data showed that.
	rewound
	lookalike

	anyFate = replaced | rewound | lookalike
)

func (g *guard) record(f fate)      { g.fates.Or(uint32(f)) }
func (g *guard) hasMet(f fate) bool { return fate(g.fates.Load())&f != 0 }
func (g *guard) isSnapshot() bool   { return g.live == nil }

var (
	errDropped  = errs.New(errs.ErrRewound, "a writer has restarted or rewritten the dataset since this reader found the step")
	errReplaced = errs.New(errs.ErrRewound, "the dataset was replaced or removed while it was being read")
)

func (g *guard) noteReplaced() error {
	g.record(replaced)
	return errReplaced
}

func (g *guard) protect(reader Reader) {
	g.reader = reader
	g.cached = g.live != nil && g.live.Cached()
}

// open opens a local file other than the index, unless the dataset has been replaced.
func (g *guard) open(ctx context.Context, location store.Location) (store.File, error) {
	file, err := location.Open(ctx)
	if g.isSnapshot() || !g.live.Unlinked() {
		return file, err
	}
	if err == nil {
		_ = file.Close() // nothing was written
	}
	return nil, g.noteReplaced()
}

// noteIndex follows a Refresh or Take. It reports whether the index has grown.
func (g *guard) noteIndex() bool {
	g.unfinished = g.reader.Unfinished()
	if g.unfinished && g.files.IsRemote() {
		g.files.cache.AllowGrowth()
	}
	last := g.reader.LastRecord()
	size := last.Position + len(last.Bytes)
	if size == g.indexSize && !g.listed.IsZero() {
		return false
	}
	if g.cached {
		g.files.Data.Revalidate()
	}
	g.indexSize = size
	g.listed = time.Now()
	return true
}

// noteRefresh follows a Refresh.
func (g *guard) noteRefresh(ctx context.Context) error {
	if !g.noteIndex() && g.witness != nil && g.witness.step == g.reader.Len()-1 {
		return nil
	}
	return g.renewWitness(ctx)
}

// renewWitness makes the last step the witness, unless that is from another run than the steps known before.
func (g *guard) renewWitness(ctx context.Context) error {
	if g.reader.Len() == 0 || g.isSnapshot() && !g.unfinished {
		return nil
	}
	w, err := g.newWitness(ctx)
	if err != nil {
		return err
	}
	if err := g.checkAll(ctx, quick); err != nil {
		return err
	}
	g.witness = w
	g.quietSince.Store(0)
	return nil
}

// care says how hard to look at the witness.
type care int

const (
	// quick takes an index that has not been modified as proof.
	quick care = iota
	thorough
)

// checkAll returns nil if all the steps are in place.
func (g *guard) checkAll(ctx context.Context, how care) error {
	if g.files.IsRemote() {
		return g.confirm(ctx, how)
	}
	if g.witness == nil {
		return nil
	}
	if g.hasMet(rewound) {
		return errDropped
	}
	found, err := g.examineWitness(ctx, how)
	switch {
	case isStale(err):
		return g.noteReplaced()
	case err != nil:
		return err
	case found == inPlace:
		if g.cached {
			g.borrowed.Store(false)
		}
		return nil
	case g.borrowed.Load() && g.unfinished && g.inGrace():
		// Rank 0 may be on the writer's node, and see what the server does not have yet.
		return errs.Incomplete(errDropped)
	}
	g.record(rewound)
	return errDropped
}

// isStale is for a file that another node has removed. The server of NFS does not keep it for its readers.
func isStale(err error) bool { return errors.Is(err, syscall.ESTALE) }

func (g *guard) examineWitness(ctx context.Context, how care) (finding, error) {
	if g.witness.conclusive {
		if g.cached {
			g.files.Meta.Revalidate()
		}
		return g.files.examine(ctx, g.witness.metadata...)
	}
	if g.cached {
		g.live.Revalidate()
	}
	modified, err := g.live.Modified()
	if err != nil || how == quick && modified.UnixNano() == g.quietSince.Load() {
		return inPlace, err
	}
	settled := isSettled(modified)
	g.revalidate()
	found, err := g.examineIn(ctx, g.files)
	if found == inPlace && settled {
		g.quietSince.Store(modified.UnixNano())
	}
	return found, err
}

// examineIn looks for all of the witness in some files, and records a lookalike.
func (g *guard) examineIn(ctx context.Context, files *Files) (finding, error) {
	found, err := files.examine(ctx, g.witness.metadata...)
	if found != inPlace {
		return found, err
	}
	found, err = files.examine(ctx, g.witness.data...)
	if found == overwritten && !g.borrowed.Load() {
		g.record(lookalike)
	}
	return found, err
}

// isSettled reports whether a later change is sure to get another time. File
// systems take it from a clock that ticks in milliseconds, or in whole seconds.
func isSettled(modified time.Time) bool {
	tick := 20 * time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(modified).Abs() > tick
}

// revalidate makes this node forget what it has cached of the files.
func (g *guard) revalidate() {
	if g.cached {
		g.live.Revalidate()
		g.files.Meta.Revalidate()
		g.files.Data.Revalidate()
	}
}

// checkStep returns nil if step n is in place, and says whether all steps are.
func (g *guard) checkStep(ctx context.Context, n int, how care) (allInPlace bool, err error) {
	err = g.checkAll(ctx, how)
	if err == nil || !errors.Is(err, errDropped) || n > g.passed || g.passed >= g.witness.step || g.hasMet(lookalike) {
		return err == nil, err
	}
	// A restart may have kept the step that a follower is in.
	g.revalidate()
	end := probe{endOf(g.reader, g.passed), g.passedFingerprint}
	found, _ := g.files.examine(ctx, append(indexProbes(g.reader, g.passed), end)...)
	if found == inPlace && end.Size > 0 {
		return false, nil
	}
	return false, err
}

// share appends what take needs to bring another rank's guard to the state of this one.
func (g *guard) share(out *wire.Writer) {
	out.String(g.version)
	out.String(g.confirmed.firstData)
	out.Int(g.passed)
	out.Int(int(g.passedFingerprint))
	out.Bool(g.witness != nil)
	if g.witness != nil {
		g.witness.encode(out)
	}
}

func (g *guard) take(in *wire.Reader) {
	g.version = in.Text()
	g.confirmed.firstData = in.Text()
	g.passed = in.Int()
	g.passedFingerprint = uint32(in.Int())
	if in.Bool() {
		g.witness = decodeWitness(in)
	}
	if g.noteIndex() {
		g.borrowed.Store(g.cached)
		g.quietSince.Store(0)
	}
}
