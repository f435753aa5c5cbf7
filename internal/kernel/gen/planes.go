package main

import (
	"fmt"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const sliceHeader = 24 // bytes

// avo's allocator would reach for the registers of AVX-512.
var ymm = []reg.VecPhysical{
	reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
	reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15,
}

// A deck is vectors whose lanes are shuffled like cards. Each round moves the byte
// at (vector, place) to the position whose bits are those, rotated left by one.
// Sixteen vectors leave no register to work in, so they lie on the stack.
type deck struct{ now, next []operand.Op }

func newDeck(count int) *deck {
	slots := make([]operand.Op, 2*count)
	for i := range slots {
		if len(slots) <= len(ymm) {
			slots[i] = ymm[i]
		} else {
			slots[i] = avo.AllocLocal(vector)
		}
	}
	return &deck{slots[:count], slots[count:]}
}

// get returns a register that holds vector i.
func (d *deck) get(i int) reg.VecPhysical {
	if r, ok := d.now[i].(reg.VecPhysical); ok {
		return r
	}
	avo.VMOVDQU(d.now[i], reg.Y0)
	return reg.Y0
}

// fill has compute make the value of a slot.
func fill(slot operand.Op, compute func(reg.VecPhysical)) {
	if r, ok := slot.(reg.VecPhysical); ok {
		compute(r)
		return
	}
	compute(reg.Y1)
	avo.VMOVDQU(reg.Y1, slot)
}

func (d *deck) shuffle(rounds int) {
	half := len(d.now) / 2
	for range rounds {
		for i := range half {
			first, second := d.get(i), d.now[half+i]
			fill(d.next[2*i], func(r reg.VecPhysical) { avo.VPUNPCKLBW(second, first, r) })
			fill(d.next[2*i+1], func(r reg.VecPhysical) { avo.VPUNPCKHBW(second, first, r) })
		}
		d.now, d.next = d.next, d.now
	}
}

// overPlanes emits a function that runs body for every 32 elements. Body gets
// their address, and a function for that of their bytes in a plane.
func overPlanes(verb string, size int, body func(d *deck, elements reg.Register, plane func(int) operand.Mem)) {
	name := fmt.Sprint(verb, "Planes", size)
	avo.TEXT(name, 0, "func(planes *[]byte, data []byte)")
	avo.Doc(fmt.Sprintf("%s is %sPlanesGo for the whole groups of 32 elements of %d bytes.", name, verb, size))
	avo.Pragma("noescape")
	planes, done := load("planes"), avo.GP64()
	p, n := loadData()
	d := newDeck(size)
	avo.XORQ(done, done)
	whileLeft("group", p, n, size*vector, func() {
		body(d, p, func(i int) operand.Mem {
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
	overPlanes("split", size, func(d *deck, elements reg.Register, plane func(int) operand.Mem) {
		for i, slot := range d.now {
			fill(slot, func(r reg.VecPhysical) {
				avo.VMOVDQU(at(elements, i*lane), r.AsX())
				avo.VINSERTI128(imm(1), at(elements, (size+i)*lane), r, r)
			})
		}
		d.shuffle(log2(lane))
		for i := range size {
			avo.VMOVDQU(d.get(i), plane(i))
		}
	})
	overPlanes("join", size, func(d *deck, elements reg.Register, plane func(int) operand.Mem) {
		for i, slot := range d.now {
			fill(slot, func(r reg.VecPhysical) { avo.VMOVDQU(plane(i), r) })
		}
		d.shuffle(log2(size))
		spare, ok := d.next[0].(reg.VecPhysical)
		if !ok {
			spare = reg.Y1
		}
		for half, lanes := range []int{0x20, 0x31} {
			for i := 0; i < size; i += 2 {
				avo.VPERM2I128(imm(lanes), d.now[i+1], d.get(i), spare)
				avo.VMOVDQU(spare, at(elements, (half*size+i)*lane))
			}
		}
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
