//go:build cgo && linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable"
)

// A test cannot import "C", so it goes by the names that cgo gives the types.
type (
	cSize      = _Ctype_size_t
	cSelection = _Ctype_paso_selection
	cInfo      = _Ctype_paso_variable_info
	cDataset   = _Ctype_paso_dataset
	cVariable  = _Ctype_paso_variable
	cFailure   = _Ctype_paso_failure
)

func must(failure *cFailure) {
	if failure != nil {
		panic(viewText((*_Ctype_char)(unsafe.Add(unsafe.Pointer(failure), unsafe.Sizeof(*failure)))))
	}
}

func openDataset(t *testing.T, path string, mode engine.Mode, s settings) cDataset {
	h, err := open(path, mode, &s)
	require.NoError(t, err)
	return cDataset(h)
}

func defineGrid(t *testing.T, writer cDataset) cVariable {
	info := variable.Info{Name: "u", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{2, 3}}
	h, err := datasets.find(handle(writer)).define(info)
	require.NoError(t, err)
	return cVariable(h)
}

func TestCallsOfAStepAllocateNothing(t *testing.T) {
	testenv.CountsAllocations(t)
	for _, columnMajor := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "run.bp")
		cells := unsafe.Pointer(new([6]float64))
		shape := []cSize{2, 3}
		box := &cSelection{axes: 2, count: &shape[0]}
		deferred := &cSelection{axes: 2, count: &shape[0], deferred: 1, skip_unwritten: 1}

		w := openDataset(t, path, engine.Write, settings{columnMajor: columnMajor})
		u := defineGrid(t, w)
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			must(paso_go_begin_step(w, -1, nil))
			must(paso_go_put(u, box, cells, 48))
			must(paso_go_end_step(w))
		}))
		must(paso_go_close(w))

		r := openDataset(t, path, engine.Read, settings{columnMajor: columnMajor})
		name := []_Ctype_char{'u', 0}
		info := new(cInfo)
		must(paso_go_begin_step(r, -1, nil))
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			must(paso_go_inquire(r, &name[0], &u))
			must(paso_go_describe(u, nil, info))
			must(paso_go_get(u, box, cells, 48))
			must(paso_go_get(u, deferred, cells, 48))
			must(paso_go_perform(r))
		}))
		must(paso_go_close(r))
	}
}

func TestOnlyMallocsHeapCountsAsTheHeap(t *testing.T) {
	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	heap := regexp.MustCompile(`(?m)^([0-9a-f]+)-.*\[heap\]$`).FindSubmatch(maps)
	require.NotNil(t, heap)
	start, err := strconv.ParseUint(string(heap[1]), 16, 64)
	require.NoError(t, err)
	assert.True(t, isOnHeap(unsafe.Add(nil, heapStart)))
	assert.LessOrEqual(t, uintptr(start), heapStart)
	assert.False(t, isOnHeap(unsafe.Add(nil, heapStart-1)))
	assert.False(t, isOnHeap(unsafe.Pointer(&maps[0])))
}

func liveBytes() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestNothingIsKeptOfDatasetsAndSpans(t *testing.T) {
	var cells unsafe.Pointer
	var size cSize
	step := func(w cDataset, u cVariable) {
		must(paso_go_begin_step(w, -1, nil))
		must(paso_go_span(u, nil, &cells, &size))
		must(paso_go_end_step(w))
	}
	lasting := openDataset(t, "lasting", engine.Write, settings{engine: "Null"})
	u := defineGrid(t, lasting)
	before := liveBytes()
	for range 100_000 {
		step(lasting, u)
		w := openDataset(t, "brief", engine.Write, settings{engine: "Null"})
		step(w, defineGrid(t, w))
		must(paso_go_close(w))
	}
	assert.Less(t, liveBytes()-before, 500_000)
	must(paso_go_close(lasting))
}

func TestPanicBecomesAFailure(t *testing.T) {
	w := openDataset(t, "nowhere", engine.Write, settings{engine: "Null"})
	assert.NotNil(t, withDataset(w, func(*dataset) error { panic("a fault") }))
	assert.NotNil(t, withArray(defineGrid(t, w), func(*array) error { panic("a fault") }))
	assert.NotNil(t, callAlone(w, func(*dataset) error { panic("a fault") }))
	assert.Nil(t, paso_go_close(w), "the dataset is no longer held")
}
