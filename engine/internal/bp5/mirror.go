package bp5

import (
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/wire"
)

// maxSharedMetadata is the most of md.0 that rank 0 reads for all when they open
// it for random access. Of a longer one it shares the first and the last step,
// and a rank that asks for another reads that for itself.
const maxSharedMetadata = 16 << 20

// mirror is one rank of several that read a dataset. Rank 0 follows it, and
// sends the others the metadata that it reads. Each rank reads its own data.
type mirror struct {
	*dataset
	team    *team.Team
	request backend.Request

	// On rank 0:
	leader                 *follower
	indexSent, formatsSent int
}

func open(ctx context.Context, request backend.Request) (backend.Source, error) {
	if request.Team.Alone() {
		f, err := follow(ctx, request)
		if err != nil {
			return nil, err
		}
		return f, nil
	}
	m := &mirror{team: request.Team, request: request}
	update, err := m.team.Round(ctx, team.Report{Call: "Open"}, func([][]byte) (_ []byte, err error) {
		if m.leader, err = follow(ctx, request); err != nil {
			return nil, err
		}
		return m.firstUpdate()
	})
	if err == nil {
		err = m.team.Agree(ctx, "Open", m.apply(wire.NewReader(update)))
	}
	if err != nil {
		return nil, errors.Join(err, m.Close(ctx))
	}
	return m, nil
}

func (m *mirror) firstUpdate() ([]byte, error) {
	d := m.leader.dataset
	if err := d.loadFormats(); err != nil {
		return nil, err
	}
	var windows []window
	add := func(position, size int) {
		// What cannot be read here is reported by the rank that needs it.
		if bytes, err := d.readMeta(nil, metadataNumber, position, size); err == nil {
			windows = append(windows, window{start: position, bytes: bytes})
		}
	}
	switch end := d.metadataEnd(d.Len()); {
	case !m.request.Random:
	case end <= maxSharedMetadata:
		add(0, end)
	default:
		for _, n := range []int{0, d.Len() - 1} {
			entry := d.index.Entry(n)
			add(entry.Extent())
		}
	}
	var w wire.Writer
	err := m.update(&w, windows...)
	return w, err
}

// update appends what the other ranks lack of the index and the formats, and some of md.0.
func (m *mirror) update(w *wire.Writer, windows ...window) error {
	d := m.leader.dataset
	fresh := d != m.dataset // rank 0 has opened the dataset anew
	if fresh {
		m.dataset, m.indexSent, m.formatsSent = d, 0, 0
	}
	formats, err := d.readMeta(nil, formatsNumber, m.formatsSent, d.formatsSize-m.formatsSent)
	w.Bool(fresh)
	w.Bytes(d.header[:])
	w.Bytes(d.index.Records()[m.indexSent:])
	w.Bytes(formats)
	for _, window := range windows {
		w.Int(window.start)
		w.Bytes(window.bytes)
	}
	m.indexSent, m.formatsSent = len(d.index.Records()), d.formatsSize
	return err
}

// apply takes in an update.
func (m *mirror) apply(r *wire.Reader) error {
	if m.leader != nil {
		return nil
	}
	if r.Bool() {
		dir, err := locate(m.request)
		if err != nil {
			return err
		}
		d, err := openFiles(dir, m.request.MaxOpenFiles)
		if err != nil {
			return err
		}
		if m.dataset != nil {
			_ = m.close() // nothing was written
		}
		m.dataset = d
	}
	copy(m.header[:], r.Bytes())
	err := m.index.Extend(slices.Clone(r.Bytes()))
	m.takeFormats(r.Bytes())
	for m.given = m.given[:0]; r.More(); {
		start, bytes := r.Int(), r.Bytes()
		m.given = append(m.given, window{start: start, end: start + len(bytes), bytes: bytes})
	}
	return err
}

// Next implements backend.Source.
func (m *mirror) Next(ctx context.Context) (int, backend.Step, error) {
	var next backend.Step
	reply, err := m.team.Follow(ctx, "BeginStep", func([][]byte) ([]byte, error) {
		n, s, err := m.leader.Next(ctx)
		var w wire.Writer
		w.Int(n)
		if w.Error(err); err != nil {
			err = m.update(&w)
			return w, err
		}
		position, _ := s.(*step).entry.Extent()
		next, err = s, m.update(&w, window{start: position, bytes: s.(*step).metadata})
		return w, err
	})
	if err != nil {
		return m.Len(), nil, err
	}
	r := wire.NewReader(reply)
	n, err := r.Int(), r.Failure()
	if err := errors.Join(err, m.apply(r)); err != nil {
		return n, nil, err
	}
	if next == nil {
		next, err = m.At(n)
	}
	return n, next, err
}

// Damage implements backend.Archive. It takes a look of its own, as it needs no other rank.
func (m *mirror) Damage() error {
	d, err := openDataset(m.dir, 1)
	if err != nil {
		return err
	}
	return errors.Join(d.Damage(), d.close())
}

// Release implements backend.Source.
func (*mirror) Release(context.Context) error { return nil }

// Close implements backend.Source.
func (m *mirror) Close(ctx context.Context) error {
	switch {
	case m.leader != nil:
		return m.leader.Close(ctx)
	case m.dataset != nil:
		return m.close()
	}
	return nil
}
