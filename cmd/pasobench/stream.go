package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

// streamPatience ends a run that hangs.
const streamPatience = 2 * time.Minute

type streamOptions struct {
	prefix, dir string
	runs        int
	isolated    bool
}

func streamCommand() *cobra.Command {
	var o streamOptions
	cmd := &cobra.Command{
		Use:   "stream [ROW ...]",
		Short: "Time SST streams against ADIOS2's, in a network namespace with only loopback",
		Long: "Time SST streams against ADIOS2's, in a network namespace with only loopback.\n\n" +
			"A ROW is a workload (bulk, tiny), a route (" + strings.Join(routeNames(), ", ") + "), or both, as in tiny-tcp.",
		RunE: func(cmd *cobra.Command, names []string) error {
			rows, err := chooseStreams(names)
			switch {
			case err != nil:
				return err
			case o.prefix == "":
				return errNoPrefix
			case o.runs < 1:
				return errors.New("--runs must be at least 1")
			case !o.isolated:
				return runInNamespace(cmd, append([]string{"stream", "--isolated", "--adios2", o.prefix, "--dir", o.dir, "--runs", strconv.Itoa(o.runs)}, names...))
			}
			return printFromScratch(cmd, o.dir, func(ctx context.Context, dir string) (string, error) {
				return o.table(ctx, dir, rows, cmd.ErrOrStderr())
			})
		},
	}
	prefixFlag(cmd, &o.prefix)
	scratchFlag(cmd, &o.dir)
	cmd.Flags().IntVar(&o.runs, "runs", fewestRuns, "timed runs of each side; fewer than 5 are only for a quick look")
	cmd.Flags().BoolVar(&o.isolated, "isolated", false, "make no namespace, because this one has only loopback (which is checked)")
	return cmd
}

func (o streamOptions) table(ctx context.Context, dir string, rows []streamRow, progress io.Writer) (string, error) {
	interfaces, err := net.Interfaces()
	if err == nil {
		err = onlyLoopback(interfaces)
	}
	if err == nil {
		// UCX is ADIOS2's default data plane, and inside the namespace it may use any transport.
		err = os.Setenv("UCX_TLS", "all")
	}
	if err != nil {
		return "", err
	}
	c, err := newComparison(ctx, o.prefix, dir, 1)
	if err != nil {
		return "", err
	}
	times := streamTimes{}
	checks := map[string][]float64{}
	// The pairs take turns, so that a drift in the machine's speed touches all alike.
	for run := range o.runs {
		for _, p := range pairsOf(rows) {
			s, err := c.stream(ctx, p, filepath.Join(dir, "live"))
			if err != nil {
				return "", err
			}
			_, _ = fmt.Fprintf(progress, "%d/%d %v: %.4f s\n", run+1, o.runs, p, s.seconds)
			times[p] = append(times[p], s.seconds)
			checks[p.workload] = append(checks[p.workload], s.check)
			if !checksAgree(checks[p.workload], 0) {
				return "", fmt.Errorf("%v: CHECK is %v, but was %v in the first run", p, s.check, checks[p.workload][0])
			}
		}
	}
	return times.table(rows, o.runs), nil
}

// stream runs both ends at once. It returns the reader's CHECK, and the time of the end that took longer.
func (c *comparison) stream(ctx context.Context, p pair, path string) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, streamPatience)
	defer cancel()
	settings := append([]string{"Engine=SST", "QueueLimit=2"}, strings.Fields(p.settings)...)
	var written, read sample
	ends, ctx := errgroup.WithContext(ctx)
	ends.Go(func() (err error) {
		written, err = runOnce(ctx, c.commands[p.writer], "write-"+p.workload, path, settings...)
		return err
	})
	ends.Go(func() (err error) {
		read, err = runOnce(ctx, c.commands[p.reader], "read-"+p.workload, path, settings...)
		return err
	})
	err := ends.Wait()
	read.seconds = max(read.seconds, written.seconds)
	return read, err
}

// streamTimes has the seconds of every run.
type streamTimes map[pair][]float64

// best returns the pair with the lowest median, and that median.
func (t streamTimes) best(pairs []pair) (pair, float64) {
	var medians []float64
	for _, p := range pairs {
		medians = append(medians, median(t[p]))
	}
	least := slices.Min(medians)
	return pairs[slices.Index(medians, least)], least
}

func (t streamTimes) table(rows []streamRow, runs int) string {
	text := "| Row | ADIOS2 to ADIOS2 | s | Against | s | Ratio |\n| --- | --- | ---: | --- | ---: | ---: |\n"
	for _, r := range rows {
		adios2, theirs := t.best(r.adios2)
		other, ours := t.best(r.other)
		text += fmt.Sprintf("| %s | %s | %.4f | %s | %.4f | %.1fx |\n", r.name, adios2.setUp(), theirs, other.ends(), ours, theirs/ours)
	}
	return text + fmt.Sprintf("\nSeconds are the median of %d runs with QueueLimit=2, from the end of Open to the end of Close, on the slower end.\n", runs) +
		"Over WAN, an ADIOS2 reader has the better SpeculativePreloadMode. For tiny only Off is run: On takes over a minute.\n"
}
