package lattice

import (
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/kernel"
	"github.com/paso/paso/internal/latfile"
	"github.com/paso/paso/internal/su3"
)

// payload reads a field in lexicographic order and the machine's byte order. Goroutines may share it.
type payload struct {
	file  *access
	field *latfile.Field

	// Of an openQCD file, the time slice that was last put in order:
	scattered bool
	mutex     sync.Mutex
	slice     []byte
	t         int
}

// stored fills dst from a byte offset in the field, as it is stored.
func (p *payload) stored(dst []byte, offset int) error {
	if !p.scattered {
		err := p.file.do(read, dst, p.field.Offset+offset)
		kernel.Swap(dst, p.field.Swap)
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for size := sliceSize(p.field); len(dst) > 0; {
		if err := p.gather(offset / size); err != nil {
			return err
		}
		n := copy(dst, p.slice[offset%size:])
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// as is stored for the same field in another form.
func (p *payload) as(shown *latfile.Field, dst []byte, offset int) error {
	to, from := shown.Form(), p.field.Form()
	if to == from {
		return p.stored(dst, offset)
	}
	scratch := backend.NewScratch()
	defer scratch.Free()
	const half = backend.PieceSize / 2
	for most := half / max(to.Unit(), from.Unit()); len(dst) > 0; {
		first, within := offset/to.Unit(), offset%to.Unit()
		units := min(most, (within+len(dst)-1)/to.Unit()+1)
		before, after := scratch[:units*from.Unit()], scratch[half:][:units*to.Unit()]
		if err := p.stored(before, first*from.Unit()); err != nil {
			return err
		}
		su3.Convert(after, to, before, from)
		n := copy(dst, after[within:])
		dst, offset = dst[n:], offset+n
	}
	return nil
}

func sliceSize(f *latfile.Field) int { return f.Size() / f.Dims[3] }
