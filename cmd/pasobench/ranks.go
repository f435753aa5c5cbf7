package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// Each rank writes so few cells of each array that a step costs its metadata and little else.
const cellsPerRank = 8

var smallArrays = []string{"density", "pressure", "temperature"}

type ranksOptions struct {
	dir, profile      string
	counts            []int
	steps, maxReaders int
}

func ranksCommand() *cobra.Command {
	var o ranksOptions
	cmd := &cobra.Command{
		Use:   "ranks",
		Short: "Measure how the cost of a small step grows with the number of goroutine ranks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if slices.Min(append([]int{o.steps, o.maxReaders}, o.counts...)) < 1 {
				return errors.New("--ranks, --steps and --max-readers must be at least 1")
			}
			return profiled(o.profile, func() error { return printFromScratch(cmd, o.dir, o.table) })
		},
	}
	scratchFlag(cmd, &o.dir)
	cmd.Flags().IntSliceVar(&o.counts, "ranks", []int{64, 512, 4096}, "numbers of writers")
	cmd.Flags().IntVar(&o.steps, "steps", 5, "timed steps, after one that is not")
	cmd.Flags().IntVar(&o.maxReaders, "max-readers", 512, "most ranks that read together")
	cmd.Flags().StringVar(&o.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	return cmd
}

func (o ranksOptions) table(ctx context.Context, dir string) (string, error) {
	text := "| Job | Writers | Ranks | Open, ms | Step, ms | Allocated in a step, KiB | Held, KiB | Metadata of a step, KiB |\n" + tableRule(8)
	for _, writers := range o.counts {
		path := filepath.Join(dir, "run.bp")
		written, err := o.measure(ctx, path, engine.Write, writers, putSmall)
		if err != nil {
			return "", err
		}
		metadata, err := os.Stat(filepath.Join(path, "md.0"))
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf("| write | %d | %s | %.1f |\n", writers, written, float64(metadata.Size())/float64(1+o.steps)/1024)
		for _, readers := range slices.Compact([]int{1, min(writers, o.maxReaders)}) {
			read, err := o.measure(ctx, path, engine.Read, readers, getSmall)
			if err != nil {
				return "", err
			}
			text += fmt.Sprintf("| read | %d | %s | |\n", writers, read)
		}
	}
	return text + fmt.Sprintf("\nEach writer puts %d cells of %d arrays, and a value. The readers share the cells out.\n", cellsPerRank, len(smallArrays)) +
		fmt.Sprintf("Figures are for all ranks together, on %d cores, in the best of %d steps.\n", runtime.GOMAXPROCS(0), o.steps), nil
}

// A cost is what all ranks of a job spend together.
type cost struct {
	ranks      int
	open, step time.Duration
	// allocated is the bytes allocated during a step, and held those that are in use after the last.
	allocated, held int
}

func (c cost) String() string {
	return fmt.Sprintf("%d | %.1f | %.2f | %d | %d", c.ranks, milliseconds(c.open), milliseconds(c.step), c.allocated>>10, c.held>>10)
}

// A smallStep is what one rank does between BeginStep and EndStep.
type smallStep func(ctx context.Context, comm transport.Comm, io *engine.IO, e *engine.Engine) error

func (o ranksOptions) measure(ctx context.Context, path string, mode engine.Mode, ranks int, work smallStep) (cost, error) {
	var marks []mark // of rank 0: before Open, after it, and after each step
	err := transport.Run(ctx, ranks, func(ctx context.Context, comm transport.Comm) error {
		pause := func() error { return markTogether(ctx, comm, &marks) }
		if err := pause(); err != nil {
			return err
		}
		io := engine.DeclareIO("pasobench", engine.Ranks(comm))
		e, err := io.Open(ctx, path, mode)
		if err != nil {
			return err
		}
		err = pause()
		for step := 0; step <= o.steps && err == nil; step++ {
			if err = errors.Join(e.BeginStep(ctx), work(ctx, comm, io, e)); err == nil {
				err = errors.Join(e.EndStep(ctx), pause())
			}
		}
		if err != nil {
			return errors.Join(err, e.Abandon(ctx))
		}
		return e.Close(ctx)
	})
	if err != nil {
		return cost{}, err
	}
	return costOf(ranks, marks), nil
}

