package plan_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/engine/internal/testing/fake"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

const side = 40

// picture is a square array of bytes, and the model of it. A cell that no block has is 0.
type picture struct {
	archive fake.Archive
	cells   [side][side]byte
	owners  [side][side]int // the last block with each cell
	blocks  int
}

func (p *picture) put(box selection.Box) {
	if p.blocks == 0 {
		p.archive.Add().Size = 1 << 20
	}
	var bytes []byte
	for i := range box.Size() {
		y, x := box.Start[0]+i/box.Count[1], box.Start[1]+i%box.Count[1]
		p.cells[y][x] = byte(1 + (p.blocks*31+i)%255)
		p.owners[y][x] = p.blocks
		bytes = append(bytes, p.cells[y][x])
	}
	p.archive.Steps[0].Put(variable.Info{Name: "u", Type: variable.Uint8, Kind: variable.GlobalArray, Shape: []int{side, side}}, box, bytes)
	p.blocks++
}

func (p *picture) request(t *testing.T, region selection.Region) *plan.Request {
	step, err := catalog.New(&p.archive).At(t.Context(), 0)
	require.NoError(t, err)
	v, err := step.Variable(t.Context(), "u", new(catalog.Variable))
	require.NoError(t, err)
	count := region.AppendShape(nil)
	return &plan.Request{Variable: v, Block: plan.AllBlocks, Region: region, Count: count, Target: device.Wrap(make([]byte, count[0]*count[1]))}
}

func randomBox(random *rand.Rand, longest int) selection.Box {
	box := selection.All(0, 0)
	for axis := range 2 {
		box.Start[axis] = random.IntN(side)
		box.Count[axis] = min(random.IntN(longest+1), side-box.Start[axis])
	}
	return box
}

func TestReadsAgreeWithTheModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var reads plan.Plan
	for range 300 {
		var p picture
		for range 1 + random.IntN(80) {
			p.put(randomBox(random, 25))
		}
		region := selection.Region{Box: randomBox(random, side), Stride: []int{1 + random.IntN(3), 1 + random.IntN(3)}}
		r := p.request(t, region)
		want, unwritten := []byte{}, 0
		for i := range r.Target.Size() {
			want = append(want, p.cells[region.Position(0, i/r.Count[1])][region.Position(1, i%r.Count[1])])
			if want[i] == 0 {
				unwritten++
			}
		}
		if unwritten > 0 {
			require.ErrorIs(t, reads.Add(r), errs.ErrUnwritten)
			require.Zero(t, reads.Len())
			r.Fill = []byte{0}
		}
		require.NoError(t, reads.Add(r))
		require.NoError(t, reads.Run(t.Context(), plan.Pace{Threads: 4, Remote: random.IntN(2) == 0}))
		require.Equal(t, want, r.Target.Bytes())

		cells := 0
		for _, hole := range plan.Holes(r) {
			cells += hole.Size()
		}
		require.Equal(t, unwritten, cells)
		for block, boxes := range plan.Shown(r, func(int) bool { return true }) {
			for _, box := range boxes {
				cells += box.Size()
				require.Equal(t, block, p.owners[region.Position(0, box.Start[0])][region.Position(1, box.Start[1])])
			}
		}
		require.Equal(t, len(want), cells)
	}
}

// Tiles of one size take short cuts, which must not be taken once a tile is moved, missing or doubled.
func TestTilesAgreeWithTheModel(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for trial := range 300 {
		edge := 1 + random.IntN(6)
		across := (side + edge - 1) / edge
		flaws := trial % 3 * trial % 7
		var p picture
		for i := range across * across {
			tile := selection.Box{Start: []int{i / across * edge, i % across * edge}, Count: []int{edge, edge}}
			copies := 1
			if random.IntN(across*across) < flaws {
				tile.Start[random.IntN(2)] += random.IntN(2)
				copies = random.IntN(3)
			}
			if tile, inside := tile.Intersect(selection.All(side, side)); inside {
				for range copies {
					p.put(tile)
				}
			}
		}
		region := selection.Region{Box: selection.All(side, side)}
		if random.IntN(2) == 0 {
			region.Box = randomBox(random, side)
		}
		r := p.request(t, region)
		assert.True(t, flaws > 0 || r.Variable.IsTiled())
		want := []byte{}
		for i := range r.Target.Size() {
			want = append(want, p.cells[region.Position(0, i/r.Count[1])][region.Position(1, i%r.Count[1])])
		}
		var reads plan.Plan
		if slices.Contains(want, 0) {
			require.ErrorIs(t, reads.Add(r), errs.ErrUnwritten)
			r.Fill = []byte{0}
		}
		require.NoError(t, reads.Add(r))
		require.NoError(t, reads.Run(t.Context(), plan.Pace{Threads: 4, Remote: true}))
		require.Equal(t, want, r.Target.Bytes())
	}
}

func TestNeighboursTakeOneRead(t *testing.T) {
	var p picture
	for i := range side * side / 4 {
		p.put(selection.Box{Start: []int{i / (side / 2) * 2, i % (side / 2) * 2}, Count: []int{2, 2}})
	}
	var reads plan.Plan
	r := p.request(t, selection.Region{Box: selection.All(side, side)})
	require.NoError(t, reads.Add(r))
	require.NoError(t, reads.Run(t.Context(), plan.Pace{Threads: 1}))
	assert.EqualValues(t, 1, p.archive.Reads.Load())
	assert.Equal(t, p.cells[side-1][:], r.Target.Bytes()[side*(side-1):])
}

func TestTruncateTakesBackARequest(t *testing.T) {
	var p picture
	p.put(selection.All(side, side))
	kept, dropped := p.request(t, selection.Region{Box: selection.All(1, 2)}), p.request(t, selection.Region{Box: selection.All(1, 2)})
	var reads plan.Plan
	require.NoError(t, reads.Add(kept))
	require.NoError(t, reads.Add(dropped))
	reads.Truncate(1)
	require.NoError(t, reads.Run(t.Context(), plan.Pace{Threads: 1}))
	assert.Equal(t, p.cells[0][:2], kept.Target.Bytes())
	assert.Equal(t, []byte{0, 0}, dropped.Target.Bytes())
}
