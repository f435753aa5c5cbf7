package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/vfs"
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
	// astray is why this rank could not take in an update. Later ones would not fit.
	astray error

	leader *follower // on rank 0
}

// Opener is the Open of a backend.Backend.
type Opener = func(context.Context, backend.Request) (backend.Source, error)

// Open returns an Opener that reads a dataset by the first of the formats that recognizes it.
// The last takes any directory. A plain file that none recognizes goes to other, unless that is nil.
func Open(other Opener, formats ...Format) Opener {
	return func(ctx context.Context, request backend.Request) (backend.Source, error) {
		m := &mirror{team: request.Team, request: request, formats: formats}
		update, err := m.team.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) (_ []byte, err error) {
			switch m.leader, err = follow(ctx, request, formats); {
			case other != nil && errors.Is(err, errPlainFile):
				return nil, nil
			case err != nil, m.team.Alone():
				return nil, err
			}
			return m.firstUpdate(), nil
		})
		switch {
		case m.leader != nil && m.team.Alone():
			return m.leader, nil
		case err == nil && len(update) == 0:
			return other(ctx, request)
		}
		if err == nil {
			err = m.team.Agree(ctx, "Open", m.apply(wire.NewReader(update)))
		}
		if err != nil {
			return nil, errors.Join(err, m.Close(ctx))
		}
		return m, nil
	}

}

func (m *mirror) firstUpdate() []byte {
	d := m.leader.dataset
	var windows []window
	add := func(position, size int) {
		// What cannot be read here is reported by the rank that needs it.
		if bytes, err := d.files.ReadMeta(nil, MetadataNumber, position, size+d.files.Lookahead); err == nil {
			windows = append(windows, window{start: position, bytes: bytes})
		}
	}
	switch end := MetadataEnd(d, d.Len()); {
	case !m.request.Random, d.files.Plain: // whose index has it all
	case end <= maxSharedMetadata:
		add(0, end)
	default:
		for _, n := range []int{0, d.Len() - 1} {
			add(d.Extent(n))
		}
	}
	if len(windows) > 0 && d.files.run.checkAll(false) != nil {
		windows = nil
	}
	var w wire.Writer
	m.update(&w, windows...)
	return w
}

// update appends what the other ranks lack of the index, and some of md.0.
func (m *mirror) update(w *wire.Writer, windows ...window) {
	d := m.leader.dataset
	fresh := d != m.dataset // rank 0 has opened the dataset anew
	if w.Bool(fresh); fresh {
		m.dataset = d
		w.String(d.files.Path)
		w.Int(d.format)
	}
	d.Share(w)
	d.files.run.share(w)
	for _, window := range windows {
		w.Int(window.start)
		w.Bytes(window.bytes)
	}
}

// apply takes in an update.
func (m *mirror) apply(r *wire.Reader) error {
	if m.leader != nil {
		return nil
	}
	if r.Bool() {
		place := Place{m.request.FS, r.Text(), m.request.MaxOpenFiles}
		files, err := OpenFiles(place)
		if errors.Is(err, fs.ErrNotExist) {
			vfs.RefreshName(place.FS, filepath.Join(place.Path, IndexFile))
			files, err = OpenFiles(place)
		}
		if err != nil {
			return err
		}
		if m.dataset != nil {
			_ = m.files.Close() // nothing was written
		}
		m.dataset = newDataset(files, m.formats, r.Int())
	}
	err := m.Take(r)
	m.files.run.take(r)
	for m.files.given = m.files.given[:0]; r.More(); {
		start, bytes := r.Int(), r.Bytes()
		m.files.given = append(m.files.given, window{start: start, end: start + len(bytes), bytes: bytes})
	}
	return err
}

// Next implements backend.Source.
func (m *mirror) Next(ctx context.Context) (int, backend.Step, error) {
	if m.astray != nil {
		return m.Len(), nil, m.astray
	}
	var next backend.Step
	reply, err := m.team.Follow(ctx, "BeginStep", func([][]byte) (reply []byte, _ error) {
		next, reply = m.lead(ctx)
		return reply, nil
	})
	if err != nil {
		return m.Len(), nil, err
	}
	r := wire.NewReader(reply)
	n, err := r.Int(), r.Failure()
	if failure := m.apply(r); failure != nil {
		// It does not wrap the failure, which must not look like one that a reader can pass.
		m.astray = fmt.Errorf("rank %d cannot follow rank 0: %s", m.team.Rank(), failure.Error())
		m.team.Leave(ctx, "BeginStep", m.astray)
		return n, nil, m.astray
	}
	if err != nil {
		return n, nil, err
	}
	if next == nil {
		next, err = m.At(n)
	}
	return n, next, err
}

// lead takes rank 0 to the next step, and returns what takes the others there.
func (m *mirror) lead(ctx context.Context) (backend.Step, []byte) {
	n, next, err := m.leader.Next(ctx)
	var windows []window
	switch {
	case err == nil && !m.leader.files.Plain:
		_, _ = m.leader.changes(ctx, n)    // for the formats of the attributes; damage shows to whoever asks for them
		_, metadata, _ := m.leader.Load(n) // as Next has just done
		position, _ := m.leader.Extent(n)
		windows = append(windows, window{start: position, bytes: metadata})
	case errors.Is(err, context.Canceled):
		err = fmt.Errorf("rank 0: %w", err)
	}
	var w wire.Writer
	w.Int(n)
	w.Error(err)
	m.update(&w, windows...)
	return next, w
}

// Damage implements backend.Archive. It takes a look of its own, as it needs no other rank.
func (m *mirror) Damage() error {
	d, err := openDataset(Place{m.files.FS, m.files.Path, 1}, m.formats)
	if err != nil {
		return err
	}
	return errors.Join(d.Damage(), d.files.Close())
}

// Release implements backend.Source.
func (*mirror) Release(context.Context) error { return nil }

// Close implements backend.Source.
func (m *mirror) Close(ctx context.Context) error {
	switch {
	case m.leader != nil:
		return m.leader.Close(ctx)
	case m.dataset != nil:
		return m.files.Close()
	}
	return nil
}
