package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

//go:generate nvcc -ptx -arch=compute_60 -o peer/read.ptx peer/read.cu
//go:generate sed -i "s/^.version .*/.version 6.0/" peer/read.ptx

var (
	//go:embed peer/gpu_peer.py
	gpuPeer string
	//go:embed peer/read.cu
	readSource string
	//go:embed peer/read.ptx
	readPTX string
)

// A kernelCase is one row of a table. The Python program gets the exported fields.
type kernelCase struct {
	Kind   string // permute, max or sum
	Shape  []int
	Order  []int
	Margin int // cells that a reduction leaves out at each end of each axis

	paso  float64            // GB/s
	limit float64            // GB/s
	peers map[string]float64 // seconds, by library
}

func permuteCases() (cases []kernelCase) {
	for _, shape := range [][]int{{512, 512, 512}, {511, 513, 509}} {
		for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			cases = append(cases, kernelCase{Kind: "permute", Shape: shape, Order: order})
		}
	}
	return cases
}

func reduceCases() (cases []kernelCase) {
	for _, n := range []int{512, 1024} {
		shape := []int{n, n, n}
		cases = append(cases, kernelCase{Kind: "max", Shape: shape}, kernelCase{Kind: "sum", Shape: shape}, kernelCase{Kind: "sum", Shape: shape, Margin: 1})
	}
	return cases
}

func (k kernelCase) box() selection.Box {
	box := selection.All(k.Shape...)
	for axis := range k.Shape {
		box.Start[axis] = k.Margin
		box.Count[axis] = k.Shape[axis] - 2*k.Margin
	}
	return box
}

// traffic returns how many cells the case reads and writes.
func (k kernelCase) traffic() int {
	if k.Kind == "permute" {
		return 2 * k.box().Size()
	}
	return k.box().Size()
}

func (c card) kernelTables(ctx context.Context, cases []kernelCase) (string, error) {
	for rest := cases; len(rest) > 0; {
		n := 1
		for n < len(rest) && slices.Equal(rest[n].Shape, rest[0].Shape) && len(rest[n].Order) == len(rest[0].Order) {
			n++
		}
		if err := c.timeOnOneArray(ctx, rest[:n]); err != nil {
			return "", fmt.Errorf("%s of %v: %w", rest[0].Kind, rest[0].Shape, err)
		}
		rest = rest[n:]
	}
	notes, err := timePeers(ctx, c.python, cases)
	return formatKernels(cases, notes), err
}

// timeOnOneArray fills in cases of one shape, which are all permutes or all reductions.
func (c card) timeOnOneArray(ctx context.Context, cases []kernelCase) (err error) {
	shape := cases[0].Shape
	host, src, err := c.sample(shape[0] * shape[1] * shape[2])
	if err != nil {
		return err
	}
	dst, err := memspace.New[float32](c.device, len(host))
	defer func() { err = errors.Join(err, src.Free(), dst.Free()) }()
	if err != nil {
		return err
	}
	seconds, err := c.time(ctx, func() error { return memspace.Copy(c.stream, dst, src) })
	if err != nil {
		return err
	}
	copyRate := gigabytesPerSecond(2*len(host), seconds)
	if cases[0].Kind == "permute" {
		return c.timePermutes(ctx, cases, host, dst, src, copyRate)
	}
	if seconds, err = c.timeRead(ctx, dst, src); err != nil {
		return err
	}
	return c.timeReductions(ctx, cases, host, src, max(copyRate, gigabytesPerSecond(len(host), seconds)))
}

func (c card) timePermutes(ctx context.Context, cases []kernelCase, host []float32, dst, src floats, limit float64) error {
	want, got := make([]float32, len(host)), make([]float32, len(host))
	for i, k := range cases {
		seconds, err := c.time(ctx, func() error { return memspace.Permute(c.stream, dst, src, k.Shape, k.Order...) })
		if err == nil {
			err = errors.Join(memspace.Permute(nil, memspace.Wrap(want), memspace.Wrap(host), k.Shape, k.Order...), checkCells(dst, want, got))
		}
		if err != nil {
			return fmt.Errorf("order %v: %w", k.Order, err)
		}
		cases[i].paso = gigabytesPerSecond(k.traffic(), seconds)
		cases[i].limit = limit
	}
	return nil
}

