package main

import (
	"fmt"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lane = vector / 2 // bytes within which AVX2 interleaves
	line = 64         // bytes in a cache line
)

// interleave has the instructions that take the low and the high halves of two
// lanes, by element size.
var interleave = map[int][2]func(...operand.Op){
	2: {avo.VPUNPCKLWD, avo.VPUNPCKHWD},
	4: {avo.VPUNPCKLDQ, avo.VPUNPCKHDQ},
	8: {avo.VPUNPCKLQDQ, avo.VPUNPCKHQDQ},
}

func load(name string) reg.Register { return avo.Load(avo.Param(name), avo.GP64()) }

// rows addresses rows that are step bytes apart, with a register for every four.
type rows struct {
	bases        []reg.Register
	step, triple reg.Register
}

func newRows(first, step reg.Register, count int) rows {
	r := rows{bases: []reg.Register{first}, step: step, triple: avo.GP64()}
	avo.LEAQ(at(step, 0).Idx(step, 2), r.triple)
	for i := 4; i < count; i += 4 {
		next := avo.GP64()
		avo.LEAQ(at(r.bases[i/4-1], 0).Idx(step, 4), next)
		r.bases = append(r.bases, next)
	}
	return r
}

func (r rows) at(row, offset int) operand.Mem {
	m := at(r.bases[row/4], offset)
	return [4]operand.Mem{m, m.Idx(r.step, 1), m.Idx(r.step, 2), m.Idx(r.triple, 1)}[row%4]
}

// transpose emits the function that turns a strip of the source, as many rows
// as a vector has elements, into one vector of each row of the destination.
func transpose(size int) {
	name := fmt.Sprint("transposeStrip", size)
	n := lane / size
	avo.TEXT(name, avo.NOSPLIT, "func(dst, src *byte, dstStep, srcStep, lanes, ahead int)")
	avo.Doc(fmt.Sprintf("%s transposes %d rows of %d-byte elements, each of a positive number of", name, 2*n, size),
		"16-byte lanes. It prefetches what lies ahead bytes after them.")
	avo.Pragma("noescape")
	dst, dstStep, left, ahead := load("dst"), load("dstStep"), load("lanes"), load("ahead")
	src := newRows(load("src"), load("srcStep"), 2*n)

	avo.Label("lane")
	avo.TESTQ(operand.U32(line/lane-1), left)
	avo.JNZ(to("fetched"))
	next := avo.GP64()
	avo.LEAQ(src.at(0, 0).Idx(ahead, 1), next)
	for range 2 * n {
		avo.PREFETCHT0(at(next, 0))
		avo.ADDQ(src.step, next)
	}
	avo.Label("fetched")
	v, spare := ymm[:n], ymm[8:8+n]
	for i := range v {
		avo.VMOVDQU(src.at(i, 0), v[i].AsX())
		avo.VINSERTI128(imm(1), src.at(n+i, 0), v[i], v[i])
	}
	// A perfect shuffle rotates the bits of row and column by one place.
	for range log2(n) {
		for i := range spare {
			interleave[size][i%2](v[n/2+i/2], v[i/2], spare[i])
		}
		v, spare = spare, v
	}
	for _, column := range v {
		avo.VMOVDQU(column, at(dst, 0))
		avo.ADDQ(dstStep, dst)
	}
	for _, base := range src.bases {
		avo.ADDQ(imm(lane), base)
	}
	avo.DECQ(left)
	avo.JNZ(to("lane"))
	avo.VZEROUPPER()
	avo.RET()
}

func stream() {
	avo.TEXT("streamLines", avo.NOSPLIT, "func(dst *byte, data []byte, ahead int)")
	avo.Doc("streamLines copies the whole cache lines of data to dst, which starts on one, past the",
		"cache. It prefetches what lies ahead bytes after them.")
	avo.Pragma("noescape")
	dst, ahead := load("dst"), load("ahead")
	p, n := loadData()
	whileLeft("line", p, n, line, func() {
		avo.PREFETCHT0(at(p, 0).Idx(ahead, 1))
		for offset := 0; offset < line; offset += vector {
			x := avo.YMM()
			avo.VMOVDQU(at(p, offset), x)
			avo.VMOVNTDQ(x, at(dst, offset))
		}
		avo.ADDQ(imm(line), dst)
	})
	avo.VZEROUPPER()
	avo.RET()

	avo.TEXT("prefetch", avo.NOSPLIT, "func(first, second *byte)")
	avo.Doc("prefetch asks for two cache lines.")
	avo.Pragma("noescape")
	avo.PREFETCHT0(at(load("first"), 0))
	avo.PREFETCHT0(at(load("second"), 0))
	avo.RET()

	avo.TEXT("fence", avo.NOSPLIT, "func()")
	avo.Doc("fence orders what streamLines stored before all later stores.")
	avo.SFENCE()
	avo.RET()
}
