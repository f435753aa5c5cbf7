package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/paso/internal/picture"
)

// A plotJob is what paso plot was asked for.
type plotJob struct {
	choice
	from endpoint
	// live is from.isLive, which is too slow to ask at each of a million steps.
	live         bool
	against      naming
	output, size string
	block        int
	// oneBlock is set if --block was given. Otherwise points are taken from all blocks.
	oneBlock bool
	// limits is for the variables, and acrossLimits for what they are drawn against.
	limits, acrossLimits        picture.Limits
	histogram, scatter, density bool
	bins                        int
	logCount, diverging, raw    bool
	colours                     picture.Colours

	// format is the output's extension, and goes with page. Without one, the picture is for terminal.
	format   string
	page     picture.Page
	terminal picture.Terminal
}

func newPlot() *cobra.Command { return new(plotJob).command() }

func (j *plotJob) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot PATH [VAR...]",
		Short: "Draw a heat map, curves, a histogram, particles or an animation",
		Long: `Plot draws variables in the terminal, or to a PNG, SVG or GIF file. VAR may be
left out if the dataset has only one array. p.x is a member of the struct p, and
v[0] the first column of a narrow array v.

Two axes give a heat map and one a line, of the last step. Further axes are cut
in the middle, unless --box says where. A value, or one cell, is drawn over the
steps. Several variables give several curves. A GIF, or a range of steps in the
terminal, is an animation with one scale.

--against puts a variable, or an attribute that changes by step, on the horizontal
axis. Particles then come as dots or, if they are many, as their density.

Axes and units are physical where vtk.xml or openPMD's attributes give them.
Complex numbers are drawn as their magnitude. NaN and unwritten cells are grey.
A heat map with more cells than the picture has pixels is read with a stride.`,
		Example: `  paso plot heat.bp
  paso plot heat.bp T --steps 5 -o T.png
  paso plot heat.bp T --box 96,: -o row.svg
  paso plot heat.bp T --box 96,128          # one cell over the steps
  paso plot heat.bp T --steps :             # an animation in the terminal
  paso plot run.bp rho --box :,:,0 --log --min 1e-6 -o rho.gif
  paso plot run.bp 'energy/*' --against time -o energy.png
  paso plot run.bp mass --histogram --log --log-count
  paso plot run.bp x px --scatter -o phase.png`,
		Args: operandsThenVariables(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := j.takeArguments(cmd, args); err != nil {
				return usageError(cmd, err)
			}
			return j.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&j.output, "output", "o", "", "write this `file`: .png, .svg or .gif")
	flags.StringVar(&j.size, "size", "", "the `WIDTHxHEIGHT` in pixels, or in characters for the terminal")
	flags.Float64Var(&j.limits.Min, "min", 0, "the `value` at the lower end of the scale (default the least drawn)")
	flags.Float64Var(&j.limits.Max, "max", 0, "the `value` at the upper end of the scale (default the greatest drawn)")
	flags.BoolVar(&j.limits.Log, "log", false, "use a logarithmic scale")
	flags.StringArrayVarP(&j.against.typed, "against", "x", nil, "the variable or attribute with this `name` is the horizontal axis")
	flags.Float64Var(&j.acrossLimits.Min, "x-min", 0, "the `value` at the left end of curves and particles")
	flags.Float64Var(&j.acrossLimits.Max, "x-max", 0, "the `value` at the right end of curves and particles")
	flags.BoolVar(&j.acrossLimits.Log, "x-log", false, "use a logarithmic horizontal axis for curves and particles")
	flags.BoolVar(&j.histogram, "histogram", false, "count the values in bins")
	flags.BoolVar(&j.scatter, "scatter", false, "draw the second variable against the first as dots or, if they are many, as their density")
	flags.BoolVar(&j.density, "density", false, "as --scatter, but always the density")
	flags.IntVar(&j.bins, "bins", 0, "the `number` of bins of a histogram, or along each axis of a density (default by the number of values)")
	flags.BoolVar(&j.logCount, "log-count", false, "use a logarithmic scale for the counts of a histogram or density")
	flags.BoolVar(&j.diverging, "diverging", false, "centre a heat map's colours on zero, or with =false never (default if both signs matter)")
	flags.BoolVar(&j.raw, "raw", false, "draw by indices, whatever vtk.xml or openPMD's attributes say")
	flags.IntVar(&j.block, "block", 0, "draw the block with this `number` of a local array (default 0, but all for points and histograms)")
	j.addVariableFlag(cmd)
	j.addPartFlags(cmd)
	j.from.addFlags(cmd, "PATH")
	cmd.MarkFlagsMutuallyExclusive("histogram", "scatter", "density")
	return cmd
}

func (j *plotJob) takeArguments(cmd *cobra.Command, args []string) error {
	j.from.path = args[0]
	j.live = j.from.isLive()
	j.addOperands(args[1:])
	j.oneBlock = cmd.Flags().Changed("block")
	if j.diverging {
		j.colours = picture.Diverging
	} else if cmd.Flags().Changed("diverging") {
		j.colours = picture.Sequential
	}
	return cmp.Or(checkLimits(cmd, "", &j.limits), checkLimits(cmd, "x-", &j.acrossLimits), j.checkKind(cmd), j.chooseMedium(cmd))
}

// checkLimits checks the flags min, max and log that have a prefix, and leaves NaN in an end that is not given.
func checkLimits(cmd *cobra.Command, prefix string, limits *picture.Limits) error {
	ends := map[string]*float64{"min": &limits.Min, "max": &limits.Max}
	for _, end := range []string{"min", "max"} {
		flag := prefix + end
		limit := ends[end]
		switch {
		case !cmd.Flags().Changed(flag):
			*limit = math.NaN()
		case math.IsNaN(*limit) || math.IsInf(*limit, 0):
			return fmt.Errorf("--%s must be a finite number", flag)
		case limits.Log && *limit <= 0:
			return fmt.Errorf("--%s must be above 0 with --%slog", flag, prefix)
		}
	}
	if limits.Min >= limits.Max {
		return fmt.Errorf("--%smin must be less than --%[1]smax", prefix)
	}
	return nil
}

// checkKind refuses flags that the kind of picture has no use for.
func (j *plotJob) checkKind(cmd *cobra.Command) error {
	mayCount := j.histogram || j.wantsPoints() || !j.against.isEmpty()
	switch {
	case j.histogram && (!j.against.isEmpty() || !j.acrossLimits.IsAutomatic()):
		return errors.New("a histogram has its variable on the horizontal axis: use --min, --max and --log, not --against or the --x- flags")
	case (cmd.Flags().Changed("bins") || j.logCount) && !mayCount:
		return errors.New("--bins and --log-count are for --histogram, --scatter and --density")
	case cmd.Flags().Changed("bins") && (j.bins < 1 || j.bins > maxBins):
		return fmt.Errorf("--bins must be from 1 to %d", maxBins)
	case j.colours == picture.Diverging && (j.limits.Log || mayCount):
		return errors.New("--diverging is for a heat map with a linear scale")
	}
	return nil
}

func (j *plotJob) wantsPoints() bool { return j.scatter || j.density }
