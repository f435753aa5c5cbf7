package bp5

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/putqueue"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// sink is one rank's share of writing a dataset.
//
// Every rank writes its own data; none passes through another. A rank with a
// file to itself writes as it is put. Ranks that share a file hold their Puts
// until a collective call, at which rank 0 gives each a region of it.
type sink struct {
	team    *collective.Team
	threads int
	owner   *owner // on rank 0
	terms
	step int
	// leaving is the outcome of a Close without the other ranks.
	leaving outcome

	// The first lane is the only one if ranks share files.
	*lane
	lanes   lanes
	held    putqueue.Queue
	writers []bpformat.Contribution
	formats []byte
	message wire.Writer
	common  wire.Writer
}

// Create opens a dataset for writing.
func Create(ctx context.Context, request backend.Request) (backend.Sink, error) {
	s := &sink{team: request.Team, threads: request.Threads}
	reply, err := s.round(ctx, "Open", nil, nil, func([][]byte) (_ []byte, err error) {
		if s.owner, err = openOwner(ctx, request); err == nil {
			s.owner.terms.encode(&s.message)
		}
		return s.message, err
	})
	if err == nil {
		s.terms = decodeTerms(wire.NewReader(reply))
		err = s.openLanes(request)
		s.message = s.message[:0]
		s.message.Int(s.data.size)
		_, err = s.round(ctx, "Open", s.message, err, func(sizes [][]byte) ([]byte, error) {
			return nil, s.owner.start(sizes, s.data.BlockSize())
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.closeLanes(), s.owner.close(abandoned))
	}
	s.step = s.firstStep
	return s, nil
}

func (s *sink) openLanes(request backend.Request) (err error) {
	// An appending writer stores dimensions in the dataset's order, whatever its own.
	request.ColumnMajor = s.columnMajor
	dir := directory{request.FS, s.path}
	if s.owner == nil {
		dir.revalidate()
	}
	s.lanes.cut = cutBlocks{}
	for i := 0; err == nil && i < s.spread; i++ {
		l := new(lane)
		err = l.data.open(dir, s.fileOf(s.writerOf(s.team.Rank(), i)), &s.terms)
		l.packer = bpstep.NewPacker(&l.data, request, s.spread)
		s.lanes.all = append(s.lanes.all, l)
	}
	s.lane = s.lanes.all[0]
	return err
}

func (s *sink) closeLanes() error {
	return s.lanes.each(func(l *lane) error { return errors.Join(l.packer.Wait(), l.data.close()) })
}

// round is a round of the team in which any error is the end of writing.
func (s *sink) round(ctx context.Context, call string, data []byte, err error, decide collective.Decide) ([]byte, error) {
	return s.team.Round(ctx, collective.Report{Call: call, Data: data, Err: err, Fatal: true}, decide)
}

func (s *sink) Step() int { return s.step }

func (s *sink) BeginStep(context.Context) error {
	if s.team.Alone() {
		s.seal.Salt = rand.Uint32() // with more ranks, it comes with the end of the step before
	}
	for _, l := range s.lanes.all {
		l.packer.Begin(s.seal)
		l.pieces = l.pieces[:0]
	}
	s.lanes.cut.reset()
	return nil
}

func (s *sink) Traits() backend.SinkTraits {
	traits := backend.SinkTraits{MarkFinished: s.markFinished}
	if s.spread > 1 {
		screened := cutBlocks{} // apart from those of the lanes, which are a step behind
		traits.Screen = screened.admit
		traits.ResetScreen = screened.reset
	}
	return traits
}

// markFinished needs no other rank, since rank 0 has published only steps that all had written.
// A draft is published only after all have synced.
func (s *sink) markFinished() {
	if !s.replacing {
		s.leaving = completed
	}
}

func (s *sink) Put(put *backend.Put) error {
	if s.shared() {
		return s.held.Add(put, s.threads)
	}
	return s.lanes.put(put)
}

func (s *sink) Release() error { return s.held.Own(s.threads) }

func (s *sink) Flush(ctx context.Context) error {
	if !s.shared() {
		return s.lanes.each(func(l *lane) error { return l.packer.Flush() })
	}
	before := s.packer.Size()
	position, err := s.writeHeld(ctx)
	s.pieces = append(s.pieces, position, s.packer.Size()-before)
	return err
}

// writeHeld asks for a region of the data file, writes the held Puts there, and returns where it starts.
func (s *sink) writeHeld(ctx context.Context) (position int, err error) {
	defer s.held.Reset()
	puts := s.held.Puts()
	size := 0
	for i := range puts {
		size += s.packer.Room(puts[i].Block.Size)
	}
	s.message = s.message[:0]
	s.message.Int(size)
	reply, err := s.team.Scatter(ctx, collective.Report{Call: "a write", Data: s.message}, s.owner.assignRegions)
	if err != nil {
		return 0, err
	}
	position = wire.NewReader(reply).Int()
	s.data.start = position - s.packer.Size()
	for i := range puts {
		if err := s.packer.Put(&puts[i]); err != nil {
			return position, errs.OfVariable(puts[i].Info.Name, err)
		}
	}
	return position, s.packer.Flush()
}

func (s *sink) EndStep(ctx context.Context, changes []variable.Attribute) (err error) {
	writers, err := s.finishLanes(ctx, changes)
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

// finishLanes writes the rest of the step's data, and returns the records of all the writers that this rank is.
func (s *sink) finishLanes(ctx context.Context, changes []variable.Attribute) (_ []bpformat.Contribution, err error) {
	s.writers = s.writers[:0]
	s.formats = s.formats[:0]
	for _, l := range s.lanes.all {
		position := l.data.start
		if s.shared() {
			if position, err = s.writeHeld(ctx); err != nil {
				return nil, err
			}
		}
		var writers []bpformat.Contribution
		if writers, s.formats, err = l.packer.Finish(changes, s.formats); err != nil {
			return nil, err
		}
		l.data.keep() // whatever happens now, the index may come to point at it
		l.pieces = append(l.pieces, position)
		changes = nil // the first lane has stored them
		for _, c := range writers {
			c.File = l.data.number
			c.Pieces = l.pieces
			s.writers = append(s.writers, c)
		}
	}
	return s.writers, nil
}

// commitTogether has rank 0 publish the step once every rank has written its data.
func (s *sink) commitTogether(ctx context.Context, writers []bpformat.Contribution, failure error) error {
	s.message = s.message[:0]
	s.common = s.common[:0]
	if failure == nil {
		encodeContributions(&s.message, &s.common, writers, s.formats)
	}
	report := collective.Report{Call: "EndStep", Data: s.message, Common: s.common, Err: failure, Fatal: true}
	reply, err := s.team.RoundWithCommon(ctx, report, func(messages, common [][]byte) ([]byte, error) {
		var salt wire.Writer
		salt.Int(int(rand.Uint32()))
		return salt, s.owner.commit(s.seal, messages, common)
	})
	s.seal.Salt = uint32(wire.NewReader(reply).Int())
	return err
}

func (s *sink) AbortStep(context.Context) error {
	s.held.Reset()
	s.seal.Salt++ // so that what is left of this step's data never passes for the next's
	return s.lanes.each(func(l *lane) error { return errors.Join(l.packer.Wait(), l.data.trim()) })
}

func (s *sink) Sync(ctx context.Context) error {
	err := s.lanes.each(func(l *lane) error { return l.data.Sync() })
	_, err = s.round(ctx, "Sync", nil, err, func([][]byte) ([]byte, error) { return nil, s.owner.journal.sync() })
	return err
}

func (s *sink) Close(ctx context.Context, complete bool) error {
	var err error
	s.message = s.message[:0]
	if complete && s.replacing {
		err = s.lanes.each(func(l *lane) error {
			if err := l.packer.Wait(); err != nil {
				return err
			}
			size, err := l.data.syncAndMeasure()
			s.message.Int(l.data.number)
			s.message.Int(size)
			return err
		})
	}
	err = errors.Join(err, s.closeLanes())
	if complete {
		_, together := s.round(ctx, "Close", s.message, err, func(messages [][]byte) ([]byte, error) {
			if err := s.owner.checkData(messages); err != nil {
				return nil, err
			}
			return nil, s.owner.close(completed)
		})
		err = cmp.Or(together, err)
	}
	return errors.Join(err, s.owner.close(s.leaving))
}
