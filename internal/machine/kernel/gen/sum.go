package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// widen has the instruction that loads four elements of a type as 64 bits each.
var widen = map[string]func(from, to operand.Op){
	"Int8": two(avo.VPMOVSXBQ), "Int16": two(avo.VPMOVSXWQ), "Int32": two(avo.VPMOVSXDQ), "Int64": avo.VMOVDQU,
	"Uint8": two(avo.VPMOVZXBQ), "Uint16": two(avo.VPMOVZXWQ), "Uint32": two(avo.VPMOVZXDQ), "Uint64": avo.VMOVDQU,
	"Float32": two(avo.VCVTPS2PD), "Float64": two(avo.VMOVUPD),
}

func two(instruction func(...operand.Op)) func(from, to operand.Op) {
	return func(from, to operand.Op) { instruction(from, to) }
}

func sum(t number) {
	name := "sum" + t.name
	add := avo.VPADDQ
	if t.infinity != 0 {
		add = avo.VADDPD
	}
	avo.TEXT(name, avo.NOSPLIT, "func(sums *[16]uint64, data []byte)")
	avo.Doc(name + " is sumLanesGo for a multiple of 16 elements of " + t.name + ".")
	avo.Pragma("noescape")
	out := load("sums")
	p, n := loadData()
	var sums [4]reg.VecVirtual
	for i := range sums {
		sums[i] = avo.YMM()
		avo.VMOVDQU(at(out, i*vector), sums[i])
	}
	whileLeft("round", p, n, 16*t.size, func() {
		for i, s := range sums {
			x := avo.YMM()
			widen[t.name](at(p, 4*i*t.size), x)
			add(x, s, s)
		}
	})
	for i, s := range sums {
		avo.VMOVDQU(s, at(out, i*vector))
	}
	avo.VZEROUPPER()
	avo.RET()
}
