package qcdfile

import (
	"io"
	"math"
	"slices"

	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/internal/machine/kernel"
)

// To tell what a payload is, a few runs of links are looked at. Each run may cost a request to a server.
const (
	sampledRuns = 3
	linksPerRun = 6
)

// coloursOfMatrix returns N if so many real numbers are a complex matrix of N by N, for an N that paso takes.
func coloursOfMatrix(numbers int) (colours int, ok bool) {
	colours = int(math.Sqrt(float64(numbers / 2)))
	return colours, 2*colours*colours == numbers && 2 <= colours && colours <= sun.MaxColours
}

// firstUnitary returns the index of the first of some readings of a payload that gives unitary links, or -1.
func firstUnitary(r io.ReaderAt, readings []Field) (int, error) {
	for i := range readings {
		if isUnitary, err := readings[i].hasUnitaryLinks(r); isUnitary || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// hasUnitaryLinks goes by most of a sample, since a boundary may have other links, and so may damage.
func (f *Field) hasUnitaryLinks(r io.ReaderAt) (bool, error) {
	form := f.Form()
	links := f.Size() / form.Unit()
	unitary := 0
	length := min(linksPerRun, links)
	for i := range sampledRuns {
		first := (links - length) * (2*i + 1) / (2 * sampledRuns)
		run, err := readAt(r, f.Offset+first*form.Unit(), length*form.Unit())
		if err != nil {
			return false, err
		}
		kernel.Swap(run, f.Swap)
		for link := range slices.Chunk(run, form.Unit()) {
			if sun.IsUnitary(link, form) {
				unitary++
			}
		}
	}
	return unitary > sampledRuns*length/2, nil
}

// recogniseGauge makes a field of plain numbers a gauge field, if each site has a unitary link for each direction.
func (f *Field) recogniseGauge(r io.ReaderAt) error {
	directions := len(f.Dims)
	if f.Integer || directions == 0 || f.Site[0]%directions != 0 {
		return nil
	}
	colours, isMatrix := coloursOfMatrix(f.Site[0] / directions)
	gauge := *f
	gauge.Kind = Gauge
	gauge.Site = []int{directions, colours, colours, 2}
	if !isMatrix || gauge.checkColours() != nil {
		return nil
	}
	return f.becomeFirstUnitary(r, []Field{gauge})
}

// settleByteOrder lets the links tell what a header leaves open.
func (f *Field) settleByteOrder(r io.ReaderAt) error {
	big := *f
	big.Ambiguous = false
	little := big
	little.Swap = 0
	return f.becomeFirstUnitary(r, []Field{big, little})
}

// becomeFirstUnitary leaves the field as it is if no reading gives unitary links.
func (f *Field) becomeFirstUnitary(r io.ReaderAt, readings []Field) error {
	i, err := firstUnitary(r, readings)
	if err == nil && i >= 0 {
		*f = readings[i]
	}
	return err
}
