package scale

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
)

// A job is one use of the library, on a dataset of one size.
type job struct {
	dataset
	n    int
	path string
}

var libraryJobs = map[string]func(job){
	"write": job.write, "read": job.read, "random": job.random, "series": job.series,
	"plane": job.plane, "last": job.last, "by-block": job.byBlock, "append": job.append,
	"follow": job.follow, "ranges": job.ranges, "changes": job.changes, "quadratic": job.quadratic,
}

// RunJob takes the name of a job, that of a dataset, its n and its path. It
// prints the bytes that the job allocated, and panics if the job fails.
func RunJob(args []string) {
	run := libraryJobs[args[0]]
	run(job{dataset: datasetNamed(args[1]), n: must(strconv.Atoi(args[2])), path: args[3]})
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Fprint(os.Stderr, stats.TotalAlloc)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// quadratic is what the test is there to catch. It reads nothing, and allocates little.
func (j job) quadratic() {
	var seen []int
	for i := range j.n {
		if !slices.Contains(seen, i) {
			seen = append(seen, i)
		}
	}
}

func expect[T comparable](what string, got, want T) {
	if got != want {
		panic(fmt.Sprintf("%s: got %v, want %v", what, got, want))
	}
}

func (j job) open(mode engine.Mode) *engine.Engine {
	return must(engine.DeclareIO("scale", engine.OpenTimeout(time.Hour)).Open(ctx, j.path, mode))
}

func (j job) write() { j.extend(engine.Write, 0, j.steps(j.n)) }

func (j job) append() { j.extend(engine.Append, j.steps(j.n), 1) }

func (j job) extend(mode engine.Mode, first, count int) {
	if !j.hasRanks {
		j.extendOn(transport.Self(), mode, first, count)
		return
	}
	check(transport.Run(ctx, j.n, func(_ context.Context, comm transport.Comm) error {
		j.extendOn(comm, mode, first, count)
		return nil
	}))
}

func (j job) extendOn(comm transport.Comm, mode engine.Mode, first, count int) {
	io := engine.DeclareIO("scale", engine.Ranks(comm))
	put := j.define(io, j.n)
	w := must(io.Open(ctx, j.path, mode))
	for step := first; step < first+count; step++ {
		check(w.BeginStep(ctx))
		expect("step", w.CurrentStep(), step)
		put(w, step, comm.Rank())
		check(w.EndStep(ctx))
	}
	check(w.Close(ctx))
}

// reader reads whole arrays into one buffer.
type reader struct {
	*engine.Engine
	buffer []float64
}

// arrays reads all that a step has.
func (r *reader) arrays(at ...engine.Selector) {
	for _, info := range must(r.Variables(at...)) {
		if info.Kind != variable.GlobalArray {
			continue
		}
		v, size := must(engine.InquireVariable[float64](r.Engine, info.Name)), selection.All(info.Shape...).Size()
		r.buffer = slices.Grow(r.buffer[:0], size)[:size]
		r.buffer[size-1] = 0
		check(v.Get(ctx, r.Engine, r.buffer, append(at, engine.Fill(0.0))...))
		expect(info.Name, r.buffer[size-1], 1)
	}
}

func (j job) read() {
	r, steps := reader{Engine: j.open(engine.Read)}, 0
	for _, err := range r.Steps(ctx) {
		check(err)
		r.arrays()
		steps++
	}
	expect("steps", steps, j.steps(j.n))
	check(r.Close(ctx))
}

// random reads the steps in a random order, and then the attributes one by one.
func (j job) random() {
	r := reader{Engine: j.open(engine.ReadRandomAccess)}
	for _, step := range rand.New(rand.NewPCG(campaign.Seed(), 0)).Perm(j.steps(j.n)) {
		r.arrays(engine.AtStep(step))
	}
	for _, a := range must(r.Attributes()) {
		if a.Type == variable.String {
			expect(a.Name, must(engine.InquireAttribute[string](r.Engine, a.Name)), "m")
		}
	}
	check(r.Close(ctx))
}

// follow reads a dataset of its own while that is being written.
func (j job) follow() {
	j.path += ".live"
	written := make(chan struct{})
	go func() {
		j.write()
		close(written)
	}()
	j.read()
	<-written
}

// ranges asks for each variable's least and greatest value in all steps.
func (j job) ranges() {
	r := j.open(engine.ReadRandomAccess)
	for _, info := range must(r.Variables()) {
		_, greatest, err := must(engine.InquireVariable[float64](r, info.Name)).MinMax()
		check(err)
		expect(info.Name, greatest.Float64(), 1)
	}
	check(r.Close(ctx))
}

// changes takes the attribute that each step brings.
func (j job) changes() {
	r := j.open(engine.Read)
	for step, err := range r.Steps(ctx) {
		check(err)
		expect("new attributes", len(must(r.AttributesSince(step))), 1)
	}
	check(r.Close(ctx))
}

func (j job) last() {
	r := reader{Engine: j.open(engine.ReadRandomAccess)}
	r.arrays(engine.AtStep(j.steps(j.n) - 1))
	check(r.Close(ctx))
}

// series reads the last cell through all steps.
func (j job) series() { j.corner(0) }

// plane reads the last cell on the fastest axis, and all on the others.
func (j job) plane() { j.corner(-1) }

// corner takes only the last cell on the axes from one on. A negative one counts from the end.
func (j job) corner(axis int) {
	r := j.open(engine.ReadRandomAccess)
	v := must(engine.InquireVariable[float64](r, "v0"))
	box := selection.All(v.Shape()...).Clone()
	for i := (axis + len(box.Count)) % len(box.Count); i < len(box.Count); i++ {
		box.Start[i], box.Count[i] = box.Count[i]-1, 1
	}
	values := must(v.Read(ctx, r, engine.In(box), engine.StepRange(0, j.steps(j.n)), engine.Fill(0.0)))
	expect("sum", sum(values), float64(j.steps(j.n)))
	check(r.Close(ctx))
}

// byBlock reads each block by its number, and by its box from a second reader.
func (j job) byBlock() {
	r, at := j.open(engine.ReadRandomAccess), engine.AtStep(j.steps(j.n)-1)
	second := j.open(engine.ReadRandomAccess)
	again := must(engine.InquireVariable[float64](second, "v0"))
	v, total := must(engine.InquireVariable[float64](r, "v0")), 0.0
	for id, block := range must(v.Blocks(at)) {
		total += sum(must(v.Read(ctx, r, at, engine.BlockID(id))))
		total += sum(must(again.Read(ctx, second, at, engine.In(block.Box))))
	}
	expect("sum", total, 2)
	check(second.Close(ctx))
	check(r.Close(ctx))
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}
