package lattice

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/putqueue"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/variable"
)

// sink writes a file beside the old one, whose place it takes at Close. Raw binary
// at an offset is written in place. Puts are held until EndStep, when the header's length is known.
type sink struct {
	request *request
	held    putqueue.Queue
	access  *access
	pages   *pageWriter
	step    int

	// output is on rank 0, until it is published or discarded.
	output output
}

// output is the file that the ranks write: a store.FileDraft, or an inPlace.
type output interface {
	Publish() error
	Discard() error
}

func create(ctx context.Context, request *request) (backend.Sink, error) {
	if request.Append {
		return nil, errs.Invalid("a lattice file is one step, and cannot be appended to")
	}
	s := &sink{request: request}
	path, err := byFirstRank(ctx, request.Team, s.begin)
	if err == nil {
		s.access, err = openAccess(ctx, request, path, (*access).openOutput)
	}
	if err != nil {
		return nil, errors.Join(err, s.discard())
	}
	s.pages = &pageWriter{file: s.access, ranks: request.Team, waiting: map[int]wire.Writer{}}
	return s, nil
}

// begin makes the output, and returns its path.
func (s *sink) begin() (string, error) {
	if s.request.format != qcdfile.Raw || !s.request.inPlace {
		draft, err := store.BeginFile(s.request.FS, s.request.Path)
		if err != nil {
			return "", err
		}
		s.output = draft
		return draft.Path, nil
	}
	if s.request.Replace {
		return "", errs.Invalid("RawOffset writes in place, which mode Replace does not")
	}
	file, err := openInPlace(s.request.FS, s.request.Path)
	if err != nil {
		return "", err
	}
	s.output = file
	return file.path, nil
}

func (s *sink) Step() int { return s.step }

func (s *sink) BeginStep(context.Context) error {
	if s.step > 0 {
		return errs.Invalid("a lattice file holds one step")
	}
	return nil
}

func (*sink) Traits() backend.SinkTraits {
	return backend.SinkTraits{OnlyPlain: true, PublishesAtClose: true, Screen: screen}
}

func screen(put *backend.Put) error {
	if put.Info.Kind != variable.GlobalArray {
		return errs.Invalid("a lattice file holds plain global arrays, and this is a %v", put.Info.Kind)
	}
	if put.Block.Operator {
		return errs.Invalid("a lattice file cannot be compressed; leave out the operator, or write BP5")
	}
	return nil
}

func (s *sink) Put(put *backend.Put) error {
	if err := screen(put); err != nil {
		return err
	}
	return s.held.Add(put, s.request.Threads)
}

func (s *sink) Release() error              { return s.held.Own(s.request.Threads) }
func (s *sink) Flush(context.Context) error { return s.Release() }

// Sync has nothing to do: the file is synced before it is published.
func (*sink) Sync(context.Context) error { return nil }

func (s *sink) AbortStep(context.Context) error {
	s.held.Reset()
	return nil
}

func (s *sink) EndStep(ctx context.Context, changes []variable.Attribute) error {
	defer func() { s.held = putqueue.Queue{} }()
	mine := offer{Attributes: changes}
	for _, put := range s.held.Puts() {
		mine.Infos = append(mine.Infos, *put.Info)
		mine.Boxes = append(mine.Boxes, put.Block.Box)
	}
	l, err := together(ctx, s.request.Team, mine, nil, func(offers []offer) (layout, error) { return layOut(s.request.format, &s.request.settings, offers) })
	if err == nil {
		err = s.writeFields(ctx, &l)
	}
	if err == nil {
		_, err = s.pages.exchange(ctx, s.writeHeader(&l.File), false)
	}
	if err == nil && s.request.format == qcdfile.OpenQCD {
		err = s.cutAt(ctx, l.File.Length)
	}
	if err == nil {
		s.step++
	}
	return err
}

func (s *sink) writeHeader(f *qcdfile.File) error {
	if s.request.format == qcdfile.Raw || s.request.Team.Rank() > 0 {
		return nil
	}
	if f.Fields[0].SumsWithNext {
		f.Fields[0].Sums.Merge(f.Fields[1].Sums)
	}
	chunks, err := f.Render()
	for i := 0; err == nil && i < len(chunks); i++ {
		err = s.pages.write(chunks[i].Bytes, chunks[i].Offset, byteRange{})
	}
	return err
}

// cutAt waits until no node has pages to send, which would make the file longer again.
func (s *sink) cutAt(ctx context.Context, length int) error {
	if err := s.access.makeWritesVisible(ctx); err != nil {
		return err
	}
	_, err := byFirstRank(ctx, s.request.Team, func() (bool, error) { return true, s.access.output.Truncate(int64(length)) })
	return err
}

func (s *sink) Close(ctx context.Context, complete bool) (err error) {
	ranks := s.request.Team
	if complete && s.step == 0 {
		err = errs.Invalid("not replaced: no step was ended, so no field was written")
	}
	// All ranks have come to a complete Close, so a context that ends now need not cost them the step.
	lasting := context.WithoutCancel(ctx)
	if complete && err == nil {
		err = ranks.Agree(lasting, "Close", s.access.sync())
	}
	closing := s.access.close(ctx)
	if complete && err == nil {
		_, err = ranks.Round(lasting, collective.Report{Call: "Close", Err: closing}, func([][]byte) ([]byte, error) { return nil, s.publish() })
	}
	return errors.Join(err, s.discard())
}

func (s *sink) publish() error {
	output := s.output
	s.output = nil
	return output.Publish()
}

func (s *sink) discard() error {
	output := s.output
	s.output = nil
	if output == nil {
		return nil
	}
	return output.Discard()
}
