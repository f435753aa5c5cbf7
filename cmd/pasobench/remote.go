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
	"time"

	"github.com/spf13/cobra"

	_ "github.com/paso/paso/engine/remote" // so that a workload's PATH may be a URL
)

// A remoteBench times reads from a web server that answers each request late.
type remoteBench struct {
	bpls, python, dir string
	runs, count       int
	delay             time.Duration
	progress          io.Writer

	// These are set when the server has started.
	self, folder string
	server       *distantServer
}

func remoteCommand() *cobra.Command {
	var b remoteBench
	cmd := &cobra.Command{
		Use:       "remote [bulk|steps|zarr ...]",
		Short:     "Time reads from a web server with a delay, beside a parallel download and zarr-python",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"bulk", "steps", "zarr"},
		RunE: func(cmd *cobra.Command, sections []string) error {
			if len(sections) == 0 {
				sections = cmd.ValidArgs
			}
			if b.runs < 1 || b.count < 1 {
				return errors.New("--runs and --count must be at least 1")
			}
			b.progress = cmd.ErrOrStderr()
			return printFromScratch(cmd, b.dir, func(ctx context.Context, dir string) (string, error) {
				return b.tables(ctx, dir, sections)
			})
		},
	}
	scratchFlag(cmd, &b.dir)
	cmd.Flags().StringVar(&b.bpls, "bpls", "bpls", "the `command` of paso's bpls")
	cmd.Flags().StringVar(&b.python, "python", "python3", "the `command` of a Python that has paso, zarr, fsspec and aiohttp")
	cmd.Flags().IntVar(&b.runs, "runs", fewestRuns, "timed runs of each side; fewer than 5 are only for a quick look")
	cmd.Flags().IntVar(&b.count, "count", storeSteps, "the steps of the field that zarr-python reads too")
	cmd.Flags().DurationVar(&b.delay, "delay", 20*time.Millisecond, "what the server adds to each request")
	return cmd
}

func (b *remoteBench) tables(ctx context.Context, folder string, sections []string) (text string, err error) {
	b.folder = folder
	if b.self, err = os.Executable(); err != nil {
		return "", err
	}
	if b.server, err = serveFolder(folder, b.delay); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, b.server.Close()) }()

	text, err = sectionTables(sections, map[string]func() (string, error){
		"bulk":  func() (string, error) { return b.bulkTable(ctx) },
		"steps": func() (string, error) { return b.stepsTable(ctx) },
		"zarr":  func() (string, error) { return b.zarrTable(ctx) },
	})
	return text + fmt.Sprintf("Times are the median of %d runs, with %v added to each request.\n", b.runs, b.delay), err
}

// A remoteSide is one row of a table.
type remoteSide struct {
	name string
	// run reads once, and returns the seconds that it took.
	run func(context.Context) (float64, error)

	seconds []float64
	traffic traffic
}

// takeTurns times the sides in turn, and returns their table.
func (b *remoteBench) takeTurns(ctx context.Context, sides ...*remoteSide) (string, error) {
	for range b.runs {
		for _, side := range sides {
			_, _ = fmt.Fprintln(b.progress, side.name)
			b.server.takeTraffic()
			seconds, err := side.run(ctx)
			if err != nil {
				return "", err
			}
			side.seconds = append(side.seconds, seconds)
			side.traffic = b.server.takeTraffic()
		}
	}
	text := "| Read | Seconds | Requests | MiB fetched |\n" + tableRule(4)
	for _, side := range sides {
		text += fmt.Sprintf("| %s | %.3f | %d | %.2f |\n", side.name, median(side.seconds), side.traffic.requests, mebibytes(side.traffic.bytes))
	}
	return text, nil
}

// reading returns the side on which a program runs a workload on a dataset's URL.
// It must print the CHECK that it prints for the dataset's path.
func (b *remoteBench) reading(name string, program []string, workload, dataset string) *remoteSide {
	var local *sample
	return &remoteSide{name: name, run: func(ctx context.Context) (float64, error) {
		if local == nil {
			first, err := runOnce(ctx, program, workload, filepath.Join(b.folder, dataset))
			if err != nil {
				return 0, err
			}
			local = &first
		}
		s, err := runOnce(ctx, program, workload, b.server.url+"/"+dataset)
		if err == nil && s.check != local.check {
			err = fmt.Errorf("%s: CHECK is %v from the server, but %v from the disk", name, s.check, local.check)
		}
		return s.seconds, err
	}}
}

