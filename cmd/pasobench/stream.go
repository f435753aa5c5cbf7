package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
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

// streamPatience ends a run that hangs, or takes too long to wait for.
const streamPatience = 2 * time.Minute

var errTooSlow = errors.New("stopped after " + streamPatience.String())

// The delayed rows run over a link, whose device has this name at both ends. The delay is that of each way.
const (
	linkDevice = "wire"
	linkDelay  = time.Millisecond
)

const (
	writerEnd = iota
	readerEnd
	linkEnds
)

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
			"Rows: " + strings.Join(streamRowNames(), ", ") + ".\n" +
			"A workload or a route alone, such as tiny or tcp, stands for all its rows. The delayed rows have each end in a\n" +
			"namespace of its own, with a link between them that takes " + linkDelay.String() + " each way.",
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
	var delayed *link
	var roundTrip float64
	if slices.ContainsFunc(pairsOf(rows), func(p pair) bool { return p.delayed }) {
		if delayed, err = newLink(ctx); err != nil {
			return "", err
		}
		defer delayed.close()
		if roundTrip, err = delayed.roundTrip(ctx); err != nil {
			return "", err
		}
	}
	times := streamTimes{}
	checks := map[flow][]float64{}
	// The pairs take turns, so that a drift in the machine's speed touches all alike.
	for run := range o.runs {
		for i, p := range pairsOf(rows) {
			if slices.Contains(times[p], math.Inf(1)) {
				continue
			}
			// A stopped writer leaves its contact file behind, so each pair has its own.
			s, err := c.stream(ctx, p, delayed, filepath.Join(dir, "live"+strconv.Itoa(i)))
			if errors.Is(err, errTooSlow) {
				_, _ = fmt.Fprintf(progress, "%v: %v, and shown as +Inf\n", p, err)
				times[p] = []float64{math.Inf(1)}
				continue
			}
			if err != nil {
				return "", err
			}
			_, _ = fmt.Fprintf(progress, "%d/%d %v: %.4f s\n", run+1, o.runs, p, s.seconds)
			times[p] = append(times[p], s.seconds)
			checks[p.flow] = append(checks[p.flow], s.check)
			if !checksAgree(checks[p.flow], 0) {
				return "", fmt.Errorf("%v: CHECK is %v, but was %v in the first run", p, s.check, checks[p.flow][0])
			}
		}
	}
	text := times.table(rows, o.runs)
	if delayed != nil {
		text += fmt.Sprintf("\nThe delayed rows cross %s. A round trip takes %.2f ms.\n", delayed.kind, 1000*roundTrip) + times.roundTrips(rows, roundTrip)
	}
	return text, nil
}

// stream runs both ends at once. It returns the reader's CHECK, and the time of the end that took longer.
func (c *comparison) stream(ctx context.Context, p pair, delayed *link, path string) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, streamPatience)
	defer cancel()
	settings := append([]string{"Engine=SST", "QueueLimit=2"}, strings.Fields(p.settings)...)
	if p.delayed {
		settings = append(settings, "NetworkInterface="+linkDevice)
	}
	var written, read sample
	runs := [linkEnds]func(context.Context) error{
		writerEnd: func(ctx context.Context) (err error) {
			written, err = p.flow.runEnd(ctx, c.commands[p.writer], p.flow.write, path, settings)
			return err
		},
		readerEnd: func(ctx context.Context) (err error) {
			read, err = p.flow.runEnd(ctx, c.commands[p.reader], p.flow.read, path, settings)
			return err
		},
	}
	ends, ctx := errgroup.WithContext(ctx)
	for end, run := range runs {
		ends.Go(func() error {
			if p.delayed {
				return delayed.at(end, func() error { return run(ctx) })
			}
			return run(ctx)
		})
	}
	err := ends.Wait()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errTooSlow
	}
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
	text := "| Row | ADIOS2 to ADIOS2 | s | Against | s | Ratio | Steps | µs a step |\n| --- | --- | ---: | --- | ---: | ---: | ---: | ---: |\n"
	for _, r := range rows {
		other, ours := t.best(r.other)
		compared := fmt.Sprintf("| | %s | %.4f |", other.ends(), ours)
		if len(r.adios2) > 0 {
			adios2, theirs := t.best(r.adios2)
			compared = fmt.Sprintf("%s | %.4f | %s | %.4f | %.1fx", adios2.setUp(), theirs, other.ends(), ours, theirs/ours)
		}
		text += fmt.Sprintf("| %s | %s | %d | %.1f |\n", r.name, compared, other.flow.steps, 1e6*ours/float64(other.flow.steps))
	}
	return text + fmt.Sprintf("\nSeconds are the median of %d runs with QueueLimit=2, from the end of Open to the end of Close, on the slower end.\n", runs) +
		"Over WAN, an ADIOS2 reader has the better SpeculativePreloadMode. For small steps only Off is run, and for blocks only On: the other takes minutes.\n"
}

// roundTrips says how many round trips a small step costs in the delayed rows.
func (t streamTimes) roundTrips(rows []streamRow, roundTrip float64) (text string) {
	for _, r := range rows {
		other, ours := t.best(r.other)
		if other.delayed && other.flow != bulkFlow {
			_, theirs := t.best(r.adios2)
			onePerStep := roundTrip * float64(other.flow.steps)
			text += fmt.Sprintf("A step of %s costs **%.2f** round trips, and %.2f with ADIOS2.\n", r.name, ours/onePerStep, theirs/onePerStep)
		}
	}
	return text
}
