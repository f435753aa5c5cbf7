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
