package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/selection"
)

func TestIndexGivesThePartsThatAWalkDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	box := func() selection.Box {
		return selection.Box{Start: []int{random.IntN(100), random.IntN(100)}, Count: []int{random.IntN(9), random.IntN(9)}}
	}
	blocks, index := make([]backend.Block, 1000), new(Index)
	for i := range blocks {
		blocks[i].Box = box()
	}
	for n := range 200 {
		var walked, indexed Plan
		r := Request{Blocks: blocks, Box: box(), Stride: []int{1, 1 + n%3}}
		r.Count = []int{r.Box.Count[0], Taken(r.Box.Count[1], r.Stride[1])}
		holes := walked.cover(&r)
		r.Index = index
		require.Equal(t, holes, indexed.cover(&r))
		require.Equal(t, walked.parts, indexed.parts)
		require.Less(t, len(index.found), 50, "blocks looked at")
	}
	require.NotNil(t, index.tree)
}
