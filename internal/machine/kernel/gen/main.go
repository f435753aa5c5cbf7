// Command gen writes the amd64 assembly of package kernel. It is a module of
// its own so that paso's users do not depend on avo. Run it with go generate in
// the directory above.
package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	avo.ConstraintExpr("!purego")
	crc()
	for _, n := range numbers {
		minMax(n)
	}
	for _, n := range numbers {
		sum(n)
	}
	for size := 2; size <= lane; size *= 2 {
		transpose(size)
	}
	stream()
	shuffle()
	recast()
	widenLinks()
	prefetchLines()
	plaquette()
	widePlaquette()
	for size := 2; size <= lane; size *= 2 {
		planes(size)
	}
	transposeBits()
	avo.Generate()
}

const vector = 32 // bytes in a YMM register

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func to(label string) operand.LabelRef { return operand.LabelRef(label) }

func imm(n int) operand.Constant {
	if n < 128 {
		return operand.U8(n)
	}
	return operand.U32(n)
}

// loadData returns the address and the length of the parameter named data.
func loadData() (p, n reg.Register) {
	data := avo.Param("data")
	return avo.Load(data.Base(), avo.GP64()), avo.Load(data.Len(), avo.GP64())
}

// whileLeft emits a loop that runs body and moves p on, for as long as n says
// that there are size more bytes.
func whileLeft(label string, p, n reg.Register, size int, body func()) {
	avo.CMPQ(n, imm(size))
	avo.JB(to(label + "Done"))
	avo.Label(label)
	body()
	avo.ADDQ(imm(size), p)
	avo.SUBQ(imm(size), n)
	avo.CMPQ(n, imm(size))
	avo.JAE(to(label))
	avo.Label(label + "Done")
}
