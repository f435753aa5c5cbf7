package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
)

// thirdSide is paso.adios2 beside ADIOS2's module, and zarr-python beside h5py.
const thirdSide = bareSide

// pythonModules are the sides of the comparison with ADIOS2, and pythonStores those of the one with other formats.
var (
	pythonModules = [sides]string{"adios2", "paso", "paso.adios2"}
	pythonStores  = [sides]string{"h5py", "paso", "zarr"}
)

// pythonWorkloads are those of peer/python_peer.py. Those with one input stand together.
var pythonWorkloads = []struct {
	name, partner string
	steps         int
}{
	{"write-bulk", "read-box", bulkSteps},
	{"read-bulk", "write-bulk", bulkSteps},
	{"read-box", "write-bulk", bulkSteps},
	{"write-tiny", "read-tiny", 5000},
	{"read-tiny", "write-tiny", 5000},
	{"read-series", "write-tiny", 5000},
	{"read-cells", "write-tiny", 5000},
	{"write-many", "read-many", 20},
	{"read-many", "write-many", 20},
}

const storeSteps = 64

// A pythonBench times the Python package beside other modules of the same Python.
type pythonBench struct {
	python, dir string
	runs, count int
	progress    io.Writer
}

func pythonCommand() *cobra.Command {
	var b pythonBench
	cmd := &cobra.Command{
		Use:       "python [adios2|import|stores ...]",
		Short:     "Time the Python package beside ADIOS2's module, h5py and zarr-python",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"adios2", "import", "stores"},
		RunE: func(cmd *cobra.Command, sections []string) error {
			if len(sections) == 0 {
				sections = cmd.ValidArgs
			}
			if b.runs < 1 || b.count < 0 {
				return errors.New("--runs and --count must be at least 1")
			}
			b.progress = cmd.ErrOrStderr()
			return printFromScratch(cmd, b.dir, func(ctx context.Context, dir string) (string, error) {
				return b.tables(ctx, dir, sections)
			})
		},
	}
	scratchFlag(cmd, &b.dir)
	cmd.Flags().StringVar(&b.python, "python", "python3", "the `command` of a Python that has paso, adios2, h5py, hdf5plugin and zarr")
	cmd.Flags().IntVar(&b.runs, "runs", fewestRuns, "timed runs of each side; fewer than 5 are only for a quick look")
	cmd.Flags().IntVar(&b.count, "count", 0, "the steps of every workload, in place of their own")
	return cmd
}

func (b pythonBench) tables(ctx context.Context, dir string, sections []string) (string, error) {
	if err := os.CopyFS(dir, peerSource); err != nil {
		return "", err
	}
	text, err := sectionTables(sections, map[string]func() (string, error){
		"adios2": func() (string, error) { return b.adios2Table(ctx, dir) },
		"import": func() (string, error) { return b.importTable(ctx, dir) },
		"stores": func() (string, error) { return b.storeTable(ctx, dir) },
	})
	return text + fmt.Sprintf("Times are the median of %d runs.\n", b.runs), err
}

// commands returns those that run a script of the peer's with each module.
func (b pythonBench) commands(dir, script string, modules [sides]string, arguments ...string) (commands [sides][]string) {
	for side, module := range modules {
		commands[side] = append([]string{b.python, filepath.Join(dir, "peer", script), module}, arguments...)
	}
	return commands
}

func (b pythonBench) steps(usual int) string {
	if b.count > 0 {
		return strconv.Itoa(b.count)
	}
	return strconv.Itoa(usual)
}

func (b pythonBench) adios2Table(ctx context.Context, dir string) (string, error) {
	text := "| Workload | ADIOS2, s | `paso`, s | Ratio | `paso.adios2`, s | Ratio |\n" + tableRule(6)
	c := &comparison{outputs: outputsIn(dir)}
	for _, w := range pythonWorkloads {
		_, _ = fmt.Fprintln(b.progress, w.name)
		c.commands = b.commands(dir, "python_peer.py", pythonModules, b.steps(w.steps))
		timed := workload{name: w.name, inPython: true}
		writer, reader := workload{name: w.partner, inPython: true}, timed
		if timed.writes() {
			writer, reader = reader, writer
		}
		want, err := c.crossCheck(ctx, writer, reader)
		if err != nil {
			return "", err
		}
		r, err := c.takeTurns(ctx, timed, writer, want, b.runs)
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf("| %s | %.4f | %.4f | %.1fx | %.4f | %.1fx |\n", r.name, r.seconds(adios2Side),
			r.seconds(pasoSide), r.ratio(), r.seconds(thirdSide), r.seconds(adios2Side)/r.seconds(thirdSide))
	}
	return text, c.remove()
}

func (b pythonBench) importTable(ctx context.Context, dir string) (string, error) {
	text := "| Beyond NumPy | ADIOS2, ms | `paso`, ms | `paso.adios2`, ms |\n" + tableRule(4)
	c := &comparison{commands: b.commands(dir, "python_peer.py", pythonModules, "1"), outputs: outputsIn(dir)}
	writer := workload{name: "write-tiny", inPython: true}
	if err := c.write(ctx, writer); err != nil {
		return "", err
	}
	c.commands = b.commands(dir, "python_import.py", pythonModules)
	for _, name := range []string{"import", "first-read"} {
		r, err := b.timeReads(ctx, c, writer, name)
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf("| %s | %.1f | %.1f | %.1f |\n", name, 1e3*r.seconds(adios2Side), 1e3*r.seconds(pasoSide), 1e3*r.seconds(thirdSide))
	}
	return text, c.remove()
}

func (b pythonBench) storeTable(ctx context.Context, dir string) (string, error) {
	const h5pySide = adios2Side
	text := "| Read | `paso`, s | h5py, s | Ratio | zarr-python, s | Ratio |\n" + tableRule(6)
	for _, codec := range []string{"plain", "zstd"} {
		c := &comparison{
			commands: b.commands(dir, "python_stores.py", pythonStores, codec, b.steps(storeSteps)),
			outputs:  [sides]string{filepath.Join(dir, "run.h5"), filepath.Join(dir, "run.bp"), filepath.Join(dir, "run.zarr")},
		}
		writer := workload{name: "write-field", inPython: true}
		if err := c.write(ctx, writer); err != nil {
			return "", err
		}
		for _, name := range []string{"bulk", "box", "series"} {
			r, err := b.timeReads(ctx, c, writer, name)
			if err != nil {
				return "", err
			}
			ours, h5py, zarr := r.seconds(pasoSide), r.seconds(h5pySide), r.seconds(thirdSide)
			text += fmt.Sprintf("| %s, %s | %.4f | %.4f | %.1fx | %.4f | %.1fx |\n", name, codec, ours, h5py, h5py/ours, zarr, zarr/ours)
		}
		if err := c.remove(); err != nil {
			return "", err
		}
	}
	return text, nil
}

// timeReads times each side on its own output. All must get the CHECK that the first side gets.
func (b pythonBench) timeReads(ctx context.Context, c *comparison, writer workload, name string) (row, error) {
	_, _ = fmt.Fprintln(b.progress, name)
	reader := workload{name: name, inPython: true}
	first, err := c.sample(ctx, adios2Side, reader, c.outputs[adios2Side])
	if err != nil {
		return row{}, err
	}
	return c.takeTurns(ctx, reader, writer, first.check, b.runs)
}
