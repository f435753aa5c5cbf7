package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/paso/internal/export"
	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/engine"
)

var exportFormats = map[string]export.Format{
	".arrow": export.Arrow, ".feather": export.Arrow, ".ipc": export.Arrow, ".npy": export.NPY, ".csv": export.CSV,
	".zarr": export.Zarr,
}

var zarrStore = engine.FolderFormat{Name: "a store of Zarr version 3", LastFile: zarr.MetadataFile, Survey: zarr.Survey}

type exportFlags struct {
	from        endpoint
	chosen      choice
	table, omit naming
	// attributes are to be columns, and omittedAttributes are not.
	attributes, omittedAttributes naming
	out, fill                     string
	block                         int
}

func newExport() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export PATH [VAR...] -o OUT",
		Short: "Write variables as Zarr, Arrow, NumPy or CSV",
		Long: `Export writes variables of a dataset, a lattice file or a live stream for other
programs to read. OUT's extension chooses the format:

  .zarr                 a Zarr store, version 3: an array for each variable, whose
                        first axis is the steps, with groups and attributes
  .arrow .feather .ipc  an Arrow IPC file: a row per step, arrays as tensors,
                        attributes as metadata
  .npy                  one variable as a NumPy array, whose first axis is the steps
  .csv                  a row per cell of arrays of one shape, or per step of values
  -                     an Arrow stream on standard output

With --table, each but Zarr has a row per particle instead, however many a step has.

In Arrow and CSV, an attribute that changes by step, such as openPMD's time, is a
column too; in Zarr it is the list NAME.by_step. --attribute adds others, and
--omit-attribute leaves some out.

What a format cannot hold is refused by name. OUT appears only when it is whole,
and a stream that fails ends so that its reader fails too.`,
		Example: `  paso export run.bp -o run.zarr
  paso export run.bp -o run.arrow
  paso export run.bp T --steps -1 --box :,:,64 -o slice.npy
  paso export run.bp time,energy -o energy.csv
  paso export run.bp --table id,position,mass -o particles.feather
  paso export --engine SST live --var T -o - | python watch.py`,
		Args: operandsThenVariables(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.from.path = args[0]
			f.chosen.addOperands(args[1:])
			if err := checkNotURL(f.out); err != nil {
				return err
			}
			if format, advice := engine.ForeignFormat(f.out, f.from.path); format == "NetCDF" || format == "HDF5" {
				return fmt.Errorf("%s asks for %s, which export does not write; for the whole dataset, %s", f.out, format, advice)
			}
			if err := f.check(cmd); err != nil {
				return usageError(cmd, err)
			}
			if f.out == "-" {
				return f.toStream(cmd)
			}
			if f.format() == export.Zarr {
				return f.toZarr(cmd)
			}
			return writeOutput(f.out, f.from, func(out io.WriteSeeker) error {
				return f.run(cmd, export.Job{Format: f.format(), File: out})
			})
		},
	}
	cmd.Flags().StringVarP(&f.out, "output", "o", "", "the `file` to write, or - for standard output")
	cmd.Flags().Var(listFlag{&f.table.typed}, "table", "a row per particle, with these `variables` as columns: x,y,id")
	cmd.Flags().StringArrayVar(&f.omit.typed, "omit", nil, "not these `variables`, named as for --var")
	cmd.Flags().StringArrayVar(&f.attributes.typed, "attribute", nil, "a column for these `attributes`, also if they do not change; named as for --var")
	cmd.Flags().StringArrayVar(&f.omittedAttributes.typed, "omit-attribute", nil, "no column for these `attributes`; named as for --var")
	cmd.Flags().StringVar(&f.fill, "fill", "", "the `number` for cells that were never written, such as nan or 0")
	cmd.Flags().IntVar(&f.block, "block", 0, "only the block with this `number` of each local array")
	f.chosen.addVariableFlag(cmd)
	f.chosen.addPartFlags(cmd)
	f.from.addFlags(cmd, "PATH")
	return cmd
}

func (f *exportFlags) format() export.Format {
	if formatOfName(f.outFolder()) == export.Zarr {
		return export.Zarr
	}
	return formatOfName(f.out)
}

func formatOfName(path string) export.Format {
	return exportFormats[strings.ToLower(filepath.Ext(path))]
}

// outFolder is OUT without the slash that a shell's completion puts behind a folder.
func (f *exportFlags) outFolder() string {
	return strings.TrimRight(filepath.FromSlash(f.out), string(filepath.Separator))
}

func (f *exportFlags) check(cmd *cobra.Command) error {
	_, notNumber := strconv.ParseFloat(f.fill, 64)
	given := cmd.Flags().Changed
	switch {
	case f.out != "-" && f.format() == 0:
		return errors.New("-o needs a name that ends in .zarr, .arrow, .feather, .ipc, .npy or .csv, or - for an Arrow stream")
	case given("table") && (slices.Contains(f.table.typed, "") || !f.chosen.variables.isEmpty() || given("omit")):
		return errors.New("--table names the variables itself, without VAR, --var and --omit")
	case given("table") && f.format() == export.Zarr:
		return errors.New("--table needs Arrow, NumPy or CSV; Zarr has arrays, not rows")
	case f.from.isLive() && f.format() == export.Zarr:
		return errors.New("a Zarr store needs to know all steps first: record the stream with paso convert, and export that")
	case given("attribute") && f.format() == export.NPY:
		return errors.New("--attribute needs Zarr, Arrow or CSV; a .npy file has no attributes")
	case given("fill") && notNumber != nil:
		return fmt.Errorf("--fill: %q is not a number", f.fill)
	case f.block < 0:
		return errors.New("--block counts from 0")
	case !given("block"):
		f.block = -1
	}
	return nil
}

