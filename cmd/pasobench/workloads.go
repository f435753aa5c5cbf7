package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/engine"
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

// A group is the workloads that share a table.
type group string

const (
	fileGroup  group = "files"
	blockGroup group = "blocks"
	otherGroup group = "others"
	// partnerGroup is compared only by name: it makes or checks the data of the rest, or is an end of a stream.
	partnerGroup group = "partners"
)

var groups = []group{fileGroup, blockGroup, otherGroup, partnerGroup}

type workload struct {
	name  string
	group group
	// For a workload that reads, partner makes its input. For one that writes,
	// partner checks its output.
	partner string
	// arrays is the bytes of the caller's own arrays, for the file workloads.
	arrays int
	// count is the default of the setting Count, or 0 if the workload takes none.
	count int
	paso  func(*run) error
	// bare is nil but for the file workloads.
	bare func(*meter) error
	// pasoOnly says that the peer has no such workload.
	pasoOnly bool
	// inPython says that the three sides are Python modules.
	inPython bool
}

// Those with one input stand together, so that a comparison makes it once.
var workloads = []workload{
	{name: "write-bulk", group: fileGroup, partner: "read-box", arrays: 8 * bulkLen, paso: writeBulk(0), bare: bareWriteBulk},
	{name: "write-ghost", group: fileGroup, partner: "read-box", arrays: 8 * slabLen(edge, ghostCells), paso: writeBulk(ghostCells), bare: bareWriteBulk},
	{name: "read-bulk", group: fileGroup, partner: "write-bulk", arrays: 8 * bulkLen, paso: readBox(wholeBox), bare: bareReadBulk},
	{name: "read-box", group: fileGroup, partner: "write-bulk", arrays: 8 * smallBox.Size(), paso: readBox(smallBox), bare: bareReadBox(smallBox)},
	{name: "read-plane", group: fileGroup, partner: "write-bulk", arrays: 8 * planeBox.Size(), paso: readBox(planeBox), bare: bareReadBox(planeBox)},
	{name: "write-tiny", group: fileGroup, partner: "read-tiny", arrays: 4 * tinyLen, count: tinySteps, paso: writeTiny, bare: bareWriteTiny},
	{name: "read-tiny", group: fileGroup, partner: "write-tiny", arrays: 4 * tinyLen, paso: readTiny, bare: bareReadTiny},
	{name: "read-series", group: fileGroup, partner: "write-tiny", arrays: 4 * tinySteps, paso: readSeries(tinySteps), bare: bareReadSeries(tinySteps)},
	{name: "read-last", group: fileGroup, partner: "write-tiny", arrays: 4, paso: readSeries(1), bare: bareReadSeries(1)},
	{name: "write-many", group: fileGroup, partner: "read-many", arrays: 8 * manyLen, paso: writeMany, bare: bareWriteMany},
	{name: "read-many", group: fileGroup, partner: "write-many", arrays: 8 * manyVars * manyLen, paso: readMany, bare: bareReadMany},

	{name: "write-blocks", group: blockGroup, partner: "read-blocks-steps", count: blocksPerEdge, paso: writeBlocks(0)},
	{name: "read-blocks", group: blockGroup, partner: "write-blocks", count: blocksPerEdge, paso: readBlocks(1)},
	{name: "read-blocks-series", group: blockGroup, partner: "write-blocks", paso: readBlocksSeries},
	// A shifted block leaves a gap. There ADIOS2 keeps the array's ones, and paso must be told to give them.
	{name: "read-overlap", group: blockGroup, partner: "write-overlap", count: blocksPerEdge, paso: readBlocks(1, engine.Fill(1.0))},
	{name: "read-ranks-boxes", group: blockGroup, partner: "write-ranks", paso: readRanksBoxes},
	{name: "read-ranks-whole", group: blockGroup, partner: "write-ranks", count: ranksPerEdge, paso: readRanksWhole},

	{name: "read-goroutines", group: otherGroup, partner: "write-blocks", paso: func(r *run) error { return r.readGoroutines(64) }, pasoOnly: true},
	{name: "read-goroutines-1", group: otherGroup, partner: "write-blocks", paso: func(r *run) error { return r.readGoroutines(1) }, pasoOnly: true},
	{name: "write-attributes", group: otherGroup, partner: "read-attributes", count: 500, paso: writeAttributes},

	{name: "read-blocks-steps", group: partnerGroup, partner: "write-blocks", count: blocksPerEdge, paso: readBlocks(math.MaxInt)},
	{name: "write-overlap", group: partnerGroup, partner: "read-overlap", count: blocksPerEdge, paso: writeBlocks(1)},
	{name: "write-ranks", group: partnerGroup, partner: "read-ranks-whole", count: ranksPerEdge, paso: writeRanks, pasoOnly: true},
	{name: "read-attributes", group: partnerGroup, partner: "write-attributes", paso: readAttributes},
	{name: "write-new-attributes", group: partnerGroup, partner: "read-new-attributes", count: 3000, paso: writeNewAttributes},
	{name: "read-new-attributes", group: partnerGroup, partner: "write-new-attributes", paso: readNewAttributes},
}

// sides returns those that have the workload.
func (w workload) sides() []int {
	switch {
	case w.pasoOnly:
		return []int{pasoSide}
	case w.bare == nil && !w.inPython:
		return []int{adios2Side, pasoSide}
	}
	return []int{adios2Side, pasoSide, bareSide}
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
