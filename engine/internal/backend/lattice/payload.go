package lattice

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/internal/machine/kernel"
)

// payload reads a field in lexicographic order and the machine's byte order. Goroutines may share it.
type payload struct {
	file  *access
	field *qcdfile.Field
	// snapshot, once there is one, checks every read.
	snapshot *snapshot
	// window is nil if the file has the links in order.
	window *window
}

func newPayload(file *access, format qcdfile.Format, field *qcdfile.Field) *payload {
	return &payload{file: file, field: field, window: newWindow(format, field)}
}

// readStored fills dst with the file's bytes, from an offset in the field on.
func (p *payload) readStored(ctx context.Context, dst []byte, offset int) error {
	if p.snapshot != nil {
		return p.snapshot.read(ctx, p.file, dst, offset)
	}
	return p.file.readAt(ctx, dst, p.field.Offset+offset)
}

// readOrdered fills dst from a byte offset in the field, in the precision and rows that the file has.
func (p *payload) readOrdered(ctx context.Context, dst []byte, offset int) error {
	if p.window == nil {
		err := p.readStored(ctx, dst, offset)
		kernel.Swap(dst, p.field.Swap)
		return err
	}
	size := sliceSize(p.field)
	for len(dst) > 0 {
		n := min(len(dst), size-offset%size)
		if err := p.window.read(dst[:n], offset, func(slice []byte, t int) error { return p.readStoredSlice(ctx, slice, t) }); err != nil {
			return err
		}
		dst = dst[n:]
		offset += n
	}
	return nil
}

// readStoredSlice has all cores fill dst with the file's time slice t.
func (p *payload) readStoredSlice(ctx context.Context, dst []byte, t int) error {
	size := p.field.SiteSize()
	_, err := inPieces(ctx, sliceSites(p.field), p.sitesPerRequest(), 0, p.file.request.Threads, func(first, n int, _ []byte, _ *qcdfile.Sums) error {
		return p.readStored(ctx, dst[first*size:][:n*size], t*len(dst)+first*size)
	})
	return err
}

// sitesPerRequest returns how many to read at a time: whole chunks of a snapshot.
func (p *payload) sitesPerRequest() int {
	unit := sitesPerChunk(p.field)
	return max(p.file.requestSize/p.field.SiteSize()/unit, 1) * unit
}

// readAs is readOrdered for the same field in another form.
func (p *payload) readAs(ctx context.Context, shown *qcdfile.Field, dst []byte, offset int) error {
	to, from := shown.Form(), p.field.Form()
	if to == from {
		return p.readOrdered(ctx, dst, offset)
	}
	scratch := backend.NewScratch()
	defer scratch.Free()
	const half = backend.PieceSize / 2
	most := half / max(to.Unit(), from.Unit())
	for len(dst) > 0 {
		first, within := offset/to.Unit(), offset%to.Unit()
		units := min(most, (within+len(dst)-1)/to.Unit()+1)
		before := scratch[:units*from.Unit()]
		after := scratch[half:][:units*to.Unit()]
		if err := p.readOrdered(ctx, before, first*from.Unit()); err != nil {
			return err
		}
		sun.Convert(after, to, before, from)
		n := copy(dst, after[within:])
		dst = dst[n:]
		offset += n
	}
	return nil
}

// showing returns what hands a pass's sites to deliver in the form of shown, with their offset in that.
func (p *payload) showing(shown *qcdfile.Field, deliver func(offset int, bytes []byte) error) visitFunc {
	to, from := shown.Form(), p.field.Form()
	toSize, fromSize := shown.SiteSize(), p.field.SiteSize()
	if to == from {
		return func(first int, sites []byte) error { return deliver(first*toSize, sites) }
	}
	return func(first int, sites []byte) error {
		scratch := backend.NewScratch()
		defer scratch.Free()
		for before := range slices.Chunk(sites, backend.PieceSize/toSize*fromSize) {
			n := len(before) / fromSize
			after := scratch[:n*toSize]
			sun.Convert(after, to, before, from)
			if err := deliver(first*toSize, after); err != nil {
				return err
			}
			first += n
		}
		return nil
	}
}

func sliceSites(f *qcdfile.Field) int { return f.Sites() / f.Dims[3] }
func sliceSize(f *qcdfile.Field) int  { return f.Size() / f.Dims[3] }
