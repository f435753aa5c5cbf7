package transport

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// Halo fills the ghost cells of arrays that are split over ranks. It is planned
// once and used for any number of exchanges, by one goroutine at a time.
//
// A field is one rank's part of such an array: the interior, with ghost cells at
// both ends of each axis. In an exchange every rank gives its fields to Start, in
// the same order, and then calls Wait. A rank waits only for its neighbours.
type Halo[T memspace.Number] struct {
	spec   HaloSpec
	box    selection.Box
	shape  []int // of a field
	comm   Comm
	stream *memspace.Stream
	device *haloDevice // nil on the host

	out, in            []*batch[T]
	outgoing, incoming [][]*parcel[T]            // by field
	selfCopies         [][2]piece                // from and to, where the rank is its own neighbour
	faces              [][][2]memspace.Buffer[T] // by field, axis and side

	fields []memspace.Buffer[T] // those that this exchange has started
	sends  []Request
	broken error
}

// NewHalo plans an exchange. It is collective: if a rank's spec is unsound, or it
// or T differs from another's, all get an error that names the rank. The Halo's
// messages never mix with others on comm.
func NewHalo[T memspace.Number](ctx context.Context, comm Comm, spec HaloSpec) (*Halo[T], error) {
	h := new(Halo[T])
	err := h.plan(spec, comm.Rank(), comm.Size())
	// Agreement comes first, so that one rank's wild sizes are never allocated.
	settings := fmt.Sprintf("%T %s", *new(T), h.spec.shared())
	if err = agreeOnHalo(ctx, comm, settings, err); err == nil {
		h.comm, err = comm.Split(ctx, 0, comm.Rank())
	}
	if err != nil {
		return nil, fmt.Errorf("halo: %w", err)
	}
	if err := agreeOnHalo(ctx, comm, "", h.allocate(h.spec.Space)); err != nil {
		return nil, fmt.Errorf("halo: %w", cmp.Or(err, h.Close()))
	}
	return h, nil
}

func (h *Halo[T]) plan(spec HaloSpec, rank, ranks int) (err error) {
	if h.spec, err = spec.complete(ranks); err != nil {
		return err
	}
	if h.box, err = h.spec.Grid.Box(rank, h.spec.Shape...); err != nil {
		return err
	}
	for axis, count := range h.box.Count {
		h.shape = append(h.shape, count+2*h.spec.Width[axis])
	}
	if _, ok := selection.Size(append(h.Memory().Count, raw.Size[T](), h.spec.Fields)...); !ok {
		return errs.Invalid("fields of shape %v have more bytes than an int can count", h.shape)
	}
	sends, receives, err := h.spec.pieces(rank, h.shape)
	if err != nil {
		return err
	}
	sends, from := splitByPeer(sends, rank)
	receives, to := splitByPeer(receives, rank)
	for i := range from {
		h.selfCopies = append(h.selfCopies, [2]piece{from[i], to[i]})
	}
	limit := h.spec.BatchLimit / raw.Size[T]()
	if h.out, h.outgoing, err = planBatches[T](sends, h.spec.Fields, limit); err != nil {
		return err
	}
	h.in, h.incoming, err = planBatches[T](receives, h.spec.Fields, limit)
	return err
}

func (h *Halo[T]) allocate(space memspace.Space) (err error) {
	if h.device, err = openDevice(h.spec, h.comm); err != nil {
		return err
	}
	if h.stream, err = memspace.NewStream(space); err != nil {
		return err
	}
	for _, b := range slices.Concat(h.out, h.in) {
		if err := b.allocate(space, h.device); err != nil {
			return err
		}
	}
	for field := range h.spec.Fields {
		h.faces = append(h.faces, make([][2]memspace.Buffer[T], len(h.shape)))
		for axis, transposed := range h.spec.Transpose {
			if !transposed {
				continue
			}
			size, _ := selection.Size(h.spec.faceShape(h.shape, axis)...)
			for side := range 2 {
				if h.faces[field][axis][side], err = memspace.New[T](space, size); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Box returns this rank's part of the global array.
func (h *Halo[T]) Box() selection.Box { return h.box.Clone() }

// Memory returns the layout of a field, as engine.InMemory takes it: Count is the
// shape with its ghost cells, and Start is where the interior begins.
func (h *Halo[T]) Memory() selection.Box {
	return selection.Box{Start: h.spec.Width, Count: h.shape}.Clone()
}

// Transposed returns the faces that arrive for a field at the two ends of an axis
// that [HaloSpec.Transpose] marks. For any other field or axis they are empty.
//
// Each is the box of ghost cells that lies against the interior, with its axes in
// reverse order. Cells outside the global array are zero. The buffers are the
// Halo's, in its space: read them between Wait and the next Start or Close.
func (h *Halo[T]) Transposed(field, axis int) (low, high memspace.Buffer[T]) {
	if field < 0 || field >= len(h.faces) || axis < 0 || axis >= len(h.shape) {
		return low, high
	}
	return h.faces[field][axis][0], h.faces[field][axis][1]
}

var errHaloClosed = errs.Invalid("the halo is closed")

// Close releases the Halo, and does not wait for other ranks. It cuts short an
// exchange that is under way, and says so. Closing twice does no harm.
func (h *Halo[T]) Close() (err error) {
	if len(h.fields) > 0 {
		err = h.cutShort()
	}
	if h.broken != nil {
		// A message that could not be taken back may still use the staging.
		h.out, h.in = nil, nil
	}
	h.broken = errHaloClosed
	return cmp.Or(err, h.comm.Close(), h.release())
}

// cutShort gives up on the exchange, without waiting for any neighbour.
func (h *Halo[T]) cutShort() error {
	if h.device != nil {
		if leave, err := h.device.driver.Enter(); err == nil { // the neighbours must be told either way
			defer leave()
		}
	}
	ended, end := context.WithCancel(context.Background())
	end()
	return h.giveUp(ended, errs.Invalid("closed with an exchange under way"))
}

func (h *Halo[T]) release() error {
	err := cmp.Or(h.stream.Close(), h.device.close())
	for _, b := range slices.Concat(h.out, h.in) {
		err = cmp.Or(err, b.staging.Free())
	}
	for _, sides := range slices.Concat(h.faces...) {
		err = cmp.Or(err, sides[0].Free(), sides[1].Free())
	}
	return err
}
