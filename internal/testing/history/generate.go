package history

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Options bound a random history. The zero value gives a small one from one rank.
type Options struct {
	Ranks       int // writers; default 1
	Steps       int // default: from 1 to 6
	Variables   int // default: from 1 to 24
	Cells       int // about the most in one array; default 200
	ColumnMajor bool
	// ForStock keeps clear of two faults in ADIOS2's reader. Once a rank has
	// written a variable, the step reader makes up a block for it in the steps
	// where only other ranks do; so all ranks put each variable of a step. And it
	// cannot reverse the axes of a joined array; so a column-major one has only one.
	ForStock bool
	// Sparse has ranks often leave a variable to others, even with ForStock: the
	// files that paso writes guard against the first fault.
	Sparse bool
}

// Generate returns the random history that belongs to a seed.
//
// A name fixes its variable's type, kind and number of axes, and likewise for an
// attribute, so any history can be appended to any other. No number is a NaN.
func Generate(seed uint64, o Options) History {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), Options: o}
	g.Ranks = cmp.Or(o.Ranks, 1)
	g.Steps = cmp.Or(o.Steps, g.between(1, 6))
	g.Variables = cmp.Or(o.Variables, g.between(1, 24))
	g.Cells = cmp.Or(o.Cells, 200)

	cast := g.cast()
	h := History{ColumnMajor: o.ColumnMajor}
	for range g.Steps {
		h.Steps = append(h.Steps, g.step(cast))
	}
	return h
}

type generator struct {
	*rand.Rand
	Options
}

func (g generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) elementType() variable.Type {
	return variable.Type(g.between(int(variable.Int8), int(variable.Char)))
}

// cast returns the variables that may appear. Each array has a Shape, which
// for a local array only bounds its blocks.
func (g generator) cast() []variable.Info {
	kinds := []variable.Kind{
		variable.GlobalValue, variable.LocalValue, variable.LocalArray, variable.JoinedArray,
		variable.GlobalArray, variable.GlobalArray, variable.GlobalArray,
	}
	var cast []variable.Info
	for i := range g.Variables {
		v := variable.Info{Type: g.elementType(), Kind: kinds[g.IntN(len(kinds))]}
		if v.Type == variable.String {
			v.Kind = kinds[g.IntN(2)]
		}
		if !v.Kind.IsValue() {
			v.Shape = g.shape(g.between(1, 4))
		}
		if v.Kind == variable.JoinedArray {
			if g.ForStock && g.ColumnMajor {
				v.Shape = v.Shape[:1]
			}
			v.JoinedAxis = g.IntN(len(v.Shape))
		}
		// BP5 does not escape names, and itself splits them at underscores.
		v.Name = fmt.Sprintf("%v/%v_%d_%d_é%d", v.Kind, v.Type, len(v.Shape), v.JoinedAxis, i)
		cast = append(cast, v)
	}
	slices.SortFunc(cast, func(a, b variable.Info) int { return cmp.Compare(a.Name, b.Name) })
	return cast
}

func (g generator) shape(axes int) []int {
	longest := int(math.Ceil(math.Pow(float64(g.Cells), 1/float64(axes))))
	shape := make([]int, axes)
	for i := range shape {
		shape[i] = g.between(1, longest)
	}
	return shape
}

func (g generator) step(cast []variable.Info) Step {
	var s Step
	if g.oneIn(8) {
		return s
	}
	if g.oneIn(3) {
		s.Flushes = g.between(1, 2)
	}
	for i := range cast {
		if cast[i].Kind == variable.GlobalArray && g.oneIn(4) {
			cast[i].Shape = g.shape(len(cast[i].Shape))
		}
		if v := g.variable(cast[i], s.Flushes); len(v.Blocks) > 0 && !g.oneIn(4) {
			s.Variables = append(s.Variables, v)
		}
	}
	s.Attributes = g.attributes(s.Variables)
	return s
}

