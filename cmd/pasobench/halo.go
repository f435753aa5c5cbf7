package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/internal/system/cxx"
)

// A haloCase is two ranks in a ring along one axis, which exchange both faces
// across it. The C program, peer/halo_peer.c, defines the work and its clock.
type haloCase struct {
	rounds, axis, width int
	interior            []int // of each rank
}

var haloCases = []haloCase{
	{20000, 0, 2, []int{64, 64}},
	{5000, 0, 2, []int{2048, 2048}},
	{2000, 1, 2, []int{2048, 2048}},
	{5000, 0, 1, []int{64, 64, 64}},
	{400, 0, 1, []int{256, 256, 256}},
	{400, 1, 1, []int{256, 256, 256}},
	{100, 2, 1, []int{256, 256, 256}},
}

func haloCommand() *cobra.Command {
	options := compareOptions{ranks: 2}
	cmd := &cobra.Command{
		Use:   "halo",
		Short: "Time a halo exchange on two MPI ranks against a plain C program",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := options.choose(nil); err != nil {
				return err
			}
			return compareHalos(cmd.Context(), options.prefix, options.runs, cmd.OutOrStdout())
		},
	}
	prefixFlag(cmd, &options.prefix)
	cmd.Flags().IntVar(&options.runs, "runs", fewestRuns, "timed runs of each side")
	cmd.AddCommand(haloRankCommand())
	return cmd
}

// compareHalos prints a Markdown table, a line at a time.
func compareHalos(ctx context.Context, prefix string, runs int, out io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	peer, err := cxx.Build(ctx, prefix, peerSource, "peer/halo_peer.c", "-O2")
	if err != nil {
		return err
	}
	text := "| Interior of a rank | Axis | Width | Face, KiB | C, µs | paso, µs | paso / C |\n" + tableRule(7)
	for _, c := range haloCases {
		r, err := c.measure(ctx, prefix, runs, [][]string{adios2Side: {peer}, pasoSide: {self, "halo", "rank"}})
		if err != nil {
			return err
		}
		if _, err := fmt.Fprint(out, text, c.line(r)); err != nil {
			return err
		}
		text = ""
	}
	_, err = fmt.Fprintf(out, "\nTimes are for one exchange of two faces of float64, the median of %d runs.\n", runs)
	return err
}

// measure lets the programs take turns, and demands one CHECK of them.
func (c haloCase) measure(ctx context.Context, prefix string, runs int, programs [][]string) (r row, err error) {
	for range runs {
		for side, program := range programs {
			s, err := c.sample(ctx, prefix, program)
			if err != nil {
				return r, err
			}
			r.samples[side] = append(r.samples[side], s)
			if want := r.samples[adios2Side][0].check; s.check != want {
				return r, fmt.Errorf("%v: CHECK is %.0f from %s, but %.0f from C", c.arguments(), s.check, program[0], want)
			}
		}
	}
	return r, nil
}

func (c haloCase) line(r row) string {
	bytes := 8 * c.width
	for _, n := range slices.Delete(slices.Clone(c.interior), c.axis, c.axis+1) {
		bytes *= n
	}
	return fmt.Sprintf("| %s | %d | %d | %g | %.2f | %.2f | %.2f |\n", strings.Join(c.arguments()[3:], " x "),
		c.axis, c.width, float64(bytes)/1024, 1e6*r.seconds(adios2Side), 1e6*r.seconds(pasoSide), 1/r.ratio())
}

func (c haloCase) arguments() (args []string) {
	for _, n := range append([]int{c.rounds, c.axis, c.width}, c.interior...) {
		args = append(args, strconv.Itoa(n))
	}
	return args
}

func (c haloCase) sample(ctx context.Context, prefix string, program []string) (sample, error) {
	return runSample(ctx, slices.Concat(launcher(prefix, 2), program, c.arguments()), "%g %g")
}
