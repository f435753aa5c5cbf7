package export

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/selection"
)

// An axis has a label, which is its name unless that is taken.
type axis struct {
	label  string
	extent int
	// places is equal for axes whose cells lie in the same places, and empty if nothing is known of those.
	places     string
	coordinate *zarr.Array
	attributes zarr.Attributes
	// movesWithVariable is set if the coordinate differs between steps, and is the variable that has its name.
	movesWithVariable bool
	// isFirstUnnamed is set for an array's first axis, if nothing names that.
	isFirstUnnamed bool
}

func (a *axis) agreesWith(other *axis) bool {
	return a.extent == other.extent && (a.places == "" || other.places == "" || a.places == other.places)
}

// unnamedAxis is labelled by its position and its stored extent, of which --box may leave less.
func unnamedAxis(position, stored, extent int) *axis {
	return &axis{label: fmt.Sprintf("axis%d_%d", position, stored), extent: extent, isFirstUnnamed: position == 0}
}

// axisAlong takes a coordinate of one axis.
func axisAlong(ctx context.Context, label string, coordinate *zarr.Array, attributes zarr.Attributes) (*axis, error) {
	sum := sha256.New()
	for slab := range selection.All(coordinate.Shape...).Slabs(slabSize / coordinate.CellBytes()) {
		cells := coordinate.Type.NewCells(slab.Size())
		if err := coordinate.Read(ctx, slab, cells); err != nil {
			return nil, err
		}
		sum.Write(cells.Data)
		for _, text := range cells.Strings {
			sum.Write(append(binary.AppendUvarint(nil, uint64(len(text))), text...))
		}
	}
	places := string(sum.Sum([]byte(coordinate.Type)))
	return &axis{label: label, extent: coordinate.Shape[0], places: places, coordinate: coordinate, attributes: attributes}, nil
}

// namedAxes has the axes of a group and of those above it.
type namedAxes struct {
	names []string // the oldest first
	axes  map[string]*axis
}

func (n *namedAxes) clone() *namedAxes {
	return &namedAxes{names: slices.Clone(n.names), axes: maps.Clone(n.axes)}
}

// claim returns an axis's name, which is not that of a variable or of an earlier axis of the same array.
func (n *namedAxes) claim(a *axis, variables map[string]bool, earlier []string) (name string) {
	for name = range n.candidates(a) {
		other := n.axes[name]
		if !variables[name] && !slices.Contains(earlier, name) && (other == nil || a.agreesWith(other)) {
			break
		}
	}
	other := n.axes[name]
	if other == nil {
		n.names = append(n.names, name)
	}
	if other == nil || other.places == "" {
		n.axes[name] = a
	}
	return name
}

// candidates never ends.
func (n *namedAxes) candidates(a *axis) iter.Seq[string] {
	return func(yield func(string) bool) {
		// The nearest group's coordinate holds, even if that had to take another name.
		for _, name := range slices.Backward(n.names) {
			other := n.axes[name]
			if a.places == "" && other.label == a.label && other.places != "" && !yield(name) {
				return
			}
		}
		withExtent := unreserved(fmt.Sprintf("%s_%d", a.label, a.extent))
		if !yield(a.label) || !yield(withExtent) {
			return
		}
		number := 2
		for yield(fmt.Sprintf("%s_%d", withExtent, number)) {
			number++
		}
	}
}
