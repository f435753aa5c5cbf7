package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
)

// goSide is the third side of the drop-in's comparison: paso from Go, in place of the bare calls.
const goSide = bareSide

// stepCalls counts the calls of BeginStep, Put, InquireVariable, Get and EndStep in the workloads where those take the time.
var stepCalls = map[string]int{
	"write-tiny": 4 * tinySteps,
	"read-tiny":  6 * tinySteps,
	"write-many": (2 + manyVars) * manySteps,
	"read-many":  (2 + 2*manyVars) * manySteps,
}

// openPMDSeries has the series that openPMD-api writes and reads. It refuses more than 100 steps by group.
var openPMDSeries = []struct {
	size, encoding string
	steps          int
}{
	{"bulk", "file", bulkSteps},
	{"bulk", "group", bulkSteps},
	{"bulk", "variable", bulkSteps},
	{"tiny", "file", 500},
	{"tiny", "group", 100},
	{"tiny", "variable", 2000},
}

// A dropIn times programs that were built against ADIOS2, as they are and under "paso run".
type dropIn struct {
	compareOptions
	paso, openPMD string
	progress      io.Writer
}

func dropInCommand() *cobra.Command {
	d := dropIn{compareOptions: compareOptions{ranks: 1}}
	cmd := &cobra.Command{
		Use:       "dropin [files|openpmd|fortran ...]",
		Short:     "Time unchanged ADIOS2 programs on ADIOS2 and under paso run",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"files", "openpmd", "fortran"},
		RunE: func(cmd *cobra.Command, sections []string) error {
			if len(sections) == 0 {
				sections = cmd.ValidArgs
			}
			if err := d.check(sections); err != nil {
				return err
			}
			d.progress = cmd.ErrOrStderr()
			return printFromScratch(cmd, d.dir, func(ctx context.Context, dir string) (string, error) {
				return d.tables(ctx, dir, sections)
			})
		},
	}
	prefixFlag(cmd, &d.prefix)
	scratchFlag(cmd, &d.dir)
	cmd.Flags().StringVar(&d.paso, "paso", "paso", "the paso `command` that was installed with the bindings")
	cmd.Flags().StringVar(&d.openPMD, "openpmd", os.Getenv("PASO_OPENPMD"), "`prefix` of a Python with openPMD-api; $PASO_OPENPMD sets the default")
	cmd.Flags().IntVar(&d.runs, "runs", fewestRuns, "timed runs of each side; fewer than 5 are only for a quick look")
	cmd.Flags().IntVar(&d.count, "count", 0, "the steps of openPMD-api's series, in place of their own")
	return cmd
}

func (d dropIn) check(sections []string) error {
	switch {
	case d.prefix == "":
		return errNoPrefix
	case d.runs < 1 || d.count < 0:
		return errors.New("--runs and --count must be at least 1")
	case d.openPMD == "" && slices.Contains(sections, "openpmd"):
		return errors.New("say where openPMD-api is installed, with --openpmd or PASO_OPENPMD")
	}
	return nil
}

func (d dropIn) tables(ctx context.Context, dir string, sections []string) (string, error) {
	peers := filepath.Join(dir, "peer")
	if err := os.CopyFS(dir, peerSource); err != nil {
		return "", err
	}
	var text string
	for _, section := range sections {
		var table string
		var err error
		switch section {
		case "files":
			table, err = d.fileTable(ctx, dir)
		case "openpmd":
			table, err = d.openPMDTable(ctx, dir, filepath.Join(peers, "openpmd_peer.py"))
		case "fortran":
			table, err = d.fortranTable(ctx, dir, filepath.Join(peers, "fortran_peer.f90"))
		}
		if err != nil {
			return "", err
		}
		text += table
	}
	return text + fmt.Sprintf("Seconds are the median of %d runs.\n", d.runs), nil
}

