package format

import (
	"maps"
	"slices"

	"github.com/paso/paso/variable"
)

// This file has what only ADIOS 1 put into BP3.

// The statistics of a block, by their bits in tagStatisticsMask. They are stored in this order.
const (
	statisticMin       = iota // an element
	statisticMax              // an element
	statisticCount            // u32
	statisticSum              // float64
	statisticSquares          // float64
	statisticHistogram        // u32 n, float64 min and max, n+1 u32 counts, n float64 breaks
	statisticFinite           // u8
	statisticKinds
)

// typeReference is the type of an attribute that has no value, but the number of a variable.
const typeReference = 255

// readStatistics keeps the min and max of real numbers.
func (s *set) readStatistics(c *cursor, typ variable.Type) {
	if s.has(tagOperator) {
		typ = types[s.operatorType]
	}
	if typ != variable.Complex64 && typ != variable.Complex128 {
		s.min, s.max = readStatisticsOf(c, s.statisticsMask, typ.Size(), variable.Float64.Size())
		return
	}
	// The moduli, the real parts and the imaginary parts each have theirs, in twice their precision.
	for range 3 {
		readStatisticsOf(c, s.statisticsMask, typ.Size(), typ.Size())
	}
}

func readStatisticsOf(c *cursor, mask, boundSize, sumSize int) (least, greatest []byte) {
	for statistic := range statisticKinds {
		if mask&(1<<statistic) == 0 {
			continue
		}
		switch statistic {
		case statisticMin:
			least = c.take(boundSize)
		case statisticMax:
			greatest = c.take(boundSize)
		case statisticCount:
			c.u32()
		case statisticSum, statisticSquares:
			c.take(sumSize)
		case statisticHistogram:
			breaks := c.u32()
			c.take(2*8 + 4*(breaks+1) + 8*breaks)
		case statisticFinite:
			c.u8()
		}
	}
	return least, greatest
}

// undoTransform gives a block its own axes. ADIOS 1 describes one that went
// through an operator, which it calls a transform, as a local array of bytes.
func (s *set) undoTransform() {
	if s.has(tagOperator) {
		s.storedSize = s.cells()
		s.axes = s.operatorAxes
	}
}

// dropTimeAxis is for a writer that may have declared the step as a global array's slowest axis.
// Only the counts have that axis, as a 1. The shape and the start lack it, and end in a 0 instead.
func (s *set) dropTimeAxis(columnMajor bool) {
	last := s.dims() - 1
	timeAxis := 0
	if columnMajor {
		timeAxis = last
	}
	if last < 1 || s.shape(0) == 0 || s.shape(last) != 0 || s.start(last) != 0 || s.count(timeAxis) != 1 {
		return
	}
	stored := s.axes
	s.axes = slices.Clone(stored[:last*axisSize])
	for axis := timeAxis; axis < last; axis++ {
		copy(s.axes[axis*axisSize:][:8], stored[(axis+1)*axisSize:])
	}
}

// closeGaps numbers the steps from 0 on. ADIOS 1 has no empty steps, but may go on counting from one file to the next.
func (f *File) closeGaps() {
	steps := make(map[int]*fileStep, len(f.steps))
	for n, stored := range slices.Sorted(maps.Keys(f.steps)) {
		steps[n] = f.steps[stored]
	}
	f.steps = steps
	f.Len = len(steps)
}
