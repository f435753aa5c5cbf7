package lattice

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/stage"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/latfile"
	"github.com/paso/paso/internal/vfs"
	"github.com/paso/paso/variable"
)

// sink writes a file beside the old one, whose place it takes at Close. Raw binary
// at an offset is written in place. Puts are held until EndStep, when the header's length is known.
type sink struct {
	request backend.Request
	format  latfile.Format
	held    stage.Queue
	access  *access
	step    int
	inPlace bool

	// On rank 0:
	target, draft string
	file          vfs.File
}

func create(ctx context.Context, request backend.Request, format latfile.Format) (backend.Sink, error) {
	if request.Append {
		return nil, errs.Invalid("a lattice file is one step, and cannot be appended to")
	}
	s := &sink{request: request, format: format, inPlace: format == latfile.Raw && request.Lattice.InPlace}
	if s.inPlace && request.Replace {
		return nil, errs.Invalid("RawOffset writes in place, which mode Replace does not")
	}
	draft, err := together(ctx, request.Team, true, nil, func([]bool) (string, error) {
		err := s.begin()
		return s.draft, err
	})
	if err == nil {
		s.access, err = openAccess(ctx, &request, draft, os.O_RDWR)
	}
	if err != nil {
		return nil, errors.Join(err, s.finish(false))
	}
	return s, nil
}

func (s *sink) begin() (err error) {
	if s.target, err = filepath.EvalSymlinks(s.request.Path); err != nil { // the file is replaced, not a link to it
		s.target = s.request.Path
	}
	if s.target, err = filepath.Abs(s.target); err != nil {
		return err
	}
	if s.draft = s.target; !s.inPlace {
		s.draft += backend.DraftSuffix
	}
	if _, err := s.request.FS.ReadDir(s.target); err == nil {
		return errs.Invalid("it is a directory, and a lattice file is not")
	}
	if err := s.request.FS.MkdirAll(filepath.Dir(s.target)); err != nil {
		return err
	}
	file, err := s.request.FS.Open(s.draft, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	if _, err = file.Lock(); err == nil && file.Unlinked() {
		err = errs.ErrLocked // by one that has just finished
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	if s.file = file; s.inPlace {
		return nil
	}
	return file.Truncate(0) // a writer that crashed may have left its draft
}

func (s *sink) Step() int { return s.step }

func (s *sink) BeginStep(context.Context) error {
	if s.step > 0 {
		return errs.Invalid("a lattice file holds one step")
	}
	return nil
}

func (*sink) OnlyPlain() {}

func (s *sink) Put(put *backend.Put) error {
	if put.Info.Kind != variable.GlobalArray {
		return errs.Invalid("a lattice file holds plain global arrays, and this is a %v", put.Info.Kind)
	}
	if put.Block.Operator {
		return errs.Invalid("a lattice file cannot be compressed; leave out the operator, or write BP5")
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
	defer func() { s.held = stage.Queue{} }()
	mine := offer{Attributes: changes}
	for _, put := range s.held.Puts() {
		mine.Infos, mine.Boxes = append(mine.Infos, *put.Info), append(mine.Boxes, put.Block.Box)
	}
	l, err := together(ctx, s.request.Team, mine, nil, func(offers []offer) (layout, error) { return layOut(s.format, &s.request.Lattice, offers) })
	for i := 0; err == nil && i < len(l.Put); i++ {
		err = s.writeField(ctx, &l, i)
	}
	if err == nil {
		_, err = together(ctx, s.request.Team, true, nil, func([]bool) (bool, error) { return true, s.writeHeader(&l.File) })
	}
	if err == nil {
		s.step++
	}
	return err
}

func (s *sink) writeHeader(f *latfile.File) error {
	if s.format == latfile.Raw {
		return nil
	}
	if f.Fields[0].SumsWithNext {
		f.Fields[0].Sums.Merge(f.Fields[1].Sums)
	}
	chunks, err := f.Render()
	for i := 0; err == nil && i < len(chunks); i++ {
		err = s.access.do(write, chunks[i].Bytes, chunks[i].Offset)
	}
	if err != nil {
		return err
	}
	return s.file.Truncate(int64(f.Length))
}

func (s *sink) Close(ctx context.Context, complete bool) (err error) {
	ranks := s.request.Team
	if complete && s.step == 0 {
		err = errs.Invalid("no field was written")
	}
	if complete && err == nil {
		err = ranks.Agree(ctx, "Close", s.access.do(flush, nil, 0))
	}
	closing := s.access.close(ctx, ranks.Broken() == nil)
	if complete && err == nil {
		_, err = ranks.Round(ctx, team.Report{Call: "Close", Err: closing}, func([][]byte) ([]byte, error) { return nil, s.finish(true) })
	}
	return errors.Join(err, s.finish(false))
}

// finish publishes or removes the draft, while it is still locked. It is for rank 0, once.
func (s *sink) finish(publish bool) (err error) {
	files, file := s.request.FS, s.file
	switch s.file = nil; {
	case file == nil:
		return nil
	case s.inPlace:
	case !publish:
		err = files.Remove(s.draft)
	default:
		if err = files.CopyMode(s.target, s.draft); err != nil {
			break
		}
		if err = files.Rename(s.draft, s.target); err == nil {
			err = files.SyncDir(filepath.Dir(s.target))
		}
	}
	return errors.Join(err, file.Close())
}
