package main

import (
	"context"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/transport"
)

// The Gray-Scott model: U feeds V, both diffuse, and V grows into spots.
const (
	diffuseU, diffuseV = 0.16, 0.08
	feed, decay        = 0.026, 0.055
)

// A solver is one rank's part of a periodic square, inside a ring of ghost cells.
// Every cell is computed by the same expression, so the rank count changes no bit.
type solver struct {
	halo       *transport.Halo[float64]
	rows, cols int
	// fields is U and V.
	fields, next [2][]float64
}

// newSolver returns the initial state: U everywhere, and a patch of V off centre.
// The caller closes its halo.
func newSolver(ctx context.Context, comm transport.Comm, side int) (*solver, error) {
	halo, err := transport.NewHalo[float64](ctx, comm, transport.HaloSpec{
		Shape: []int{side, side}, Width: []int{1, 1}, Periodic: []bool{true, true}, Fields: 2,
	})
	if err != nil {
		return nil, err
	}
	mine := halo.Box()
	cells := halo.Memory().Size()
	s := &solver{halo: halo, rows: mine.Count[0], cols: mine.Count[1]}
	for f := range s.fields {
		s.fields[f], s.next[f] = make([]float64, cells), make([]float64, cells)
	}
	for row := range s.rows {
		for col := range s.cols {
			u, v := 1.0, 0.0
			y, x := mine.Start[0]+row, mine.Start[1]+col
			if y > side/4 && y <= side/2 && x > side/3 && x <= side/2 {
				u, v = 0.5, 0.25
			}
			s.fields[0][s.index(row, col)], s.fields[1][s.index(row, col)] = u, v
		}
	}
	return s, nil
}

func (s *solver) advance(ctx context.Context, iterations int) error {
	for range iterations {
		u, v := s.fields[0], s.fields[1]
		if err := s.halo.Start(ctx, memspace.Wrap(u), memspace.Wrap(v)); err != nil {
			return err
		}
		if err := s.halo.Wait(ctx); err != nil {
			return err
		}
		for row := range s.rows {
			for i := s.index(row, 0); i < s.index(row, s.cols); i++ {
				reaction := u[i] * v[i] * v[i]
				s.next[0][i] = u[i] + diffuseU*s.laplacian(u, i) - reaction + feed*(1-u[i])
				s.next[1][i] = v[i] + diffuseV*s.laplacian(v, i) + reaction - (feed+decay)*v[i]
			}
		}
		s.fields, s.next = s.next, s.fields
	}
	return nil
}

func (s *solver) laplacian(f []float64, i int) float64 {
	stride := s.cols + 2
	return f[i-1] + f[i+1] + f[i-stride] + f[i+stride] - 4*f[i]
}

func (s *solver) index(row, col int) int { return (row+1)*(s.cols+2) + col + 1 }
