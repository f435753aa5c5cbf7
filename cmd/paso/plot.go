package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
)

// A plotJob is what paso plot was asked for.
type plotJob struct {
	choice
	from               endpoint
	name, output, size string
	block              int
	limits             picture.Limits

	// format is the output's extension, and goes with page. Without one, the picture is for terminal.
	format   string
	page     picture.Page
	terminal picture.Terminal
}

func newPlot() *cobra.Command {
	var job plotJob
	cmd := &cobra.Command{
		Use:   "plot PATH [VAR]",
		Short: "Draw a heat map, a line, a time series or an animation",
		Long: `Plot draws a variable in the terminal, or to a PNG, SVG or GIF file. VAR may be
left out if the dataset has only one array.

Two axes give a heat map and one a line, of the last step. Further axes are cut
in the middle, unless --box says where. A value, or one cell, is drawn over the
steps. A GIF, or a range of steps in the terminal, is an animation with one scale.

Complex numbers are drawn as their magnitude. NaN and unwritten cells are grey.
An array with more cells than the picture has pixels is read with a stride.`,
		Example: `  paso plot heat.bp
  paso plot heat.bp T --steps 5 -o T.png
  paso plot heat.bp T --box 96,: -o row.svg
  paso plot heat.bp T --box 96,128          # one cell over the steps
  paso plot heat.bp T --steps :             # an animation in the terminal
  paso plot run.bp rho --box :,:,0 --log --min 1e-6 -o rho.gif`,
		Args: operands(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.from.path = args[0]
			if len(args) > 1 {
				job.name = args[1]
			}
			if err := cmp.Or(job.checkLimits(cmd), job.chooseMedium(cmd)); err != nil {
				return usageError(cmd, err)
			}
			return job.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.output, "output", "o", "", "write this `file`: .png, .svg or .gif")
	flags.StringVar(&job.size, "size", "", "the `WIDTHxHEIGHT` in pixels, or in characters for the terminal")
	flags.Float64Var(&job.limits.Min, "min", 0, "the `value` at the lower end of the scale (default the least drawn)")
	flags.Float64Var(&job.limits.Max, "max", 0, "the `value` at the upper end of the scale (default the greatest drawn)")
	flags.BoolVar(&job.limits.Log, "log", false, "use a logarithmic scale")
	flags.IntVar(&job.block, "block", 0, "draw the block with this `number` of a local array")
	job.addPartFlags(cmd)
	job.from.addFlags(cmd, "PATH")
	return cmd
}

func (j *plotJob) checkLimits(cmd *cobra.Command) error {
	limits := map[string]*float64{"min": &j.limits.Min, "max": &j.limits.Max}
	for _, flag := range []string{"min", "max"} {
		limit := limits[flag]
		switch {
		case !cmd.Flags().Changed(flag):
			*limit = math.NaN()
		case math.IsNaN(*limit) || math.IsInf(*limit, 0):
			return fmt.Errorf("--%s must be a finite number", flag)
		case j.limits.Log && *limit <= 0:
			return fmt.Errorf("--%s must be above 0 with --log", flag)
		}
	}
	if j.limits.Min >= j.limits.Max {
		return errors.New("--min must be less than --max")
	}
	return nil
}

func (j *plotJob) chooseMedium(cmd *cobra.Command) error {
	if j.output == "" {
		size := image.Pt(80, 24)
		if fd, ok := terminalOf(cmd.OutOrStdout()); ok {
			j.terminal.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
			if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
				size = image.Pt(columns, rows)
			}
		}
		size, err := parseSize(j.size, size, image.Pt(30, 10), 1000)
		j.terminal.Columns, j.terminal.Rows = size.X, size.Y
		return err
	}
	j.format = strings.ToLower(filepath.Ext(j.output))
	if !slices.Contains([]string{".png", ".svg", ".gif"}, j.format) {
		return fmt.Errorf("--output: %s does not end in .png, .svg or .gif", j.output)
	}
	size := image.Pt(1200, 900)
	if j.format == ".gif" {
		size = image.Pt(800, 600)
	}
	size, err := parseSize(j.size, size, image.Pt(320, 240), 4096)
	j.page = picture.Page(size)
	return err
}

func parseSize(text string, byDefault, least image.Point, most int) (image.Point, error) {
	if text == "" {
		return byDefault, nil
	}
	width, height, _ := strings.Cut(text, "x")
	x, errX := strconv.Atoi(width)
	y, errY := strconv.Atoi(height)
	if errX != nil || errY != nil || x < least.X || y < least.Y || max(x, y) > most {
		return byDefault, fmt.Errorf("--size: %q is not from %dx%d to %dx%d", text, least.X, least.Y, most, most)
	}
	return image.Pt(x, y), nil
}

// cells returns how many of nx by ny cells a heat map can show.
func (j *plotJob) cells(nx, ny int) image.Point {
	if j.format == "" {
		return j.terminal.Cells(nx, ny)
	}
	return j.page.Cells(nx, ny)
}

func (j *plotJob) run(cmd *cobra.Command) error {
	if j.format == "" {
		frames, err := j.read(cmd)
		if err != nil {
			return err
		}
		return picture.New(frames, j.limits).Show(cmd.Context(), cmd.OutOrStdout(), j.terminal)
	}
	// The output is opened first, since a stream cannot be read again if that fails.
	return writeOutput(j.output, j.from, func(out io.WriteSeeker) error {
		frames, err := j.read(cmd)
		if err != nil {
			return err
		}
		plot := picture.New(frames, j.limits)
		switch j.format {
		case ".png":
			return plot.PNG(out, j.page)
		case ".svg":
			return plot.SVG(out, j.page)
		}
		progress, wipe := showProgress(cmd)
		defer wipe()
		return plot.GIF(cmd.Context(), out, j.page, func(n int) { progress(engine.Progress{Steps: n, TotalSteps: len(frames)}) })
	})
}
