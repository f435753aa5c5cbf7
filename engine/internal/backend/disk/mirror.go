package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// maxSharedMetadata is the most of md.0 that rank 0 reads for all when they open
// it for random access. Of a longer one it shares the first and the last step,
// and a rank that asks for another reads that for itself.
const maxSharedMetadata = 16 << 20

// mirror is one rank of several that read a dataset. Rank 0 follows it, and
// sends the others the metadata that it reads. Each rank reads its own data,
// and the metadata of earlier steps if it goes back to them, as a first question about attributes does.
type mirror struct {
	*dataset
	team    *collective.Team
	request backend.Request
	formats []Format
	// about is what rank 0 found in the latest collective call.
	about backend.Dataset
	// astray is why this rank could not take in an update. Later ones would not fit.
	astray error
	// A rank takes the first ownSteps by itself, and has taken ownStepsTaken of them.
	ownSteps, ownStepsTaken int

	leader *follower // on rank 0
}

// Open returns an Opener that reads a dataset by the first of the formats that recognizes it.
// The last takes any directory. A plain file that none recognizes goes to other, unless that is nil.
func Open(other backend.Opener, formats ...Format) backend.Opener {
	return func(ctx context.Context, request backend.Request) (backend.Source, error) {
		m := &mirror{team: request.Team, request: request, formats: formats}
		update, err := m.team.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) (_ []byte, err error) {
			m.leader, err = follow(ctx, request, formats)
			switch {
			case other != nil && errors.Is(err, errPlainFile):
				return nil, nil
			case err != nil, m.team.Alone():
				return nil, err
			}
			var w wire.Writer
			w.Int(m.stepsForEachRank())
			m.update(ctx, &w, m.firstWindows(ctx))
			return w, nil
		})
		switch {
		case m.leader != nil && m.team.Alone():
			return m.leader, nil
		case err == nil && len(update) == 0:
			return other(ctx, request)
		}
		if err == nil {
			r := wire.NewReader(update)
			m.ownSteps = r.Int()
			err = m.team.Agree(ctx, "Open", m.apply(ctx, r))
		}
		if err != nil {
			return nil, errors.Join(err, m.Close(ctx))
		}
		return m, nil
	}
}

// stepsForEachRank returns how many steps need no collective call. ADIOS2 has none for those that
// are there at Open, so its programs may take them on some ranks only, or at different times.
func (m *mirror) stepsForEachRank() int {
	if !m.request.Lenient || m.request.Random {
		return 0
	}
	return m.leader.Len()
}

// firstWindows returns the metadata that rank 0 reads for all at Open.
func (m *mirror) firstWindows(ctx context.Context) []window {
	d := m.leader.dataset
	ranksChooseSteps := m.request.Random || m.stepsForEachRank() > 0
	if !ranksChooseSteps || d.files.Plain { // whose index has it all
		return nil
	}
	var windows []window
	add := func(position, size int) {
		// What cannot be read here is reported by the rank that needs it.
		if bytes, err := d.files.ReadMeta(ctx, nil, MetadataNumber, position, size+d.files.Lookahead); err == nil {
			windows = append(windows, windowOf(position, bytes))
		}
	}
	if end := MetadataEnd(d.Reader, d.Len()); end <= maxSharedMetadata {
		add(0, end)
	} else {
		add(d.Extent(0))
		add(d.Extent(d.Len() - 1))
	}
	if len(windows) > 0 && d.guard.checkAll(ctx, quick) != nil {
		return nil
	}
	return windows
}

// update appends what the other ranks lack of the index, and some of md.0.
func (m *mirror) update(ctx context.Context, w *wire.Writer, windows []window) {
	d := m.leader.dataset
	reopened := d != m.dataset
	w.Bool(reopened)
	if reopened {
		m.dataset = d
		w.String(d.files.Name)
		w.Int(d.format)
		w.Bool(d.files.Plain)
	}
	m.about = d.Dataset()
	EncodeAbout(w, m.about)
	d.Share(ctx, w)
	d.guard.share(w)
	for _, window := range windows {
		w.Int(window.start)
		w.Bytes(window.bytes)
	}
}

// apply takes in an update.
func (m *mirror) apply(ctx context.Context, r *wire.Reader) error {
	if m.leader != nil {
		return nil
	}
	if reopened := r.Bool(); reopened {
		if err := m.reopen(ctx, r.Text(), r.Int(), r.Bool()); err != nil {
			return err
		}
	}
	m.about = DecodeAbout(r)
	err := m.Take(ctx, r)
	m.guard.take(r)
	m.files.given = nil
	for r.More() {
		m.files.given = append(m.files.given, windowOf(r.Int(), r.Bytes()))
	}
	return err
}

// EncodeAbout appends a dataset's description for another rank.
func EncodeAbout(w *wire.Writer, about backend.Dataset) {
	w.String(about.Format)
	w.String(about.Release)
	w.Bool(about.ColumnMajor)
	w.Bool(about.Flatten)
	w.Bool(about.Unfinished)
	w.Bool(about.WriterDied)
}

