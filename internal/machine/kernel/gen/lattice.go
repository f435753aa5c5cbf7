package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shuffle emits the kernel that rearranges each 16 bytes in place.
func shuffle() {
	avo.TEXT("shuffleAVX2", avo.NOSPLIT, "func(data []byte, order *[16]byte)")
	avo.Pragma("noescape")
	avo.Doc("shuffleAVX2 makes byte i of each 16 the one at order[i], for a multiple of 64 bytes.")
	p, n := loadData()
	order := avo.YMM()
	avo.VBROADCASTI128(at(load("order"), 0), order)
	whileLeft("lines", p, n, 2*vector, func() {
		for i := range 2 {
			v := avo.YMM()
			avo.VMOVDQU(at(p, i*vector), v)
			avo.VPSHUFB(order, v, v)
			avo.VMOVDQU(v, at(p, i*vector))
		}
	})
	avo.VZEROUPPER()
	avo.RET()
}

const matrixRow = 3 * 16 // bytes

// productRow emits row i of the product of two 3x3 complex matrices: its first two numbers, and its last.
func productRow(a, b reg.Register, i int) (front, back reg.VecVirtual) {
	// The rows of b, weighted by the real parts of a's row and by the imaginary ones.
	fronts, backs := [2]reg.VecVirtual{avo.YMM(), avo.YMM()}, [2]reg.VecVirtual{avo.XMM(), avo.XMM()}
	multiply := avo.VMULPD
	for k := range 3 {
		rowFront := avo.YMM()
		rowBack := avo.XMM()
		avo.VMOVUPD(at(b, k*matrixRow), rowFront)
		avo.VMOVUPD(at(b, k*matrixRow+vector), rowBack)
		for part := range 2 {
			weight := avo.YMM()
			avo.VBROADCASTSD(at(a, i*matrixRow+16*k+8*part), weight)
			multiply(rowFront, weight, fronts[part])
			multiply(rowBack, weight.AsX(), backs[part])
		}
		multiply = avo.VFMADD231PD
	}
	for _, parts := range [][2]reg.VecVirtual{fronts, backs} {
		avo.VPERMILPD(imm(0b0101), parts[1], parts[1])
		avo.VADDSUBPD(parts[1], parts[0], parts[0])
	}
	return fronts[0], backs[0]
}

func plaquette() {
	avo.TEXT("plaquetteAVX2", avo.NOSPLIT, "func(a, b, c, d *[3][3]complex128) float64")
	avo.Pragma("noescape")
	avo.Doc("plaquetteAVX2 is plaquetteGo, a row at a time.")
	a, b, c, d := load("a"), load("b"), load("c"), load("d")
	front := avo.YMM()
	back := avo.XMM()
	multiply := avo.VMULPD
	for i := range 3 {
		pFront, pBack := productRow(a, b, i)
		qFront, qBack := productRow(c, d, i)
		multiply(pFront, qFront, front)
		multiply(pBack, qBack, back)
		multiply = avo.VFMADD231PD
	}
	avo.VADDPD(front.AsX(), back, back)
	avo.VEXTRACTF128(imm(1), front, front.AsX())
	avo.VADDPD(front.AsX(), back, back)
	avo.VHADDPD(back, back, back)
	avo.VZEROUPPER()
	avo.Store(back, avo.ReturnIndex(0))
	avo.RET()
}

// wideMatrix is the rows of a matrix, each in the first six numbers of a ZMM register.
type wideMatrix [3]reg.VecVirtual

// wideProduct emits the product of two matrices, with the same roundings as productRow.
func wideProduct(a, b reg.Register, six, ones reg.Register) (product wideMatrix) {
	var rows wideMatrix
	for k := range rows {
		rows[k] = avo.ZMM()
		avo.VMOVUPD_Z(at(b, k*matrixRow), six, rows[k])
	}
	for i := range product {
		parts := [2]reg.VecVirtual{avo.ZMM(), avo.ZMM()}
		for part, sum := range parts {
			avo.VMULPD_BCST(at(a, i*matrixRow+8*part), rows[0], sum)
			for k := 1; k < len(rows); k++ {
				avo.VFMADD231PD_BCST(at(a, i*matrixRow+16*k+8*part), rows[k], sum)
			}
		}
		avo.VPERMILPD(imm(0b01010101), parts[1], parts[1])
		avo.VFMADDSUB231PD(ones, parts[0], parts[1]) // there is no VADDSUBPD of this width
		product[i] = parts[1]
	}
	return product
}

func widePlaquette() {
	avo.TEXT("plaquetteAVX512", avo.NOSPLIT, "func(a, b, c, d *[3][3]complex128) float64")
	avo.Pragma("noescape")
	avo.Doc("plaquetteAVX512 is plaquetteAVX2 with a whole row in each register.")
	one := avo.GLOBL("one", avo.RODATA|avo.NOPTR)
	avo.DATA(0, operand.F64(1))
	bits, six, ones := avo.GP32(), avo.K(), avo.ZMM()
	avo.MOVL(operand.U32(0b111111), bits)
	avo.KMOVW(bits, six)
	avo.VBROADCASTSD(one, ones)
	p := wideProduct(load("a"), load("b"), six, ones)
	q := wideProduct(load("c"), load("d"), six, ones)
	columns := avo.ZMM()
	avo.VMULPD(p[0], q[0], columns)
	avo.VFMADD231PD(p[1], q[1], columns)
	avo.VFMADD231PD(p[2], q[2], columns)
	sum, middle := avo.XMM(), avo.XMM()
	avo.VEXTRACTF32X4(imm(2), columns, sum)
	avo.VEXTRACTF32X4(imm(1), columns, middle)
	avo.VADDPD(columns.AsX(), sum, sum)
	avo.VADDPD(middle, sum, sum)
	avo.VHADDPD(sum, sum, sum)
	avo.VZEROUPPER()
	avo.Store(sum, avo.ReturnIndex(0))
	avo.RET()
}

