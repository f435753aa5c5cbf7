package backend

import (
	"fmt"

	"github.com/paso/paso/internal/wire"
	"github.com/paso/paso/variable"
)

// Definition is what cannot change about a variable within a dataset: ADIOS2
// would read all its steps and ranks by one of them.
type Definition struct {
	Type       variable.Type
	Kind       variable.Kind
	Size, Axes int
	Operator   bool
}

// DefinitionOf returns the definition that a block has.
func DefinitionOf(info *variable.Info, block *Block) Definition {
	d := Definition{info.Type, info.Kind, info.ElementSize(), len(block.Box.Count), block.Operator}
	if d.Kind.IsValue() {
		if d.Axes = 0; d.Type == variable.Char {
			d.Type = variable.Int8 // as a char value is stored
		}
	}
	return d
}

func (d Definition) String() string {
	text := fmt.Sprintf("a %v of %v with %d axes", d.Kind, d.Type, d.Axes)
	if d.Operator {
		text += " and an operator"
	}
	return text
}

// Encode writes d for another rank.
func (d Definition) Encode(w *wire.Writer) {
	w.Ints([]int{int(d.Type), int(d.Kind), d.Size, d.Axes})
	w.Bool(d.Operator)
}

// DecodeDefinition undoes Encode.
func DecodeDefinition(r *wire.Reader) Definition {
	n := r.Ints()
	return Definition{variable.Type(n[0]), variable.Kind(n[1]), n[2], n[3], r.Bool()}
}
