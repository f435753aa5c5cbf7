package main

import (
	"fmt"
	"hash/crc32"
	"math/bits"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// CRC32Q and VPCLMULQDQ run on different units, so the CRC uses both at once.
// Data is cut into blocks of up to 4096 bytes, and a block into five parts:
//
//	| stream 0 | stream 1 | stream 2 | stream 3 | folded: half of the block |
//
// Each round of the loop takes 16 bytes of every stream with CRC32Q, and folds
// 64 bytes of the last part with VPCLMULQDQ. A CRC is linear, so the results are
// joined by multiplying each by x to the number of bits that follow it. No block
// needs the one before until that join, so the processor overlaps them.
//
// GB/s on one Zen 3 core, in chunks of 4096 bytes:
//
//	                             1 KiB   4 KiB   256 KiB   from memory
//	hash/crc32                    12      19       18         6
//	a quarter of a block folded   20      24       24        10
//	half folded: this             24      33       33        10
//	three quarters folded         23      30       30        10
//	this, without the prefetch    24      33       33         5
const (
	streams = 4 // chains of CRC32Q
	words   = 2 // 8-byte words that each takes in a round
	folds   = 2 // vectors folded in a round

	streamStep = 8 * words
	foldStep   = vector * folds
	round      = streams*streamStep + foldStep
	minRounds  = 2 // below this, the join costs more than the block saves
	maxRounds  = 4096 / round

	// The hardware does not see five short runs in a page as a pattern, so
	// each round prefetches its share of the next block.
	ahead = maxRounds * round
)

// power returns x^n modulo the polynomial, with x^0 in the top bit.
func power(n int) uint64 {
	p := uint64(1 << 31)
	for range n {
		p = p>>1 ^ p&1*crc32.Castagnoli
	}
	return p
}

// foldFactors declares what moves each 16 bytes of a vector on by distance
// bytes: a factor for the first 8, and one for the second, which start 64 bits
// nearer. See shiftFactors for the 33.
func foldFactors(name string, distance int) operand.Mem {
	table := avo.GLOBL(name, avo.RODATA|avo.NOPTR)
	avo.DATA(0, operand.U64(power(8*distance+31)))
	avo.DATA(8, operand.U64(power(8*distance-33)))
	return table
}

const shiftRow = 4 * (streams + 1)

// shiftFactors declares a row for each size of block. It has what moves the
// incoming CRC, then that of each stream, to the end of the block. The 33 are
// the powers of x that the carry-less product and the last CRC32Q add.
func shiftFactors() operand.Mem {
	table := avo.GLOBL("shifts", avo.RODATA|avo.NOPTR)
	for rounds := minRounds; rounds <= maxRounds; rounds++ {
		for i := range streams + 1 {
			distance := rounds * (round - i*streamStep)
			avo.DATA((rounds-minRounds)*shiftRow+4*i, operand.U32(power(8*distance-33)))
		}
	}
	return table
}

func crc() {
	avo.TEXT("updateMixed", avo.NOSPLIT, "func(crc uint32, data []byte) uint32")
	avo.Doc("updateMixed is updateGo with CRC32Q and VPCLMULQDQ side by side.")
	avo.Pragma("noescape")
	sum := avo.GP64()
	avo.Load(avo.Param("crc"), sum.As32())
	p, n := loadData()
	avo.NOTL(sum.As32())
	avo.CMPQ(n, imm(minRounds*round))
	avo.JB(to("tail"))

	avo.Label("block")
	block(sum, p, n)
	avo.CMPQ(n, imm(minRounds*round))
	avo.JAE(to("block"))
	avo.VZEROUPPER()

	avo.Label("tail")
	tail(sum, p, n)
	avo.NOTL(sum.As32())
	avo.Store(sum.As32(), avo.ReturnIndex(0))
	avo.RET()
}

// block takes as many rounds from p and n as one block may have.
func block(sum reg.GPVirtual, p, n reg.Register) {
	rounds, left := avo.GP64(), avo.GP64()
	avo.MOVQ(n, rounds)
	avo.SHRQ(imm(log2(round)), rounds)
	avo.MOVQ(operand.U32(maxRounds), left)
	avo.CMPQ(rounds, left)
	avo.CMOVQHI(left, rounds)
	avo.IMUL3Q(imm(round), rounds, left)
	avo.SUBQ(left, n)

	b := newBlock(p, rounds)
	for i := range b.vectors {
		b.vectors[i] = avo.YMM()
		avo.VMOVDQU(at(b.p, i*vector), b.vectors[i])
	}
	b.advanceStreams()
	avo.LEAQ(at(rounds, -1), left)
	avo.Label("round")
	for i, v := range b.vectors {
		fold(v, b.factors, at(b.p, i*vector))
	}
	b.advanceStreams()
	avo.DECQ(left)
	avo.JNZ(to("round"))
	b.join(sum, rounds)
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }

// state is the registers of a block under way.
type state struct {
	p               reg.Register // in the folded part, and so at last the block's end
	first, gap, odd reg.Register // in the first stream; to the second; to the fourth
	next            reg.Register // in the next block
	sums            [streams]reg.GPVirtual
	vectors         [folds]reg.VecVirtual
	factors         reg.VecVirtual
}

func newBlock(p, rounds reg.Register) *state {
	b := &state{p: p, first: avo.GP64(), gap: avo.GP64(), odd: avo.GP64(), next: avo.GP64(), factors: avo.YMM()}
	avo.MOVQ(p, b.first)
	avo.LEAQ(at(p, ahead), b.next)
	avo.IMUL3Q(imm(streamStep), rounds, b.gap)
	avo.LEAQ(at(b.gap, 0).Idx(b.gap, 2), b.odd)
	avo.LEAQ(at(p, 0).Idx(b.gap, streams), p)
	avo.VBROADCASTI128(foldFactors("foldRound", foldStep), b.factors)
	for i := range b.sums {
		b.sums[i] = avo.GP64()
		avo.XORL(b.sums[i].As32(), b.sums[i].As32())
	}
	return b
}

// advanceStreams is the part of a round that follows the folding.
func (b *state) advanceStreams() {
	for word := range words {
		m := at(b.first, 8*word)
		for i, from := range [streams]operand.Mem{m, m.Idx(b.gap, 1), m.Idx(b.gap, 2), m.Idx(b.odd, 1)} {
			avo.CRC32Q(from, b.sums[i])
		}
	}
	for line := 0; line < round; line += 64 {
		avo.PREFETCHT0(at(b.next, line))
	}
	avo.ADDQ(imm(round), b.next)
	avo.ADDQ(imm(streamStep), b.first)
	avo.ADDQ(imm(foldStep), b.p)
}

// fold moves v on by the distance of factors, and adds the bytes that lie there.
func fold(v, factors reg.VecVirtual, there operand.Op) {
	low := avo.YMM()
	avo.VPCLMULQDQ(imm(0x00), factors, v, low)
	avo.VPCLMULQDQ(imm(0x11), factors, v, v)
	avo.VPXOR(there, low, low)
	avo.VPXOR(low, v, v)
}

// join sets sum to the CRC of all up to the end of the block.
func (b *state) join(sum reg.GPVirtual, rounds reg.Register) {
	avo.Comment("Move the CRCs to the end of the block.")
	row := avo.GP64()
	moved := avo.XMM()
	avo.LEAQ(shiftFactors(), row)
	avo.IMUL3Q(imm(shiftRow), rounds, rounds)
	avo.ADDQ(rounds, row)
	avo.VPXOR(moved, moved, moved)
	for i, part := range append([]reg.GPVirtual{sum}, b.sums[:]...) {
		x, factor := avo.XMM(), avo.XMM()
		avo.VMOVQ(part, x)
		avo.VMOVD(at(row, 4*i-minRounds*shiftRow), factor)
		avo.VPCLMULQDQ(imm(0), factor, x, x)
		avo.VPXOR(x, moved, moved)
	}

	avo.Comment("Fold the vectors into the last 16 bytes, and take the CRC of those.")
	v := b.vectors[0]
	upper := avo.YMM()
	avo.VBROADCASTI128(foldFactors("foldVector", vector), b.factors)
	for _, later := range b.vectors[1:] {
		fold(v, b.factors, later)
	}
	avo.VEXTRACTI128(imm(1), v, upper.AsX())
	avo.VBROADCASTI128(foldFactors("foldLane", vector/2), b.factors)
	fold(v, b.factors, upper)
	avo.VPSLLDQ(imm(8), moved, moved)
	avo.VPXOR(moved, v.AsX(), v.AsX())
	low, high := avo.GP64(), avo.GP64()
	avo.VMOVQ(v.AsX(), low)
	avo.VPEXTRQ(imm(1), v.AsX(), high)
	avo.XORL(sum.As32(), sum.As32())
	avo.CRC32Q(low, sum)
	avo.CRC32Q(high, sum)
}

// tail takes what is too short for a block, in one stream.
func tail(sum reg.GPVirtual, p, n reg.Register) {
	whileLeft("words", p, n, 32, func() {
		for word := range 4 {
			avo.CRC32Q(at(p, 8*word), sum)
		}
	})
	for size := 16; size > 0; size /= 2 {
		skip := fmt.Sprint("no", size)
		avo.TESTQ(operand.U32(size), n)
		avo.JZ(to(skip))
		switch size {
		case 1:
			avo.CRC32B(at(p, 0), sum.As32())
		case 2:
			avo.CRC32W(at(p, 0), sum.As32())
		case 4:
			avo.CRC32L(at(p, 0), sum.As32())
		default:
			for offset := 0; offset < size; offset += 8 {
				avo.CRC32Q(at(p, offset), sum)
			}
		}
		avo.ADDQ(imm(size), p)
		avo.Label(skip)
	}
}
