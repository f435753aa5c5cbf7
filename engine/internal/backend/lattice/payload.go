package lattice

import (
	"context"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/su3"
	"github.com/paso/paso/internal/machine/kernel"
)

// payload reads a field in lexicographic order and the machine's byte order. Goroutines may share it.
type payload struct {
	file  *access
	field *qcdfile.Field
	// snapshot, once there is one, checks every read.
	snapshot *snapshot

	// linkAt says where a link of the file belongs. It is nil if they are in order.
	linkAt func(dims []int, t, i int) (site, mu int, earlier bool)
	// spread is over how many of the file's time slices the links of one are spread.
	spread int
	// The time slice that was last put in order:
	mutex sync.Mutex
	slice []byte
	t     int
}

func newPayload(file *access, format qcdfile.Format, field *qcdfile.Field) *payload {
	switch format {
	case qcdfile.OpenQCD:
		return &payload{file: file, field: field, linkAt: qcdfile.OpenQCDLink, spread: 2}
	case qcdfile.DDalphaAMG:
		return &payload{file: file, field: field, linkAt: qcdfile.DDalphaAMGLink, spread: 1}
	}
	return &payload{file: file, field: field}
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
	if p.linkAt == nil {
		err := p.readStored(ctx, dst, offset)
		kernel.Swap(dst, p.field.Swap)
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	size := sliceSize(p.field)
	for len(dst) > 0 {
		if err := p.gather(ctx, offset/size); err != nil {
			return err
		}
		n := copy(dst, p.slice[offset%size:])
		dst = dst[n:]
		offset += n
	}
	return nil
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
		su3.Convert(after, to, before, from)
		n := copy(dst, after[within:])
		dst = dst[n:]
		offset += n
	}
	return nil
}

func sliceSize(f *qcdfile.Field) int { return f.Size() / f.Dims[3] }