func (g generator) variable(info variable.Info, flushes int) Variable {
	v := Variable{Info: info}
	for rank := range g.Ranks {
		pieces := make([]int, g.puts(info.Kind))
		for i := range pieces {
			pieces[i] = g.between(0, flushes)
		}
		slices.Sort(pieces)
		for _, piece := range pieces {
			v.Blocks = append(v.Blocks, Block{Block: variable.Block{Writer: rank}, Piece: piece})
		}
	}
	g.place(&v)
	for i := range v.Blocks {
		g.fill(&v.Blocks[i], v.Info)
	}
	return v
}

// puts returns the number of blocks that one rank gives.
func (g generator) puts(kind variable.Kind) int {
	switch {
	case g.oneIn(6) && !g.ForStock, g.Sparse && g.oneIn(3):
		return 0
	case kind.IsValue():
		return 1
	}
	return g.between(1, 3)
}

// place gives the blocks their boxes, and the variable the shape that a reader sees.
func (g generator) place(v *Variable) {
	shape := v.Shape
	switch v.Kind {
	case variable.LocalValue:
		v.Shape = []int{g.Ranks}
		for i, b := range v.Blocks {
			v.Blocks[i].Box = selection.Box{Start: []int{b.Writer}, Count: []int{1}}
		}
	case variable.LocalArray:
		v.Shape = nil
		for i := range v.Blocks {
			v.Blocks[i].Box = selection.All(g.box(shape).Count...)
		}
	case variable.JoinedArray:
		v.Shape = g.stack(v.Blocks, shape, v.JoinedAxis)
	case variable.GlobalArray:
		if g.oneIn(2) {
			g.tile(v.Blocks, shape)
			break
		}
		for i := range v.Blocks { // these leave holes, and overlap
			v.Blocks[i].Box = g.box(shape)
		}
	}
}

// box returns a box inside the shape. Some are empty.
func (g generator) box(shape []int) selection.Box {
	box := selection.All(shape...).Clone()
	for axis, n := range shape {
		box.Count[axis] = g.between(1, n)
		box.Start[axis] = g.between(0, n-box.Count[axis])
	}
	if g.oneIn(8) {
		box.Count[g.IntN(len(shape))] = 0
	}
	return box
}

// tile cuts the shape into one slab for each block.
func (g generator) tile(blocks []Block, shape []int) {
	axis := g.IntN(len(shape))
	for slab, i := range g.Perm(len(blocks)) {
		box := selection.All(shape...).Clone()
		box.Start[axis] = shape[axis] * slab / len(blocks)
		box.Count[axis] = shape[axis]*(slab+1)/len(blocks) - box.Start[axis]
		blocks[i].Box = box
	}
}

// stack lays the blocks end to end along an axis and returns the whole shape.
func (g generator) stack(blocks []Block, largest []int, axis int) []int {
	shape := slices.Clone(largest)
	shape[axis] = 0
	for i := range blocks {
		box := selection.All(largest...).Clone()
		box.Start[axis] = shape[axis]
		box.Count[axis] = g.between(0, largest[axis])
		shape[axis] += box.Count[axis]
		blocks[i].Box = box
	}
	return shape
}

func (g generator) attributes(vars []Variable) []variable.Attribute {
	var set []variable.Attribute
	for range g.IntN(5) {
		// The names are few, so that later steps often change a value.
		a := variable.Attribute{Type: g.elementType(), IsArray: g.oneIn(2)}
		a.Name = fmt.Sprintf("%v_%t", a.Type, a.IsArray)
		if len(vars) > 0 && g.oneIn(4) {
			a.Name = vars[g.IntN(len(vars))].Name + "/" + a.Name
		}
		n := 1
		if a.IsArray {
			n = g.between(1, 5)
		}
		for range n {
			if a.Type == variable.String {
				a.Strings = append(a.Strings, g.text())
			} else {
				a.Data = g.appendElement(a.Data, a.Type)
			}
		}
		if !slices.ContainsFunc(set, func(b variable.Attribute) bool { return b.Name == a.Name }) {
			set = append(set, a)
		}
	}
	return set
}
