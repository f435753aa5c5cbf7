package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

// warmUpSteps are not timed: they make the definitions and the buffers.
const warmUpSteps = 20

// A latencyRoute is one way for steps to reach another process.
type latencyRoute struct {
	name, engine string
	shared       bool
}

var latencyRoutes = []latencyRoute{{"shared-memory", "SST", true}, {"tcp", "SST", false}, {"file", "BP5", false}}

func (l latencyRoute) declare() (*engine.IO, error) {
	declared := engine.DeclareIO("pasobench", engine.NetworkInterface("127.0.0.1"), engine.SharedMemory(l.shared), engine.OpenTimeout(streamPatience))
	return declared, declared.SetEngine(l.engine)
}

type latencyOptions struct {
	dir, writeTo string
	steps        int
	gap          time.Duration
}

func latencyCommand() *cobra.Command {
	var o latencyOptions
	cmd := &cobra.Command{
		Use:   "latency [shared-memory | tcp | file ...]",
		Short: "Time a step from its writer's EndStep to BeginStep in another process",
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, err := chooseLatencies(names)
			switch {
			case err != nil:
				return err
			case o.steps < 1:
				return errors.New("--steps must be at least 1")
			case o.writeTo != "":
				return o.write(cmd.Context(), chosen[0], cmd.InOrStdin())
			}
			return printFromScratch(cmd, o.dir, func(ctx context.Context, dir string) (string, error) { return o.table(ctx, dir, chosen) })
		},
	}
	scratchFlag(cmd, &o.dir)
	cmd.Flags().IntVar(&o.steps, "steps", 2000, "timed steps")
	cmd.Flags().DurationVar(&o.gap, "gap", time.Millisecond, "sleep between steps")
	cmd.Flags().StringVar(&o.writeTo, "write-to", "", "be the writer, of this `name`; it starts when its input ends")
	return cmd
}

func chooseLatencies(names []string) (chosen []latencyRoute, err error) {
	if len(names) == 0 {
		return latencyRoutes, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(latencyRoutes, func(l latencyRoute) bool { return l.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no route %q: choose from shared-memory, tcp, file", name)
		}
		chosen = append(chosen, latencyRoutes[i])
	}
	return chosen, nil
}

func (o latencyOptions) table(ctx context.Context, dir string, chosen []latencyRoute) (string, error) {
	text := "| Route | Median, µs | 99th percentile, µs | Steps |\n" + tableRule(4)
	for i, l := range chosen {
		delays, err := o.measure(ctx, l, filepath.Join(dir, fmt.Sprint(i)))
		if err != nil {
			return "", fmt.Errorf("%s: %w", l.name, err)
		}
		text += fmt.Sprintf("| %s | %.1f | %.1f | %d |\n", l.name, median(delays), percentile(delays, 99), len(delays))
	}
	return text + fmt.Sprintf("\nFrom the call of EndStep to the return of BeginStep in another process, for steps of %d bytes that are %v apart.\n", 4*tinyLen, o.gap), nil
}

// percentile returns the least value that so many in a hundred do not exceed.
func percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

// measure starts a writer, is its reader, and returns each step's microseconds.
func (o latencyOptions) measure(ctx context.Context, l latencyRoute, path string) ([]float64, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	writer := exec.CommandContext(ctx, self, "latency", l.name, "--write-to", path, "--steps", fmt.Sprint(o.steps), "--gap", o.gap.String())
	var stderr bytes.Buffer
	writer.Stderr = &stderr
	gate, err := writer.StdinPipe()
	if err == nil {
		err = writer.Start()
	}
	if err != nil {
		return nil, err
	}
	delays, err := l.read(ctx, path, gate)
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, writer.Wait()); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, &stderr)
	}
	return delays[warmUpSteps:], nil
}

// read closes gate when it is ready for the first step.
func (l latencyRoute) read(ctx context.Context, path string, gate io.Closer) (delays []float64, err error) {
	declared, err := l.declare()
	if err != nil {
		return nil, err
	}
	r, err := declared.Open(ctx, path, engine.Read)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	if err := gate.Close(); err != nil {
		return nil, err
	}
	sent := make([]int64, 1)
	out := touched[float32](tinyLen)
	for _, err := range r.Steps(ctx) {
		arrived := time.Now().UnixNano()
		if err == nil {
			err = errors.Join(inquireAndGet(r, "sent", sent), inquireAndGet(r, "floats", out), r.PerformGets(ctx))
		}
		if err != nil {
			return nil, err
		}
		delays = append(delays, float64(arrived-sent[0])/1000)
	}
	return delays, nil
}

// write stamps each step with the wall clock, which is the one that two processes share.
func (o latencyOptions) write(ctx context.Context, l latencyRoute, gate io.Reader) error {
	declared, err := l.declare()
	if err != nil {
		return err
	}
	floats, err := engine.DefineVariable[float32](declared, "floats", engine.Shape(tinyLen))
	if err != nil {
		return err
	}
	sent, err := engine.DefineVariable[int64](declared, "sent")
	if err != nil {
		return err
	}
	w, err := declared.Open(ctx, o.writeTo, engine.Write)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, gate)
	data := ramp(tinyLen)
	for step := 0; step < warmUpSteps+o.steps && err == nil; step++ {
		time.Sleep(o.gap)
		err = errors.Join(w.BeginStep(ctx), floats.PutDeferred(w, data), sent.PutValue(w, time.Now().UnixNano()), w.EndStep(ctx))
	}
	return errors.Join(err, w.Close(ctx))
}
