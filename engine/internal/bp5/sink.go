package bp5

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/variable"
)

// sink writes a dataset.
type sink struct {
	journal     *journal
	replacement *replacement // nil unless the mode is Replace
	data        dataWriter
	packer      *bpstep.Packer
	seal        bpformat.Seal
	step        int

	position [1]int
	formats  []byte
}

func create(_ context.Context, request backend.Request) (_ backend.Sink, err error) {
	dir, err := locate(request)
	if err != nil {
		return nil, err
	}
	s := &sink{seal: bpformat.Seal{Checksums: !request.NoChecksums}}
	if request.Replace {
		if s.replacement, err = beginReplacement(dir); err != nil {
			return nil, err
		}
		dir = s.replacement.draft
	}
	if s.journal, err = openJournal(dir, request, make([]bpformat.Contribution, 1)); err != nil {
		return nil, errors.Join(err, s.replacement.unlock())
	}
	if err := s.data.open(dir, 0); err != nil {
		return nil, errors.Join(err, s.journal.finish(), s.journal.closeFiles(), s.replacement.unlock())
	}
	// An appending writer stores dimensions in the dataset's order, whatever its own.
	request.ColumnMajor = s.journal.log.Header.ColumnMajor()
	s.packer, s.step = bpstep.NewPacker(&s.data, request.Settings), s.journal.log.Step
	return s, nil
}

func (s *sink) Step() int { return s.step }

func (s *sink) BeginStep(context.Context) error {
	s.seal.Salt = rand.Uint32()
	s.packer.Begin(s.seal)
	return nil
}

func (s *sink) Put(put *backend.Put) error {
	if err := s.journal.inherited.check(put); err != nil {
		return err
	}
	return s.packer.Put(put)
}

func (s *sink) Flush(context.Context) error { return s.packer.Flush() }

func (s *sink) EndStep(_ context.Context, changes []variable.Attribute) error {
	writers, formats, err := s.packer.Finish(changes, s.formats[:0])
	if err != nil {
		return err
	}
	s.position[0], s.formats = s.data.committed, formats
	for i := range writers {
		writers[i].Pieces = s.position[:]
	}
	if err := s.journal.commit(s.seal, writers, formats); err != nil {
		return err
	}
	s.data.committed, s.step = s.data.size, s.step+1
	return nil
}

func (s *sink) AbortStep(context.Context) error { return s.data.trim() }

func (s *sink) Sync(context.Context) error {
	if err := s.data.Sync(); err != nil {
		return err
	}
	return s.journal.sync()
}

func (s *sink) Close(ctx context.Context, complete bool) error {
	// The data is cut only once no index record can point into what goes.
	err := s.journal.finish()
	if err == nil {
		err = s.data.trim()
	}
	publish := s.replacement != nil && complete && err == nil
	if publish {
		err = s.Sync(ctx)
	}
	// A draft stays locked until it has left its path, or another writer could empty it.
	switch err = errors.Join(err, s.data.Close()); {
	case publish && err == nil:
		err = s.replacement.publish()
	case s.replacement != nil:
		err = errors.Join(err, s.replacement.removeDraft())
	}
	return errors.Join(err, s.journal.closeFiles(), s.replacement.unlock())
}
