package scale

import (
	"context"
	"slices"
	"strconv"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// A dataset grows with one number, n. Each has a float64 array "v0", whose last
// cell is 1 in every step, and all of whose other cells are 0.
type dataset struct {
	name        string
	short, long int // the smaller n of each run
	steps       func(n int) int
	// define returns the function that writes a step.
	define func(io *engine.IO, n int) put
	// flat is set if a job needs only an index that grows with n, and not a step that does.
	flat bool
	// hasRanks is set if n ranks write it, and not one.
	hasRanks bool
	// jobs names those that follow the write.
	jobs string
}

type put func(w *engine.Engine, step, rank int)

// The first four are those of pasobench's workloads.
var datasets = []dataset{
	{name: "bulk", short: 1, long: 128, steps: always(2), define: bulk(0), jobs: "read last series plane " + commands},
	{name: "ghost", short: 1, long: 128, steps: always(2), define: bulk(2)},
	{name: "tiny", short: 30, long: 5000, steps: same, define: tiny(6000), flat: true, jobs: "read series last " + commands},
	{name: "many", short: 30, long: 1000, steps: always(20), define: many(128), jobs: "read random bpls-D " + commands},

	{name: "steps", short: 300, long: 100_000, steps: same, define: tiny(2), flat: true, jobs: "follow read random series last append " + commands},
	{name: "variables", short: 200, long: 10_000, steps: always(2), define: many(2), jobs: "read random ranges append bpls-D " + commands},
	{name: "attributes", short: 200, long: 10_000, steps: always(2), define: attributes, jobs: "random append bpls convert diff export"},
	{name: "attribute-a-step", short: 200, long: 10_000, steps: same, define: attributeEachStep, jobs: "changes convert diff export"},
	// Export's table would have a cell for each step and variable. A writer's cache of formats is full after 300 steps.
	{name: "variable-a-step", short: 300, long: 10_000, steps: same, define: variableEachStep, jobs: "read random ranges bpls-D convert diff"},
	{name: "overlaps", short: 200, long: 10_000, steps: always(1), define: tiles(6), jobs: "read by-block diff find export"},
	{name: "holes", short: 200, long: 10_000, steps: always(1), define: tiles(3), jobs: "read by-block bpls-D " + commands},
	{name: "writers", short: 40, long: 1000, steps: always(2), define: cellEach, hasRanks: true, jobs: "read random series by-block append bpls-D " + commands},
}

const commands = "bpls verify convert diff find export"

func datasetNamed(name string) dataset {
	return datasets[slices.IndexFunc(datasets, func(d dataset) bool { return d.name == name })]
}

func same(n int) int { return n }

func always(steps int) func(int) int { return func(int) int { return steps } }

var ctx = context.Background()

func array(io *engine.IO, i int, shape ...int) *engine.Variable[float64] {
	return must(engine.DefineVariable[float64](io, "v"+strconv.Itoa(i), engine.Shape(shape...)))
}

func cells(n int) []float64 {
	data := make([]float64, n)
	data[n-1] = 1
	return data
}

func bulk(ghost int) func(*engine.IO, int) put {
	return func(io *engine.IO, n int) put {
		const edge = 256
		side := edge + 2*ghost
		v, data := array(io, 0, n, edge, edge), make([]float64, (n+2*ghost)*side*side)
		data[len(data)-1-ghost*(side*side+side+1)] = 1
		if ghost > 0 {
			v.SetMemorySelection(selection.Box{Start: []int{ghost, ghost, ghost}, Count: []int{n + 2*ghost, side, side}})
		}
		return func(w *engine.Engine, _, _ int) { check(v.PutDeferred(w, data)) }
	}
}

// tiny has an array of as many bytes as so many float32, and a counter.
func tiny(floats int) func(*engine.IO, int) put {
	return func(io *engine.IO, _ int) put {
		v, data := array(io, 0, floats/2), cells(floats/2)
		counter := must(engine.DefineVariable[float64](io, "step"))
		return func(w *engine.Engine, step, _ int) {
			check(v.PutDeferred(w, data))
			check(counter.PutValue(w, float64(step)))
		}
	}
}

func many(length int) func(*engine.IO, int) put {
	return func(io *engine.IO, n int) put {
		variables, data := make([]*engine.Variable[float64], n), cells(length)
		for i := range variables {
			variables[i] = array(io, i, length)
		}
		return func(w *engine.Engine, _, _ int) {
			for _, v := range variables {
				check(v.PutDeferred(w, data))
			}
		}
	}
}

func attributes(io *engine.IO, n int) put {
	for i := range n {
		check(engine.DefineAttribute(io, "v"+strconv.Itoa(i)+"/unit", "m"))
	}
	return many(2)(io, n/10)
}

func attributeEachStep(io *engine.IO, _ int) put {
	rest := many(2)(io, 1)
	return func(w *engine.Engine, step, rank int) {
		check(engine.DefineAttribute(io, "data/"+strconv.Itoa(step)+"/time", float64(step)))
		rest(w, step, rank)
	}
}

// variableEachStep puts the step's number in a name, as openPMD's group-based encoding does.
func variableEachStep(io *engine.IO, _ int) put {
	rest, data := many(2)(io, 1), cells(2)
	return func(w *engine.Engine, step, rank int) {
		rest(w, step, rank)
		check(array(io, step+1, 2).Put(w, data))
	}
}

// cellEach has a cell for each of n ranks.
func cellEach(io *engine.IO, n int) put {
	v := array(io, 0, n)
	return func(w *engine.Engine, _, rank int) {
		cell := []float64{0}
		if rank == n-1 {
			cell[0] = 1
		}
		check(v.Put(w, cell, engine.In(selection.Box{Start: []int{rank}, Count: []int{1}})))
	}
}

// tiles has n square blocks of some side, whose corners are 4 apart in 20 columns.
func tiles(side int) func(*engine.IO, int) put {
	return func(io *engine.IO, n int) put {
		const columns, pitch = 20, 4
		v := array(io, 0, (n/columns-1)*pitch+side, (columns-1)*pitch+side)
		zeros, last := make([]float64, side*side), cells(side*side)
		return func(w *engine.Engine, _, _ int) {
			for i := range n {
				data := zeros
				if i == n-1 {
					data = last
				}
				box := selection.Box{Start: []int{i / columns * pitch, i % columns * pitch}, Count: []int{side, side}}
				check(v.Put(w, data, engine.In(box)))
			}
		}
	}
}
