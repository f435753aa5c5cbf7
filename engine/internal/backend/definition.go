package backend

import (
	"fmt"

	"github.com/paso/paso/variable"
)

// Definition is what cannot change about a variable within a dataset: ADIOS2
// would read all its steps and ranks by one of them.
type Definition struct {
	Type       variable.Type
	Kind       variable.Kind
	Size, Axes int
}

// DefinitionOf returns the definition that a block has.
func DefinitionOf(info *variable.Info, block *Block) Definition {
	d := Definition{info.Type, info.Kind, info.ElementSize(), len(block.Box.Count)}
	if d.Kind.IsValue() {
		if d.Axes = 0; d.Type == variable.Char {
			d.Type = variable.Int8 // as a char value is stored
		}
	}
	return d
}

func (d Definition) String() string {
	return fmt.Sprintf("a %v of %v with %d axes", d.Kind, d.Type, d.Axes)
}
