package envelope

import (
	"cmp"
	"slices"

	"github.com/paso/paso/internal/base/wire"
)

// SplitMessage encodes a colour and a key, which are one rank's arguments to Split.
func SplitMessage(colour, key int) []byte {
	var w wire.Writer
	w.Int(colour)
	w.Int(key)
	return w
}

// ParseSplit undoes SplitMessage.
func ParseSplit(message []byte) (colour, key int) {
	r := wire.NewReader(message)
	return r.Int(), r.Int()
}

// Divide returns the groups that the messages of all ranks ask for, each as its
// old ranks in their new order.
func Divide(messages [][]byte) map[int][]int {
	byColour := map[int][]int{}
	keys := make([]int, len(messages))
	for rank, message := range messages {
		colour, key := ParseSplit(message)
		keys[rank] = key
		if colour >= 0 {
			byColour[colour] = append(byColour[colour], rank)
		}
	}
	for _, ranks := range byColour {
		slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	}
	return byColour
}