// comparisonOf compares a program with itself under "paso run".
func (d dropIn) comparisonOf(dir string, program ...string) *comparison {
	return &comparison{
		commands: [sides][]string{program, slices.Concat([]string{d.paso, "run", "--"}, program)},
		outputs:  outputsIn(dir),
	}
}

func (d dropIn) measure(ctx context.Context, c *comparison, chosen []workload) (rows []row, err error) {
	for _, w := range chosen {
		_, _ = fmt.Fprintln(d.progress, w.name)
		r, err := c.measure(ctx, w, d.runs)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, c.remove()
}

// writeAndRead returns the two workloads of a size, "bulk" or "tiny", as each other's partners.
func writeAndRead(size string) []workload {
	write := workload{name: "write-" + size, partner: "read-" + size}
	read := workload{name: write.partner, partner: write.name}
	return []workload{write, read}
}

func (d dropIn) fileTable(ctx context.Context, dir string) (string, error) {
	usual, err := newComparison(ctx, d.prefix, dir, 1)
	if err != nil {
		return "", err
	}
	c := d.comparisonOf(dir, usual.commands[adios2Side]...)
	c.commands[goSide] = usual.commands[pasoSide]
	rows, err := d.measure(ctx, c, compareOptions{ranks: 1}.suitable(fileGroup))
	if err != nil {
		return "", err
	}
	return dropInFileTable(rows), nil
}

func dropInFileTable(rows []row) string {
	text := "| Workload | ADIOS2, s | `paso run`, s | Ratio | From Go, s | Above Go, µs a call | ADIOS2, MiB | `paso run`, MiB |\n" + tableRule(8)
	for _, r := range rows {
		var aboveGo string
		if calls := stepCalls[r.name]; calls > 0 {
			aboveGo = fmt.Sprintf("%.2f", 1e6*(r.seconds(pasoSide)-r.seconds(goSide))/float64(calls))
		}
		text += fmt.Sprintf("| %s | %.4f | %.4f | %.1fx | %.4f | %s | %.0f | %.0f |\n",
			r.name, r.seconds(adios2Side), r.seconds(pasoSide), r.ratio(), r.seconds(goSide), aboveGo,
			mebibytes(r.memory(adios2Side)), mebibytes(r.memory(pasoSide)))
	}
	counted := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.inMean() })
	return text + fmt.Sprintf("\nGeometric mean of %d ratios, leaving out read-last: **%.2fx**.\n\n", len(counted), geometricMean(counted, row.ratio))
}

func (d dropIn) openPMDTable(ctx context.Context, dir, script string) (string, error) {
	python := filepath.Join(d.openPMD, "bin", "python")
	var all []row
	for _, series := range openPMDSeries {
		steps := series.steps
		if d.count > 0 {
			steps = d.count
		}
		c := d.comparisonOf(dir, python, script, series.encoding, strconv.Itoa(steps))
		rows, err := d.measure(ctx, c, writeAndRead(series.size))
		if err != nil {
			return "", err
		}
		for _, r := range rows {
			r.name = fmt.Sprintf("openPMD-api %s, %d steps by %s", r.name, steps, series.encoding)
			all = append(all, r)
		}
	}
	return plainTable(all), nil
}

func (d dropIn) fortranTable(ctx context.Context, dir, source string) (string, error) {
	prefix, err := filepath.Abs(d.prefix)
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, "fortran_peer")
	lib := filepath.Join(prefix, "lib")
	compiler := exec.CommandContext(ctx, "gfortran", "-O2", source, "-o", program,
		"-I"+filepath.Join(prefix, "include", "adios2", "fortran"), "-L"+lib, "-Wl,-rpath,"+lib, "-ladios2_fortran")
	if output, err := compiler.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling the Fortran program against the ADIOS2 in %s: %w\n%s", prefix, err, output)
	}
	rows, err := d.measure(ctx, d.comparisonOf(dir, program), writeAndRead("tiny"))
	if err != nil {
		return "", err
	}
	for i := range rows {
		rows[i].name = "Fortran " + rows[i].name
	}
	return plainTable(rows), nil
}
