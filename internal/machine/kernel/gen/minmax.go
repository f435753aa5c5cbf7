package main

import (
	"math"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pick emits dst = the lesser, or the greater, of bound and x in each lane. The
// float instructions give bound when x is NaN, which is how NaN is ignored.
type pick func(bound, x, dst operand.Op)

type number struct {
	name     string
	size     int
	min, max pick
	infinity uint64 // the bits of +Inf in every lane; zero for an integer
	bias     uint64 // flipped in each lane to make a signed comparison fit
}

var numbers = []number{
	{name: "Int8", size: 1, min: plain(avo.VPMINSB), max: plain(avo.VPMAXSB)},
	{name: "Int16", size: 2, min: plain(avo.VPMINSW), max: plain(avo.VPMAXSW)},
	{name: "Int32", size: 4, min: plain(avo.VPMINSD), max: plain(avo.VPMAXSD)},
	{name: "Int64", size: 8, min: min64, max: max64},
	{name: "Uint8", size: 1, min: plain(avo.VPMINUB), max: plain(avo.VPMAXUB)},
	{name: "Uint16", size: 2, min: plain(avo.VPMINUW), max: plain(avo.VPMAXUW)},
	{name: "Uint32", size: 4, min: plain(avo.VPMINUD), max: plain(avo.VPMAXUD)},
	{name: "Uint64", size: 8, min: min64, max: max64, bias: 1 << 63},
	{name: "Float32", size: 4, min: plain(avo.VMINPS), max: plain(avo.VMAXPS), infinity: 0x7f800000_7f800000},
	{name: "Float64", size: 8, min: plain(avo.VMINPD), max: plain(avo.VMAXPD), infinity: math.Float64bits(math.Inf(1))},
}

func plain(instruction func(...operand.Op)) pick {
	return func(bound, x, dst operand.Op) { instruction(bound, x, dst) }
}

// AVX2 has no min or max of 64-bit integers.

func min64(bound, x, dst operand.Op) {
	less := avo.YMM()
	avo.VPCMPGTQ(x, bound, less)
	avo.VBLENDVPD(less, x, bound, dst)
}

func max64(bound, x, dst operand.Op) {
	greater := avo.YMM()
	avo.VPCMPGTQ(bound, x, greater)
	avo.VBLENDVPD(greater, x, bound, dst)
}

// lanes holds the running bounds of one number type, in several sets so that
// no instruction waits for the one before it.
type lanes struct {
	number
	lo, hi [4]reg.VecVirtual
	flip   reg.VecVirtual
}

// minMax emits the function for one type. From the L2 cache of a Zen 3 core it
// takes 90 GB/s of float64. Prefetching gained nothing from memory.
func minMax(t number) {
	name := "minMax" + t.name
	avo.TEXT(name, avo.NOSPLIT, "func(data []byte) (lo, hi uint64)")
	avo.Doc(name + " is minMaxGo for at least 32 bytes of " + t.name + ".")
	avo.Pragma("noescape")
	p, n := loadData()
	l := newLanes(t, p)

	avo.Comment("An element may be seen twice. So take both ends, then the aligned vectors between.")
	l.take(0, at(p, 0))
	l.take(1, at(p, -vector).Idx(n, 1))
	skip := avo.GP64()
	avo.MOVQ(p, skip)
	avo.NEGQ(skip)
	avo.ANDQ(imm(vector-t.size), skip)
	avo.ADDQ(skip, p)
	avo.SUBQ(skip, n)
	whileLeft("wide", p, n, len(l.lo)*vector, func() {
		for i := range l.lo {
			l.take(i, at(p, i*vector))
		}
	})
	whileLeft("narrow", p, n, vector, func() { l.take(0, at(p, 0)) })

	avo.Store(l.reduce(l.lo, t.min), avo.Return("lo"))
	avo.Store(l.reduce(l.hi, t.max), avo.Return("hi"))
	avo.VZEROUPPER()
	avo.RET()
}

// newLanes starts the bounds of floats at the infinities, because the first
// elements may be NaN, and those of integers at the elements at p.
func newLanes(t number, p reg.Register) *lanes {
	l := &lanes{number: t}
	if t.bias != 0 {
		l.flip = broadcast(t.bias)
	}
	if t.infinity != 0 {
		signs := t.infinity << 1 &^ t.infinity // the bit above each exponent
		l.lo[0], l.hi[0] = broadcast(t.infinity), broadcast(t.infinity|signs)
	} else {
		l.lo[0], l.hi[0] = l.load(at(p, 0)), l.load(at(p, 0))
	}
	for i := 1; i < len(l.lo); i++ {
		l.lo[i], l.hi[i] = avo.YMM(), avo.YMM()
		avo.VMOVDQA(l.lo[0], l.lo[i])
		avo.VMOVDQA(l.hi[0], l.hi[i])
	}
	return l
}

func broadcast(bits uint64) reg.VecVirtual {
	word := avo.GP64()
	v := avo.YMM()
	avo.MOVQ(operand.U64(bits), word)
	avo.VMOVQ(word, v.AsX())
	avo.VPBROADCASTQ(v.AsX(), v)
	return v
}

func (l *lanes) load(from operand.Mem) reg.VecVirtual {
	x := avo.YMM()
	if l.bias != 0 {
		avo.VPXOR(from, l.flip, x)
	} else {
		avo.VMOVDQU(from, x)
	}
	return x
}

func (l *lanes) take(set int, from operand.Mem) {
	x := l.load(from)
	l.min(l.lo[set], x, l.lo[set])
	l.max(l.hi[set], x, l.hi[set])
}

// reduce returns a register with the best of all lanes in its low bytes.
func (l *lanes) reduce(sets [4]reg.VecVirtual, better pick) reg.Register {
	v := sets[0]
	other := avo.YMM()
	for _, set := range sets[1:] {
		better(v, set, v)
	}
	avo.VEXTRACTI128(imm(1), v, other.AsX())
	better(v, other, v)
	for width := 8; width >= l.size; width /= 2 {
		avo.VPSRLDQ(imm(width), v, other)
		better(v, other, v)
	}
	if l.bias != 0 {
		avo.VPXOR(l.flip, v, v)
	}
	bits := avo.GP64()
	avo.VMOVQ(v.AsX(), bits)
	return bits
}