// A mark is the state of the process while all ranks stand still.
type mark struct {
	stopped, resumed time.Time
	allocated, inUse int
}

// markTogether has rank 0 add a mark while the others wait.
func markTogether(ctx context.Context, comm transport.Comm, marks *[]mark) error {
	if err := transport.Barrier(ctx, comm); err != nil {
		return err
	}
	if comm.Rank() == 0 {
		stopped := time.Now()
		var m runtime.MemStats
		runtime.GC()
		if len(*marks) == 0 {
			runtime.GC() // pools let go of an earlier job's buffers only in the second
		}
		runtime.ReadMemStats(&m)
		*marks = append(*marks, mark{stopped, time.Now(), int(m.TotalAlloc), int(m.HeapAlloc)})
	}
	return transport.Barrier(ctx, comm)
}

func costOf(ranks int, marks []mark) cost {
	var steps []time.Duration
	var allocated []int
	for i := 3; i < len(marks); i++ { // the first step also makes the definitions
		steps = append(steps, marks[i].stopped.Sub(marks[i-1].resumed))
		allocated = append(allocated, marks[i].allocated-marks[i-1].allocated)
	}
	return cost{
		ranks: ranks, open: marks[1].stopped.Sub(marks[0].resumed), step: slices.Min(steps),
		allocated: slices.Min(allocated), held: max(0, marks[len(marks)-1].inUse-marks[0].inUse),
	}
}

// cellValue differs in every cell and step, so that a reader can tell it has the right one.
func cellValue(step, cell int) float64 { return float64(step) + 1/float64(cell+2) }

func putSmall(_ context.Context, comm transport.Comm, io *engine.IO, w *engine.Engine) error {
	mine := selection.Box{Start: []int{comm.Rank() * cellsPerRank}, Count: []int{cellsPerRank}}
	var cells [cellsPerRank]float64
	for i := range cells {
		cells[i] = cellValue(w.CurrentStep(), mine.Start[0]+i)
	}
	for _, name := range smallArrays {
		if err := defineAndPut(io, w, name, cells[:], engine.Shape(comm.Size()*cellsPerRank), engine.Block(mine)); err != nil {
			return err
		}
	}
	return defineAndPut(io, w, "residual", cells[:1], engine.LocalValue())
}

// defineAndPut defines the variable in the first step, and looks it up in the others.
func defineAndPut(io *engine.IO, w *engine.Engine, name string, data []float64, as ...engine.Definition) (err error) {
	var v *engine.Variable[float64]
	if w.CurrentStep() == 0 {
		v, err = engine.DefineVariable[float64](io, name, as...)
	} else {
		v, err = engine.InquireVariable[float64](io, name)
	}
	if err != nil {
		return err
	}
	return v.Put(w, data)
}

func getSmall(ctx context.Context, comm transport.Comm, _ *engine.IO, r *engine.Engine) error {
	for _, name := range smallArrays {
		v, err := engine.InquireVariable[float64](r, name)
		if err != nil {
			return err
		}
		mine, err := selection.Grid{comm.Size()}.Box(comm.Rank(), v.Shape()...)
		if err != nil {
			return err
		}
		cells, err := v.Read(ctx, r, engine.In(mine))
		if err != nil {
			return err
		}
		for i, got := range cells {
			if want := cellValue(r.CurrentStep(), mine.Start[0]+i); got != want {
				return fmt.Errorf("step %d: cell %d of %s is %v, not %v", r.CurrentStep(), mine.Start[0]+i, name, got, want)
			}
		}
	}
	return nil
}