// recast emits the kernels that change the width of real numbers.
func recast() {
	emit := func(name, from, to string, fromSize, toSize int, four func(src, dst operand.Mem)) {
		avo.TEXT(name, avo.NOSPLIT, "func(dst *"+to+", data []"+from+")")
		avo.Pragma("noescape")
		avo.Doc(name + " converts all of data but the last len(data) % 8 numbers.")
		p, n := loadData()
		dst := load("dst")
		avo.IMUL3Q(imm(fromSize), n, n)
		whileLeft("eights", p, n, 8*fromSize, func() {
			four(at(p, 0), at(dst, 0))
			four(at(p, 4*fromSize), at(dst, 4*toSize))
			avo.ADDQ(imm(8*toSize), dst)
		})
		avo.VZEROUPPER()
		avo.RET()
	}
	emit("widenAVX2", "float32", "float64", 4, 8, func(src, dst operand.Mem) {
		v := avo.YMM()
		avo.VCVTPS2PD(src, v)
		avo.VMOVUPD(v, dst)
	})
	emit("narrowAVX2", "float64", "float32", 8, 4, func(src, dst operand.Mem) {
		v := avo.XMM()
		avo.VCVTPD2PSY(src, v)
		avo.VMOVUPS(v, dst)
	})
}

// times emits the product of complex numbers, one in each lane. It fuses nothing, like its twin.
func times(a, b reg.VecVirtual) reg.VecVirtual {
	re, im, swapped := avo.YMM(), avo.YMM(), avo.YMM()
	avo.VMOVDDUP(a, re)
	avo.VPERMILPD(imm(0b1111), a, im)
	avo.VPERMILPD(imm(0b0101), b, swapped)
	avo.VMULPD(b, re, re)
	avo.VMULPD(swapped, im, im)
	avo.VADDSUBPD(im, re, re)
	return re
}

// linksAhead is how far the destination is prefetched, in bytes. Its lines are read before they are written.
const linksAhead = 16 * 3 * matrixRow

func widenLinks() {
	avo.TEXT("widenLinksAVX2", avo.NOSPLIT, "func(dst *float64, data []float32)")
	avo.Pragma("noescape")
	avo.Doc("widenLinksAVX2 makes a whole link of each twelve numbers.")
	p, n := loadData()
	dst := load("dst")
	avo.SHLQ(imm(2), n)
	signs := avo.GLOBL("imaginarySign", avo.RODATA|avo.NOPTR)
	avo.DATA(0, operand.U64(0))
	avo.DATA(8, operand.U64(1<<63))
	conjugate := avo.YMM()
	avo.VBROADCASTF128(signs, conjugate)
	whileLeft("links", p, n, 12*4, func() {
		for line := range 3 {
			avo.PREFETCHT0(at(dst, linksAhead+64*line))
		}
		// The rows are a and b. a12 has a[1] and a[2], and so on.
		a01, a12, a2b0, b01, b12 := avo.YMM(), avo.YMM(), avo.YMM(), avo.YMM(), avo.YMM()
		for i, pair := range []reg.VecVirtual{a01, a12, a2b0, b01, b12} {
			avo.VCVTPS2PD(at(p, 8*i), pair)
		}
		for i, pair := range []reg.VecVirtual{a01, a2b0, b12} {
			avo.VMOVUPD(pair, at(dst, i*vector))
		}
		a20, b20 := avo.YMM(), avo.YMM()
		avo.VINSERTF128(imm(1), a01.AsX(), a2b0, a20)
		avo.VPERM2F128(imm(0x21), b01, b12, b20)
		crossed := func(a, b, c, d reg.VecVirtual) reg.VecVirtual {
			result := times(a, b)
			avo.VSUBPD(times(c, d), result, result)
			avo.VXORPD(conjugate, result, result)
			return result
		}
		avo.VMOVUPD(crossed(a12, b20, a20, b12), at(dst, 2*matrixRow))
		avo.VMOVUPD(crossed(a01, b12, a12, b01).AsX(), at(dst, 2*matrixRow+vector))
		avo.ADDQ(imm(3*matrixRow), dst)
	})
	avo.VZEROUPPER()
	avo.RET()
}

func prefetchLines() {
	avo.TEXT("prefetchLines", avo.NOSPLIT, "func(data []byte)")
	avo.Pragma("noescape")
	avo.Doc("prefetchLines asks for each cache line of data.")
	p, n := loadData()
	avo.ADDQ(p, n)
	avo.ANDQ(operand.I8(-line), p)
	avo.Label("line")
	avo.PREFETCHT1(at(p, 0))
	avo.ADDQ(imm(line), p)
	avo.CMPQ(p, n)
	avo.JB(to("line"))
	avo.RET()
}
