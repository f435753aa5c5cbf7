package lattice

import (
	"context"
	"slices"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/selection"
)

// writeFields has all ranks write their blocks, and fills in what the header says about each field.
// Nothing is read until all are written, or a node could keep a page that another has yet to finish.
func (s *sink) writeFields(ctx context.Context, l *layout) (err error) {
	inOrder := slices.Clone(l.File.Fields)
	if s.request.format == qcdfile.OpenQCD { // it is first written in order, behind the file's end
		inOrder[0].Offset = pageEnd(l.File.Length)
	}
	writing := make([]time.Duration, len(inOrder))
	willRead := s.request.readBack
	for i := range inOrder {
		f := &l.File.Fields[i]
		began := time.Now()
		if f.Sums, err = s.writeBlocks(ctx, &inOrder[i], &l.Put[i], s.sumKind()); err != nil {
			return errs.OfVariable(f.Name, err)
		}
		writing[i] = time.Since(began)
		willRead = willRead || l.File.StatesPlaquette(f)
	}
	if willRead {
		if err := s.access.makeWritesVisible(ctx); err != nil {
			return err
		}
	}
	for i := range inOrder {
		f := &l.File.Fields[i]
		began := time.Now().Add(-writing[i])
		if err := s.finishField(ctx, &l.File, f, &payload{file: s.access, field: &inOrder[i]}); err != nil {
			return err
		}
		logRate(ctx, s.request, "wrote", f, began)
	}
	return nil
}

func (s *sink) sumKind() qcdfile.Sum {
	switch s.request.format {
	case qcdfile.ILDG, qcdfile.SciDAC:
		return qcdfile.SciDACSum
	case qcdfile.MILC:
		return qcdfile.MILCSum
	}
	return qcdfile.NERSCSum
}

// finishField does what needs the whole field, which it reads from the file.
func (s *sink) finishField(ctx context.Context, file *qcdfile.File, f *qcdfile.Field, inOrder *payload) error {
	if file.StatesPlaquette(f) {
		found, err := inOrder.passOver(ctx, purposes{measures: true})
		if err != nil {
			return err
		}
		f.Plaquette = qcdfile.FormatMean(found.plaquette)
		f.LinkTrace = qcdfile.FormatMean(found.linkTrace)
	}
	if s.request.format == qcdfile.OpenQCD {
		first, end := share(s.request.Team, f.Dims[3])
		if _, err := s.pages.exchange(ctx, scatter(ctx, s.pages, f, inOrder, first, end), false); err != nil {
			return err
		}
		if err := s.access.makeWritesVisible(ctx); err != nil {
			return err
		}
	}
	if !s.request.readBack {
		return nil
	}
	// For openQCD this relies on the sum being blind to the order of the links.
	kind := s.sumKind()
	found, err := newPayload(s.access, s.request.format, f).passOver(ctx, purposes{sums: kind})
	if err == nil && found.sums != f.Sums {
		return errs.Damaged("variable %q was written with the checksum %s, and reads back with %s", f.Name, f.Sums.Text(kind), found.sums.Text(kind))
	}
	return err
}

// A batch is some of a block's sites, in the block's order.
type batch struct {
	put          *backend.Put
	first, sites int
}

// writeBlocks writes a field a batch at a time, and returns its checksums. It is collective.
func (s *sink) writeBlocks(ctx context.Context, to, from *qcdfile.Field, kind qcdfile.Sum) (qcdfile.Sums, error) {
	var batches []batch
	for i := range s.held.Puts() {
		put := &s.held.Puts()[i]
		if put.Info.Name != to.Name {
			continue
		}
		sites := put.Block.Size / from.SiteSize()
		most := max(batchSize/to.SiteSize(), 1)
		if s.request.Team.Alone() { // for whom nothing waits
			most = sites
		}
		for first := 0; first < sites; first += most {
			batches = append(batches, batch{put: put, first: first, sites: min(most, sites-first)})
		}
	}
	var mine qcdfile.Sums
	for more := true; more; {
		var err error
		for written := 0; err == nil && len(batches) > 0 && written < batchSize/2; batches = batches[1:] {
			var sums qcdfile.Sums
			sums, err = s.writeBatch(ctx, to, from, batches[0], kind)
			mine.Merge(sums)
			written += batches[0].sites * to.SiteSize()
		}
		if more, err = s.pages.exchange(ctx, err, len(batches) > 0); err != nil {
			return mine, err
		}
	}
	return together(ctx, s.request.Team, mine, nil, mergeSums)
}

// writeBatch takes each piece through conversion, checksum and write while it is in cache.
func (s *sink) writeBatch(ctx context.Context, to, from *qcdfile.Field, part batch, kind qcdfile.Sum) (qcdfile.Sums, error) {
	put := part.put
	shape := reversed(to.Dims)
	axes := len(shape)
	box := selection.Box{Start: put.Block.Box.Start[:axes], Count: put.Block.Box.Count[:axes]}
	run := 1 // sites that follow each other in the file
	for axis := axes - 1; axis >= 0; axis-- {
		run *= box.Count[axis]
		if box.Count[axis] < shape[axis] {
			break
		}
	}
	size := to.SiteSize()
	sitesPerPiece := backend.PieceSize / max(size, from.SiteSize())
	return inPieces(ctx, part.sites, sitesPerPiece, 2*max(size, from.SiteSize()), s.request.Threads, func(first, n int, buffer []byte, sums *qcdfile.Sums) error {
		first += part.first
		given, err := put.Payload.Piece(first*from.SiteSize(), buffer[len(buffer)/2:][:n*from.SiteSize()])
		if err != nil {
			return err
		}
		b := buffer[:n*size]
		sun.Convert(b, to.Form(), given, from.Form())
		for err == nil && len(b) > 0 {
			count := min(run-first%run, len(b)/size)
			site := qcdfile.SiteNumber(shape, box.Start, box.Count, first)
			runStart := to.Offset + (site-first%run)*size
			sums.ToFile(kind, b[:count*size], size, site, to.Swap)
			err = s.pages.write(b[:count*size], to.Offset+site*size, byteRange{start: runStart, end: runStart + run*size})
			first += count
			b = b[count*size:]
		}
		return err
	})
}
