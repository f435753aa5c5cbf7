// Package lattice has the site types of lattice QCD. Importing it lets a
// variable have them as its elements:
//
//	u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(nt, nz, ny, nx))
//
// A shape has its slowest axis first, as everywhere in paso, so sites are in
// lexicographic order with x fastest. It may have any number of axes. The same
// Put and Get serve BP5, streams and the community's own file formats.
//
// The plain names are of SU(3). SU(2) and SU(4) have their own, and [RegisterColours] adds any other SU(N).
package lattice

import (
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/variable"
)

// The site types.
type (
	// Link is an SU(3) matrix, row by row. [n]Link is a gauge site of n dimensions, up to 5.
	Link [3][3]complex128
	// Gauge is the links that leave a site along x, y, z and t.
	Gauge = [4]Link
	// Real is a real scalar.
	Real float64
	// Complex is a complex scalar.
	Complex complex128
	// ColourVector has one number for each colour.
	ColourVector [3]complex128
	// Spinor is indexed by spin, and then colour.
	Spinor [4]ColourVector
	// Propagator is indexed by two spins, and then two colours.
	Propagator [4][4][3][3]complex128
)

// The states of Grid's random generators, word for word as it stores them.
type (
	// Sitmo has key, counter and output for each of four words, and then how many outputs are used.
	Sitmo [13]uint64
	// Ranlux48 has twelve values, the carry, the position, and how many outputs of the block are used.
	Ranlux48 [15]uint64
	// MT19937 is the twister's array. Grid does not store its position.
	MT19937 [624]uint32
)

func init() {
	registerColours[ColourVectorSU2, LinkSU2]()
	registerColours[ColourVectorSU4, LinkSU4]()
	registerGauge[Link]()
	registerReals[Real]()
	registerReals[Complex]()
	registerReals[ColourVector]()
	registerReals[Spinor]()
	registerReals[Propagator]()
	registerWords[Sitmo](qcdfile.Sitmo, variable.Uint64)
	registerWords[Ranlux48](qcdfile.Ranlux48, variable.Uint64)
	registerWords[MT19937](qcdfile.MT19937, variable.Uint32)
	variable.RegisterCodecs(pcgCodec{})
}
