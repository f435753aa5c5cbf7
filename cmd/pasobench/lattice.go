package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/lattice"
)

//go:embed peer/plaquette.py
var plaquetteScript string

type latticeOptions struct {
	dir, python       string
	space, time, runs int
}

// A latticeCase is a file format, and a form of links in it.
type latticeCase struct {
	extension  string
	bits, rows int
}

var latticeCases = []latticeCase{{"nersc", 64, 3}, {"nersc", 32, 2}, {"ildg", 64, 3}, {"ildg", 32, 3}, {"milc", 32, 3}, {"openqcd", 64, 3}}

func latticeCommand() *cobra.Command {
	var o latticeOptions
	cmd := &cobra.Command{
		Use:   "lattice",
		Short: "Time a gauge field's files beside plain reads and writes, and their check beside NumPy",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(o.space, o.time) < 2 || o.space > 64 || o.time > 128 || o.space%2+o.time%2 != 0 || o.runs < 1 {
				return errors.New("--space must be even and from 2 to 64, --time even and from 2 to 128, and --runs at least 1")
			}
			return printFromScratch(cmd, o.dir, o.table)
		},
	}
	scratchFlag(cmd, &o.dir)
	cmd.Flags().IntVar(&o.space, "space", 32, "sites along x, y and z")
	cmd.Flags().IntVar(&o.time, "time", 64, "sites along t")
	cmd.Flags().IntVar(&o.runs, "runs", 3, "runs, of which the median counts")
	cmd.Flags().StringVar(&o.python, "python", "python3", "the `program` that has NumPy; empty leaves it out")
	return cmd
}

func (o latticeOptions) table(ctx context.Context, dir string) (string, error) {
	links := rotations(o.space * o.space * o.space * o.time)
	// Both have their pages before the clock starts.
	into := slices.Clone(links)
	bytes := slices.Repeat([]byte{1}, 576*len(links))
	text := "| File | MB | Plain write, s | Put, s | Rate | Plain read, s | Get, s | Rate | Get with plaquette, s |\n" + tableRule(9)
	var check string
	for i, c := range latticeCases {
		path := filepath.Join(dir, "field."+c.extension)
		plain := filepath.Join(dir, "plain")
		size := len(links) * 3 * c.rows * c.bits
		const put, get, getChecked, plainRead, plainWrite = 1, 2, 3, 4, 5 // after the job that clears up
		s, err := o.medians(
			func() error { return errors.Join(os.RemoveAll(path), os.RemoveAll(plain)) },
			func() error { return o.put(ctx, path, c, links) },
			func() error { return getGauge(ctx, path, engine.CheckSums, into) },
			func() error { return getGauge(ctx, path, engine.CheckAll, into) },
			func() error { return readPlain(path, bytes[:size]) },
			func() error { return writePlain(plain, bytes[:size]) })
		last := len(links) - 1
		if err == nil && math.Abs(real(into[last][3][2][2]-links[last][3][2][2])) > 1e-6 {
			err = errors.New("the field came back changed")
		}
		if err == nil && i == 0 && o.python != "" {
			check, err = o.besideNumPy(ctx, path)
		}
		if err = errors.Join(err, os.RemoveAll(path)); err != nil {
			return "", err
		}
		text += fmt.Sprintf("| %s, %d bits, %d rows | %d | %.2f | %.2f | %.0f%% | %.3f | %.3f | %.0f%% | %.2f |\n",
			c.extension, c.bits, c.rows, size/1e6, s[plainWrite], s[put], 100*s[plainWrite]/s[put], s[plainRead], s[get], 100*s[plainRead]/s[get], s[getChecked])
	}
	return text + check, nil
}

// medians has the jobs take turns, and returns the seconds of each.
func (o latticeOptions) medians(jobs ...func() error) ([]float64, error) {
	times := make([][]float64, len(jobs))
	middle := make([]float64, len(jobs))
	for i := range o.runs * len(jobs) {
		job := i % len(jobs)
		began := time.Now()
		if err := jobs[job](); err != nil {
			return nil, err
		}
		times[job] = append(times[job], time.Since(began).Seconds())
		middle[job] = median(times[job])
	}
	return middle, nil
}

// rotations returns links that are in SU(3), and all different.
func rotations(sites int) []lattice.Gauge {
	links := make([]lattice.Gauge, sites)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 4 * sites {
		sin, cos := math.Sincos(random.Float64())
		links[i/4][i%4] = lattice.Link{{complex(cos, 0), complex(0, sin)}, {complex(0, sin), complex(cos, 0)}, {2: 1}}
	}
	return links
}

func (o latticeOptions) put(ctx context.Context, path string, c latticeCase, links []lattice.Gauge) error {
	io := engine.DeclareIO("write", engine.LatticePrecision(c.bits), engine.LatticeRows(c.rows))
	u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(o.time, o.space, o.space, o.space))
	if err != nil {
		return err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	return errors.Join(w.BeginStep(ctx), u.PutDeferred(w, links), w.EndStep(ctx), w.Close(ctx))
}

func getGauge(ctx context.Context, path string, check engine.Check, into []lattice.Gauge) error {
	r, err := engine.DeclareIO("read", engine.LatticeCheck(check)).Open(ctx, path, engine.ReadRandomAccess)
	if err != nil {
		return err
	}
	u, err := engine.InquireVariable[lattice.Gauge](r, "gauge")
	if err == nil {
		err = u.Get(ctx, r, into)
	}
	return errors.Join(err, r.Close(ctx))
}

func readPlain(path string, into []byte) error {
	return withSteps(os.Open, path, 1, func(file *os.File, _ int) error { return readRecord(file, into, 0) })
}

// writePlain syncs, because a lattice file's writer does.
func writePlain(path string, data []byte) error {
	return withSteps(os.Create, path, 1, func(file *os.File, _ int) error { return errors.Join(writeRecord(file, data), file.Sync()) })
}

func (o latticeOptions) besideNumPy(ctx context.Context, path string) (string, error) {
	var report engine.Report
	ours, err := o.medians(func() (err error) {
		report, err = engine.DeclareIO("verify").Verify(ctx, path)
		return err
	})
	if err != nil {
		return "", err
	}
	peer := exec.CommandContext(ctx, o.python, "-c", plaquetteScript, path, strconv.Itoa(o.space), strconv.Itoa(o.time))
	peer.Stderr = os.Stderr
	out, err := peer.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", o.python, err)
	}
	var seconds, plaquette float64
	if _, err := fmt.Sscan(string(out), &seconds, &plaquette); err != nil || len(report.Gauge) != 1 || math.Abs(plaquette-report.Gauge[0].Plaquette) > 1e-10 {
		return "", fmt.Errorf("paso found %v, and NumPy printed %q", report, out)
	}
	return fmt.Sprintf("\nVerifying the first file, with its plaquette, takes paso %.2f s and NumPy %.2f s: %.1fx.\n", ours[0], seconds, seconds/ours[0]), nil
}
