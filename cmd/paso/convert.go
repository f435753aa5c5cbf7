package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

func newConvert() *cobra.Command {
	from, to := endpoint{side: "from-"}, endpoint{side: "to-"}
	var precision, rows int
	var dropAttributes, overwrite bool
	var part conversion
	cmd := &cobra.Command{
		Use:   "convert IN... OUT",
		Short: "Copy or join datasets or lattice files; record, replay or relay a stream",
		Long: `Convert copies every step, variable, block and attribute of IN to a BP5 dataset
with checksums. IN may also be BP4 or BP3. Memory does not grow with the arrays,
except that --compress holds one compressed block.

Several INs are joined in the order given, and a quoted pattern such as 'out_*.bp'
in that of its numbers. Every step is kept: one that two pieces of a restarted run
both have is in OUT twice. The other flags apply to the whole. An OUT that may be
the last match of a shell's wildcard, and has data that the result would lack, is
replaced only with --overwrite.

--var, --steps and --box copy only a part. --box cuts global and joined arrays.
ParaView's vtk.xml and openPMD's attributes are adjusted to the part.
--compress takes zstd, lz4, zlib, blosc, bzip2, or none to decompress. The lossy
zfp:accuracy=X, zfp:rate=X and zfp:precision=N apply to floating-point arrays only.

OUT appears, or takes the place of a dataset that is there, only when the copy is
whole. If IN is still being written, the steps that are finished now are copied.

IN may be a lattice file. OUT is one if it ends in .nersc, .ildg, .scidac, .milc
or .openqcd. A .milc has 32 bits, and rounds 64 only with --precision 32. The last
two have no place for attributes, and leave them out only with --drop-attributes.

With the engine SST, either side is a live stream. A recording is written in place
from its first step on, and keeps its steps if the writer dies or convert is
interrupted.`,
		Example: `  paso convert run.bp archive/run.bp
  paso convert run.bp checked.bp && paso verify checked.bp
  paso convert 'out_*.bp' run.bp
  paso convert --compress zstd run.bp small.bp
  paso convert --var T --steps ::10 --box ::4,::4 --compress zfp:accuracy=1e-3 run.bp preview.bp
  paso convert --precision 32 --rows 2 cfg.ildg cfg.nersc
  paso convert --from-engine SST live run.bp
  paso convert --to-engine SST --to-param QueueLimit=2 run.bp live`,
		Args: operandsFrom(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			from.path = args[0]
			from.later = args[1 : len(args)-1]
			to.path = args[len(args)-1]
			if precision != 0 || rows != 0 { // whichever end is a lattice file does it
				from.options = []engine.Option{engine.LatticePrecision(precision), engine.LatticeRows(rows)}
				to.options = from.options
			}
			if dropAttributes {
				if !to.writesLattice() {
					return errors.New("--drop-attributes needs a lattice file as OUT")
				}
				to.options = append(slices.Clip(to.options), engine.LatticeDropAttributes(true))
			}
			noteShellOrder(cmd, from.paths())
			return convert(cmd, from, to, &part, overwrite)
		},
	}
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace an OUT that may be one more input")
	cmd.Flags().IntVar(&precision, "precision", 0, "store a lattice field's numbers in 32 or 64 `bits`")
	cmd.Flags().IntVar(&rows, "rows", 0, "store 2 or 3 rows of each link; in SU(N), N-1 or N")
	cmd.Flags().BoolVar(&dropAttributes, "drop-attributes", false, "leave out the attributes that a lattice file has no place for")
	part.addFlags(cmd)
	from.addFlags(cmd, "IN")
	to.addFlags(cmd, "OUT")
	return cmd
}

