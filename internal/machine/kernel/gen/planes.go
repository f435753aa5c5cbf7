package main

import (
	"fmt"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	sliceHeader   = 24   // bytes
	elementsAhead = 2048 // bytes to prefetch: the elements are in main memory, and the planes in the cache
)

// avo's allocator would reach for the registers of AVX-512.
var ymm = []reg.VecPhysical{
	reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
	reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15,
}

var interleaveBytes = [2]func(...operand.Op){avo.VPUNPCKLBW, avo.VPUNPCKHBW}

// riffle emits rounds of perfect shuffles on count vectors. Within lanes, each round moves
// the byte at (vector, place) to the position whose bits are those, rotated left by one.
// Store gets the results from the one numbered first on, and a register to work in.
func riffle(count, rounds int, fetch func(int, reg.VecPhysical), store func(first int, v []reg.VecPhysical, spare reg.VecPhysical)) {
	// Sixteen vectors leave no register free. But in their four rounds, the low and
	// the high results of the first never meet again, so they are made in turn.
	n := min(count, len(ymm)/2)
	for part := range count / n {
		v, spare := ymm[:n], ymm[n:2*n]
		left := rounds
		for i := range v {
			fetch(i, v[i])
			if count > n {
				fetch(n+i, spare[i])
				interleaveBytes[part](spare[i], v[i], v[i])
				left = rounds - 1
			}
		}
		for range left {
			for i := range spare {
				interleaveBytes[i%2](v[n/2+i/2], v[i/2], spare[i])
			}
			v, spare = spare, v
		}
		store(part*n, v, spare[0])
	}
}

// overPlanes emits a function that runs body for every 32 elements. Body gets
// their address, and a function for that of their bytes in a plane.
func overPlanes(verb string, size int, body func(elements reg.Register, plane func(int) operand.Mem)) {
	name := fmt.Sprint(verb, "Planes", size)
	avo.TEXT(name, avo.NOSPLIT, "func(planes *[]byte, data []byte)")
	avo.Doc(fmt.Sprintf("%s is %sPlanesGo for the whole groups of 32 elements of %d bytes.", name, verb, size))
	avo.Pragma("noescape")
	planes := load("planes")
	done := avo.GP64()
	p, n := loadData()
	avo.XORQ(done, done)
	whileLeft("group", p, n, size*vector, func() {
		for offset := 0; offset < size*vector; offset += line {
			avo.PREFETCHT0(at(p, elementsAhead+offset))
		}
		body(p, func(i int) operand.Mem {
			base := avo.GP64()
			avo.MOVQ(at(planes, i*sliceHeader), base)
			return at(base, 0).Idx(done, 1)
		})
		avo.ADDQ(imm(vector), done)
	})
	avo.VZEROUPPER()
	avo.RET()
}

// planes emits the moves between elements and planes. The low lanes take 16 elements, and the high lanes the next 16.
func planes(size int) {
	overPlanes("split", size, func(elements reg.Register, plane func(int) operand.Mem) {
		riffle(size, log2(lane), func(i int, r reg.VecPhysical) {
			avo.VMOVDQU(at(elements, i*lane), r.AsX())
			avo.VINSERTI128(imm(1), at(elements, (size+i)*lane), r, r)
		}, func(first int, v []reg.VecPhysical, _ reg.VecPhysical) {
			for i, r := range v {
				avo.VMOVDQU(r, plane(first+i))
			}
		})
	})
	overPlanes("join", size, func(elements reg.Register, plane func(int) operand.Mem) {
		riffle(size, log2(size), func(i int, r reg.VecPhysical) {
			avo.VMOVDQU(plane(i), r)
		}, func(first int, v []reg.VecPhysical, spare reg.VecPhysical) {
			for half, lanes := range []int{0x20, 0x31} {
				for i := 0; i < len(v); i += 2 {
					avo.VPERM2I128(imm(lanes), v[i+1], v[i], spare)
					avo.VMOVDQU(spare, at(elements, (half*size+first+i)*lane))
				}
			}
		})
	})
}

func transposeBits() {
	avo.TEXT("transposeBitsAVX2", avo.NOSPLIT, "func(data []byte)")
	avo.Doc("transposeBitsAVX2 is transposeBitsGo for the whole vectors of data.")
	avo.Pragma("noescape")
	p, n := loadData()
	masks := []uint64{0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0}
	for i, mask := range masks {
		r := avo.GP64()
		avo.MOVQ(operand.U64(mask), r)
		avo.VMOVQ(r, ymm[i].AsX())
		avo.VPBROADCASTQ(ymm[i].AsX(), ymm[i])
	}
	whileLeft("vector", p, n, vector, func() {
		x, t := reg.Y3, reg.Y4
		avo.VMOVDQU(at(p, 0), x)
		for i := range masks {
			avo.VPSRLQ(imm(7<<i), x, t)
			avo.VPXOR(x, t, t)
			avo.VPAND(ymm[i], t, t)
			avo.VPXOR(t, x, x)
			avo.VPSLLQ(imm(7<<i), t, t)
			avo.VPXOR(t, x, x)
		}
		avo.VMOVDQU(x, at(p, 0))
	})
	avo.VZEROUPPER()
	avo.RET()
}
