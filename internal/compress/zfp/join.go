package zfp

import (
	"encoding/binary"

	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/raw"
)

// Piece is a copy of some Bits, to be joined with others.
type Piece struct {
	data  []byte // with a spare word at the end
	count int
}

// Piece copies the bits to memory from take.
func (b *Bits) Piece(take func(size int) []byte) Piece {
	words := raw.Bytes(b.words[:b.count/64+1])
	data := take(len(words) + 8)
	clear(data[copy(data, words):])
	return Piece{data, b.count}
}

// Join makes one stream of pieces, in their own memory. It returns the stream
// in parts, filled up to whole words of 64 bits, and the bit at which each piece starts.
func Join(pieces []Piece, threads int) (parts [][]byte, starts []int) {
	parts = make([][]byte, len(pieces))
	starts = make([]int, len(pieces))
	for i := 1; i < len(pieces); i++ {
		starts[i] = starts[i-1] + pieces[i-1].count
	}
	_ = parallel.Do(len(pieces), threads, func(tasks *parallel.Tasks) error { // it cannot fail
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			shiftUp(pieces[i].data, uint(starts[i]))
		}
		return nil
	})
	var unfinished uint64 // the word that a piece shares with the next
	for i, piece := range pieces {
		binary.LittleEndian.PutUint64(piece.data, binary.LittleEndian.Uint64(piece.data)|unfinished)
		end := starts[i]%64 + piece.count
		unfinished = binary.LittleEndian.Uint64(piece.data[end/64*8:])
		if i == len(pieces)-1 {
			end += 63
		}
		parts[i] = piece.data[:end/64*8]
	}
	return parts, starts
}

// shiftUp moves bits up by shift%64, into the spare word at the end of data.
func shiftUp(data []byte, shift uint) {
	shift &= 63
	if shift == 0 {
		return
	}
	for carry := uint64(0); len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		binary.LittleEndian.PutUint64(data, word<<shift|carry)
		carry = word >> (-shift & 63)
	}
}