// DecodeAbout undoes EncodeAbout.
func DecodeAbout(r *wire.Reader) backend.Dataset {
	return backend.Dataset{
		Format:      r.Text(),
		Release:     r.Text(),
		ColumnMajor: r.Bool(),
		Flatten:     r.Bool(),
		Unfinished:  r.Bool(),
		WriterDied:  r.Bool(),
	}
}

// reopen opens the files by rank 0's name for them, as its working directory may be another.
func (m *mirror) reopen(ctx context.Context, name string, format int, isPlain bool) error {
	place, err := PlaceOf(ctx, m.request)
	if err != nil {
		return err
	}
	place.Name = name
	files, err := openFilesOfMirror(ctx, place, isPlain)
	if errors.Is(err, fs.ErrNotExist) {
		place.inside(IndexFile).RefreshName()
		files, err = openFilesOfMirror(ctx, place, isPlain)
	}
	if err != nil {
		return err
	}
	_ = m.Close(ctx) // nothing was written
	m.dataset = newDataset(files, m.formats, format)
	return nil
}

func (m *mirror) Traits() backend.SourceTraits { return m.traits(m) }

func (m *mirror) Dataset() backend.Dataset { return m.about }

func (m *mirror) Next(ctx context.Context) (int, backend.Step, error) {
	if m.astray != nil {
		return m.Len(), nil, m.astray
	}
	if m.ownStepsTaken < m.ownSteps {
		return m.takeOwnStep(ctx)
	}
	var next backend.Step
	reply, err := m.team.Follow(ctx, "BeginStep", func([][]byte) (reply []byte, _ error) {
		next, reply = m.lead(ctx)
		return reply, nil
	})
	if err != nil {
		return m.Len(), nil, err
	}
	ctx = m.forRequests(ctx)
	r := wire.NewReader(reply)
	n := r.Int()
	err = r.Failure()
	outline := r.Bytes()
	if failure := m.apply(ctx, r); failure != nil {
		// It does not wrap the failure, which must not look like one that a reader can pass.
		m.astray = fmt.Errorf("rank %d cannot follow rank 0: %s", m.team.Rank(), failure.Error())
		m.team.Leave(ctx, "BeginStep", m.astray)
		return n, nil, m.astray
	}
	switch {
	case err != nil:
		return n, nil, err
	case m.leader != nil:
	case len(outline) > 0:
		next, err = m.Reader.(Outliner).FromOutline(ctx, n, outline)
	default:
		next, err = m.At(ctx, n)
	}
	return n, next, err
}

// takeOwnStep passes a damaged step, as a follower does.
func (m *mirror) takeOwnStep(ctx context.Context) (int, backend.Step, error) {
	n := m.ownStepsTaken
	step, err := m.At(m.forRequests(ctx), n)
	if err == nil || errors.Is(err, errs.ErrDamaged) {
		m.ownStepsTaken++
	}
	return n, step, err
}

// nextSharedStep has the leader pass the steps that the ranks took by themselves, and load the one after.
func (m *mirror) nextSharedStep(ctx context.Context) (int, backend.Step, []byte, error) {
	for {
		n, step, extent, err := m.leader.next(ctx)
		isPassed := len(m.leader.fingerprints) > n && (err == nil || errors.Is(err, errs.ErrDamaged))
		if n >= m.ownSteps || !isPassed {
			return n, step, extent, err
		}
	}
}

// lead takes rank 0 to the next step, and returns what takes the others there.
func (m *mirror) lead(ctx context.Context) (backend.Step, []byte) {
	n, next, extent, err := m.nextSharedStep(ctx)
	ctx = m.leader.forRequests(ctx)
	if errors.Is(err, errs.ErrRewound) {
		m.ownSteps = min(m.ownSteps, n) // from there on, the steps are new
	}
	var windows []window
	var outline []byte
	switch {
	case err == nil && !m.leader.files.Plain:
		_, _ = m.leader.Changes(ctx, n) // for the formats of the attributes; damage shows to whoever asks for them
		if outliner, ok := m.leader.Reader.(Outliner); ok {
			outline = outliner.Outline(next.(Step))
		}
		if outline == nil {
			position, _ := m.leader.Extent(n)
			windows = append(windows, windowOf(position, extent))
		}
	case errors.Is(err, context.Canceled):
		err = fmt.Errorf("rank 0: %w", err)
	}
	var w wire.Writer
	w.Int(n)
	w.Error(err)
	w.Bytes(outline)
	m.update(ctx, &w, windows)
	return next, w
}

// Damage takes a look of its own, as it needs no other rank.
func (m *mirror) Damage(ctx context.Context) error {
	d, err := openDataset(ctx, Place{Location: m.files.Location, MaxOpenFiles: 1}, m.formats)
	if err != nil {
		return err
	}
	return errors.Join(d.Damage(ctx), d.files.Close())
}

func (m *mirror) Close(ctx context.Context) error {
	switch {
	case m.leader != nil:
		return m.leader.Close(ctx)
	case m.dataset != nil:
		return m.files.Close()
	}
	return nil
}
