package main

import (
	"context"
	"errors"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// The workloads of mesh-refinement codes and large jobs: cubes made of small
// blocks. Count is the blocks along an edge.
const (
	blockEdge, blockSteps = 4, 4
	blocksPerEdge         = 47
	ranksPerEdge          = 16
	seriesBoxes           = 200
	ranksVars, ranksBoxes = 40, 100
	goroutineGets         = 6400

	blockLen = blockEdge * blockEdge * blockEdge
)

// A tiling is the blocks along each edge of a cube.
type tiling int

func tilingOf(v *engine.Variable[float64]) tiling { return tiling(v.Shape()[0] / blockEdge) }

func (t tiling) blocks() int { return int(t * t * t) }

func (t tiling) edge() int { return int(t) * blockEdge }

func (t tiling) shape() engine.Definition { return engine.Shape(t.edge(), t.edge(), t.edge()) }

func (t tiling) whole() selection.Box { return selection.All(t.edge(), t.edge(), t.edge()) }

// block returns the box of block i, moved back along the last axis by shift cells if its place there is odd.
func (t tiling) block(i, shift int) selection.Box {
	n := int(t)
	return selection.Box{
		Start: []int{i / n / n * blockEdge, i / n % n * blockEdge, i%n*blockEdge - i%n%2*shift},
		Count: []int{blockEdge, blockEdge, blockEdge},
	}
}

// scattered returns the ith of a sequence of blocks from all over the cube.
func (t tiling) scattered(i int) selection.Box { return t.block(i*7919%t.blocks(), 0) }

// appendCells appends a block's values. They depend on the place alone, so blocks agree where they overlap.
func (t tiling) appendCells(cells []float64, box selection.Box, phase int) []float64 {
	for i := range blockEdge {
		for j := range blockEdge {
			row := ((box.Start[0]+i)*t.edge()+box.Start[1]+j)*t.edge() + box.Start[2]
			for k := range blockEdge {
				cells = append(cells, math.Sin(1e-4*float64(row+k)+float64(phase)))
			}
		}
	}
	return cells
}

// sampleStride is a prime, so that a sum of samples takes in every place within a block.
const sampleStride = 1009

func sumEvery(stride int, cells []float64) (sum float64) {
	for i := 0; i < len(cells); i += stride {
		sum += cells[i]
	}
	return sum
}

func writeBlocks(shift int) func(*run) error {
	return func(r *run) error {
		t := tiling(r.count)
		data := make([]float64, 0, t.blocks()*blockLen)
		for i := range t.blocks() {
			data = t.appendCells(data, t.block(i, shift), 0)
		}
		u, err := engine.DefineVariable[float64](r.io, "u", t.shape())
		if err != nil {
			return err
		}
		return r.write(blockSteps, func(w *engine.Engine, step int) error {
			for i := range t.blocks() {
				cells := data[i*blockLen:][:blockLen]
				cells[1] = float64(step) // a cell that no other block covers
				u.SetSelection(t.block(i, shift))
				if err := u.PutDeferred(w, cells); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// readBlocks reads the cube whole in each of the first so many steps.
func readBlocks(steps int, selectors ...engine.Selector) func(*run) error {
	return func(r *run) error {
		cube := tiling(r.count).whole()
		out := touched[float64](cube.Size())
		return r.readFirst(steps, func(e *engine.Engine) error {
			u, err := engine.InquireVariable[float64](e, "u")
			if err != nil {
				return err
			}
			u.SetSelection(cube)
			return u.GetDeferred(e, out, selectors...)
		}, func() float64 { return sumEvery(sampleStride, out) })
	}
}

// withCube opens the dataset for random access, and calls f with its cube.
func (r *run) withCube(f func(*engine.Engine, *engine.Variable[float64]) error) error {
	return r.withEngine(engine.ReadRandomAccess, func(e *engine.Engine) error {
		u, err := engine.InquireVariable[float64](e, "u")
		if err != nil {
			return err
		}
		return f(e, u)
	})
}

func readBlocksSeries(r *run) error {
	out := touched[float64](blockSteps * blockLen)
	return r.withCube(func(e *engine.Engine, u *engine.Variable[float64]) error {
		t := tilingOf(u)
		u.SetStepSelection(0, blockSteps)
		for i := range seriesBoxes {
			u.SetSelection(t.scattered(i))
			if err := u.Get(r.ctx, e, out); err != nil {
				return err
			}
			r.check += sumEvery(1, out)
		}
		return nil
	})
}

// readGoroutines shares the same Gets out among so many goroutines.
func (r *run) readGoroutines(goroutines int) error {
	sums := make([]float64, goroutineGets)
	err := r.withCube(func(e *engine.Engine, u *engine.Variable[float64]) error {
		t := tilingOf(u)
		var readers errgroup.Group
		for first := range goroutines {
			readers.Go(func() error {
				out := make([]float64, blockLen)
				for i := first; i < goroutineGets; i += goroutines {
					if err := u.Get(r.ctx, e, out, engine.AtStep(0), engine.In(t.scattered(i))); err != nil {
						return err
					}
					sums[i] = sumEvery(1, out)
				}
				return nil
			})
		}
		return readers.Wait()
	})
	r.check = sumEvery(1, sums)
	return err
}

// writeRanks has a goroutine rank for each block. It only makes the input of the two workloads below.
func writeRanks(r *run) error {
	t := tiling(r.count)
	names := numbered("v", ranksVars)
	if err := r.start(); err != nil {
		return err
	}
	return transport.Run(r.ctx, t.blocks(), func(ctx context.Context, comm transport.Comm) error {
		rank, err := newRun(&meter{ctx: ctx, comm: comm, path: r.path}, 0, nil)
		if err != nil {
			return err
		}
		mine := t.block(comm.Rank(), 0)
		return rank.write(1, func(w *engine.Engine, _ int) (err error) {
			for i, name := range names {
				cells := t.appendCells(nil, mine, i)
				err = errors.Join(err, defineAndPut(rank.io, w, name, cells, t.shape(), engine.Block(mine)))
			}
			return err
		})
	})
}

func readRanksBoxes(r *run) error {
	out := touched[float64](ranksVars * blockLen)
	names := numbered("v", ranksVars)
	var sum float64
	return r.readFirst(1, func(e *engine.Engine) error {
		for box := range ranksBoxes {
			for i, name := range names {
				v, err := engine.InquireVariable[float64](e, name)
				if err != nil {
					return err
				}
				v.SetSelection(tilingOf(v).scattered(box))
				if err := v.GetDeferred(e, out[i*blockLen:][:blockLen]); err != nil {
					return err
				}
			}
			if err := e.PerformGets(r.ctx); err != nil {
				return err
			}
			sum += sumEvery(1, out)
		}
		return nil
	}, func() float64 { return sum })
}

func readRanksWhole(r *run) error {
	cube := tiling(r.count).whole()
	cells := cube.Size()
	out := touched[float64](ranksVars * cells)
	names := numbered("v", ranksVars)
	return r.readFirst(1, func(e *engine.Engine) error {
		for i, name := range names {
			v, err := engine.InquireVariable[float64](e, name)
			if err != nil {
				return err
			}
			v.SetSelection(cube)
			if err := v.GetDeferred(e, out[i*cells:][:cells]); err != nil {
				return err
			}
		}
		return nil
	}, func() float64 { return sumEvery(sampleStride, out) })
}
