package bp5

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/engine/internal/stage"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/wire"
	"github.com/paso/paso/variable"
)

// sink is one rank's share of writing a dataset.
//
// Every rank writes its own data; none passes through another. A rank with a
// file to itself writes as it is put. Ranks that share a file hold their Puts
// until a collective call, at which rank 0 gives each a region of it.
type sink struct {
	team    *team.Team
	threads int
	owner   *owner // on rank 0
	terms
	step int

	data   dataWriter
	packer *bpstep.Packer
	held   stage.Queue
	// pieces has the position and size of each flush in the open step.
	pieces  []int
	formats []byte
	message wire.Writer
}

func create(ctx context.Context, request backend.Request) (backend.Sink, error) {
	s := &sink{team: request.Team, threads: request.Threads}
	reply, err := s.round(ctx, "Open", nil, nil, func([][]byte) (_ []byte, err error) {
		if s.owner, s.terms, err = openOwner(request); err == nil {
			s.encode(&s.message)
		}
		return s.message, err
	})
	if err == nil {
		s.terms = decodeTerms(wire.NewReader(reply))
		err = s.data.open(directory{request.FS, s.path}, s.fileOf(s.team.Rank()), s.shared())
		s.message = s.message[:0]
		s.message.Int(s.data.size)
		_, err = s.round(ctx, "Open", s.message, err, func(sizes [][]byte) ([]byte, error) {
			s.owner.noteSizes(sizes)
			return nil, nil
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.data.close(false), s.owner.close(false))
	}
	// An appending writer stores dimensions in the dataset's order, whatever its own.
	request.ColumnMajor = s.columnMajor
	s.packer, s.step = bpstep.NewPacker(&s.data, request), s.firstStep
	return s, nil
}

// round is a round of the team in which any error is the end of writing.
func (s *sink) round(ctx context.Context, call string, data []byte, err error, decide team.Decide) ([]byte, error) {
	return s.team.Round(ctx, team.Report{Call: call, Data: data, Err: err, Fatal: true}, decide)
}

func (s *sink) Step() int { return s.step }

func (s *sink) BeginStep(context.Context) error {
	if s.team.Alone() {
		s.seal.Salt = rand.Uint32() // with more ranks, it comes with the end of the step before
	}
	s.packer.Begin(s.seal)
	s.pieces = s.pieces[:0]
	return nil
}

func (s *sink) Put(put *backend.Put) error {
	if err := s.inherited.check(put); err != nil {
		return err
	}
	if s.shared() {
		return s.held.Add(put, s.threads)
	}
	return s.packer.Put(put)
}

func (s *sink) Release() error { return s.held.Own(s.threads) }

func (s *sink) Flush(ctx context.Context) error {
	if !s.shared() {
		return s.packer.Flush()
	}
	before := s.packer.Size()
	position, err := s.writeHeld(ctx)
	s.pieces = append(s.pieces, position, s.packer.Size()-before)
	return err
}

// writeHeld asks for a region of the data file, writes the held Puts there, and returns where it starts.
func (s *sink) writeHeld(ctx context.Context) (position int, err error) {
	defer s.held.Reset()
	puts, size := s.held.Puts(), 0
	for i := range puts {
		size += s.packer.Room(puts[i].Block.Size)
	}
	s.message = s.message[:0]
	s.message.Int(size)
	reply, err := s.team.Deal(ctx, team.Report{Call: "a write", Data: s.message}, s.owner.assignRegions)
	if err != nil {
		return 0, err
	}
	position = wire.NewReader(reply).Int()
	s.data.start = position - s.packer.Size()
	for i := range puts {
		if err := s.packer.Put(&puts[i]); err != nil {
			return position, fmt.Errorf("variable %q: %w", puts[i].Info.Name, err)
		}
	}
	return position, s.packer.Flush()
}

func (s *sink) EndStep(ctx context.Context, changes []variable.Attribute) (err error) {
	position := s.data.start
	if s.shared() {
		position, err = s.writeHeld(ctx)
	}
	var writers []bpformat.Contribution
	if err == nil {
		writers, s.formats, err = s.packer.Finish(changes, s.formats[:0])
	}
	if err == nil {
		s.data.keep() // whatever happens now, the index may come to point at it
	}
	s.pieces = append(s.pieces, position)
	for i := range writers {
		writers[i].File, writers[i].Pieces = s.fileOf(s.team.Rank()), s.pieces
	}
	switch {
	case !s.team.Alone():
		err = s.commitTogether(ctx, writers, err)
	case err == nil:
		err = s.owner.journal.commit(s.seal, writers, s.formats)
	}
	if err == nil {
		s.step++
	}
	return err
}

// commitTogether has rank 0 publish the step once every rank has written its data.
func (s *sink) commitTogether(ctx context.Context, writers []bpformat.Contribution, failure error) error {
	if s.message = s.message[:0]; failure == nil {
		encodeContribution(&s.message, &writers[0], s.formats)
	}
	reply, err := s.round(ctx, "EndStep", s.message, failure, func(messages [][]byte) ([]byte, error) {
		var salt wire.Writer
		salt.Int(int(rand.Uint32()))
		return salt, s.owner.commit(s.seal, messages)
	})
	s.seal.Salt = uint32(wire.NewReader(reply).Int())
	return err
}

func (s *sink) AbortStep(context.Context) error {
	s.held.Reset()
	s.seal.Salt++ // so that what is left of this step's data never passes for the next's
	return s.data.trim()
}

func (s *sink) Sync(ctx context.Context) error {
	_, err := s.round(ctx, "Sync", nil, s.data.Sync(), func([][]byte) ([]byte, error) { return nil, s.owner.journal.sync() })
	return err
}

func (s *sink) Close(ctx context.Context, complete bool) error {
	err := s.data.close(complete && s.replacing)
	if complete {
		_, together := s.round(ctx, "Close", nil, err, func([][]byte) ([]byte, error) { return nil, s.owner.close(true) })
		err = cmp.Or(together, err)
	}
	return errors.Join(err, s.owner.close(false))
}
