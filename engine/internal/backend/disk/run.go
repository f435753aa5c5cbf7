package disk

import (
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// run keeps a reader to the steps that the index had when it was last looked at.
// What is read, and has no checksum to tie it to those steps, counts only if
// they are found in place afterwards.
//
// Goroutines may share it, except while the index is being refreshed.
type run struct {
	files  *Files
	reader Reader
	// cached is set if this node may not see at once what others write.
	cached     bool
	unfinished bool
	// indexSize is how much of the index is known, since the time in listed.
	indexSize int
	listed    time.Time

	witness *witness // nil while there is no step
	// passed is the step that a follower is at, or -1. It may outlast later ones.
	passed            int
	passedFingerprint uint32

	// quietSince is a time of modification of the index, at which the witness was in place.
	quietSince atomic.Int64
	// borrowed is set while the witness is one that only another rank has seen in place.
	borrowed atomic.Bool
	// rewound is set once a step is known to be gone, and lookalike if only its data showed that.
	rewound, lookalike atomic.Bool
}

func newDataset(files *Files, formats []Format, format int) *dataset {
	reader := formats[format].New(files)
	files.run = &run{files: files, reader: reader, cached: files.Index.Cached(), passed: -1}
	return &dataset{Reader: reader, files: files, format: format}
}

var (
	errDropped  = errs.New(errs.ErrRewound, "a writer has restarted or rewritten the dataset since this reader found the step")
	errReplaced = errs.New(errs.ErrRewound, "the dataset was replaced or removed while it was being read")
)

// isReadFailure tells a failure to get at the bytes from a complaint about them.
func isReadFailure(err error) bool {
	return err != nil && !errors.Is(err, errs.ErrDamaged) && !errors.Is(err, errors.ErrUnsupported)
}

// noteIndex follows a Refresh or Take. It reports whether the index has grown.
func (r *run) noteIndex() bool {
	r.unfinished = r.reader.Unfinished()
	position, record := r.reader.LastRecord()
	if position+len(record) == r.indexSize && !r.listed.IsZero() {
		return false
	}
	if r.cached {
		r.files.Data.Revalidate()
	}
	r.indexSize = position + len(record)
	r.listed = time.Now()
	return true
}

// renewWitness makes the last step the witness, unless that is from another run than the steps known before.
func (d *dataset) renewWitness() error {
	r := d.files.run
	if d.Len() == 0 {
		return nil
	}
	w, err := d.newWitness(r.unfinished)
	if err != nil {
		return err
	}
	if err := r.checkAll(false); err != nil {
		return err
	}
	r.witness = w
	r.quietSince.Store(0)
	return nil
}

// checkAll returns nil if all the steps are in place. Unless it is to be thorough,
// it takes an index that has not been modified as proof.
func (r *run) checkAll(thorough bool) error {
	if r == nil || r.witness == nil {
		return nil
	}
	if r.rewound.Load() {
		return errDropped
	}
	found, err := r.examineWitness(thorough)
	switch {
	case errors.Is(err, syscall.ESTALE):
		return r.noteReplaced()
	case err != nil:
		return err
	case found == inPlace:
		if r.cached {
			r.borrowed.Store(false)
		}
		return nil
	case r.borrowed.Load() && r.unfinished && r.inGrace():
		// Rank 0 may be on the writer's node, and see what the server does not have yet.
		return errs.Incomplete(errDropped)
	}
	r.rewound.Store(true)
	return errDropped
}

// noteReplaced is for a file that another node has removed. The server of NFS does not keep it for its readers.
func (r *run) noteReplaced() error {
	r.files.replaced.Store(true)
	return errReplaced
}

func (r *run) examineWitness(thorough bool) (finding, error) {
	files, w := r.files, r.witness
	if w.conclusive {
		if r.cached {
			files.Meta.Revalidate()
		}
		return files.examine(w.metadata...)
	}
	if r.cached {
		files.Index.Revalidate()
	}
	modified, err := files.Index.Modified()
	if err != nil || !thorough && modified.UnixNano() == r.quietSince.Load() {
		return inPlace, err
	}
	settled := isSettled(modified)
	r.revalidate()
	found, err := files.examine(w.metadata...)
	if found != inPlace {
		return found, err
	}
	found, err = files.examine(w.data...)
	if found == overwritten && !r.borrowed.Load() {
		r.lookalike.Store(true)
	}
	if found == inPlace && settled {
		r.quietSince.Store(modified.UnixNano())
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
func (r *run) revalidate() {
	if r.cached {
		r.files.Index.Revalidate()
		r.files.Meta.Revalidate()
		r.files.Data.Revalidate()
	}
}

// check returns nil if step n is in place, and says whether all steps are.
func (r *run) check(n int, thorough bool) (all bool, err error) {
	err = r.checkAll(thorough)
	if err == nil || !errors.Is(err, errDropped) || n > r.passed || r.passed >= r.witness.step || r.lookalike.Load() {
		return err == nil, err
	}
	// A restart may have kept the step that a follower is in.
	r.revalidate()
	end := probe{endOf(r.reader, r.passed), r.passedFingerprint}
	if found, _ := r.files.examine(append(indexProbes(r.reader, r.passed), end)...); found == inPlace && end.Size > 0 {
		return false, nil
	}
	return false, err
}

// CheckStep returns ErrRewound if what has been read for step n may be of another run.
func (f *Files) CheckStep(n int) error {
	_, err := f.run.check(n, false)
	return err
}

// share appends what take needs to bring another rank's run to the state of this one.
func (r *run) share(out *wire.Writer) {
	out.Int(r.passed)
	out.Int(int(r.passedFingerprint))
	out.Bool(r.witness != nil)
	if r.witness != nil {
		r.witness.encode(out)
	}
}

func (r *run) take(in *wire.Reader) {
	r.passed = in.Int()
	r.passedFingerprint = uint32(in.Int())
	if in.Bool() {
		r.witness = decodeWitness(in)
	}
	if r.noteIndex() {
		r.borrowed.Store(r.cached)
		r.quietSince.Store(0)
	}
}
