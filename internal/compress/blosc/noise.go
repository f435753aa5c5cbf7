package blosc

import "encoding/binary"

// isNoise reports from a sample that no codec would shorten a stream by much. So
// it is with the low planes of floats, on which zstd would spend a third of its time.
func isNoise(stream []byte) bool {
	return len(stream) >= 4096 && isEvenlySpread(stream) && !repeatsItself(stream)
}

// isEvenlySpread reports that two bytes are equal under 5/4 times as often as random
// ones are. A Huffman code would then save 4% at most.
func isEvenlySpread(stream []byte) bool {
	const (
		places, width = 128, 8
		pairs         = places * width * (places*width - 1) / 2
	)
	var counts [256]uint16
	equal := 0
	for i := range places {
		for _, b := range stream[i*(len(stream)/places):][:width] {
			equal += int(counts[b])
			counts[b]++
		}
	}
	return equal < pairs/256*5/4
}

// repeatsItself looks for copies of a few windows. It notes words at even gaps, and a
// window is as long as a gap, so a copy has one of the words however far away it is.
func repeatsItself(stream []byte) bool {
	const marks, windows, tableBits = 512, 4, 12
	var table [1 << tableBits]uint16
	word := func(at int) uint32 { return binary.LittleEndian.Uint32(stream[at:]) }
	slot := func(w uint32) *uint16 { return &table[w*2654435761>>(32-tableBits)] }
	gap := len(stream) / marks
	for mark := range marks {
		*slot(word(mark * gap)) = uint16(mark)
	}
	for window := range windows {
		first := (2*window + 1) * marks / (2 * windows) * gap
		for at := first + 1; at <= first+gap; at++ {
			if other := int(*slot(word(at))) * gap; word(other) == word(at) && other != at {
				return true
			}
		}
	}
	// A copy at a whole number of gaps has taken the slot of its original, or lost its own.
	for mark := 0; mark < marks; mark += 8 {
		if other := int(*slot(word(mark * gap))); other != mark && word(other*gap) == word(mark*gap) {
			return true
		}
	}
	return false
}
