package bp5

import (
	"fmt"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/variable"
)

// definition is what cannot change about a variable: ADIOS2 would read all its steps by one of them.
type definition struct {
	element    variable.Type
	kind       variable.Kind
	size, axes int
}

func definitionOf(info *variable.Info, block *backend.Block) definition {
	d := definition{info.Type, info.Kind, info.ElementSize(), len(block.Box.Count)}
	if d.kind.IsValue() {
		if d.axes = 0; d.element == variable.Char {
			d.element = variable.Int8 // as a char value is stored
		}
	}
	return d
}

func (d definition) String() string {
	return fmt.Sprintf("a %v of %v with %d axes", d.kind, d.element, d.axes)
}

// definitions are those of the variables in the last step that Append kept.
type definitions map[string]definition

func (k *keep) definitions() definitions {
	all := definitions{}
	if k.last == nil {
		return all
	}
	var v backend.Variable
	for _, name := range k.last.Names() {
		if _, err := k.last.Variable(name, &v); err == nil && len(v.Blocks) > 0 {
			all[name] = definitionOf(&v.Info, &v.Blocks[0])
		}
	}
	return all
}

// check refuses a block that differs from what the dataset has under its name.
// From a variable's first block on, the encoder sees to that.
func (all definitions) check(put *backend.Put) error {
	old, ok := all[put.Info.Name]
	if !ok {
		return nil
	}
	if now := definitionOf(put.Info, &put.Block); now != old {
		return errs.Invalid("the dataset has it as %v, so it cannot become %v", old, now)
	}
	delete(all, put.Info.Name)
	return nil
}
