package selection_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/selection"
)

func randomBox(random *rand.Rand, axes, side, longest int) selection.Box {
	box := selection.All(make([]int, axes)...)
	for axis := range axes {
		box.Start[axis] = random.IntN(side)
		box.Count[axis] = random.IntN(longest + 1)
	}
	return box
}

func TestIndexFindsWhatALookAtEachBoxFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		axes, side := 1+random.IntN(4), 1<<random.IntN(40)
		var boxes selection.Boxes
		for range random.IntN(700) << random.IntN(4) {
			boxes.Append(randomBox(random, axes, side, side/3+1))
		}
		index := selection.NewIndex(&boxes)
		for range 10 {
			query := randomBox(random, axes, side, side/2+1)
			var want []int
			for i := range boxes.Len() {
				if _, overlaps := query.Intersect(boxes.At(i)); overlaps {
					want = append(want, i)
				}
			}
			require.Equal(t, want, boxes.Overlapping(nil, query))
			require.Equal(t, want, index.Overlapping(nil, query))
		}
	}
}

// tiles returns side^3 blocks of 4^3 cells, without one of them. Every other one reaches `overlap` cells further.
func tiles(side, without, overlap int) *selection.Boxes {
	var boxes selection.Boxes
	for i := range side * side * side {
		if i != without {
			count := 4 + i%2*overlap
			boxes.Append(selection.Box{Start: []int{i / side / side * 4, i / side % side * 4, i % side * 4}, Count: []int{count, count, count}})
		}
	}
	return &boxes
}

func TestGapsAmongManyBlocks(t *testing.T) {
	whole := selection.All(60, 60, 60)
	assert.Empty(t, tiles(15, -1, 0).Gaps(whole))
	assert.Empty(t, tiles(15, -1, 1).Gaps(whole))
	assert.Equal(t, []selection.Box{{Start: []int{4, 8, 12}, Count: []int{4, 4, 4}}}, tiles(15, 15*15+2*15+3, 0).Gaps(whole))

	allocations := testing.AllocsPerRun(1, func() { tiles(15, -1, 1).Gaps(whole) }) - testing.AllocsPerRun(1, func() { tiles(15, -1, 1) })
	assert.Less(t, allocations, 100.0, "a covered box is not halved")
}

func TestRegionAgreesWithItsCells(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		region := selection.Region{Box: randomBox(random, 1, 10, 20), Stride: []int{1 + random.IntN(5)}}
		block := randomBox(random, 1, 20, 10)
		var positions, inBlock []int
		for at := region.Box.Start[0]; at < region.Box.Start[0]+region.Box.Count[0]; at += region.Stride[0] {
			if block.Contains(selection.Box{Start: []int{at}, Count: []int{1}}) {
				inBlock = append(inBlock, at)
			}
			positions = append(positions, at)
		}
		require.Equal(t, []int{len(positions)}, region.AppendShape(nil))
		part := selection.All(0)
		require.Equal(t, len(inBlock) > 0, region.Part(part, block))
		if len(inBlock) > 0 {
			require.Equal(t, selection.Box{Start: []int{slices.Index(positions, inBlock[0])}, Count: []int{len(inBlock)}}, part)
			narrow := region.Narrow(part)
			require.Equal(t, part.Count, narrow.AppendShape(nil))
			require.Equal(t, inBlock[0], narrow.Position(0, 0))
		}
	}
}