func convert(cmd *cobra.Command, from, to endpoint, part *conversion, overwrite bool) (err error) {
	ctx := cmd.Context()
	// Before a stream is joined, which its writer would notice.
	if _, err := to.declare(); err != nil {
		return err
	}
	if err := checkNotURL(to.path); err != nil && !to.is("Null") {
		return err
	}
	if format, advice := engine.ForeignFormat(to.path, from.path); format != "" && to.is("File") && from.isStored() && len(from.later) == 0 {
		return fmt.Errorf("%s asks for %s, which convert does not write; %s", to.path, format, advice)
	}
	// Steps that are shown as one are copied as they are stored, and OUT asks for the same view.
	r, err := from.openReader(ctx, engine.IgnoreFlattenSteps(true))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Abandon(ctx)) }()
	if err := checkApart(from, to); err != nil {
		return err
	}
	if len(to.options) > 0 && !isLattice(r.Dataset().Format) && !to.writesLattice() {
		return errors.New("--precision and --rows need a lattice file as IN or OUT")
	}
	options, err := part.options(r)
	if err != nil {
		return err
	}
	isQuotedPattern := r.Members() != nil && len(from.later) == 0
	if !overwrite && !isQuotedPattern && from.isStored() && to.isStored() {
		var write func(path string) error
		if part.changesValues() || len(to.options) > 0 {
			write = func(path string) error {
				trial := to
				trial.path = path
				_, err := copyTo(ctx, trial, r, options...)
				return err
			}
		}
		if err := checkNotAnInput(cmd, from, to, write); err != nil {
			return err
		}
	}
	if from.isLive() && to.isStored() {
		if err := rehearseRecording(ctx, r, part, options); err != nil {
			return fmt.Errorf("%w; %s was not written", err, to.path)
		}
	}
	progress, wipe := showProgress(cmd)
	steps, err := copyTo(ctx, to, r, append(options, engine.OnProgress(progress))...)
	wipe()
	switch {
	case err != nil && from.isLive() && to.isStored() && steps > 0:
		say(cmd, "the recording is cut short: %s keeps the %s that arrived", to.path, counted(steps, "step"))
	case err == nil && r.Members() != nil:
		noteUnfinishedMembers(cmd, r)
		if r.Dataset().Flatten && !staysFlattened(r) {
			say(cmd, "some of %s show their stored steps as one, which a joined dataset cannot; %s shows each", r.Name(), to.name())
		}
	case err == nil && !from.isLive() && r.Dataset().Unfinished:
		say(cmd, "%s is unfinished: %s; copied %s", r.Name(), writerFate(r.Dataset()), counted(steps, "step"))
	}
	if missed := r.Counters().Dropped; missed > 0 {
		say(cmd, "%s of %s did not reach this reader, so later steps have lower numbers in %s", counted(missed, "step"), r.Name(), to.name())
	}
	return err
}

// rehearseRecording waits for the first chosen step of a stream, and copies it to nowhere.
// A recording empties its output, so that is opened only when a step is sure to follow. The step stays open.
func rehearseRecording(ctx context.Context, r *engine.Engine, part *conversion, options []engine.TaskOption) error {
	steps, err := part.stepsOf(r)
	if err != nil {
		return err
	}
	for {
		err := r.BeginStep(ctx)
		switch {
		case errors.Is(err, engine.ErrEndOfStream), err == nil && r.CurrentStep() >= steps.end:
			return fmt.Errorf("%s sent no step to record", r.Name())
		case err != nil:
			return err
		case steps.has(r.CurrentStep()):
			onlyThis := engine.OnlySteps(r.CurrentStep(), 1, 1)
			_, err := copyTo(ctx, endpoint{path: "rehearsal", engine: "Null"}, r, append(slices.Clip(options), onlyThis)...)
			return err
		}
		if err := r.EndStep(ctx); err != nil {
			return err
		}
	}
}

// copyTo copies r, and returns how many steps it wrote. A dataset's copy is whole or
// not at all. A stream cannot be read again, so each of its steps is kept as it comes.
func copyTo(ctx context.Context, to endpoint, r *engine.Engine, task ...engine.TaskOption) (steps int, err error) {
	options := []engine.Option{engine.FlattenSteps(staysFlattened(r))}
	if r.Dataset().ColumnMajor {
		options = append(options, engine.ColumnMajor())
	}
	mode := engine.Write
	if to.isStored() && r.Mode() == engine.ReadRandomAccess {
		mode = engine.Replace
	}
	io, err := to.declare(options...)
	if err != nil {
		return 0, err
	}
	w, err := io.Open(ctx, to.path, mode)
	if err != nil {
		return 0, err
	}
	if err = engine.Copy(ctx, w, r, task...); err == nil {
		err = w.Close(ctx)
	}
	err = errors.Join(err, w.Abandon(ctx))
	return w.NumSteps(), err
}

// staysFlattened reports whether a copy is to show its steps as one. Those of different inputs must stay apart.
func staysFlattened(r *engine.Engine) bool { return r.Dataset().Flatten && len(r.Members()) < 2 }
