package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/selection"
)

// The sizes of the peer's workloads.
const (
	edge, bulkSteps, ghostCells  = 256, 8, 2
	tinyLen, tinySteps           = 6000, 20000
	manyVars, manyLen, manySteps = 1000, 128, 200

	bulkLen = edge * edge * edge
)

var (
	wholeBox = selection.All(edge, edge, edge)
	smallBox = selection.Box{Start: []int{96, 96, 96}, Count: []int{64, 64, 64}}
	planeBox = selection.Box{Start: []int{0, 0, 128}, Count: []int{edge, edge, 1}}
)

type workload struct {
	name string
	// For a workload that reads, partner makes its input. For one that writes,
	// partner checks its output.
	partner string
	// arrays is the bytes of the caller's own arrays.
	arrays int
	paso   func(*run) error
	bare   func(*meter) error
}

var workloads = []workload{
	{"write-bulk", "read-box", 8 * bulkLen, writeBulk(0), bareWriteBulk},
	{"write-ghost", "read-box", 8 * slabLen(edge, ghostCells), writeBulk(ghostCells), bareWriteBulk},
	{"read-bulk", "write-bulk", 8 * bulkLen, readBox(wholeBox), bareReadBulk},
	{"read-box", "write-bulk", 8 * smallBox.Size(), readBox(smallBox), bareReadBox(smallBox)},
	{"read-plane", "write-bulk", 8 * planeBox.Size(), readBox(planeBox), bareReadBox(planeBox)},
	{"write-tiny", "read-tiny", 4 * tinyLen, writeTiny, bareWriteTiny},
	{"read-tiny", "write-tiny", 4 * tinyLen, readTiny, bareReadTiny},
	{"read-series", "write-tiny", 4 * tinySteps, readSeries(tinySteps), bareReadSeries(tinySteps)},
	{"read-last", "write-tiny", 4, readSeries(1), bareReadSeries(1)},
	{"write-many", "read-many", 8 * manyLen, writeMany, bareWriteMany},
	{"read-many", "write-many", 8 * manyVars * manyLen, readMany, bareReadMany},
}

func (w workload) writes() bool { return strings.HasPrefix(w.name, "write-") }

// inMean leaves out read-last, whose ratio grows with the number of steps
// skipped and would swamp the others.
func (w workload) inMean() bool { return w.name != "read-last" }

func workloadNames() []string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

func findWorkload(name string) (workload, error) {
	i := slices.Index(workloadNames(), name)
	if i < 0 {
		return workload{}, fmt.Errorf("no workload %q: choose from %s", name, strings.Join(workloadNames(), ", "))
	}
	return workloads[i], nil
}

func field(n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = math.Sin(1e-4 * float64(i))
	}
	return v
}

func ramp(n int) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = float32(i)
	}
	return v
}

// touched returns an array whose pages exist before the clock starts, as those
// of the peer's std::vector do.
func touched[T float32 | float64](n int) []T { return slices.Repeat([]T{1}, n) }
