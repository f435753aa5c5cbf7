package bpformat

import (
	"bytes"
	"slices"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// decoded is a Collector that lists its blocks as an Encoder takes them.
type decoded struct {
	variable.Info
	Blocks []writtenBlock
	boxes  selection.Boxes
	hint   int
}

type writtenBlock struct {
	Block
	Writer int
}

func (v *decoded) destination() Destination {
	*v = decoded{hint: v.hint}
	return Destination{Info: &v.Info, Boxes: &v.boxes, Hint: &v.hint, Collector: v}
}

func (*decoded) NewShape(axes int) []int { return make([]int, axes) }
func (*decoded) Grow(_, _, _ int)        {}

func (v *decoded) ShareStats([]byte) {}

func (v *decoded) AddRun(first Place, step, count int, stats []byte) {
	for i := range count {
		v.AddPlace(first, stats[i*len(stats)/count:][:len(stats)/count])
		first.Location += step
	}
}

func (v *decoded) AddPlace(place Place, stored []byte) {
	block := Block{Location: place.Location, Size: place.Size, Operator: place.Operator}
	if v.Kind != variable.GlobalValue {
		block.Box = v.boxes.At(len(v.Blocks))
	}
	if v.Kind.IsValue() {
		block.Value = bytes.Clone(stored)
	} else {
		block.Stats = bytes.Clone(stored)
	}
	v.Blocks = append(v.Blocks, writtenBlock{block, place.Writer})
}

func has(records *Records, name string) bool { return slices.Contains(records.Names(), name) }