// timeRead times peer/read.cu on src, whose length is a multiple of a block's cells.
func (c card) timeRead(ctx context.Context, sink, src floats) (float64, error) {
	const threads, cellsPerThread = 256, 16
	module, err := c.device.Load(gpu.Code{PTX: readPTX, Source: readSource})
	if err != nil {
		return 0, err
	}
	shape := gpu.Shape{Blocks: [3]int{src.Len() / (threads * cellsPerThread)}, Threads: [3]int{threads}}
	seconds, err := c.time(ctx, func() error { return module.Launch(c.stream, "read_all", shape, gpu.Pointer(src), gpu.Pointer(sink)) })
	return seconds, errors.Join(err, module.Close())
}

func (k kernelCase) reduce(s *memspace.Stream, src floats, box selection.Box) (float64, error) {
	if k.Kind == "sum" {
		return memspace.Sum[float64](s, src, k.Shape, box)
	}
	most, err := memspace.Max(s, src, k.Shape, box)
	return float64(most), err
}

func (c card) timeReductions(ctx context.Context, cases []kernelCase, host []float32, src floats, limit float64) error {
	for i, k := range cases {
		box := k.box()
		want, err := k.reduce(nil, memspace.Wrap(host), box)
		if err != nil {
			return err
		}
		seconds, err := c.time(ctx, func() error {
			got, err := k.reduce(c.stream, src, box)
			if err == nil && got != want {
				return fmt.Errorf("the device's %s is %v, and the host's %v", k.Kind, got, want)
			}
			return err
		})
		if err != nil {
			return err
		}
		cases[i].paso = gigabytesPerSecond(k.traffic(), seconds)
		cases[i].limit = limit
	}
	return nil
}

// timePeers fills in the times of PyTorch and CuPy, and returns their versions, or why they are left out.
func timePeers(ctx context.Context, python string, cases []kernelCase) (notes string, err error) {
	if _, err := exec.LookPath(python); err != nil {
		return fmt.Sprintf("PyTorch and CuPy are left out: there is no program %q.", python), nil
	}
	argument, err := json.Marshal(cases)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, python, "-c", gpuPeer, string(argument))
	command.Stderr = &stderr
	var result struct {
		Seconds []map[string]float64
		Notes   []string
	}
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	if err != nil || len(result.Seconds) != len(cases) {
		return "", errors.Join(err, fmt.Errorf("%s gave no times (--python= leaves it out):\n%s", python, &stderr))
	}
	for i := range cases {
		cases[i].peers = result.Seconds[i]
	}
	return strings.Join(result.Notes, " "), nil
}

// line returns a row: the limit, and then paso and each library with their share of it.
func (k kernelCase) line(what string, libraries ...string) string {
	text := fmt.Sprintf("| %dx%dx%d, %s | %.0f | %.0f (%.1f%%) |", k.Shape[0], k.Shape[1], k.Shape[2], what, k.limit, k.paso, 100*k.paso/k.limit)
	for _, library := range libraries {
		if seconds, ok := k.peers[library]; ok {
			rate := gigabytesPerSecond(k.traffic(), seconds)
			text += fmt.Sprintf(" %.0f (%.1f%%) |", rate, 100*rate/k.limit)
		} else {
			text += " - |"
		}
	}
	return text + "\n"
}

func formatKernels(cases []kernelCase, notes string) (text string) {
	var permutes, reductions string
	for _, k := range cases {
		switch {
		case k.Kind == "permute":
			permutes += k.line(fmt.Sprintf("order %d%d%d", k.Order[0], k.Order[1], k.Order[2]), "torch.compile", "PyTorch", "CuPy")
		case k.Kind == "max":
			reductions += k.line("min/max", "PyTorch", "CuPy")
		case k.Margin > 0:
			reductions += k.line("sum of the interior", "PyTorch", "CuPy")
		default:
			reductions += k.line("sum", "PyTorch", "CuPy")
		}
	}
	if permutes != "" {
		text += "\n## Permutes\n\n| GB/s, read plus written | Device copy | paso | torch.compile | Eager PyTorch | CuPy |\n" + tableRule(6) + permutes
	}
	if reductions != "" {
		text += "\n## Reductions\n\n| GB/s | Read limit | paso | Eager PyTorch | CuPy |\n" + tableRule(5) + reductions +
			"\nThe read limit is the faster of a kernel that only loads the array, and a device copy's reads plus writes. " +
			"Those are queued back to back, while each reduction waits for its result on the host. The interior leaves out one layer of cells. " +
			"paso finds both bounds and sums in float64; the others find the maximum and sum in float32.\n"
	}
	return text + fmt.Sprintf("\nKernel times are the median of %d batches of %d calls and a flush, after one batch to warm up. "+
		"A library's call of over 20 ms is timed once. %s\n", gpuBatches, gpuCalls, notes)
}
