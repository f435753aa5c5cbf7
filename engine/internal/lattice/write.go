package lattice

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/latfile"
	"github.com/paso/paso/internal/su3"
	"github.com/paso/paso/selection"
)

// writeField has all ranks write their blocks of field i, and fills in what the header says about it.
func (s *sink) writeField(ctx context.Context, l *layout, i int) (err error) {
	f, began := &l.File.Fields[i], time.Now()
	kind := map[latfile.Format]latfile.Sum{latfile.ILDG: latfile.SciDACSum, latfile.SciDAC: latfile.SciDACSum, latfile.MILC: latfile.MILCSum}[s.format]
	kind = cmp.Or(kind, latfile.NERSCSum)
	inOrder := &payload{file: s.access, field: new(*f)}
	if s.format == latfile.OpenQCD { // it is first written in order, behind the file's end
		inOrder.field.Offset = l.File.Length
	}
	var mine latfile.Sums
	for puts := s.held.Puts(); err == nil && len(puts) > 0; puts = puts[1:] {
		var sums latfile.Sums
		if puts[0].Info.Name == f.Name && puts[0].Block.Size > 0 {
			sums, err = s.writeBlock(ctx, inOrder.field, &l.Put[i], &puts[0], kind)
		}
		mine.Merge(sums)
	}
	if f.Sums, err = together(ctx, s.request.Team, mine, s.settle(err), mergeSums); err != nil {
		return fmt.Errorf("variable %q: %w", f.Name, err)
	}
	if l.File.StatesPlaquette(f) {
		plaquette, linkTrace, err := inOrder.means(ctx, &s.request)
		if err != nil {
			return err
		}
		f.Plaquette, f.LinkTrace = latfile.FormatMean(plaquette), latfile.FormatMean(linkTrace)
	}
	if s.format == latfile.OpenQCD {
		first, end := share(s.request.Team, f.Dims[3])
		err = s.request.Team.Agree(ctx, "EndStep", s.settle(scatter(f, inOrder, first, end)))
	}
	if err == nil && s.request.Lattice.ReadBack {
		err = s.readBack(ctx, f, kind)
	}
	if err == nil {
		logRate(ctx, &s.request, "wrote", f, began)
	}
	return err
}

// settle makes what a rank has written visible to those on other hosts, who are about to read it.
func (s *sink) settle(err error) error {
	if err != nil || s.request.Team.Alone() {
		return err
	}
	return s.access.do(flush, nil, 0)
}

func (s *sink) readBack(ctx context.Context, f *latfile.Field, kind latfile.Sum) error {
	found, err := (&payload{file: s.access, field: f, scattered: s.format == latfile.OpenQCD}).sums(ctx, &s.request, kind)
	if err == nil && found != f.Sums {
		return errs.Damaged("variable %q was written with the checksum %s, and reads back with %s", f.Name, describe(f.Sums, kind), describe(found, kind))
	}
	return err
}

// writeBlock takes each piece through conversion, checksum and write while it is in cache.
func (s *sink) writeBlock(ctx context.Context, to, from *latfile.Field, put *backend.Put, kind latfile.Sum) (latfile.Sums, error) {
	shape, axes := reversed(to.Dims), len(to.Dims)
	box := selection.Box{Start: put.Block.Box.Start[:axes], Count: put.Block.Box.Count[:axes]}
	run := 1 // sites that follow each other in the file
	for axis := axes - 1; axis >= 0; axis-- {
		if run *= box.Count[axis]; box.Count[axis] < shape[axis] {
			break
		}
	}
	size := to.SiteSize()
	return inPieces(ctx, box.Size(), max(size, from.SiteSize()), s.request.Threads, func(first, n int, a, b []byte, sums *latfile.Sums) error {
		given, err := put.Payload.Piece(first*from.SiteSize(), a[:n*from.SiteSize()])
		if err != nil {
			return err
		}
		b = b[:n*size]
		su3.Convert(b, to.Form(), given, from.Form())
		for err == nil && len(b) > 0 {
			count := min(run-first%run, len(b)/size)
			site := latfile.SiteNumber(shape, box.Start, box.Count, first)
			sums.Recode(kind, b[:count*size], size, site, to.Swap, true)
			err = s.access.do(write, b[:count*size], to.Offset+site*size)
			first, b = first+count, b[count*size:]
		}
		return err
	})
}