func (f *exportFlags) toStream(cmd *cobra.Command) error {
	stdout := cmd.OutOrStdout()
	if _, ok := terminalOf(stdout); ok {
		return errors.New("an Arrow stream is binary: pipe it to a program, or give -o a file's name")
	}
	// Dying of the signal would look like a crash to a live stream's writer.
	signal.Ignore(syscall.SIGPIPE)
	out := bufio.NewWriterSize(stdout, 64<<10)
	err := f.run(cmd, export.Job{Format: export.Arrow, Stream: out})
	if err != nil {
		_ = table.BreakArrowStream(out) // Flush repeats its error
	}
	flushed := out.Flush()
	if err == nil {
		err = flushed
	}
	if errors.Is(err, syscall.EPIPE) && errors.Is(flushed, syscall.EPIPE) {
		return nil // the reader has had enough
	}
	return err
}

func (f *exportFlags) toZarr(cmd *cobra.Command) error {
	path, err := checkOutput(f.outFolder(), f.from)
	if err != nil {
		return err
	}
	return engine.ReplaceFolder(cmd.Context(), path, zarrStore, func(folder string) error {
		return f.run(cmd, export.Job{Format: export.Zarr, Folder: folder})
	})
}

// run exports to the format and output that the fields of job say.
func (f *exportFlags) run(cmd *cobra.Command, job export.Job) (err error) {
	ctx := cmd.Context()
	r, err := f.from.openReader(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Abandon(ctx)) }()
	draw, wipe := showProgress(cmd)
	job.Reader = r
	job.Steps = f.chosen.eachStep(ctx, r)
	job.OneStep = f.chosen.steps.single
	f.chosen.learnNames(r, &f.chosen.variables, &f.table, &f.omit)
	if !f.table.isEmpty() {
		job.Table = func(names []string) []string {
			columns, _ := f.table.pick(f.from.name(), names) // checkNames reports a miss
			return columns
		}
	}
	job.Chosen = func(stored, exported string) bool { return f.takes(r, stored, exported) }
	job.CheckNames = func(names []string) error { return f.checkNames(r, names) }
	job.PickAttributes = f.pickAttributes
	job.OmitsAttribute = f.omittedAttributes.has
	job.Region = f.chosen.regionOf
	job.DropsAxis = f.chosen.box.drops
	job.Block = f.block
	job.Fill = f.fill
	job.Progress = draw
	job.Note = func(format string, args ...any) {
		wipe()
		say(cmd, format, args...)
	}
	err = export.Run(ctx, job)
	wipe()
	f.from.noteGaps(cmd, r)
	return err
}

// takes accepts either name of a variable. They differ in an openPMD series with a file for each iteration.
func (f *exportFlags) takes(r *engine.Engine, stored, exported string) bool {
	isIn := func(n *naming) bool { return n.hasIn(r, stored) || n.hasIn(r, exported) }
	if !f.table.isEmpty() {
		return isIn(&f.table)
	}
	return (f.chosen.variables.isEmpty() || isIn(&f.chosen.variables)) && !isIn(&f.omit)
}

func (f *exportFlags) pickAttributes(names []string) ([]string, error) {
	f.omittedAttributes.learn(names...)
	picked, err := f.attributes.pick(f.from.name(), names)
	if err != nil {
		return nil, fmt.Errorf("--attribute: the chosen steps of %s lack one of %q; bpls -a lists those it has", f.from.name(), f.attributes.typed)
	}
	return picked, nil
}

func (f *exportFlags) checkNames(r *engine.Engine, names []string) error {
	if _, err := f.table.pick(f.from.name(), names); err != nil {
		return fmt.Errorf("--table: %w", err)
	}
	if err := f.chosen.checkVariables(f.from.name(), names); err != nil || f.from.isLive() {
		return err // a stream may yet bring what is to be omitted
	}
	if _, err := f.omit.pick(f.from.name(), names); err == nil {
		return nil
	}
	// A step that is not chosen may have it. Damage there is no obstacle to this export.
	all, _ := r.Variables()
	for _, info := range all {
		names = append(names, info.Name)
	}
	if _, err := f.omit.pick(f.from.name(), names); err != nil {
		return fmt.Errorf("--omit: %w", err)
	}
	return nil
}

// A listFlag is a flag of lists with commas. Unlike pflag's, it leaves the cutting to a naming.
type listFlag struct{ texts *[]string }

func (l listFlag) Type() string   { return "stringSlice" }
func (l listFlag) String() string { return "[" + strings.Join(*l.texts, ",") + "]" }

func (l listFlag) Set(text string) error {
	*l.texts = append(*l.texts, text)
	return nil
}
