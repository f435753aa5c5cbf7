package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/memspace/hip"
)

// floats is the kind of buffer that every GPU measurement uses.
type floats = memspace.Buffer[float32]

var (
	gpuSections = []string{"permute", "reduce", "file", "stream"}
	gpuSpaces   = map[string]func(int) (gpu.Device, error){"cuda": cuda.Open, "hip": hip.Open}
)

type gpuOptions struct {
	space, dir, python, writeTo string
	spread                      int
}

// A card is the device under test, and one stream on it.
type card struct {
	gpuOptions
	device gpu.Device
	stream *memspace.Stream
}

func gpuCommand() *cobra.Command {
	var o gpuOptions
	cmd := &cobra.Command{
		Use:   "gpu [" + strings.Join(gpuSections, " | ") + " ...]",
		Short: "Time kernels, files and streams on a GPU, beside its limits, PyTorch and CuPy",
		Long: "Time kernels, files and streams on a GPU, beside its limits, PyTorch and CuPy.\n\n" +
			"It needs 10 GiB of the first device's memory. examples/stencil times the halo exchange.",
		ValidArgs: gpuSections,
		Args:      cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, sections []string) (err error) {
			if len(sections) == 0 {
				sections = gpuSections
			}
			c, err := o.open()
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, c.stream.Close()) }()
			if o.writeTo != "" {
				return c.writeStream(cmd.Context(), o.writeTo)
			}
			return printFromScratch(cmd, o.dir, func(ctx context.Context, dir string) (string, error) {
				return "\nexamples/stencil prints the share of its halo exchange that it hides.\n", c.report(ctx, cmd.OutOrStdout(), dir, sections)
			})
		},
	}
	scratchFlag(cmd, &o.dir)
	cmd.Flags().StringVar(&o.space, "space", "cuda", "memory space: cuda or hip")
	cmd.Flags().StringVar(&o.python, "python", "python3", "the `program` that has PyTorch and CuPy; empty leaves them out")
	cmd.Flags().IntVar(&o.spread, "spread", 16, "data files for SpreadFiles")
	cmd.Flags().StringVar(&o.writeTo, "write-to", "", "be the writer of the stream of this `name`")
	return cmd
}

func (o gpuOptions) open() (c card, err error) {
	open, ok := gpuSpaces[o.space]
	if !ok || o.spread < 2 {
		return c, errors.New("--space must be cuda or hip, and --spread at least 2")
	}
	c.gpuOptions = o
	if c.device, err = open(0); err == nil {
		c.stream, err = memspace.NewStream(c.device)
	}
	return c, err
}

// report prints each table as soon as it has it.
func (c card) report(ctx context.Context, out io.Writer, dir string, sections []string) error {
	var cases []kernelCase
	if slices.Contains(sections, "permute") {
		cases = permuteCases()
	}
	if slices.Contains(sections, "reduce") {
		cases = append(cases, reduceCases()...)
	}
	_, err := fmt.Fprintf(out, "# %s (%v)\n\nCells are float32, and a GB is 10^9 bytes. paso's results are checked against the host's.\n", c.device.Model(), c.device)
	show := func(text string, err error) error {
		if err == nil {
			_, err = io.WriteString(out, text)
		}
		return err
	}
	if err == nil && len(cases) > 0 {
		err = show(c.kernelTables(ctx, cases))
	}
	if err == nil && slices.Contains(sections, "file") {
		err = show(c.fileTable(ctx, dir))
	}
	if err == nil && slices.Contains(sections, "stream") {
		err = show(c.streamTable(ctx, dir))
	}
	return err
}

// These agree with peer/gpu_peer.py.
const gpuBatches, gpuCalls = 9, 10

// time returns the seconds of one call: the median of batches that end with a flush, after one to warm up.
func (c card) time(ctx context.Context, call func() error) (float64, error) {
	var seconds []float64
	for range 1 + gpuBatches {
		began := time.Now()
		for range gpuCalls {
			if err := call(); err != nil {
				return 0, err
			}
		}
		if err := c.stream.Flush(ctx); err != nil {
			return 0, err
		}
		seconds = append(seconds, time.Since(began).Seconds()/gpuCalls)
	}
	return median(seconds[1:]), nil
}

// sample returns the same cells on the host and the device. They are positive
// whole numbers, so a sum of them is exact in any order, and their period is a prime.
func (c card) sample(n int) (host []float32, onDevice floats, err error) {
	host = make([]float32, n)
	period := host[:min(n, 1_000_003)]
	for i := range period {
		period[i] = float32(1 + i)
	}
	for part := range slices.Chunk(host, len(period)) {
		copy(part, period)
	}
	if onDevice, err = memspace.New[float32](c.device, n); err == nil {
		err = memspace.Copy(nil, onDevice, memspace.Wrap(host))
	}
	return host, onDevice, err
}

var errWrongCells = errors.New("the cells differ from those on the host")

// checkCells returns nil if a buffer has the wanted cells. It overwrites scratch.
func checkCells(b floats, want, scratch []float32) error {
	if err := memspace.Copy(nil, memspace.Wrap(scratch), b); err != nil {
		return err
	}
	if !slices.Equal(scratch, want) {
		return errWrongCells
	}
	return nil
}

// gigabytesPerSecond returns the rate, in GB/s, of so many cells in so many seconds.
func gigabytesPerSecond(cells int, seconds float64) float64 {
	return 4 * float64(cells) / seconds / 1e9
}
