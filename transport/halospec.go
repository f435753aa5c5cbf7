package transport

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

const (
	maxHaloAxes       = 5
	defaultBatchLimit = 8 << 10
)

// HaloSpec describes a halo exchange. Except for Space and Stream, it is the same on
// all ranks. Each of its lists has one entry for each axis. Shape and Width are required.
type HaloSpec struct {
	// Shape is that of the global array, without ghosts. It has 1 to 5 axes.
	Shape []int
	// Grid splits the array over the ranks. The default is [selection.BalancedGrid].
	Grid selection.Grid
	// Width is the number of ghost cells at each end. It may be 0, or reach past
	// the nearest rank.
	Width []int
	// Periodic marks the axes that wrap around. On the others, ghost cells that
	// lie outside the global array are left as they are.
	Periodic []bool
	// Corners has the edges and corners exchanged as well as the faces.
	Corners bool
	// Transpose marks the axes whose faces are sent with their own axes in reverse
	// order. These arrive in [Halo.Transposed], and not in the ghost cells.
	Transpose []bool
	// Fields is the number of arrays in each exchange. The default is 1.
	Fields int
	// BatchLimit is the most bytes in a message that joins several boxes for one
	// rank. The default is 8 KiB, and 1 gives each box a message of its own.
	BatchLimit int

	// Space is where this rank's fields live. The default is the host.
	Space memspace.Space
	// Stream is the one of Space that computes the fields. An exchange comes after
	// the work that it has at Start, and runs beside its later work. Without one,
	// Start waits for all work on the device.
	Stream *memspace.Stream
}

// shared describes what all ranks must agree on.
func (s HaloSpec) shared() string {
	return fmt.Sprintf("{Shape:%v Grid:%v Width:%v Periodic:%v Corners:%v Transpose:%v Fields:%v BatchLimit:%v}",
		s.Shape, s.Grid, s.Width, s.Periodic, s.Corners, s.Transpose, s.Fields, s.BatchLimit)
}

// complete checks s, and returns a copy that has the defaults filled in.
func (s HaloSpec) complete(ranks int) (_ HaloSpec, err error) {
	axes := len(s.Shape)
	if axes < 1 || axes > maxHaloAxes {
		return s, errs.Invalid("Shape %v must have 1 to %d axes", s.Shape, maxHaloAxes)
	}
	s.Shape = slices.Clone(s.Shape)
	s.Grid = slices.Clone(s.Grid)
	s.Width = slices.Clone(s.Width)
	s.Periodic = cloneOrAllFalse(s.Periodic, axes)
	s.Transpose = cloneOrAllFalse(s.Transpose, axes)
	s.Fields = cmp.Or(s.Fields, 1)
	s.BatchLimit = cmp.Or(s.BatchLimit, defaultBatchLimit)
	s.Space = cmp.Or(s.Space, memspace.Host)
	if len(s.Grid) == 0 {
		if s.Grid, err = selection.BalancedGrid(ranks, axes); err != nil {
			return s, err
		}
	}
	switch {
	case len(s.Grid) != axes || len(s.Width) != axes || len(s.Periodic) != axes || len(s.Transpose) != axes:
		return s, errs.Invalid("Grid %v, Width %v, Periodic %v and Transpose %v must each have the %d axes of Shape %v",
			s.Grid, s.Width, s.Periodic, s.Transpose, axes, s.Shape)
	case s.Grid.Size() != ranks:
		return s, errs.Invalid("Grid %v does not hold the %d ranks", s.Grid, ranks)
	case slices.Min(s.Shape) < 0 || slices.Min(s.Width) < 0 || s.BatchLimit < 0:
		return s, errs.Invalid("Shape %v, Width %v and BatchLimit %d must not be negative", s.Shape, s.Width, s.BatchLimit)
	case max(slices.Max(s.Shape), slices.Max(s.Width)) > math.MaxInt/4:
		return s, errs.Invalid("Shape %v with Width %v has more cells than an int can count", s.Shape, s.Width)
	case s.Fields < 0 || s.Fields > MaxTag:
		return s, errs.Invalid("Fields is %d, and must be from 1 to %d", s.Fields, MaxTag)
	}
	return s, nil
}

func cloneOrAllFalse(list []bool, axes int) []bool {
	if len(list) == 0 {
		return make([]bool, axes)
	}
	return slices.Clone(list)
}

// agreeOnHalo is collective. It gives all ranks the same error if one has failed,
// or if their settings differ.
func agreeOnHalo(ctx context.Context, comm Comm, settings string, failure error) error {
	var mine, verdict wire.Writer
	mine.Error(failure)
	mine.String(settings)
	all, err := Gather(ctx, comm, 0, mine)
	if comm.Rank() == 0 {
		verdict.Error(cmp.Or(err, firstDisagreement(all, settings)))
	}
	verdict, broadcastErr := Broadcast(ctx, comm, 0, verdict)
	r := wire.NewReader(verdict)
	return cmp.Or(broadcastErr, r.Failure(), r.Err())
}

func firstDisagreement(reports [][]byte, want string) error {
	for rank, report := range reports {
		r := wire.NewReader(report)
		if err := r.Failure(); err != nil {
			return fmt.Errorf("rank %d: %w", rank, err)
		}
		if got := r.Text(); got != want {
			return errs.Invalid("rank %d has %s, but rank 0 has %s", rank, got, want)
		}
	}
	return nil
}
