package qcdfile

import (
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/kernel"
)

// Sum is a set of kinds of checksum.
type Sum uint8

// The kinds. All cover the payload as it is stored.
const (
	// NERSCSum adds up 32-bit words.
	NERSCSum Sum = 1 << iota
	// SciDACSum is the XOR of each site's CRC-32, rotated by its number modulo 29, and modulo 31.
	SciDACSum
	// MILCSum is the same of each 32-bit word.
	MILCSum
	AllSums = NERSCSum | SciDACSum | MILCSum
)

// Sums has checksums of some sites. Those of different sites combine in any order.
type Sums struct {
	NERSC        uint32
	SciDAC, MILC [2]uint32
}

// Merge takes in the sums of other sites.
func (s *Sums) Merge(other Sums) {
	s.NERSC += other.NERSC
	for i := range 2 {
		s.SciDAC[i] ^= other.SciDAC[i]
		s.MILC[i] ^= other.MILC[i]
	}
}

// Text returns the checksum of one kind, as a header has it.
func (s *Sums) Text(kind Sum) string {
	switch kind {
	case NERSCSum:
		return fmt.Sprintf("%08x", s.NERSC)
	case MILCSum:
		return fmt.Sprintf("%08x %08x", s.MILC[0], s.MILC[1])
	}
	return fmt.Sprintf("%08x %08x", s.SciDAC[0], s.SciDAC[1])
}

// ToFile puts sites into a file's byte order, in place, and takes in their sums. first is the number of the first site.
func (s *Sums) ToFile(want Sum, sites []byte, siteSize, first, swap int) {
	s.addNumbers(want, sites, first*(siteSize/4))
	kernel.Swap(sites, swap)
	s.addSites(want, sites, siteSize, first)
}

// FromFile is ToFile for sites that are in a file's byte order, which it puts into the machine's.
func (s *Sums) FromFile(want Sum, sites []byte, siteSize, first, swap int) {
	s.addSites(want, sites, siteSize, first)
	kernel.Swap(sites, swap)
	s.addNumbers(want, sites, first*(siteSize/4))
}

func (s *Sums) addSites(want Sum, sites []byte, siteSize, first int) {
	for n := 0; want&SciDACSum != 0 && n*siteSize < len(sites); n++ {
		rotateInto(&s.SciDAC, crc32.ChecksumIEEE(sites[n*siteSize:][:siteSize]), first+n)
	}
}

func rotateInto(pair *[2]uint32, word uint32, index int) {
	pair[0] ^= bits.RotateLeft32(word, index%29)
	pair[1] ^= bits.RotateLeft32(word, index%31)
}

func (s *Sums) addNumbers(want Sum, words []byte, first int) {
	if want&NERSCSum != 0 {
		s.NERSC += uint32(kernel.Sum(element.Uint32, words).Integer)
	}
	if want&MILCSum == 0 {
		return
	}
	// Words that are 29*31 apart rotate alike, so they are combined first.
	var folded [4 * 29 * 31]byte
	used := min(len(folded), len(words))
	for len(words) > 0 {
		words = words[subtle.XORBytes(folded[:], folded[:], words):]
	}
	for i := range used / 4 {
		rotateInto(&s.MILC, binary.LittleEndian.Uint32(folded[4*i:]), first+i)
	}
}

// SiteNumber returns the number, in a lattice of the given shape, of site i of a box. The last axis is fastest.
func SiteNumber(shape, start, count []int, i int) (n int) {
	stride := 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		n += (start[axis] + i%count[axis]) * stride
		i /= count[axis]
		stride *= shape[axis]
	}
	return n
}
