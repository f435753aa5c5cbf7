package bp5

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/wire"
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
	team    *team.Team
	request backend.Request
	// astray is why this rank could not take in an update. Later ones would not fit.
	astray error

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
		if bytes, err := d.readMeta(nil, metadataNumber, position, size+bpformat.Lookahead); err == nil {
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
	m.update(&w, windows...)
	return w, nil
}

// update appends what the other ranks lack of the index and the formats, and some of md.0.
func (m *mirror) update(w *wire.Writer, windows ...window) {
	d := m.leader.dataset
	fresh := d != m.dataset // rank 0 has opened the dataset anew
	if w.Bool(fresh); fresh {
		m.dataset, m.indexSent, m.formatsSent = d, 0, 0
		w.String(d.dir.path)
	}
	formats, _ := d.readMeta(nil, formatsNumber, m.formatsSent, d.formatsSize-m.formatsSent) // a rank that lacks some reads them
	w.Bytes(d.header[:])
	w.Bytes(d.index.Records()[m.indexSent:])
	w.Int(m.formatsSent)
	w.Bytes(formats)
	for _, window := range windows {
		w.Int(window.start)
		w.Bytes(window.bytes)
	}
	m.indexSent, m.formatsSent = len(d.index.Records()), m.formatsSent+len(formats)
}

// apply takes in an update.
func (m *mirror) apply(r *wire.Reader) error {
	if m.leader != nil {
		return nil
	}
	if r.Bool() {
		d, err := openFiles(directory{m.request.FS, r.Text()}, m.request.MaxOpenFiles)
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
	// This rank may have read some of the formats for itself.
	if known, formats := m.formatsSize-r.Int(), r.Bytes(); 0 <= known && known < len(formats) {
		m.takeFormats(formats[known:])
	}
	for m.given = m.given[:0]; r.More(); {
		start, bytes := r.Int(), r.Bytes()
		m.given = append(m.given, window{start: start, end: start + len(bytes), bytes: bytes})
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
	case err == nil:
		_, _ = m.leader.Changes(n) // for the formats of the attributes; damage shows to whoever asks for them
		position, _ := next.(*step).entry.Extent()
		windows = append(windows, window{start: position, bytes: next.(*step).metadata})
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
