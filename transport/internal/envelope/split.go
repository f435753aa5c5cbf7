package envelope

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// Wish encodes one rank's arguments to Split.
func Wish(colour, key int) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(colour)), uint64(key))
}

// Divide returns the groups that the wishes of all ranks ask for, each as its
// old ranks in their new order.
func Divide(wishes [][]byte) [][]int {
	field := func(rank, i int) int64 { return int64(binary.LittleEndian.Uint64(wishes[rank][8*i:])) }
	var groups [][]int
	index := map[int64]int{}
	for rank := range wishes {
		colour := field(rank, 0)
		if colour < 0 {
			continue
		}
		if _, known := index[colour]; !known {
			index[colour] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[colour]] = append(groups[index[colour]], rank)
	}
	for _, ranks := range groups {
		slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(field(a, 1), field(b, 1)) })
	}
	return groups
}