// withOutputOf has a workload write a dataset, and returns the sides that read it with others.
func (b *remoteBench) withOutputOf(ctx context.Context, writer, dataset string, readers ...string) ([]*remoteSide, error) {
	program := []string{b.self, "run"}
	var sides []*remoteSide
	for _, reader := range readers {
		sides = append(sides, b.reading(reader, program, reader, dataset))
	}
	_, err := runOnce(ctx, program, writer, filepath.Join(b.folder, dataset))
	return sides, err
}

func (b *remoteBench) bulkTable(ctx context.Context) (string, error) {
	const dataset = "bulk.bp"
	readers, err := b.withOutputOf(ctx, "write-bulk", dataset, "read-bulk", "read-box")
	if err != nil {
		return "", err
	}
	var downloaders []*remoteSide
	for _, d := range downloads {
		downloaders = append(downloaders, &remoteSide{
			name: fmt.Sprintf("A download on %d connections", d.connections),
			run: func(ctx context.Context) (float64, error) {
				return d.seconds(ctx, b.server.url+"/"+dataset+"/data.0", 8*bulkLen*bulkSteps)
			},
		})
	}
	text, err := b.takeTurns(ctx, slices.Concat(downloaders, readers)...)
	if err != nil {
		return "", err
	}
	var times []float64
	for _, side := range downloaders {
		times = append(times, median(side.seconds))
	}
	share := slices.Min(times) / median(readers[0].seconds)
	return text + fmt.Sprintf("\nread-bulk has **%.0f%%** of the speed of the fastest download.\n", 100*share), nil
}

func (b *remoteBench) stepsTable(ctx context.Context) (string, error) {
	const dataset = "tiny.bp"
	sides, err := b.withOutputOf(ctx, "write-tiny", dataset, "read-tiny", "read-series", "read-last")
	if err != nil {
		return "", err
	}
	listing := &remoteSide{name: "`bpls -l`", run: func(ctx context.Context) (float64, error) {
		command := exec.CommandContext(ctx, b.bpls, "-l", b.server.url+"/"+dataset)
		began := time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", command, err, output)
		}
		return time.Since(began).Seconds(), nil
	}}
	return b.takeTurns(ctx, append(sides, listing)...)
}

// zarrTable has each library read the same box of the same field, in its own format.
func (b *remoteBench) zarrTable(ctx context.Context) (string, error) {
	if err := os.CopyFS(b.folder, peerSource); err != nil {
		return "", err
	}
	script := filepath.Join(b.folder, "peer", "python_stores.py")
	var sides []*remoteSide
	for _, codec := range []string{"plain", "zstd"} {
		paso := []string{b.python, script, "paso", codec, strconv.Itoa(b.count)}
		zarr := []string{b.python, script, "zarr", codec, strconv.Itoa(b.count)}
		eagerZarr := append([]string{"env", "ZARR_ASYNC__CONCURRENCY=64"}, zarr...)
		ours, err := b.writeField(ctx, paso, codec+".bp")
		if err != nil {
			return "", err
		}
		theirs, err := b.writeField(ctx, zarr, codec+".zarr")
		if err != nil {
			return "", err
		}
		if ours != theirs {
			return "", fmt.Errorf("box, %s: CHECK is %v for paso, but %v for zarr-python", codec, ours, theirs)
		}
		sides = append(sides,
			b.reading("box, "+codec+": `paso`", paso, "box", codec+".bp"),
			b.reading("box, "+codec+": zarr-python", zarr, "box", codec+".zarr"),
			b.reading("box, "+codec+": zarr-python, 64 requests at once", eagerZarr, "box", codec+".zarr"))
	}
	return b.takeTurns(ctx, sides...)
}

// writeField returns the CHECK of the box of what it has written.
func (b *remoteBench) writeField(ctx context.Context, program []string, dataset string) (float64, error) {
	path := filepath.Join(b.folder, dataset)
	if _, err := runOnce(ctx, program, "write-field", path); err != nil {
		return 0, err
	}
	box, err := runOnce(ctx, program, "box", path)
	return box.check, err
}
