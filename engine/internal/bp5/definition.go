package bp5

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
)

// definitions are those of the variables in the last step that Append kept.
type definitions map[string]backend.Definition

func (k *keep) definitions() definitions {
	all := definitions{}
	if k.last == nil {
		return all
	}
	var v backend.Variable
	for _, name := range k.last.Names() {
		if _, err := k.last.Variable(name, &v); err == nil && len(v.Blocks) > 0 {
			all[name] = backend.DefinitionOf(&v.Info, &v.Blocks[0])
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
	if now := backend.DefinitionOf(put.Info, &put.Block); now != old {
		return errs.Invalid("the dataset has it as %v, so it cannot become %v", old, now)
	}
	delete(all, put.Info.Name)
	return nil
}
